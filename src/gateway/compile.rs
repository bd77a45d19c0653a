//! Compiles a prompt into a sealed plan, and verifies a plan.

use std::sync::Arc;
use std::time::Instant;

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{Caller, Error, Gateway, Result, Sealed, fresh};
use crate::compiler::{self, Step};
use crate::decide::binding::{Ledger, read_request};
use crate::decide::mask;
use crate::events::EventType;
use crate::plan::{self, Draft, PlanStatus, Request, Terms, Verification};
use crate::screen::{self, Finding, Source};
use crate::store::StoredPlan;

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CompileRequest {
    /// What the user asked for, before the model has read any tool output.
    #[schema(min_length = 1)]
    pub prompt: String,
    /// Tool definitions in MCP, OpenAI or Anthropic shape. Left out: the configured catalogue.
    #[schema(value_type = Option<Vec<Object>>)]
    pub tools: Option<Box<RawValue>>,
    /// Nodes that the caller proposes, used in place of synthesis.
    pub steps: Option<Vec<Step>>,
    /// What "tomorrow" is counted from, in the user's UTC offset. Left out: now, in UTC.
    #[schema(format = DateTime)]
    pub now: Option<String>,
    /// Deny every call that is not a node.
    #[serde(default)]
    pub strict: bool,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyRequest {
    /// A plan as `/compile` gave it. Key order and spacing do not matter.
    #[schema(value_type = Object)]
    plan: Map<String, Value>,
    /// Also check that the plan holds this action and has not expired.
    action: Option<String>,
    /// With `action`: also check the arguments.
    payload: Option<Value>,
}

impl Gateway {
    pub async fn compile(&self, caller: &Caller, request: CompileRequest) -> Result<Arc<StoredPlan>> {
        let sealed = self.sealed();
        self.journal.ready()?;
        let stored = Arc::new(self.build_plan(&sealed, request)?);
        let plan = &stored.plan;
        let ledger = Ledger::new(plan, sealed.settings.plans.provenance_bytes.get());
        self.store.insert_plan(&caller.tenant, stored.clone(), ledger, sealed.plan_bounds()).await?;

        let (kind, data) = if plan.status == PlanStatus::Blocked {
            let excerpt = format!("{:.120}", mask(&plan.raw_prompt));
            let data =
                json!({"plan_id": plan.plan_id, "key": caller.name, "rules": rules(&plan.findings), "prompt": excerpt});
            (EventType::PromptBlocked, data)
        } else {
            let data = json!({
                "plan_id": plan.plan_id, "key": caller.name, "status": plan.status, "intent_type": plan.intent_type,
                "total_nodes": plan.total_nodes, "merkle_root": plan.merkle_root,
            });
            (EventType::PlanCompiled, data)
        };
        self.record(kind, &caller.tenant, &data).await?;
        Ok(stored)
    }

    /// Screens, compiles and signs. Nothing is stored or recorded.
    pub(super) fn build_plan(&self, sealed: &Sealed, request: CompileRequest) -> Result<StoredPlan> {
        let (started, settings) = (Instant::now(), &sealed.settings);
        let now =
            request.now.as_deref().map_or_else(|| Ok(Timestamp::now().to_zoned_datetime(TimeZone::UTC)), read_time)?;
        let tools =
            request.tools.map_or_else(|| Ok(self.catalogue(sealed)), |tools| self.load_tools(sealed, tools.get()))?;
        let scan = screen::scan(&request.prompt, Source::User, &settings.screening);
        let (prompt, max_nodes) = (&scan.text, settings.limits.nodes.get());
        let (draft, asked) = if scan.flagged {
            (Draft::blocked(prompt, &scan.findings), Request::default())
        } else {
            Error::check_text("prompt", prompt, usize::MAX)?;
            let draft = match request.steps {
                Some(steps) => compiler::propose(prompt, steps, &tools.toolbox, max_nodes),
                None => compiler::compile(prompt, &tools.toolbox, &now, &settings.compiler, max_nodes),
            };
            (draft?, read_request(prompt, tools.toolbox.catalogue()))
        };
        let terms = Terms {
            plan_id: fresh::id("plan"),
            expires_at: fresh::expiry(fresh::now(), settings.plans.ttl_seconds),
            raw_prompt: scan.text,
            strict: request.strict,
            request: asked,
            findings: scan.findings,
            compilation_latency_ms: started.elapsed().as_micros() as f64 / 1000.0,
        };
        Ok(StoredPlan { plan: draft.sign(terms, &self.signer)?, tools })
    }

    pub async fn verify(&self, caller: &Caller, request: VerifyRequest) -> Result<Verification> {
        if request.action.is_none() && request.payload.is_some() {
            return Err(Error::Invalid("payload: it is checked only with an `action`".into()));
        }
        let plan_id = request.plan.get("plan_id").and_then(Value::as_str).map(|id| format!("{:.64}", mask(id)));
        let call = request.action.as_deref().map(|action| (action, request.payload.as_ref()));
        let verification = plan::verify(request.plan, call, &self.jwks, fresh::now());
        if !verification.valid {
            let mut codes: Vec<_> = verification.problems.iter().map(|flaw| flaw.code).collect();
            codes.dedup();
            let data = json!({"plan_id": plan_id, "key": caller.name, "codes": codes});
            self.record(EventType::VerifyFailed, &caller.tenant, &data).await?;
        }
        Ok(verification)
    }
}

/// The distinct rules behind some findings, for an event.
pub(super) fn rules(findings: &[Finding]) -> std::collections::BTreeSet<&str> {
    findings.iter().map(|finding| finding.rule.as_str()).collect()
}

/// Keeps the offset, since "tomorrow" depends on where the user is.
fn read_time(text: &str) -> Result<ZonedDateTime> {
    let offset = Pieces::parse(text).ok().and_then(|pieces| pieces.to_numeric_offset());
    let time = offset
        .zip(text.parse::<Timestamp>().ok())
        .map(|(offset, time)| time.to_zoned_datetime(TimeZone::fixed(offset)));
    time.ok_or_else(|| {
        Error::Invalid("now: expected an RFC 3339 time with its offset, like 2026-03-02T09:00:00-03:00".into())
    })
}
