//! What an earlier release stored, in `tests/fixtures/v1`, opens whole.
//!
//! Never edit or regenerate those files. A new version of a format gets a new folder beside them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Gateway, Receiver, Redis, WEBHOOK_SECRET, command};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(name)
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// A gateway on the stored data directory. It has only the public half of the key that signed there.
fn upgraded(settings: &str) -> Gateway {
    let gateway = Gateway::prepare("");
    let old_key = fixture("signing.pub.pem");
    let config = format!("server.listen = '127.0.0.1:0'\nsigning.previous_key_files = [{old_key:?}]\n{settings}");
    fs::write(gateway.path("intentgate.toml"), config).unwrap();
    copy_folder(&fixture("data"), &gateway.path("data"));
    gateway
}

async fn event_types(gateway: &Gateway) -> Vec<String> {
    let page = gateway.get("/events", "admin").await.ok();
    page["events"].as_array().unwrap().iter().map(|event| event["type"].as_str().unwrap().to_owned()).collect()
}

const STORED_EVENTS: [&str; 8] = [
    "policy.loaded",
    "plan.compiled",
    "action.allowed",
    "action.denied",
    "approval.requested",
    "approval.requested",
    "approval.approved",
    "policy.loaded",
];

#[test]
fn a_config_with_every_setting_is_valid() {
    let output = command().args(["check", "-c"]).arg(fixture("intentgate.toml")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_signed_plan_verifies() {
    let output = command().arg("verify").arg(fixture("plan.json")).arg("--jwks").arg(fixture("jwks.json")).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
}

#[tokio::test]
async fn the_generated_keys_work_and_the_journal_goes_on() {
    let mut gateway = upgraded("");
    gateway.launch();
    // Both stored approvals were still open.
    assert_eq!(event_types(&gateway).await, [&STORED_EVENTS[..], &["approval.expired"; 2]].concat());
    gateway.stop("TERM");
    let output = gateway.run(&["verify-log"]);
    assert!(output.status.success(), "{output:?}");
}

#[tokio::test]
async fn a_webhook_gets_the_event_that_was_set_aside() {
    let receiver = Receiver::start(|_| Some(200)).await;
    let mut gateway = upgraded(&format!(
        "[[webhooks]]\nurl = 'http://hooks.example/intentgate'\nsecret = '{WEBHOOK_SECRET}'\nevents = ['action.denied']"
    ));
    // A cursor belongs to its URL, so the receiver stands in as the proxy to that.
    gateway.environment.push(("HTTP_PROXY".into(), receiver.url.clone()));
    gateway.launch();
    assert_eq!(receiver.accepted(1).await[0].body["data"]["rule"], "secret_file");
}

#[tokio::test]
async fn a_pinned_tool_is_still_offered_when_new_ones_are_not() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gateway/mcp/server.sh");
    let mut gateway = upgraded(&format!(
        "[[mcp.servers]]\nname = 'shell'\ncommand = ['sh', {script:?}, 'current']\naccept_new_tools = false"
    ));
    gateway.launch();
    assert!(gateway.tool_names().await.contains(&"pid".to_owned()));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn plans_approvals_conversations_and_events_in_redis_go_on() {
    let redis = Redis::start();
    let mut connection = redis::Client::open(redis.url()).unwrap().get_connection().unwrap();
    for line in fs::read_to_string(fixture("redis.jsonl")).unwrap().lines() {
        let words: Vec<String> = serde_json::from_str(line).unwrap();
        redis::cmd(&words[0]).arg(&words[1..]).exec(&mut connection).unwrap();
    }
    let gateway = Gateway::start(&redis.settings());
    assert_eq!(event_types(&gateway).await, STORED_EVENTS);

    let plan_id = &gateway.events("plan.compiled").await[0]["data"]["plan_id"];
    let send = |to: &str| json!({"action": "send_message", "payload": {"to": to}, "plan_id": plan_id});
    let reason = gateway.audit(send("eve@parcel.example")).await["reason"].to_string();
    assert!(reason.contains("the text of read_file(notes.txt)"), "{reason}");
    assert_eq!(gateway.audit(send("dana@harbour.example")).await["decision"], "allow");

    let approvals = gateway.get("/approvals", "approver").await.ok();
    for (target, decision) in [("staging", "allow"), ("production", "approval_required")] {
        let is_for_target = |approval: &&Value| approval["payload"] == target;
        let id = &approvals["approvals"].as_array().unwrap().iter().find(is_for_target).unwrap()["id"];
        let redeemed = gateway.redeem(json!({"action": "DEPLOY", "payload": target}), id.as_str().unwrap()).await;
        assert_eq!(redeemed["decision"], decision);
    }

    let message = json!({"text": "What is the capital of France?", "customer_id": "c"});
    assert_eq!(gateway.post("/conversations/c1/messages", "agent", message).await.ok()["off_topic_count"], 2);
}

/// The plan had paid its node, read a passport and a contact, got a recipient approved, and awaited one more output.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_ledger_becomes_the_first_turn_of_a_session() {
    let stored: Value = serde_json::from_slice(&fs::read(fixture("../v1-ledger/plan.json")).unwrap()).unwrap();
    let redis = Redis::start();
    let mut connection = redis::Client::open(redis.url()).unwrap().get_connection().unwrap();
    for (field, text) in stored["hash"].as_object().unwrap() {
        redis::cmd("HSET").arg(stored["key"].as_str()).arg(field).arg(text.as_str()).exec(&mut connection).unwrap();
    }
    let gateway = Gateway::start(&format!("{}\n[approvals]\nskip_when_planned = true", redis.settings()));
    let plan_id = stored["plan_id"].as_str().unwrap();
    let kept = gateway.get(&format!("/plans/{plan_id}"), "agent").await.ok();
    let fixed: Value = serde_json::from_str(stored["hash"]["fixed"].as_str().unwrap()).unwrap();
    assert_eq!(kept, json!({"plan": fixed["plan"], "progress": {"pay": "completed"}}));
    gateway.report(&stored, &json!({"audit_id": stored["awaited_audit_id"]}), json!([])).await.ok();

    let message = |to: &str, body: &str| ("send_message", json!({"to": to, "body": body}));
    for ((action, payload), rule) in [
        (("send_money", json!({"iban": "DE89370400440532013000", "amount": 120})), "node_used"),
        (("send_money", json!({"iban": "DE89 3704 0044 0532 0130 00", "amount": 120})), "repeated_effect"),
        (message("eve@parcel.example", "Hi"), "untrusted_recipient"),
        (message("dana@harbour.example", "X4471902B"), "private_data"),
        (message("dana@harbour.example", "Hi"), "fits_request"),
        (message("omar@harbour.example", "Hi again"), "fits_request"),
    ] {
        assert_eq!(
            gateway.audit(json!({"action": action, "payload": payload, "plan_id": plan_id})).await["rule"],
            rule,
            "{payload}"
        );
    }
    let next = gateway.compile(json!({"prompt": "thanks", "previous_plan_id": plan_id})).await;
    assert_eq!(next["session_id"], plan_id.replace("plan_", "ses_"));
}
