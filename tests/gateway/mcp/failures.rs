//! Servers that hang, die or send too much, and the life of a server that is a child process.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{assert_fails, decision, find_note, publish, text};
use crate::harness::{Gateway, McpServer, REVISIONS, eventually};

pub(super) fn child(revision: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gateway/mcp/server.sh");
    format!("[[mcp.servers]]\nname = \"child\"\ntenants = [\"acme\"]\ncommand = [\"sh\", {script:?}, \"{revision}\"]\n")
}

/// The process id of the child, once one answers.
async fn pid(gateway: &Gateway) -> String {
    let answer = async || Some(gateway.call("pid", json!({})).await).filter(|result| result["isError"] != true);
    text(&eventually("an answer", answer).await).to_owned()
}

/// A zombie has ended too, and in a container nobody may reap it.
fn has_ended(pid: &str) -> bool {
    let is_gone = !Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).output().unwrap().status.success();
    is_gone || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

#[tokio::test]
async fn a_child_of_any_revision_is_served_and_its_announced_changes_are_followed() {
    for revision in ["current", "older", "brittle"] {
        let gateway = Gateway::start(&("[mcp]\nrefresh_seconds = 3600\n".to_owned() + &child(revision)));
        assert_eq!(gateway.tool_names().await.len(), 7, "{revision}: {}", gateway.log());
        assert_eq!(text(&gateway.call("grow", json!({})).await), "grown");
        // Only the announcement can bring the new tool, since no client lists.
        eventually("the new tool", async || gateway.call("grown", json!({})).await.get("content").map(drop)).await;
        eventually("its log", async || gateway.log().contains("ready to serve").then_some(())).await;
    }
}

#[tokio::test]
async fn a_child_inherits_only_the_basics_and_what_is_named() {
    let mut gateway = Gateway::prepare(&(child("older") + "env = {ITS_OWN = \"1\"}\npass_env = [\"NAMED\"]"));
    gateway.set("SERVER__LOG_LEVEL", "info");
    gateway.environment.extend(["NAMED", "UNNAMED"].map(|name| (name.into(), "1".into())));
    gateway.launch();
    gateway.tools().await;
    let result = gateway.call("variables", json!({})).await;
    let names: Vec<&str> = text(&result).split(' ').collect();
    assert!(["PATH", "ITS_OWN", "NAMED"].iter().all(|name| names.contains(name)), "{names:?}");
    assert!(!names.iter().any(|name| *name == "UNNAMED" || name.starts_with("INTENTGATE")), "{names:?}");
}

#[tokio::test]
async fn a_child_that_dies_or_hangs_is_restarted_and_the_others_go_on() {
    let healthy = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&(healthy.settings("notes") + &child("older") + "timeout_ms = 1500"));
    gateway.tools().await;
    for (tool, cause) in [("crash", "failed before it answered"), ("freeze", "no answer within 1500 ms")] {
        let before = pid(&gateway).await;
        assert_fails(&gateway.call(tool, json!({})).await, cause);
        assert_eq!(text(&gateway.call("find_note", json!({})).await), "{}");
        assert_ne!(pid(&gateway).await, before);
        assert!(has_ended(&before));
    }
}

#[tokio::test]
async fn a_result_past_the_limit_is_a_tool_error_and_the_next_call_works() {
    let servers = REVISIONS.map(|revision| {
        McpServer::speaking(
            revision,
            &[json!({"name": "flood", "inputSchema": {}}), json!({"name": "pid", "inputSchema": {}})],
        )
    });
    servers.iter().for_each(|server| server.reply("flood", &"0".repeat(20_000)));
    for settings in servers.iter().map(|server| server.settings("big")).chain([child("older")]) {
        let gateway = Gateway::start(&format!("{settings}max_result_bytes = 10000"));
        gateway.tools().await;
        assert_fails(&gateway.call("flood", json!({})).await, "limit of 10000 bytes");
        text(&gateway.call("pid", json!({})).await);
    }
}

#[tokio::test]
async fn children_and_their_own_children_end_with_the_gateway() {
    let mut gateway = Gateway::start(&child("current"));
    gateway.tools().await;
    let pids = [pid(&gateway).await, text(&gateway.call("fork", json!({})).await).to_owned()];
    assert!(!pids.iter().any(|pid| has_ended(pid)));
    assert!(gateway.stop("TERM").success());
    assert!(pids.iter().all(|pid| has_ended(pid)));
}

#[tokio::test]
async fn a_server_that_is_missing_or_silent_holds_nothing_up_and_joins_when_it_can() {
    let (silent, healthy) = (McpServer::start(&[publish()]), McpServer::start(&[find_note()]));
    silent.hold("tools/list");
    let missing = "[[mcp.servers]]\nname = \"missing\"\ntenants = [\"acme\"]\ncommand = [\"./no-such-program\"]\n";
    let gateway = Gateway::start(&(silent.settings("blog") + missing + &healthy.settings("notes")));
    assert_eq!(text(&gateway.call("find_note", json!({})).await), "{}");
    silent.release("tools/list");
    eventually("its tools", async || (gateway.tool_names().await == ["publish", "find_note"]).then_some(())).await;
    for wait in ["250ms", "500ms", "1s"] {
        let is_logged = |line: &str| line.contains(&format!("attempt is in {wait}")) && line.contains("cannot be run");
        eventually("the backoff", async || gateway.log().lines().any(is_logged).then_some(())).await;
    }
}

#[tokio::test]
async fn endless_pages_too_many_tools_and_redirects_are_not_followed() {
    let servers = [(); 3].map(|()| McpServer::start(&[]));
    servers[0].script().pages_forever = true;
    servers[1].script().tools = vec![find_note(); 5];
    servers[2].script().status = Some(307);
    let settings = ["endless", "crowded", "moved"].iter().zip(&servers).map(|(name, server)| server.settings(name));
    let gateway = Gateway::start(&(settings.collect::<String>() + "[limits]\ntools = 4\n"));
    for (server, cause) in [("endless", "pages"), ("crowded", "limits.tools"), ("moved", "307")] {
        let is_logged = |line: &str| line.contains(server) && line.contains(cause);
        eventually(cause, async || gateway.log().lines().any(is_logged).then_some(())).await;
    }
    assert!(gateway.tools().await.is_empty());
}

#[tokio::test]
async fn a_server_that_is_down_uses_up_no_approval() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&("[mcp]\napproval_wait_seconds = 0\n".to_owned() + &server.settings("blog")));
    let asked = gateway.call("publish", json!({})).await;
    gateway.decide(decision(&asked)["approval"]["id"].as_str().unwrap(), "approve").await;
    server.script().status = Some(503);
    eventually("the outage", async || {
        assert_eq!(gateway.tool_names().await, ["publish"]);
        gateway.log().contains("is down").then_some(())
    })
    .await;
    assert_fails(&gateway.call("publish", json!({})).await, "not available");
    server.script().status = None;
    let call = async || Some(gateway.call("publish", json!({})).await).filter(|result| !decision(result).is_null());
    assert_eq!(text(&eventually("its return", call).await), "{}");
}

#[tokio::test]
async fn calls_past_the_concurrency_limit_wait_their_turn() {
    let server = McpServer::start(&[find_note()]);
    server.hold("find_note");
    let gateway = Gateway::start(&(server.settings("notes") + "max_concurrent_calls = 2"));
    let release = async {
        let are_audited = async || gateway.events("action.allowed").await.len() == 5;
        eventually("the calls", async || (are_audited().await && server.calls("find_note").len() >= 2).then_some(()))
            .await;
        gateway.tools().await;
        assert_eq!(server.calls("find_note").len(), 2);
        server.release("find_note");
    };
    let calls = futures_util::future::join_all((0..5).map(|_| gateway.call("find_note", json!({}))));
    assert!(tokio::join!(calls, release).0.iter().all(|result| text(result) == "{}"));
}

#[tokio::test]
async fn the_log_says_why_a_server_went_away_and_keeps_its_urls_token() {
    let server = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&server.settings("notes").replace("/mcp\"", "/mcp?token=hush\""));
    assert_eq!(gateway.tool_names().await, ["find_note"]);
    drop(server);
    eventually("the cause", async || {
        gateway.tools().await;
        gateway.log().contains("the handshake failed: Connection refused").then_some(())
    })
    .await;
    assert!(!gateway.log().contains("hush"), "{}", gateway.log());
}
