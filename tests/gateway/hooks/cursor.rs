//! Cursor's events, written from its manual. Cursor itself was not run.

use serde_json::Value;

use super::SETTINGS;
use crate::harness::{Gateway, Laptop, bearer};

const STEPS: &str = include_str!("../../fixtures/cursor/session.jsonl");

/// Each event, with the fields that its answer must have.
fn steps(laptop: &Laptop) -> Vec<(String, Value)> {
    let step = |line: &str| {
        let mut step: Value =
            serde_json::from_str(&line.replace("PROJECT", laptop.project().to_str().unwrap())).unwrap();
        let event = &mut step["event"];
        (event["conversation_id"], event["cursor_version"]) = ("c1".into(), "3.0.0".into());
        event["workspace_roots"] = serde_json::json!([laptop.project()]);
        (event.to_string(), step["answer"].take())
    };
    STEPS.lines().map(step).collect()
}

#[test]
fn a_session_is_judged_through_its_own_hooks_or_through_those_of_claude_code() {
    for agent in ["cursor", "claude-code"] {
        let gateway = Gateway::start(SETTINGS);
        let laptop = Laptop::attached(agent, &gateway);
        for (event, expected) in steps(&laptop) {
            let answer = laptop.hook(agent, &event).answer();
            assert!(
                expected.as_object().unwrap().iter().all(|(name, value)| answer[name] == *value),
                "{event}: {answer}"
            );
        }
    }
}

#[tokio::test]
async fn with_both_attached_a_call_is_judged_once() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("cursor", &gateway);
    laptop.attach("claude-code", &gateway.url, &bearer("agent")).ok();
    for agent in ["cursor", "claude-code"] {
        assert_eq!(laptop.hook(agent, &steps(&laptop)[1].0).answer()["permission"], "allow");
    }
    assert_eq!(gateway.events("action.allowed").await.len(), 1);
}
