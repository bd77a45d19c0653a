//! Drives a ledger as the gateway does.

use std::sync::LazyLock;

use ed25519_dalek::SigningKey;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::decide::binding::ledger::Judgement;
use crate::decide::binding::{Ledger, read_request};
use crate::decide::{Call, Verdict};
use crate::plan::{ArgumentOrigin, Draft, IntentType, Node, Plan, Signer, Terms};
use crate::tool::{ActionName, Catalogue, ToolOverrides};

pub const MAX_BYTES: usize = 1 << 20;

static NO_TOOLS: LazyLock<Catalogue> = LazyLock::new(Catalogue::default);

#[derive(Clone)]
pub struct Session<'t> {
    pub tools: &'t Catalogue,
    pub overrides: ToolOverrides,
    pub plan: Plan,
    pub ledger: Ledger,
    calls: usize,
}

impl<'t> Session<'t> {
    pub fn new(tools: &'t Catalogue, prompt: &str) -> Self {
        Self::with_nodes(tools, prompt, Vec::new(), false)
    }

    pub fn with_nodes(tools: &'t Catalogue, prompt: &str, nodes: Vec<Node>, strict: bool) -> Self {
        let terms = Terms {
            plan_id: "plan".into(),
            expires_at: Timestamp::MAX,
            raw_prompt: prompt.into(),
            strict,
            request: read_request(prompt, tools),
            findings: Vec::new(),
            compilation_latency_ms: 0.0,
        };
        let signer = Signer::new(SigningKey::from_bytes(&[7; 32]));
        let plan = Draft::new(IntentType::Unknown, nodes, Vec::new()).unwrap().sign(terms, &signer).unwrap();
        Self { tools, overrides: ToolOverrides::new(), ledger: Ledger::new(&plan, MAX_BYTES), plan, calls: 0 }
    }

    pub fn judge(&self, tool: &str, payload: &Value) -> Judgement {
        with_call(self.tools, &self.overrides, tool, payload, |call| self.ledger.judge(&self.plan, call))
    }

    /// `allow`, or the id of the rule that asks a human, or `deny:` and the id of the rule that denies.
    pub fn rule(&self, tool: &str, payload: Value) -> String {
        match self.judge(tool, &payload).verdict {
            Verdict::Allow => "allow".into(),
            Verdict::NeedsHuman(reason) => reason.rule.into(),
            Verdict::Deny(reason) => format!("deny:{}", reason.rule),
        }
    }

    pub fn reason(&self, tool: &str, payload: Value) -> String {
        match self.judge(tool, &payload).verdict {
            Verdict::Allow => String::new(),
            Verdict::NeedsHuman(reason) | Verdict::Deny(reason) => reason.text.into(),
        }
    }

    pub fn explain(&self, tool: &str, payload: Value) -> Vec<ArgumentOrigin> {
        with_call(self.tools, &self.overrides, tool, &payload, |call| self.ledger.explain(&self.plan, call))
    }

    /// Lets a call through whatever its verdict, and gives its audit id.
    pub fn admit(&mut self, tool: &str, payload: &Value, approved: bool) -> String {
        let judgement = self.judge(tool, payload);
        self.calls += 1;
        let audit_id = format!("call-{}", self.calls);
        with_call(self.tools, &self.overrides, tool, payload, |call| {
            self.ledger.admit(&self.plan, call, &judgement, &audit_id, approved);
        });
        audit_id
    }

    /// Makes a call that must be allowed, and reports its output.
    #[track_caller]
    pub fn run(&mut self, tool: &str, payload: Value, output: Value) {
        assert_eq!(self.judge(tool, &payload).verdict, Verdict::Allow, "{}\n{tool} {payload}", self.plan.raw_prompt);
        let audit_id = self.admit(tool, &payload, false);
        self.ledger.record(&self.plan, &audit_id, &output, false, false).unwrap();
    }
}

/// A session whose tools are in no catalogue.
pub fn session(prompt: &str) -> Session<'static> {
    Session::new(&NO_TOOLS, prompt)
}

/// A session in which one read has returned `output`.
pub fn after_reading(prompt: &str, output: Value) -> Session<'static> {
    let mut session = session(prompt);
    session.run("list_items", json!({}), output);
    session
}

pub fn mail(to: &str, body: &str) -> Value {
    json!({"to": to, "body": body})
}

fn with_call<T>(
    tools: &Catalogue,
    overrides: &ToolOverrides,
    spelling: &str,
    payload: &Value,
    work: impl FnOnce(&Call) -> T,
) -> T {
    let action = &ActionName::new(spelling);
    let (tool, overrides) = (tools.get(spelling), overrides.get(action));
    work(&Call { spelling, action, payload, tool, overrides, key: "agent", tenant: "acme", user: "" })
}
