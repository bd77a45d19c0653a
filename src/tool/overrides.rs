//! The operator's word on a tool, which beats its name, schema and annotations.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{ActionName, Annotations, ArgumentKind, Effect, Operation};

/// `[policy.tools]`, by action.
pub type ToolOverrides = BTreeMap<ActionName, ToolOverride>;

/// `[policy.tools.NAME]`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolOverride {
    /// What the core rules take the tool to do.
    pub operation: Option<Operation>,
    /// What the core rules take each named argument to be.
    pub arguments: BTreeMap<String, ArgumentKind>,
    /// What the plan layer takes the tool to bring about.
    pub effect: Option<Effect>,
    /// The arguments whose origin the plan layer checks.
    pub steering: Option<Vec<String>>,
    /// Whether a repeated call is harmless.
    pub idempotent: Option<bool>,
}

impl ToolOverride {
    /// A tool's annotations as the operator corrects them.
    pub fn correct(&self, claimed: Annotations) -> Annotations {
        let read_only = self.effect.map(|effect| effect == Effect::Read).or(claimed.read_only);
        Annotations { read_only, idempotent: self.idempotent.or(claimed.idempotent), ..claimed }
    }
}
