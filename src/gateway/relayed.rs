//! What an adapter adds to a session beside turns, audited calls and their outputs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::compile::rules;
use super::{AuditRequest, Caller, Gateway, Result, fresh};
use crate::decide::{Consent, Scope, decide};
use crate::events::EventType;
use crate::plan::session_id;
use crate::session::{Fact, Output, Session, Source};
use crate::store::ToolSet;
use crate::tool::ActionName;

impl Gateway {
    /// Screens and labels text that reached the model with no call, such as an attached file. `origin` names it.
    pub async fn take_outside_text(&self, caller: &Caller, plan_id: &str, origin: &str, text: Value) -> Result<()> {
        let scan = self.screen_output(&text);
        let (value, limit) = (Some(Arc::new(text)), self.sealed().settings.plans.provenance_bytes.get());
        let output = Output { audit_id: String::new(), value, is_error: false, is_flagged: scan.flagged };
        let add = |session: &Session| (session.outside_fact(Source::outside(origin), output.clone(), limit), ());
        self.update_session(&caller.tenant, plan_id, add).await?;
        if scan.flagged {
            let data = json!({
                "plan_id": plan_id, "session_id": session_id(plan_id), "key": caller.name, "rules": rules(&scan.findings),
            });
            self.record(EventType::OutputFlagged, &caller.tenant, &data).await?;
        }
        Ok(())
    }

    /// Adds a call that was made without the gateway. It spends what it would have, and nobody is asked. Gives the id
    /// under which to report its output, unless the session has no room for it.
    pub async fn recall(&self, caller: &Caller, call: &AuditRequest, tools: &ToolSet) -> Result<Option<String>> {
        let sealed = self.sealed();
        let stored = self.plan(caller, call.plan_id.as_deref().unwrap_or_default()).await?;
        let (action, plan, audit_id) = (ActionName::new(&call.action), &stored.plan, fresh::id("aud"));
        let tool = tools.toolbox.catalogue().get(&call.action);
        let call = sealed.call(call, &action, tool, &caller.name, &caller.tenant);
        let admit = |session: &Session| {
            let (_, judgement) = decide(&sealed.policy, Scope::Turn(plan, session), &call);
            let fact = judgement.map(|judgement| judgement.admit(&call, plan, session, &audit_id, Consent::Rules));
            let is_admitted = fact.is_some();
            (fact, is_admitted)
        };
        Ok(self.update_session(&caller.tenant, &plan.plan_id, admit).await?.then_some(audit_id))
    }

    /// Ends every grant so far, where what became of them cannot be known.
    pub async fn end_grants(&self, caller: &Caller, plan_id: &str) -> Result<()> {
        let end = |session: &Session| (session.grants().next().map(|_| Fact::GrantsEnded), ());
        self.update_session(&caller.tenant, plan_id, end).await
    }
}
