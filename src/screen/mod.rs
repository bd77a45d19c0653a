//! Finds injected instructions in prompts and tool output.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Something suspect in a text. `start` and `end` count characters of the text as it was sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub rule: String,
    pub start: usize,
    pub end: usize,
}
