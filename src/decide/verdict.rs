//! What every layer answers.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    NeedsHuman(Reason),
    Deny(Reason),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reason {
    pub layer: Layer,
    /// A stable id.
    pub rule: Cow<'static, str>,
    /// A sentence that a model or a person can act on.
    pub text: Cow<'static, str>,
    /// The text, if it is known to quote nothing of a call or a session.
    pub impersonal: Option<Cow<'static, str>>,
}

impl Reason {
    pub fn new(layer: Layer, rule: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        let text = text.into();
        // A text that is borrowed for good was written before any call came.
        let impersonal = matches!(text, Cow::Borrowed(_)).then(|| text.clone());
        Self { layer, rule: rule.into(), text, impersonal }
    }

    /// For a text that is made of the settings alone.
    pub fn configured(layer: Layer, rule: impl Into<Cow<'static, str>>, text: Cow<'static, str>) -> Self {
        Self { layer, rule: rule.into(), impersonal: Some(text.clone()), text }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Seal,
    Limits,
    Core,
    Conscience,
    Operator,
    Plan,
    Approval,
}

impl Layer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Seal => "seal",
            Self::Limits => "limits",
            Self::Core => "core",
            Self::Conscience => "conscience",
            Self::Operator => "operator",
            Self::Plan => "plan",
            Self::Approval => "approval",
        }
    }
}
