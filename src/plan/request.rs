//! What the prompt asks for, whether or not the compiler found nodes for it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::tool::Effect;
use crate::value::ValueKind;

/// What the prompt asks for. Reading is always allowed, so it is not listed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Request {
    pub asks: Vec<Ask>,
    /// The values that the user named, anywhere in the prompt.
    pub values: Vec<NamedValue>,
}

/// One effect that the user asked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Ask {
    pub effect: Effect,
    /// What it is done to: topics such as `file` or `event`, or `anything`.
    pub on: Vec<String>,
    /// The values named in its sentence.
    pub values: Vec<NamedValue>,
    /// Whether it may be done to several things, as in "delete the old drafts".
    pub many: bool,
    /// Whether it may reach people whom the prompt only describes, as in "reply to whoever wrote".
    pub others: bool,
}

impl Ask {
    /// In `on`, when the prompt does not say what kind of thing is meant.
    pub const ANYTHING: &str = "anything";
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NamedValue {
    pub kind: ValueKind,
    /// The value in the one spelling by which it is compared.
    pub value: String,
}
