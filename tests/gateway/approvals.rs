//! Humans deciding calls.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Gateway, Redis, bearer, eventually};

fn deploy(target: impl Into<Value>) -> Value {
    json!({"action": "DEPLOY", "payload": {"target": target.into(), "replicas": 2}})
}

#[tokio::test]
async fn an_approval_allows_exactly_its_call_once() {
    let gateway = Gateway::start("");
    let id = gateway.ask(deploy("prod")).await;
    assert_eq!(gateway.ask(deploy("prod")).await, id);
    assert_eq!(gateway.redeem(deploy("prod"), &id).await["approval"]["id"], *id);
    let approved =
        gateway.post(&format!("/approvals/{id}"), "admin", json!({"decision": "approve", "comment": "go"})).await.ok();
    assert_eq!(
        (&approved["status"], &approved["decided_by"], &approved["comment"]),
        (&json!("approved"), &json!("admin"), &json!("go"))
    );
    gateway
        .post(&format!("/approvals/{id}"), "approver", json!({"decision": "deny"}))
        .await
        .is_problem(409, "approved");

    let plan = gateway.compile(json!({"prompt": "deploy to prod"})).await;
    let payload = &deploy("prod")["payload"];
    for (key, other) in [
        ("agent", json!({"action": "DEPLOY", "payload": deploy("staging")["payload"], "approval_id": id})),
        ("agent", json!({"action": "RESTART", "payload": payload, "approval_id": id})),
        ("agent", json!({"action": "DEPLOY", "payload": payload, "approval_id": id, "plan_id": plan["plan_id"]})),
        ("second-agent", json!({"action": "DEPLOY", "payload": payload, "approval_id": id})),
    ] {
        assert_eq!(gateway.post("/audit", key, other).await.ok()["rule"], "approval_mismatch");
    }
    let respelled = json!({"action": "deploy", "payload": {"replicas": 2.0, "target": "prod"}});
    assert_eq!(gateway.redeem(respelled, &id).await["decision"], "allow");
    assert_eq!(gateway.redeem(deploy("prod"), &id).await["rule"], "approval_consumed");
    assert_ne!(gateway.ask(deploy("prod")).await, id);
    assert_eq!(gateway.events("approval.requested").await.len(), 2);
}

#[tokio::test]
async fn fifty_racing_requests_give_one_approval_and_one_allow() {
    let gateway = Gateway::start("");
    let ids = join_all((0..50).map(|_| gateway.ask(deploy("prod")))).await;
    assert!(ids.iter().all(|id| *id == ids[0]));
    gateway.decide(&ids[0], "approve").await;
    let decisions = join_all((0..50).map(|_| gateway.redeem(deploy("prod"), &ids[0]))).await;
    assert_eq!(decisions.iter().filter(|decision| decision["decision"] == "allow").count(), 1);
    assert_eq!(decisions.iter().filter(|decision| decision["rule"] == "approval_consumed").count(), 49);
}

#[tokio::test]
async fn parallel_approvals_are_independent_and_each_wakes_its_waiter() {
    let gateway = Gateway::start("");
    let (first, second) = (gateway.ask(deploy("a")).await, gateway.ask(deploy("b")).await);
    let wait = async |id| gateway.get(&format!("/approvals/{id}?wait=60"), "agent").await.ok()["status"].clone();
    let decide = async { (gateway.decide(&second, "deny").await, gateway.decide(&first, "approve").await) };
    let (one, two, _) = tokio::join!(wait(&first), wait(&second), decide);
    assert_eq!([one, two], ["approved", "denied"]);
    assert_eq!(gateway.redeem(deploy("b"), &second).await["rule"], "approval_denied");
    assert_eq!(gateway.redeem(deploy("a"), &first).await["decision"], "allow");
}

#[tokio::test]
async fn another_tenant_cannot_see_decide_or_redeem_an_approval() {
    let gateway = Gateway::start("");
    let id = gateway.ask(deploy("prod")).await;
    let path = format!("/approvals/{id}");
    gateway.get(&path, "foreign-admin").await.is_problem(404, "no such approval");
    gateway.post(&path, "foreign-admin", json!({"decision": "approve"})).await.is_problem(404, "no such approval");
    assert_eq!(gateway.get("/approvals", "foreign-admin").await.ok(), json!({"approvals": [], "next": null}));
    let call = json!({"action": "DEPLOY", "payload": "prod", "approval_id": id});
    assert_eq!(gateway.post("/audit", "foreign-agent", call).await.ok()["rule"], "approval_unknown");
}

#[tokio::test]
async fn an_approval_expires_unwatched_and_says_so_once() {
    let gateway = Gateway::start("[approvals]\nttl_seconds = 1");
    let id = gateway.ask(deploy("prod")).await;
    eventually("the expiry", async || gateway.events("approval.expired").await.pop()).await;
    assert_eq!(gateway.get(&format!("/approvals/{id}?wait=60"), "agent").await.ok()["status"], "expired");
    assert_eq!(gateway.redeem(deploy("prod"), &id).await["rule"], "approval_expired");
    gateway
        .post(&format!("/approvals/{id}"), "approver", json!({"decision": "approve"}))
        .await
        .is_problem(409, "expired");
    assert_eq!(gateway.events("approval.expired").await.len(), 1);
}

#[tokio::test]
async fn a_full_inbox_refuses_and_evicts_only_what_is_settled() {
    let gateway = Gateway::start("[approvals]\nmax_pending = 2\nmax_per_tenant = 2");
    let (first, second) = (gateway.ask(deploy(1)).await, gateway.ask(deploy(2)).await);
    gateway.post("/audit", "agent", deploy(3)).await.is_problem(429, "max_pending");
    assert_eq!(gateway.post("/audit", "foreign-agent", deploy(3)).await.ok()["decision"], "approval_required");
    gateway.decide(&second, "deny").await;
    gateway.ask(deploy(3)).await;
    assert_eq!(gateway.get(&format!("/approvals/{first}"), "agent").await.ok()["status"], "pending");
    assert_eq!(gateway.get(&format!("/approvals/{second}"), "agent").await.status, 404);
}

#[tokio::test]
async fn large_pending_payloads_are_bounded_in_bytes() {
    let gateway = Gateway::start("[approvals]\nmax_mb_per_tenant = 1");
    gateway.ask(deploy("a ".repeat(300_000))).await;
    gateway.post("/audit", "agent", deploy("b ".repeat(300_000))).await.is_problem(429, "max_mb_per_tenant");
}

#[tokio::test]
async fn the_list_pages_in_order_of_creation() {
    let gateway = Gateway::start("");
    for target in 0..5 {
        let id = gateway.ask(deploy(target)).await;
        if target == 1 {
            gateway.decide(&id, "deny").await;
        }
    }
    let targets = |page: &Value| {
        page["approvals"].as_array().unwrap().iter().map(|item| item["payload"]["target"].clone()).collect::<Vec<_>>()
    };
    let first = gateway.get("/approvals?status=pending&limit=2&after=", "approver").await.ok();
    let second = gateway
        .get(&format!("/approvals?status=pending&limit=2&after={}", first["next"].as_str().unwrap()), "approver")
        .await
        .ok();
    assert_eq!([targets(&first), targets(&second)], [[0, 2], [3, 4]]);
    assert_eq!(second["next"], Value::Null);
    assert_eq!(targets(&gateway.get("/approvals", "approver").await.ok()), [0, 1, 2, 3, 4]);
}

#[tokio::test]
async fn every_layer_runs_again_at_redemption() {
    let gateway = Gateway::start("");
    let id = gateway.ask(deploy("prod")).await;
    gateway.decide(&id, "approve").await;
    gateway
        .reload(
            "[[policy.rules]]\nid = \"freeze\"\nwhen = 'action == \"DEPLOY\"'\nthen = \"deny\"\nreason = \"Frozen.\"",
        )
        .await;
    assert_eq!(gateway.redeem(deploy("prod"), &id).await["rule"], "freeze");
    gateway.reload("").await;
    assert_eq!(gateway.redeem(deploy("prod"), &id).await["decision"], "allow");
}

#[tokio::test]
async fn with_approvals_off_what_needs_a_human_is_denied() {
    let gateway = Gateway::start("[approvals]\nenabled = false");
    assert_eq!(gateway.audit(deploy("prod")).await["decision"], "deny");
}

/// Sends a request, and hangs up while Redis holds back a write.
async fn hang_up(gateway: &Gateway, redis: &Redis, path: &str, key: &str, body: &Value) {
    redis.run::<()>("CLIENT PAUSE 60000 WRITE").unwrap();
    let (mut client, body) = (TcpStream::connect(gateway.url.trim_start_matches("http://")).unwrap(), body.to_string());
    let head = format!("Host: gateway\r\nAuthorization: Bearer {}\r\nContent-Length: {}", bearer(key), body.len());
    client.write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let is_held = || !redis.run::<String>("INFO clients").unwrap().contains("blocked_clients:0");
    eventually("a write", async || is_held().then_some(())).await;
    client.shutdown(Shutdown::Write).unwrap();
    // A round trip, in which the gateway can notice.
    gateway.get("/healthz", "agent").await.ok();
    redis.run::<()>("CLIENT UNPAUSE").unwrap();
    let _ = client.read_to_end(&mut Vec::new());
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_client_that_hangs_up_leaves_no_change_without_its_event() {
    let redis = Redis::start();
    let gateway = Gateway::start(&format!("[limits]\nrequests_per_second = 0\n{}", redis.settings()));
    let id = gateway.ask(deploy("prod")).await;
    let (path, mut redemption) = (format!("/approvals/{id}"), deploy("prod"));
    redemption["approval_id"] = id.into();
    for (to, key, body, status) in
        [(&*path, "approver", json!({"decision": "approve"}), "approved"), ("/audit", "agent", redemption, "consumed")]
    {
        eventually("the change", async || {
            hang_up(&gateway, &redis, to, key, &body).await;
            (gateway.get(&path, "agent").await.ok()["status"] == status).then_some(())
        })
        .await;
        eventually("its event", async || gateway.events(&format!("approval.{status}")).await.pop()).await;
    }
}
