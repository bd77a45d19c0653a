//! Tries a prompt or a call against the rules in force. Nothing is stored, recorded or counted.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{AuditRequest, Caller, CompileRequest, Gateway, Outcome, Result};
use crate::decide::Reason;
use crate::json::{self, JsonError};
use crate::plan::Plan;

impl Gateway {
    /// The plan that `/compile` would give, without its signature, so that it verifies nowhere.
    pub fn try_prompt(&self, caller: &Caller, request: CompileRequest) -> Result<Plan> {
        Ok(Plan {
            signature: String::new(),
            ..self.build_plan(&self.sealed(), &caller.name, &caller.tenant, request, None)?.0.plan
        })
    }

    /// What the rules would say if `caller` made this call with no plan.
    pub fn try_call(&self, caller: &Caller, request: &AuditRequest) -> Result<(Outcome, Reason)> {
        self.sealed().check(request, &caller.name, &caller.tenant)
    }

    /// The tools that a prompt gets when it brings none.
    pub fn tool_names(&self, caller: &Caller) -> Vec<String> {
        let catalogue = self.catalogue(&self.sealed(), &caller.tenant);
        catalogue.toolbox.catalogue().tools().iter().map(|tool| tool.name.clone()).collect()
    }
}

impl AuditRequest {
    /// A call as a person types it. Its payload is JSON if it is or starts like JSON, and otherwise text.
    pub fn typed(action: &str, payload: &str, max_depth: usize) -> std::result::Result<Self, JsonError> {
        let trimmed = payload.trim_start_matches('\u{feff}').trim();
        let payload = match serde_json::from_str::<IgnoredAny>(trimmed) {
            Ok(_) => trimmed.to_owned(),
            Err(cause) if trimmed.starts_with(['{', '[', '"']) => return Err(JsonError::Syntax(cause)),
            Err(_) => Value::from(payload).to_string(),
        };
        // Read as the body that `/audit` would get, so that both refuse the same.
        json::parse(format!(r#"{{"action": {}, "payload": {payload}}}"#, Value::from(action)).as_bytes(), max_depth)
    }
}
