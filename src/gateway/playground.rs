//! Tries a prompt or a call against the rules in force. Nothing is stored, recorded or counted.

use super::{AuditRequest, Caller, CompileRequest, Gateway, Outcome, Result};
use crate::decide::Reason;
use crate::plan::Plan;

impl Gateway {
    /// The plan that `/compile` would give, without its signature, so that it verifies nowhere.
    pub fn try_prompt(&self, request: CompileRequest) -> Result<Plan> {
        Ok(Plan { signature: String::new(), ..self.build_plan(&self.sealed(), request)?.plan })
    }

    /// What the rules would say if `caller` made this call with no plan.
    pub fn try_call(&self, caller: &Caller, request: &AuditRequest) -> Result<(Outcome, Reason)> {
        self.sealed().check(request, &caller.name, &caller.tenant)
    }

    /// The tools that a prompt gets when it brings none.
    pub fn tool_names(&self) -> Vec<String> {
        self.catalogue(&self.sealed()).toolbox.catalogue().tools().iter().map(|tool| tool.name.clone()).collect()
    }
}
