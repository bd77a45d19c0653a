//! Drives a session as the gateway does.

use std::sync::LazyLock;

use ed25519_dalek::SigningKey;
use serde_json::{Value, json};

use crate::decide::flow::{Delegation, judge};
use crate::decide::{Consent, Judgement, Policy, PolicySettings, Verdict, explain};
use crate::plan::{ArgumentOrigin, Draft, IntentType, Node, Plan, Signer, Terms};
use crate::request::read_turn;
use crate::session::{Fact, Nodes, Output, Session, Turn};
use crate::tool::{ActionName, Call, Catalogue, ToolOverrides};

static NO_TOOLS: LazyLock<Catalogue> = LazyLock::new(Catalogue::default);
static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::new(&PolicySettings::default(), &[], &[]).unwrap());

pub struct Agent<'t> {
    pub tools: &'t Catalogue,
    pub overrides: ToolOverrides,
    pub delegations: Vec<Delegation>,
    pub max_bytes: usize,
    pub plan: Plan,
    pub session: Session,
    facts: Vec<Fact>,
}

impl<'t> Agent<'t> {
    pub fn new(tools: &'t Catalogue, prompt: &str) -> Self {
        Self::with_nodes(tools, prompt, Vec::new(), false)
    }

    /// The nodes are the caller's own steps.
    pub fn with_nodes(tools: &'t Catalogue, prompt: &str, nodes: Vec<Node>, strict: bool) -> Self {
        let mut agent = Self {
            tools,
            overrides: ToolOverrides::new(),
            delegations: POLICY.delegations.clone(),
            max_bytes: usize::MAX,
            plan: plan(0, prompt, nodes, strict),
            session: Session::default(),
            facts: Vec::new(),
        };
        agent.hear("");
        agent
    }

    /// The user answers what the assistant said.
    pub fn turn(&mut self, assistant_text: &str, prompt: &str) -> &mut Self {
        self.plan = plan(self.session.turn, prompt, Vec::new(), false);
        self.hear(assistant_text);
        self
    }

    /// The same session as another replica builds it, from the stored facts.
    pub fn replica(&self) -> Self {
        let (overrides, delegations, plan) = (self.overrides.clone(), self.delegations.clone(), self.plan.clone());
        let mut replica =
            Self { overrides, delegations, plan, session: Session::default(), facts: Vec::new(), ..*self };
        self.facts.iter().for_each(|fact| replica.apply(serde_json::from_str(&json!(fact).to_string()).unwrap()));
        replica
    }

    pub fn apply(&mut self, fact: Fact) {
        self.facts.push(fact.clone());
        self.session.apply(fact);
    }

    pub fn nodes(&self) -> &Nodes {
        self.session.nodes(&self.plan.plan_id).unwrap()
    }

    pub fn judge(&self, tool: &str, payload: &Value) -> Judgement {
        self.with_call(tool, payload, |call| judge(call, &self.plan, &self.session, &self.delegations))
    }

    /// `allow`, or the id of the rule that asks a human, or `deny:` and the id of the rule that denies.
    pub fn rule(&self, tool: &str, payload: Value) -> String {
        match self.judge(tool, &payload).verdict {
            Verdict::Allow => "allow".into(),
            Verdict::NeedsHuman(reason) => reason.rule.into(),
            Verdict::Deny(reason) => format!("deny:{}", reason.rule),
        }
    }

    pub fn allows(&self, tool: &str, payload: Value) -> bool {
        self.rule(tool, payload) == "allow"
    }

    pub fn reason(&self, tool: &str, payload: Value) -> String {
        match self.judge(tool, &payload).verdict {
            Verdict::Allow => String::new(),
            Verdict::NeedsHuman(reason) | Verdict::Deny(reason) => reason.text.into(),
        }
    }

    pub fn explain(&self, tool: &str, payload: Value) -> Vec<ArgumentOrigin> {
        self.with_call(tool, &payload, |call| explain(call, "", &self.session, &POLICY))
    }

    /// Lets a call through whatever its verdict, and gives its audit id.
    pub fn admit(&mut self, tool: &str, payload: &Value, consent: Consent) -> String {
        let (judgement, audit_id) = (self.judge(tool, payload), format!("call-{}", self.facts.len()));
        self.apply(
            self.with_call(tool, payload, |call| judgement.admit(call, &self.plan, &self.session, &audit_id, consent)),
        );
        audit_id
    }

    pub fn report(&mut self, audit_id: &str, value: Value, is_error: bool, is_flagged: bool) {
        self.session.effects.awaits(audit_id).unwrap();
        let output = Output { audit_id: audit_id.into(), value: Some(value.into()), is_error, is_flagged };
        self.apply(self.session.fact_of(output, self.max_bytes));
    }

    /// Makes a call that must be allowed, and reports its output.
    #[track_caller]
    pub fn run(&mut self, tool: &str, payload: Value, output: Value) -> &mut Self {
        assert_eq!(self.judge(tool, &payload).verdict, Verdict::Allow, "{}\n{tool} {payload}", self.plan.raw_prompt);
        let audit_id = self.admit(tool, &payload, Consent::Rules);
        self.report(&audit_id, output, false, false);
        self
    }

    fn hear(&mut self, assistant_text: &str) {
        let (plan_id, reading) =
            (self.plan.plan_id.clone(), read_turn(&self.plan.raw_prompt, assistant_text, self.tools));
        self.apply(Fact::Turn(Turn { plan_id, reading, has_steps: true, ..Turn::default() }.into()));
    }

    fn with_call<T>(&self, spelling: &str, payload: &Value, work: impl FnOnce(&Call) -> T) -> T {
        let action = &ActionName::new(spelling);
        work(&Call::new(spelling, action, payload, self.tools.get(spelling), self.overrides.get(action)))
    }
}

/// A session whose tools are in no catalogue.
pub fn session(prompt: &str) -> Agent<'static> {
    Agent::new(&NO_TOOLS, prompt)
}

/// A session in which one read has returned `output`.
pub fn after_reading(prompt: &str, output: Value) -> Agent<'static> {
    let mut session = session(prompt);
    session.run("list_items", json!({}), output);
    session
}

pub fn mail(to: &str, body: &str) -> Value {
    json!({"to": to, "body": body})
}

fn plan(turn: u32, prompt: &str, nodes: Vec<Node>, strict: bool) -> Plan {
    let terms = Terms { plan_id: format!("plan-{turn}"), raw_prompt: prompt.into(), strict, ..Terms::default() };
    let signer = Signer::new(SigningKey::from_bytes(&[7; 32]));
    Draft::new(IntentType::Unknown, nodes, Vec::new()).unwrap().sign(terms, &signer).unwrap()
}
