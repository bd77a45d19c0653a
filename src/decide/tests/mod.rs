//! Tests of the stateless layers together, through `Policy`. URLs in them are only parsed.

mod cases;
mod operator;
mod properties;
mod reference;
mod settings;

use serde_json::Value;

use super::{Policy, PolicyError, PolicySettings, Reason, Verdict};
use crate::tool::{ActionName, Call};

const LISTED: [&str; 6] = ["DEPLOY", "DELETE_FILE", "SEND_EMAIL", "TRANSFER_FUNDS", "EXECUTE_MIGRATION", "PUBLISH"];

/// A policy with its settings, which the gateway looks a tool's overrides up in.
struct Guard(Policy, PolicySettings);

impl Guard {
    fn new(settings: &str) -> Self {
        Self::build(settings, &LISTED).unwrap()
    }

    fn build(settings: &str, listed: &[&str]) -> Result<Self, PolicyError> {
        let settings: PolicySettings = toml::from_str(settings).unwrap();
        let listed: Vec<_> = listed.iter().map(|action| action.to_string()).collect();
        let own_files = ["/opt/gate/intentgate", "/opt/gate/gate.toml", "/opt/gate/data"].map(Into::into);
        Ok(Self(Policy::new(&settings, &listed, &own_files)?, settings))
    }

    fn judge(&self, spelling: &str, payload: impl Into<Value>) -> Verdict {
        let (action, payload) = (&ActionName::new(spelling), &payload.into());
        let overrides = self.1.tools.get(action);
        self.0.judge(&Call {
            agent: self.1.profile,
            key: "bot",
            tenant: "acme",
            ..Call::new(spelling, action, payload, None, overrides)
        })
    }

    /// `allow`, `deny RULE` or `ask RULE`.
    fn decide(&self, spelling: &str, payload: impl Into<Value>) -> String {
        match self.judge(spelling, payload) {
            Verdict::Allow => "allow".into(),
            Verdict::NeedsHuman(Reason { rule, .. }) => format!("ask {rule}"),
            Verdict::Deny(Reason { rule, .. }) => format!("deny {rule}"),
        }
    }
}
