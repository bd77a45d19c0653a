//! A session with no gateway around it.

use std::sync::LazyLock;

use ed25519_dalek::SigningKey;
use serde_json::Value;

use crate::decide::{Consent, Policy, PolicySettings, Scope, decide};
use crate::plan::{Draft, Plan, Signer, Terms};
use crate::request::read_turn;
use crate::session::{Fact, Session, Turn};
use crate::tool::{ActionName, AgentProfile, Call, Catalogue};

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::new(&PolicySettings::default(), &[], &[]).unwrap());

pub struct Rehearsal {
    pub session: Session,
    plan: Plan,
    agent: AgentProfile,
}

impl Rehearsal {
    pub fn new(agent: AgentProfile, workspace: Option<&str>) -> Self {
        let terms = Terms { workspace: workspace.map(Into::into), ..Terms::default() };
        let plan = Draft::empty().sign(terms, &Signer::new(SigningKey::from_bytes(&[7; 32]))).unwrap();
        Self { session: Session::default(), plan, agent }
    }

    pub fn hear(&mut self, prompt: &str) {
        let reading = read_turn(prompt, "", &Catalogue::default());
        self.session.apply(Fact::Turn(Turn { reading, ..Turn::default() }.into()));
    }

    /// Judges a call, and gives the fact that it was made, whatever the verdict.
    pub fn judge(&self, tool: &str, arguments: &Value, audit_id: &str) -> Fact {
        let action = ActionName::new(tool);
        let call = Call { agent: self.agent, ..Call::new(tool, &action, arguments, None, None) };
        let (_, judgement) = decide(&POLICY, Scope::Turn(&self.plan, &self.session), &call);
        judgement.unwrap().admit(&call, &self.plan, &self.session, audit_id, Consent::Rules)
    }
}
