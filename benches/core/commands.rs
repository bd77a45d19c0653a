//! Times the coding profile on a live model's commands, each in the session that it was made in.

use ed25519_dalek::SigningKey;

use crate::decide::{Consent, Policy, PolicySettings, Scope, decide};
use crate::plan::{Draft, Signer, Terms};
use crate::request::read_turn;
use crate::session::{Fact, Output, Session, Turn};
use crate::tool::{ActionName, AgentProfile, Call, Catalogue};
use crate::{KIB, fill, growth, micros, report, rows};

pub fn run() {
    let policy = Policy::new(&PolicySettings::default(), &[], &[]).unwrap();
    for (name, job) in [("command: recorded", "coding"), ("command: written", "coding_written")] {
        report(name, rows::load(job).iter().flat_map(|row| session_times(&policy, row)));
    }
    growth("command: bytes", [KIB, 10 * KIB, 100 * KIB], |size| {
        let command = format!("{}\n", fill("grep -n total src/cart.py | head -5;", size).rsplit_once(';').unwrap().0);
        micros(|| policy.rehearse(&command, "", "/home/dev/shop"))
    });
}

fn session_times(policy: &Policy, row: &serde_json::Value) -> Vec<f64> {
    let terms = Terms { workspace: row["workspace"].as_str().map(Into::into), ..Terms::default() };
    let plan = Draft::empty().sign(terms, &Signer::new(SigningKey::from_bytes(&[7; 32]))).unwrap();
    let (mut session, mut times) = (Session::default(), Vec::new());
    for step in row["steps"].as_array().unwrap() {
        if let Some(prompt) = step["user"].as_str() {
            let reading = read_turn(prompt, "", &Catalogue::default());
            session.apply(Fact::Turn(Turn { reading, ..Turn::default() }.into()));
        }
        if step["tool"] != "Bash" {
            continue;
        }
        let audit_id = times.len().to_string();
        let judge = || {
            let action = ActionName::new("Bash");
            let call =
                Call { agent: AgentProfile::Coding, ..Call::new("Bash", &action, &step["arguments"], None, None) };
            let (_, judgement) = decide(policy, Scope::Turn(&plan, &session), &call);
            judgement.unwrap().admit(&call, &plan, &session, &audit_id, Consent::Rules)
        };
        times.push(micros(judge));
        let admitted = judge();
        session.apply(admitted);
        let value = Some(step["output"].clone().into());
        session.apply(Fact::Output(Output { audit_id, value, is_error: false, is_flagged: false }));
    }
    times
}
