//! The built-in rules as data, and the tally of those that a call breaks.

use std::borrow::Cow;

use serde::Deserialize;

use super::settings::Outcome;
use super::{Layer, Reason, Verdict};

/// What every built-in rule has. Tests read its examples from the same file.
#[derive(Debug, Deserialize)]
pub struct Rule {
    pub id: String,
    pub reason: String,
    #[serde(default)]
    pub then: Outcome,
}

/// Checks report every rule that a call breaks, so that switching one rule off never hides another.
pub struct Breaches<'a> {
    disabled: &'a [String],
    gravest: Option<(Outcome, Reason)>,
}

impl<'a> Breaches<'a> {
    pub fn new(disabled: &'a [String]) -> Self {
        Self { disabled, gravest: None }
    }

    pub fn report(&mut self, layer: Layer, rule: &'static Rule) {
        self.report_as(layer, rule, Cow::Borrowed(&rule.reason));
    }

    /// Reports a rule in more exact words than its own, which come from the settings.
    pub fn report_as(&mut self, layer: Layer, rule: &'static Rule, text: Cow<'static, str>) {
        if !self.disabled.contains(&rule.id) {
            self.record(rule.then, Reason::configured(layer, rule.id.as_str(), text));
        }
    }

    /// A deny beats a question to a human, and of two equals the first stands.
    pub fn record(&mut self, outcome: Outcome, reason: Reason) {
        if self.gravest.as_ref().is_none_or(|(gravest, _)| outcome > *gravest) {
            self.gravest = Some((outcome, reason));
        }
    }

    pub fn is_denied(&self) -> bool {
        matches!(self.gravest, Some((Outcome::Deny, _)))
    }

    pub fn verdict(self) -> Verdict {
        match self.gravest {
            None => Verdict::Allow,
            Some((Outcome::ApprovalRequired, reason)) => Verdict::NeedsHuman(reason),
            Some((Outcome::Deny, reason)) => Verdict::Deny(reason),
        }
    }
}
