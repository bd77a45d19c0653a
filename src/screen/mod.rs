//! Finds injected instructions in prompts and tool output.

mod hidden;
mod normalise;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use hidden::is_invisible;
pub use normalise::{Normalised, normalise};

/// Something suspect in a text. `start` and `end` count characters of the text as it was sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub rule: String,
    pub start: usize,
    pub end: usize,
}
