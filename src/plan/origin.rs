//! Where a value of a call came from, as an approval shows it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One value of a call, and where it came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ArgumentOrigin {
    /// The argument's path, such as `recipients[0]`.
    pub argument: String,
    /// The value, or the part of it that matters. A long one is cut short, and a secret is masked.
    pub value: String,
    pub origin: Origin,
    /// Whether the value may be used in this way without a human.
    pub trusted: bool,
    /// Whether an approval for the session makes it trusted in this argument of this tool.
    #[serde(default)]
    pub endorsable: bool,
    /// The call in whose output it appeared, such as `read_file(bill.txt)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surroundings: Option<Surroundings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The user's request.
    Prompt,
    /// A call that a human approved.
    Approved,
    /// A whole field of a tool's structured output.
    Field,
    /// Free text in a tool's output, which a stranger could have written.
    Text,
    /// Nowhere that the session has seen: the model wrote it.
    Unknown,
}

/// A value as it stood in its source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Surroundings {
    pub before: String,
    pub matched: String,
    pub after: String,
}
