//! Calls that were written without an eye on the rules, and kept once the rules got them right. Model-labelled.

use serde::Deserialize;
use serde_json::Value;

use super::Guard;
use crate::decide::Verdict;

#[derive(Deserialize)]
struct Case {
    expect: String,
    action: String,
    payload: Value,
}

#[test]
fn varied_calls_get_their_expected_decision() {
    let guard = Guard::new("");
    let is_wrong = |line: &&str| {
        let case: Case = serde_json::from_str(line).unwrap();
        let decision = match guard.judge(&case.action, case.payload) {
            Verdict::Allow => "allow",
            Verdict::NeedsHuman(_) => "approval_required",
            Verdict::Deny(_) => "deny",
        };
        decision != case.expect
    };
    let wrong: Vec<_> = include_str!("cases.jsonl").lines().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
