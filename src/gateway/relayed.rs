//! What an adapter adds to a session beside turns, audited calls and their outputs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::compile::rules;
use super::{AuditRequest, Caller, Gateway, Result, fresh};
use crate::decide::{Consent, Judgement, Scope, Verdict, decide};
use crate::events::EventType;
use crate::plan::{Plan, session_id};
use crate::session::{Fact, Output, Session, Source};
use crate::store::ToolSet;
use crate::tool::{ActionName, Call};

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
            self.record_for(EventType::OutputFlagged, caller, &data).await?;
        }
        Ok(())
    }

    /// Adds a call that was made without the gateway. It spends what it would have, and nobody is asked. Gives the id
    /// under which to report its output, unless the session has no room for it.
    pub async fn recall(&self, caller: &Caller, call: &AuditRequest, tools: &ToolSet) -> Result<Option<String>> {
        let audit_id = fresh::id("aud");
        let admit = |call: &Call, plan: &Plan, session: &Session, (_, judgement): (Verdict, Option<Judgement>)| {
            let fact = judgement.map(|judgement| judgement.admit(call, plan, session, &audit_id, Consent::Rules));
            let is_admitted = fact.is_some();
            (fact, is_admitted)
        };
        Ok(self.judge_quietly(caller, call, tools, admit).await?.then_some(audit_id))
    }

    /// Whether a call needs no human. Nothing is spent or recorded.
    pub async fn would_allow(&self, caller: &Caller, call: &AuditRequest, tools: &ToolSet) -> Result<bool> {
        self.judge_quietly(caller, call, tools, |_, _, _, (verdict, _)| (None, verdict == Verdict::Allow)).await
    }

    pub async fn has_grants(&self, caller: &Caller, plan_id: &str) -> Result<bool> {
        self.update_session(&caller.tenant, plan_id, |session| (None, session.grants().next().is_some())).await
    }

    /// Ends every grant so far, where what became of them cannot be known.
    pub async fn end_grants(&self, caller: &Caller, plan_id: &str) -> Result<()> {
        let end = |session: &Session| (session.has_grants().then_some(Fact::GrantsEnded), ());
        self.update_session(&caller.tenant, plan_id, end).await
    }

    async fn judge_quietly<T>(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        tools: &ToolSet,
        conclude: impl Fn(&Call, &Plan, &Session, (Verdict, Option<Judgement>)) -> (Option<Fact>, T),
    ) -> Result<T> {
        let (sealed, action) = (self.sealed(), ActionName::new(&request.action));
        let stored = self.plan(caller, request.plan_id.as_deref().unwrap_or_default()).await?;
        let (plan, tool) = (&stored.plan, tools.toolbox.catalogue().get(&request.action));
        let user = plan.user.as_deref().unwrap_or_default();
        let call = Call { user, ..sealed.call(request, &action, tool, &caller.name, &caller.tenant) };
        let step = |session: &Session| {
            conclude(&call, plan, session, decide(&sealed.policy, Scope::Turn(plan, session), &call))
        };
        self.update_session(&caller.tenant, &plan.plan_id, step).await
    }
}
