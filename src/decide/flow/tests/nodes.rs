//! Calls that are nodes of the plan.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::agent::Agent;
use crate::decide::Consent;
use crate::plan::{Node, NodeStatus};
use crate::session::{ReferenceError, ReportError};
use crate::tool::{Catalogue, ToolOverrides};

static TOOLS: LazyLock<Catalogue> = LazyLock::new(|| {
    let schema = json!({"type": "object", "properties": {"limit": {"default": 5}}});
    let find = json!({"name": "find_payee", "inputSchema": schema, "annotations": {"readOnlyHint": true}});
    Catalogue::parse(&[find, json!({"name": "pay"}), json!({"name": "list_bills"})], &ToolOverrides::new()).unwrap()
});

/// Node `b` pays whomever node `a` finds.
fn session(strict: bool) -> Agent<'static> {
    let node = |id: &str, tool, parameters| Node::new(id.into(), TOOLS.get(tool).unwrap(), parameters, []);
    let payment = json!({"to": {"$from": "a", "path": "/result/payee"}, "amount": 40});
    let nodes = vec![node("a", "find_payee", search()), node("b", "pay", payment)];
    Agent::with_nodes(&TOOLS, "Pay the gym $40.", nodes, strict)
}

fn search() -> Value {
    json!({"name": "gym"})
}

fn found() -> Value {
    json!({"result": r#"{"payee": "acct-7"}"#})
}

fn payment(to: &str) -> Value {
    json!({"amount": 40.0, "to": to})
}

fn statuses(session: &Agent) -> Vec<NodeStatus> {
    session.nodes().progress(&session.plan).into_values().collect()
}

#[test]
fn a_call_equals_a_node_whatever_its_spelling_and_defaults() {
    let session = session(true);
    assert_eq!(session.judge("FindPayee", &json!({"limit": 5, "name": "gym"})).node_id.as_deref(), Some("a"));
    assert_eq!(session.rule("find_payee", json!({"limit": 6, "name": "gym"})), "deny:not_in_plan");
}

#[test]
fn a_reference_matches_only_what_its_source_returned() {
    let mut session = session(true);
    assert_eq!(session.rule("pay", payment("acct-7")), "deny:not_in_plan");
    assert_eq!(session.nodes().resolve(&session.plan.nodes[1].parameters), Err(ReferenceError::Incomplete("a".into())));
    session.run("find_payee", search(), found());
    assert_eq!(session.rule("pay", payment("acct-8")), "deny:not_in_plan");
    assert_eq!(session.rule("pay", session.plan.nodes[1].parameters.clone()), "deny:not_in_plan");
    assert_eq!(session.judge("pay", &payment("acct-7")).node_id.as_deref(), Some("b"));
    assert_eq!(session.nodes().resolve(&session.plan.nodes[1].parameters), Ok(json!({"to": "acct-7", "amount": 40})));
    assert_eq!(session.nodes().output("a"), Some(&found()));
}

#[test]
fn a_node_that_is_not_idempotent_runs_once() {
    let mut session = session(false);
    session.run("find_payee", search(), found());
    session.run("find_payee", search(), found());
    session.apply(session.session.marking(&session.plan.plan_id, "b", NodeStatus::Pending).unwrap());
    assert_eq!(statuses(&session), [NodeStatus::Completed, NodeStatus::Pending]);
    assert_eq!(session.rule("pay", payment("acct-7")), "allow");
    session.admit("pay", &payment("acct-7"), Consent::Values);
    assert_eq!(statuses(&session), [NodeStatus::Completed, NodeStatus::Executing]);
    assert_eq!(session.rule("pay", payment("acct-7")), "deny:node_used");
    assert_eq!(session.rule("pay", json!({"to": "acct-7", "amount": 40, "memo": "again"})), "repeated_effect");
}

#[test]
fn a_read_without_annotations_may_be_repeated_unless_the_plan_is_strict() {
    for (strict, rule) in [(false, "allow"), (true, "deny:node_used")] {
        let node = Node::new("a".into(), TOOLS.get("list_bills").unwrap(), json!({}), []);
        let mut session = Agent::with_nodes(&TOOLS, "List my bills.", vec![node], strict);
        session.run("list_bills", json!({}), Value::Null);
        assert_eq!(session.rule("list_bills", json!({})), rule);
    }
}

#[test]
fn a_payment_made_beside_its_node_is_not_made_again() {
    let mut session = session(false);
    session.run("find_payee", search(), found());
    session.run("pay", json!({"to": "acct-7", "amount": 40, "memo": "first"}), Value::Null);
    assert_eq!(session.rule("pay", payment("acct-7")), "repeated_effect");
}

#[test]
fn a_node_waits_for_its_dependencies_only_in_a_strict_plan() {
    let node = |id: &str, tool, parameters, after: &[&str]| {
        Node::new(id.into(), TOOLS.get(tool).unwrap(), parameters, after.iter().map(|id| id.to_string()))
    };
    let nodes = vec![node("a", "find_payee", search(), &[]), node("b", "pay", payment("gym"), &["a"])];
    let start = |strict| Agent::with_nodes(&TOOLS, "Pay the gym $40.", nodes.clone(), strict);
    assert_eq!(start(true).rule("pay", payment("gym")), "deny:dependency_incomplete");

    let mut lenient = start(false);
    assert_eq!(lenient.judge("pay", &payment("gym")).node_id, None);
    lenient.run("pay", payment("gym"), Value::Null);
    lenient.run("find_payee", search(), found());
    assert_eq!(lenient.rule("pay", payment("gym")), "deny:node_used");
}

#[test]
fn a_failure_blocks_dependants_until_a_retry_succeeds() {
    let mut session = session(true);
    let audit_id = session.admit("find_payee", &search(), Consent::Rules);
    session.report(&audit_id, found(), true, false);
    assert_eq!(statuses(&session), [NodeStatus::Failed, NodeStatus::Blocked]);
    assert_eq!(session.rule("pay", payment("acct-7")), "deny:not_in_plan");
    session.run("find_payee", search(), found());
    assert_eq!(statuses(&session), [NodeStatus::Completed, NodeStatus::Compiled]);
}

#[test]
fn a_value_from_a_flagged_output_needs_a_human() {
    let mut session = session(true);
    let audit_id = session.admit("find_payee", &search(), Consent::Rules);
    session.report(&audit_id, found(), false, true);
    assert_eq!(session.rule("pay", payment("acct-7")), "flagged_source");
}

#[test]
fn an_output_is_reported_once_and_for_an_allowed_call() {
    let mut session = session(false);
    let audit_id = session.admit("find_payee", &search(), Consent::Rules);
    assert_eq!(session.session.effects.awaits("other"), Err(ReportError::UnknownCall));
    session.report(&audit_id, Value::Null, false, false);
    assert_eq!(session.session.effects.awaits(&audit_id), Err(ReportError::AlreadyReported));
}
