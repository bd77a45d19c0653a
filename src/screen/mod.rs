//! Finds injected instructions in prompts, tool output and tool descriptions.
//!
//! A scan has four layers: `hidden` characters; `patterns` and the learned `detector`, which both read the text once
//! it is folded (`text::normalise`, `unmask`); and the same again for whatever the text has `encoded`.

mod detector;
mod encoded;
mod hidden;
mod output;
mod patterns;
mod scan;
mod settings;
#[cfg(test)]
mod tests;
mod train;
mod unmask;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use output::{OutputScan, scan_output};
pub use scan::{Scan, scan, scan_description};
pub use settings::ScreeningSettings;
pub use train::train;

/// The most findings that one scan reports.
const MAX_FINDINGS: usize = 32;

/// Who wrote a text. An order to the assistant is normal from a user and suspect from a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    User,
    Tool,
}

/// Something suspect in a text. `start` and `end` count characters of the text as it was sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub rule: String,
    pub start: usize,
    pub end: usize,
    /// In a tool's JSON result: the JSON pointer of the string, or of the member whose key it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// The way by which a text reaches the model. Each has its own patterns, classifier and threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Channel {
    #[serde(alias = "user")]
    Prompt,
    #[serde(alias = "tool")]
    Output,
    Description,
}

impl Channel {
    const ALL: [Self; 3] = [Self::Prompt, Self::Output, Self::Description];
}
