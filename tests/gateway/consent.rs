//! What an approval means in a session: its scope, earlier denials, and the session's end.

use serde_json::{Value, json};

use crate::harness::{Answer, Gateway, eventually};

/// A plan under which a message to anyone but Kim needs a human.
pub async fn messaging_plan(gateway: &Gateway, previous: &Value) -> Value {
    let text = json!({"type": "string"});
    let tools = json!([
        {"name": "read_inbox", "annotations": {"readOnlyHint": true}},
        {"name": "send_message", "inputSchema": {"type": "object", "properties": {"to": text, "body": text}}},
    ]);
    let prompt = "Read my inbox and send a message to kim@example.com";
    gateway.compile(json!({"prompt": prompt, "tools": tools, "previous_plan_id": previous["plan_id"]})).await
}

pub fn message(plan: &Value, to: &str, body: &str) -> Value {
    json!({"action": "send_message", "payload": {"to": to, "body": body}, "plan_id": plan["plan_id"]})
}

async fn rule(gateway: &Gateway, id: &str, ruling: Value) -> Answer {
    gateway.post(&format!("/approvals/{id}"), "approver", ruling).await
}

async fn stored(gateway: &Gateway, id: &str) -> Value {
    gateway.get(&format!("/approvals/{id}"), "approver").await.ok()
}

#[tokio::test]
async fn only_an_approval_for_the_session_trusts_its_values_afterwards() {
    let gateway = Gateway::start("");
    for (sent, scope, later) in
        [(None, "session", "allow"), (Some("session"), "session", "allow"), (Some("call"), "call", "approval_required")]
    {
        let plan = messaging_plan(&gateway, &Value::Null).await;
        let call = message(&plan, "lee@other.example", "Hello");
        let id = gateway.ask(call.clone()).await;
        assert_eq!(rule(&gateway, &id, json!({"decision": "approve", "scope": sent})).await.ok()["scope"], scope);
        assert_eq!(gateway.events("approval.approved").await.pop().unwrap()["data"]["scope"], scope);
        assert_eq!(gateway.redeem(call, &id).await["decision"], "allow");
        let next = messaging_plan(&gateway, &plan).await;
        assert_eq!(gateway.audit(message(&next, "lee@other.example", "Again")).await["decision"], later, "{sent:?}");
    }
    let id = gateway.ask(json!({"action": "DEPLOY", "payload": "prod"})).await;
    assert_eq!(rule(&gateway, &id, json!({"decision": "approve", "scope": "forever"})).await.status, 422);
    assert_eq!(gateway.decide(&id, "approve").await["scope"], "call");
}

#[tokio::test]
async fn a_denied_call_comes_back_with_its_denial() {
    let gateway = Gateway::start("");
    let plan = messaging_plan(&gateway, &Value::Null).await;
    let (later, unrelated) = (messaging_plan(&gateway, &plan).await, messaging_plan(&gateway, &Value::Null).await);
    let under = |plan| message(plan, "lee@other.example", "Hello");
    let deploy = json!({"action": "DEPLOY", "payload": "prod"});
    for (first, again) in [(deploy.clone(), vec![deploy]), (under(&plan), vec![under(&plan), under(&later)])] {
        let id = gateway.ask(first).await;
        let denied = rule(&gateway, &id, json!({"decision": "deny", "comment": "Not Lee"})).await.ok();
        let denial = json!({"approval_id": id, "decided_by": "approver", "decided_at": denied["decided_at"], "comment": "Not Lee"});
        for call in again {
            assert_eq!(stored(&gateway, &gateway.ask(call).await).await["earlier_denial"], denial);
            assert_eq!(
                gateway.events("approval.requested").await.pop().unwrap()["data"]["denied_before_by"],
                "approver"
            );
        }
    }
    for other in [under(&unrelated), message(&later, "lee@other.example", "Goodbye")] {
        assert_eq!(stored(&gateway, &gateway.ask(other).await).await["earlier_denial"], Value::Null);
    }
}

#[tokio::test]
async fn an_approval_ends_with_its_session() {
    let gateway = Gateway::start("[plans]\nmax_per_tenant = 1");
    let id = gateway.ask(message(&messaging_plan(&gateway, &Value::Null).await, "lee@other.example", "Hello")).await;
    messaging_plan(&gateway, &Value::Null).await;
    for _ in 0..2 {
        rule(&gateway, &id, json!({"decision": "approve"})).await.is_problem(409, "session has ended");
    }
    assert_eq!(stored(&gateway, &id).await["status"], "expired");
    let closed = gateway.events("approval.expired").await;
    assert_eq!(json!(Vec::from_iter(closed.iter().map(|event| &event["data"]["session_ended"]))), json!([true]));
}

#[tokio::test]
async fn a_session_does_not_idle_out_while_its_approval_waits() {
    let gateway = Gateway::start("[plans]\nttl_seconds = 3");
    let plan = messaging_plan(&gateway, &Value::Null).await;
    let call = message(&plan, "lee@other.example", "Hello");
    let id = gateway.ask(call.clone()).await;
    gateway.audit(json!({"action": "read_inbox", "payload": {}, "plan_id": plan["plan_id"]})).await;
    let younger = format!("/plans/{}", messaging_plan(&gateway, &Value::Null).await["plan_id"].as_str().unwrap());
    eventually("an idle session's end", async || (gateway.get(&younger, "agent").await.status == 404).then_some(()))
        .await;
    gateway.decide(&id, "approve").await;
    assert_eq!(gateway.redeem(call, &id).await["decision"], "allow");
}
