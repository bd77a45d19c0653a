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

use super::audit::MAX_NAME_BYTES;
use super::{Caller, Error, Gateway, Result, Sealed, fresh};
use crate::compiler::{self, Step};
use crate::decide::{mask, summarise};
use crate::events::EventType;
use crate::plan::{self, Draft, PlanStatus, Terms, Verification, session_key};
use crate::request::{Reading, read_turn};
use crate::screen::{self, Finding, Source};
use crate::session::{Channel, Fact, Session, Turn};
use crate::store::StoredPlan;
use crate::tool::AgentProfile;

const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CompileRequest {
    /// What the user said in this turn, and nothing that a tool or the model wrote.
    #[schema(min_length = 1)]
    pub prompt: String,
    /// The plan of the user's last turn. Left out: this turn starts a session.
    #[schema(min_length = 1, max_length = 256)]
    pub previous_plan_id: Option<String>,
    /// What the assistant has said to the user since their last turn. A yes agrees to this.
    pub assistant_text: Option<String>,
    /// Who the end user is, for events, approvals and operator rules. Left out: as in the turn before.
    #[schema(min_length = 1, max_length = 256)]
    pub user: Option<String>,
    /// The folder that the agent works in. Left out: as in the turn before.
    #[schema(min_length = 1, max_length = 4096)]
    pub workspace: Option<String>,
    /// Tool definitions in MCP, OpenAI or Anthropic shape. Left out: the last turn's, or else the configured catalogue.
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
    /// An adapter's turn may have no words, and is not refused for what the compiler cannot make of it.
    #[serde(skip)]
    pub channel: Channel,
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
        request.validate()?;
        let previous = match &request.previous_plan_id {
            Some(id) => Some(self.find_plan(&sealed, &caller.tenant, id).await?.ok_or_else(unknown_previous)?),
            None => None,
        };
        let (has_steps, channel) = (request.steps.is_some(), request.channel);
        let (stored, reading) = self.build_plan(&sealed, &caller.name, &caller.tenant, request, previous.as_deref())?;
        let stored = Arc::new(stored);
        let plan = &stored.plan;
        // Sessions share their first tools with each other, and pay for those that they bring later.
        let has_new_tools = previous.is_some_and(|previous| previous.tools.source != stored.tools.source);
        let plan_bytes = stored.bytes() + if has_new_tools { stored.tools.bytes } else { 0 };
        let turn = Turn {
            plan_id: plan.plan_id.clone(),
            previous_plan_id: plan.previous_plan_id.clone(),
            channel,
            reading,
            has_steps,
            workspace: plan.workspace.clone(),
            plan_bytes,
        };
        let hear = |session: &Session| match session.plan_of(&turn) {
            Some(earlier) => (None, Ok(Some(earlier.clone()))),
            None if session.is_full(sealed.settings.plans.provenance_bytes.get()) => (None, Err(outgrown())),
            None => (Some(Fact::Turn(turn.clone().into())), Ok(None)),
        };
        let heard = self.store.add_turn(&caller.tenant, &stored, sealed.session_keeping(), hear).await?;
        if let Some(earlier) = heard.ok_or_else(unknown_previous)?? {
            return self.plan(caller, &earlier).await;
        }

        let (kind, mut data) = if plan.status == PlanStatus::Blocked {
            let data = json!({
                "plan_id": plan.plan_id, "session_id": plan.session_id, "key": caller.name, "rules": rules(&plan.findings),
                "prompt": format!("{:.120}", summarise(plan.raw_prompt.as_str())),
            });
            (EventType::PromptBlocked, data)
        } else {
            let data = json!({
                "plan_id": plan.plan_id, "session_id": plan.session_id, "key": caller.name, "status": plan.status,
                "intent_type": plan.intent_type, "total_nodes": plan.total_nodes, "merkle_root": plan.merkle_root,
            });
            (EventType::PlanCompiled, data)
        };
        add_user(&mut data, plan.user.as_deref());
        self.record_for(kind, caller, &data).await?;
        Ok(stored)
    }

    /// Screens, reads, compiles and signs. Nothing is stored or recorded.
    pub(super) fn build_plan(
        &self,
        sealed: &Sealed,
        key: &str,
        tenant: &str,
        request: CompileRequest,
        previous: Option<&StoredPlan>,
    ) -> Result<(StoredPlan, Reading)> {
        let (started, settings) = (Instant::now(), &sealed.settings);
        let now =
            request.now.as_deref().map_or_else(|| Ok(Timestamp::now().to_zoned_datetime(TimeZone::UTC)), read_time)?;
        let tools = match (request.tools, previous) {
            (Some(tools), _) => self.load_tools(sealed, tenant, tools.get())?,
            (None, Some(previous)) => previous.tools.clone(),
            (None, None) => self.catalogue(sealed, tenant),
        };
        let scan = screen::scan(&request.prompt, Source::User, &settings.screening);
        let (prompt, max_nodes) = (&scan.text, settings.limits.nodes.get());
        let (draft, reading) = if scan.is_only_suspect() && sealed.profile_of(key, tenant) == AgentProfile::Coding {
            // A pasted bug report can read like an injection. The turn grants nothing, and ordinary work goes on.
            (Draft::empty(), Reading { halts: true, ..Reading::default() })
        } else if scan.flagged {
            (Draft::blocked(prompt, &scan.findings), Reading::default())
        } else if request.channel != Channel::Api && prompt.trim().is_empty() {
            (Draft::empty(), Reading::default())
        } else {
            Error::check_text("prompt", prompt, usize::MAX)?;
            let draft = match request.steps {
                Some(steps) => compiler::propose(prompt, steps, &tools.toolbox, max_nodes),
                None => compiler::compile(prompt, &tools.toolbox, &now, &settings.compiler, max_nodes),
            };
            let draft = if request.channel == Channel::Api { draft? } else { draft.unwrap_or_else(|_| Draft::empty()) };
            (draft, read_turn(prompt, &request.assistant_text.unwrap_or_default(), tools.toolbox.catalogue()))
        };
        let previous = previous.map(|previous| &previous.plan);
        let terms = Terms {
            plan_id: previous.map_or_else(
                || fresh::id("plan"),
                |previous| fresh::id(&format!("plan_{}", session_key(&previous.plan_id))),
            ),
            previous_plan_id: request.previous_plan_id,
            user: request.user.or_else(|| previous?.user.clone()),
            workspace: request.workspace.or_else(|| previous?.workspace.clone()),
            expires_at: fresh::expiry(fresh::now(), settings.plans.ttl_seconds),
            raw_prompt: scan.text,
            strict: request.strict,
            request: reading.request(),
            findings: scan.findings,
            compilation_latency_ms: started.elapsed().as_micros() as f64 / 1000.0,
        };
        Ok((StoredPlan { plan: draft.sign(terms, &self.signer)?, tools }, reading))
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
            self.record_for(EventType::VerifyFailed, caller, &data).await?;
        }
        Ok(verification)
    }
}

impl CompileRequest {
    fn validate(&self) -> Result<()> {
        let texts = [
            ("previous_plan_id", &self.previous_plan_id, MAX_NAME_BYTES),
            ("user", &self.user, MAX_NAME_BYTES),
            ("workspace", &self.workspace, MAX_PATH_BYTES),
        ];
        texts.into_iter().try_for_each(|(field, text, most)| {
            text.as_ref().map_or(Ok(()), |text| Error::check_text(field, text, most))
        })
    }
}

fn outgrown() -> Error {
    Error::Conflict("previous_plan_id: this session has outgrown plans.provenance_bytes; start a new one".into())
}

fn unknown_previous() -> Error {
    Error::NotFound("previous_plan_id: this plan does not exist, or its session has expired".into())
}

/// Names the end user in an event's data, if there is one.
pub(super) fn add_user(data: &mut Value, user: Option<&str>) {
    if let (Value::Object(fields), Some(user)) = (data, user) {
        fields.insert("user".into(), user.into());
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
