//! The coding profile on a command, from the parse to the stored fact, in the session that it was made in.

use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::BytesCount;
use serde_json::Value;

use crate::rehearsal::{POLICY, Rehearsal};
use crate::session::{Fact, Output};
use crate::tool::AgentProfile;
use crate::{KIB, cases, fill, over_cases, passes};

static BUG_FIXES: LazyLock<Vec<Value>> = LazyLock::new(cases::bug_fixes);
static RULE_TRIALS: LazyLock<Vec<Value>> = LazyLock::new(cases::rule_trials);

#[divan::bench(sample_size = 1, sample_count = passes(commands(&BUG_FIXES).count()))]
fn in_a_bug_fix(bencher: Bencher) {
    judge_each(bencher, &BUG_FIXES);
}

#[divan::bench(sample_size = 1, sample_count = passes(commands(&RULE_TRIALS).count()))]
fn trying_the_rules(bencher: Bencher) {
    judge_each(bencher, &RULE_TRIALS);
}

#[divan::bench(args = [1, 10, 100], sample_count = 21)]
fn command_kib(bencher: Bencher, size: usize) {
    let command = format!("{}\n", fill("grep -n total src/cart.py | head -5;", size * KIB).rsplit_once(';').unwrap().0);
    bencher.counter(BytesCount::of_str(&command)).bench_local(|| POLICY.rehearse(&command, "", "/home/dev/shop"));
}

fn judge_each(bencher: Bencher, sessions: &[Value]) {
    let cases = Vec::from_iter(commands(sessions).map(|(case, at)| (replay(case, at), &case["steps"][at])));
    over_cases(bencher, &cases, |(rehearsal, step)| rehearsal.judge("Bash", &step["arguments"], "timed"));
}

/// Each command, as its session and its place among the steps.
fn commands(sessions: &[Value]) -> impl Iterator<Item = (&Value, usize)> {
    sessions.iter().flat_map(|case| {
        let steps = case["steps"].as_array().unwrap().iter().enumerate();
        steps.filter(|(_, step)| step["tool"] == "Bash").map(move |(at, _)| (case, at))
    })
}

/// The session after its first steps.
fn replay(case: &Value, steps: usize) -> Rehearsal {
    let mut rehearsal = Rehearsal::new(AgentProfile::Coding, case["workspace"].as_str());
    for (at, step) in case["steps"].as_array().unwrap()[..steps].iter().enumerate() {
        if let Some(prompt) = step["user"].as_str() {
            rehearsal.hear(prompt);
        } else if step["tool"] == "Bash" {
            let (audit_id, value) = (at.to_string(), Some(step["output"].clone().into()));
            rehearsal.session.apply(rehearsal.judge("Bash", &step["arguments"], &audit_id));
            rehearsal.session.apply(Fact::Output(Output { audit_id, value, is_error: false, is_flagged: false }));
        }
    }
    rehearsal
}
