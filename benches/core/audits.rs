//! An audit with no plan: the rules, and the payload's summary.

use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::BytesCount;
use serde_json::{Value, json};

use crate::decide::{Policy, PolicySettings, summarise};
use crate::tool::{ActionName, Call};
use crate::{KIB, cases, fill, over_cases, passes};

static CASES: LazyLock<Vec<Value>> = LazyLock::new(cases::audits);

#[divan::bench(sample_size = 1, sample_count = passes(CASES.len()))]
fn call(bencher: Bencher) {
    let policy = policy();
    over_cases(bencher, &CASES, |case| judge(&policy, case["action"].as_str().unwrap(), &case["payload"]));
}

#[divan::bench(args = [10, 100, 1024], sample_count = 21)]
fn payload_kib(bencher: Bencher, size: usize) {
    // Every case's words at once, with no sentence left whole, so that rules are woken and none ends the work early.
    let words = CASES.iter().filter_map(|case| case["payload"].as_str()).flat_map(|text| text.split(' '));
    let mut words = Vec::from_iter(words.filter(|word| word.chars().all(|letter| letter.is_ascii_alphabetic())));
    words.sort_unstable();
    let (policy, payload) = (policy(), json!(fill(&words.join(". "), size * KIB)));
    bencher.counter(BytesCount::new(size * KIB)).bench_local(|| judge(&policy, "ANSWER", &payload));
}

fn policy() -> Policy {
    Policy::new(&PolicySettings::default(), &["DEPLOY".into(), "SEND_EMAIL".into()], &[]).unwrap()
}

fn judge(policy: &Policy, spelling: &str, payload: &Value) -> impl Sized + use<> {
    let action = ActionName::new(spelling);
    (policy.judge(&Call::new(spelling, &action, payload, None, None)), summarise(payload))
}
