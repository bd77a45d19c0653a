//! The journal under crashes, a full disk and tampering.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::consent::{message, messaging_plan};
use crate::events::{all_events, assert_consecutive};
use crate::harness::{Gateway, eventually};

fn weather() -> Value {
    json!({"action": "get_weather", "payload": "Porto ".repeat(40)})
}

fn files(gateway: &Gateway, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(gateway.path("data/journal")).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    files.sort();
    files
}

fn text(gateway: &Gateway, extension: &str) -> String {
    files(gateway, extension).iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// What `verify-log` objects to; empty if the journal verifies.
fn objection(gateway: &Gateway) -> String {
    let output = gateway.run(&["verify-log"]);
    assert_eq!(output.status.code(), Some(i32::from(!output.stderr.is_empty())));
    String::from_utf8(output.stderr).unwrap()
}

/// Rewrites every record's hash as the docs describe it, and drops the checkpoints but the first.
fn rechain(lines: &mut Vec<String>) {
    let (opening, mut hash) = (lines.remove(0), "0".repeat(64));
    lines.retain(|line| line.starts_with(r#"{"seq""#));
    for line in lines.iter_mut() {
        let content = line.rsplit_once(r#","hash":"#).unwrap().0;
        hash = hex::encode(Sha256::digest(format!("{hash}{content}")));
        *line = format!(r#"{content},"hash":"{hash}"}}"#);
    }
    lines.insert(0, opening);
}

#[tokio::test]
async fn kill_9_under_load_loses_no_answered_decision() {
    for sync_ms in [0, 1000] {
        let mut gateway = Gateway::start(&format!("[limits]\nrequests_per_second = 0\n[journal]\nsync_ms = {sync_ms}"));
        let answered = RefCell::new(Vec::new());
        let client = async || {
            while let Ok(response) = gateway.request(Method::POST, "/audit", "agent").json(&weather()).send().await
                && let Ok(decision) = response.json::<Value>().await
            {
                answered.borrow_mut().push(decision["audit_id"].as_str().unwrap().to_owned());
                if answered.borrow().len() == 500 {
                    gateway.signal("KILL");
                }
            }
        };
        join_all((0..16).map(|_| client())).await;
        gateway.stop("KILL");
        let journal = text(&gateway, "jsonl");
        assert!(answered.borrow().len() >= 500 && answered.borrow().iter().all(|id| journal.contains(id)));
        assert_eq!(objection(&gateway), "");
    }
}

#[tokio::test]
async fn a_torn_line_is_dropped_at_start_and_the_chain_goes_on() {
    let mut gateway = Gateway::start("[journal]\nformat = \"cef\"");
    gateway.audit(weather()).await;
    gateway.stop("KILL");
    for (extension, torn) in [("jsonl", r#"{"seq":3,"id":"evt_torn"#), ("cef", "CEF:0|torn")] {
        fs::write(&files(&gateway, extension)[0], text(&gateway, extension) + torn).unwrap();
    }
    gateway.launch();
    gateway.audit(weather()).await;
    assert_consecutive(&all_events(&gateway, "admin", "").await, 4);
    assert_eq!(objection(&gateway), "");
    assert_eq!(text(&gateway, "cef").lines().filter(|line| line.starts_with("CEF:0|intentgate|")).count(), 4);
}

#[tokio::test]
async fn verify_log_names_the_first_record_that_is_wrong() {
    let mut gateway = Gateway::start("");
    for number in 2..=9 {
        gateway.audit(json!({"action": format!("tool_{number}"), "payload": ""})).await;
    }
    gateway.stop("TERM");
    let (path, original) = (&files(&gateway, "jsonl")[0], text(&gateway, "jsonl"));
    fn at(lines: &[String], record: u32) -> usize {
        lines.iter().position(|line| line.contains(&format!("tool_{record}"))).unwrap()
    }
    type Edit = fn(&mut Vec<String>);
    let edits: [(Edit, &str); 7] = [
        (rechain, ""),
        (|lines| *lines = lines.iter().map(|line| line.replace("tool_4", "tool_x")).collect(), "record 4 was changed"),
        (|lines| lines.retain(|line| !line.contains("tool_5")), "record 5 was removed"),
        (
            |lines| {
                let (first, second) = (at(lines, 6), at(lines, 7));
                lines.swap(first, second);
            },
            "record 6 was removed or moved",
        ),
        (|lines| lines.truncate(at(lines, 8)), "record 8 was removed, with all up to record 9"),
        (|lines| drop(lines.drain(..at(lines, 3))), "the opening checkpoint was changed or removed"),
        (
            |lines| {
                *lines = lines.iter().map(|line| line.replace("tool_4", "tool_x")).collect();
                rechain(lines);
            },
            "the hashes made anew",
        ),
    ];
    for (edit, expected) in edits {
        let mut lines: Vec<String> = original.lines().map(String::from).collect();
        edit(&mut lines);
        fs::write(path, lines.join("\n") + "\n").unwrap();
        let found = objection(&gateway);
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "expected `{expected}`: {found}");
    }
    // A start must not put a fresh signature on the forged chain.
    assert!(String::from_utf8(gateway.run(&["serve"]).stderr).unwrap().contains("the journal cannot be continued"));
}

#[tokio::test]
async fn the_chain_runs_across_rotations_and_retention_is_no_gap() {
    let settings = |keep| {
        format!("[limits]\nrequests_per_second = 0\n[journal]\nrotate_mb = 1\nformat = \"cef\"\nkeep_files = {keep}")
    };
    let mut gateway = Gateway::start(&settings(0));
    let mut sent = 0;
    while files(&gateway, "jsonl").len() < 3 {
        sent += join_all((0..50).map(|_| gateway.audit(weather()))).await.len();
    }
    assert_eq!(all_events(&gateway, "admin", "limit=999&type=action.allowed").await.len(), sent);
    gateway.stop("TERM");
    assert_eq!(objection(&gateway), "");

    for path in &files(&gateway, "jsonl") {
        fs::rename(path, gateway.path("aside")).unwrap();
        assert!(objection(&gateway).contains("was removed"));
        fs::rename(gateway.path("aside"), path).unwrap();
    }
    gateway.write_config(&settings(2));
    gateway.launch();
    eventually("retention", async || (files(&gateway, "jsonl").len() == 2).then_some(())).await;
    assert_eq!((objection(&gateway), files(&gateway, "cef").len()), (String::new(), 2));
}

/// A limit on file size makes writes fail halfway, as a full disk does, and needs no privileges.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_allows_nothing_and_the_gateway_recovers() {
    let mut gateway = Gateway::prepare("");
    gateway.set("SERVER__LOG_LEVEL", "off");
    gateway.prelude = "ulimit -S -f 40".into();
    gateway.launch();
    let deploy = json!({"action": "DEPLOY", "payload": "prod"});
    let id = gateway.ask(deploy.clone()).await;
    gateway.decide(&id, "approve").await;
    let mut allowed = 0;
    while gateway.post("/audit", "agent", weather()).await.status == 200 {
        allowed += 1;
    }
    gateway
        .post("/audit", "agent", json!({"action": "DEPLOY", "payload": "prod", "approval_id": id}))
        .await
        .is_problem(503, "journal");
    gateway.get("/readyz", "nobody").await.is_problem(503, "journal");

    let unlimited = Some((rlimit::INFINITY, rlimit::INFINITY));
    rlimit::prlimit(gateway.pid() as i32, rlimit::Resource::FSIZE, unlimited, None).unwrap();
    assert_eq!(gateway.redeem(deploy, &id).await["decision"], "allow");
    gateway.get("/readyz", "nobody").await.ok();
    assert_eq!(objection(&gateway), "");
    assert_eq!(text(&gateway, "jsonl").matches("action.allowed").count(), allowed + 1);
}

/// A gateway whose journal is written by requests alone.
#[cfg(target_os = "linux")]
async fn with_idle_journal(settings: &str) -> Gateway {
    let gateway = Gateway::start(&format!("{settings}\n[journal]\nsync_ms = 3600000"));
    // The first sync may still be under way, and a failure of that would refuse a request before it changes anything.
    let checkpoints = || text(&gateway, "jsonl").matches("\"checkpoint\":").count();
    eventually("the first sync", async || (checkpoints() == 2).then_some(())).await;
    gateway
}

/// Sends a request that is the first to find the disk full, and then makes room.
#[cfg(target_os = "linux")]
async fn meet_full_disk(gateway: &Gateway, path: &str, key: &str, body: Value) {
    let limit_files = |bytes| {
        rlimit::prlimit(gateway.pid() as i32, rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None).unwrap();
    };
    limit_files(text(gateway, "jsonl").len() as u64);
    gateway.post(path, key, body).await.is_problem(503, "journal");
    limit_files(rlimit::INFINITY);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_change_that_meets_a_full_disk_is_recorded_once_there_is_room() {
    let (gateway, deploy) = (with_idle_journal("").await, json!({"action": "DEPLOY", "payload": "prod"}));
    let recorded = async |kind| {
        eventually("the event", async || text(&gateway, "jsonl").contains(kind).then_some(())).await;
        assert_eq!(gateway.events(kind).await.len(), 1);
    };
    meet_full_disk(&gateway, "/audit", "agent", deploy.clone()).await;
    recorded("approval.requested").await;
    let path = format!("/approvals/{}", gateway.ask(deploy).await);
    meet_full_disk(&gateway, &path, "approver", json!({"decision": "approve"})).await;
    recorded("approval.approved").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_call_that_meets_a_full_disk_uses_up_no_node_grant_or_budget() {
    let gateway = with_idle_journal("[limits]\nactions_per_day = 2").await;
    let step = json!({"node_id": "n", "tool_name": "write_file", "parameters": {"path": "a.txt", "content": "Hi"}});
    let plan = gateway.compile(json!({"prompt": "Write a.txt", "steps": [step], "strict": true})).await;
    let node = json!({"action": "write_file", "payload": step["parameters"], "plan_id": plan["plan_id"]});
    for call in [node, message(&messaging_plan(&gateway, &Value::Null).await, "kim@example.com", "Hello")] {
        meet_full_disk(&gateway, "/audit", "agent", call.clone()).await;
        assert_eq!(gateway.audit(call).await["decision"], "allow");
    }
    assert_eq!(gateway.audit(weather()).await["rule"], "daily_budget");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_approval_that_meets_a_full_disk_still_allows_exactly_one_call() {
    let gateway = with_idle_journal("").await;
    let call = message(&messaging_plan(&gateway, &Value::Null).await, "lee@other.example", "Hello");
    let (id, mut redemption) = (gateway.ask(call.clone()).await, call.clone());
    gateway.decide(&id, "approve").await;
    redemption["approval_id"] = json!(id);
    for _ in 0..2 {
        meet_full_disk(&gateway, "/audit", "agent", redemption.clone()).await;
        gateway.until_readiness(200).await;
    }
    assert_eq!(gateway.get("/approvals?status=approved", "approver").await.ok()["approvals"][0]["id"], id);
    assert_eq!(gateway.audit(call).await["rule"], "untrusted_recipient");
    let decisions = join_all((0..20).map(|_| gateway.audit(redemption.clone()))).await;
    assert_eq!(decisions.iter().filter(|decision| decision["decision"] == "allow").count(), 1);
    assert_eq!(gateway.events("approval.consumed").await.len(), 1);
}

#[test]
fn a_second_process_on_one_data_dir_is_refused() {
    let second = Gateway::start("").run(&["serve"]);
    assert!(
        !second.status.success() && String::from_utf8(second.stderr).unwrap().contains("another intentgate is using")
    );
}
