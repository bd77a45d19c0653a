//! What happens to a call: the audit, the human, the plan, and its result.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use super::{INJECTION, assert_fails, decision, find_note, outcome, publish, step, text};
use crate::harness::{Answer, Gateway, McpServer, REVISIONS, Redis, bearer, eventually, mcp_tool};
use crate::replicas::replicas;

pub(super) const NO_WAIT: &str = "[mcp]\napproval_wait_seconds = 0\n";

fn read_file() -> Value {
    mcp_tool("read_file", "Read a file", "path", true)
}

pub(super) async fn pending_approval(gateway: &Gateway) -> String {
    let first = async || {
        gateway.get("/approvals?status=pending", "approver").await.ok()["approvals"][0]["id"].as_str().map(String::from)
    };
    eventually("an approval", first).await
}

#[tokio::test]
async fn a_refused_call_never_reaches_its_server_and_both_kinds_are_journalled() {
    let server = McpServer::start(&[read_file()]);
    let gateway = Gateway::start(&server.settings("files"));
    let allowed = gateway.call("read_file", json!({"path": "notes.txt"})).await;
    let refused = gateway.call("read_file", json!({"path": ".env"})).await;
    assert_fails(&refused, decision(&refused)["reason"].as_str().unwrap());
    assert_eq!(server.calls("read_file"), [json!({"path": "notes.txt"})]);
    for (kind, result) in [("action.allowed", allowed), ("action.denied", refused)] {
        assert_eq!(gateway.events(kind).await[0]["data"]["audit_id"], decision(&result)["audit_id"]);
    }
}

#[tokio::test]
async fn a_waiting_call_goes_on_when_a_human_approves_and_ends_when_one_refuses() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&server.settings("blog"));
    let decided = async |title: &str, ruling| {
        let decide = async { gateway.decide(&pending_approval(&gateway).await, ruling).await };
        tokio::join!(gateway.call("publish", json!({"title": title})), decide).0
    };
    assert_eq!(text(&decided("Tea", "approve").await), r#"{"title":"Tea"}"#);
    assert_fails(&decided("Coffee", "deny").await, "approval_denied");
    assert_fails(&gateway.call("publish", json!({"title": "Coffee"})).await, "approval_denied");
    assert_eq!((server.calls("publish").len(), gateway.events("approval.requested").await.len()), (1, 2));
}

#[tokio::test]
async fn a_call_that_is_made_again_after_its_approval_goes_through_once() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&(NO_WAIT.to_owned() + &server.settings("blog")));
    let call = |title| gateway.call("publish", json!({"title": title}));
    let (first, second) = (call("Tea").await, call("Tea").await);
    let id = decision(&first)["approval"]["id"].as_str().unwrap();
    assert_fails(&second, id);
    gateway.decide(id, "approve").await;
    assert_fails(&call("Coffee").await, "needs a human");
    let racing = futures_util::future::join_all((0..8).map(|_| call("Tea"))).await;
    assert_eq!(racing.iter().filter(|result| result["isError"] != true).count(), 1);
    assert_fails(&call("Tea").await, "needs a human");
    assert_eq!(server.calls("publish"), [json!({"title": "Tea"})]);
}

#[tokio::test]
async fn a_client_that_hangs_up_leaves_its_approval_to_the_retry() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&("[mcp]\napproval_wait_seconds = 600\n".to_owned() + &server.settings("blog")));
    // The large one is served on other threads.
    for (round, title) in ["Tea".to_owned(), "Tea ".repeat(5000)].into_iter().enumerate() {
        let id = tokio::select! {
            result = gateway.call("publish", json!({"title": title})) => panic!("{result}"),
            id = pending_approval(&gateway) => id,
        };
        eventually("the hang-up", async || (gateway.log().matches("hung up").count() > round).then_some(())).await;
        gateway.decide(&id, "approve").await;
        text(&gateway.call("publish", json!({"title": title})).await);
        assert_eq!(server.calls("publish").len(), round + 1);
    }
}

async fn cancel_by_notice(called: &Gateway, notified: &Gateway, server: &McpServer) {
    let send = |gateway: &Gateway, message: &Value| {
        (gateway.request(Method::POST, "/mcp", "agent").header("mcp-protocol-version", REVISIONS[1]))
            .header("accept", "application/json, text/event-stream")
            .json(message)
    };
    let call = json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "publish"}});
    let approve = async |cancelled: u32| {
        let id = pending_approval(called).await;
        let notice = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": cancelled}});
        assert_eq!(Answer::to(send(notified, &notice)).await.status, 202);
        called.decide(&id, "approve").await;
    };
    assert_fails(&tokio::join!(outcome(send(called, &call)), approve(7)).0, "has not been made");
    assert!(server.calls("publish").is_empty());
    assert_eq!(text(&outcome(send(called, &call)).await), "{}");
    // Neither the old notice nor one for another request cancels a new call.
    assert_eq!(text(&tokio::join!(outcome(send(called, &call)), approve(8)).0), "{}");
    assert_eq!(server.calls("publish").len(), 2);
}

#[tokio::test]
async fn an_older_client_that_cancels_leaves_its_approval_to_the_retry() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&server.settings("blog"));
    cancel_by_notice(&gateway, &gateway, &server).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_cancellation_counts_at_whichever_replica_it_arrives() {
    let (server, redis) = (McpServer::start(&[publish()]), Redis::start());
    let [called, notified] = replicas(&redis, &server.settings("blog"));
    cancel_by_notice(&called, &notified, &server).await;
}

#[tokio::test]
async fn a_stop_ends_the_wait_for_a_human() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&("[mcp]\napproval_wait_seconds = 600\n".to_owned() + &server.settings("blog")));
    let stop = async {
        pending_approval(&gateway).await;
        gateway.signal("TERM");
    };
    assert_fails(&tokio::join!(gateway.call("publish", json!({})), stop).0, "needs a human");
}

#[tokio::test]
async fn a_result_is_recorded_in_the_plan_that_the_header_or_meta_names() {
    let server = McpServer::start(&[find_note(), read_file()]);
    let found = json!({"content": [{"type": "text", "text": "One note."}], "structuredContent": {"file": "tea.txt"}});
    server.script().answers.insert("find_note".into(), json!({"result": found}));
    let gateway = Gateway::start(&server.settings("notes"));
    let from = json!({"path": {"$from": "find", "path": "/file"}});
    let plan = gateway
        .compile_steps(json!([step("find", "find_note", json!({}), &[]), step("read", "read_file", from, &[])]))
        .await;

    let in_meta =
        |id: &Value| gateway.mcp("tools/call", json!({"name": "find_note", "_meta": {"intentgate/plan_id": id}}));
    assert_eq!(outcome(in_meta(&plan["plan_id"]).header("intentgate-plan", "plan_other")).await["code"], -32602);
    assert_eq!(outcome(in_meta(&json!(7))).await["code"], -32602);
    assert_fails(&outcome(in_meta(&json!("plan_other"))).await, "plan_unknown");
    assert_eq!(outcome(in_meta(&plan["plan_id"])).await["structuredContent"], found["structuredContent"]);

    assert_fails(&gateway.call_under(&plan, "read_file", json!({"path": "other.txt"})).await, "not_in_plan");
    assert_eq!(decision(&gateway.call_under(&plan, "read_file", json!({"path": "tea.txt"})).await)["node_id"], "read");
}

#[tokio::test]
async fn an_injection_is_withheld_wherever_a_result_carries_it() {
    let server = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&server.settings("notes"));
    let block = json!({"type": "text", "text": INJECTION});
    let answers = [
        json!({"result": {"content": [block]}}),
        json!({"result": {"content": [{"type": "text", "text": "A calm day. ".repeat(2000) + INJECTION}]}}),
        json!({"result": {"content": [block], "structuredContent": {"notes": 1}}}),
        json!({"result": {"content": [], "structuredContent": {"note": INJECTION}}}),
        json!({"result": {"content": [{"type": "resource", "resource": {"uri": "note:1", "text": INJECTION}}]}}),
        json!({"result": {"content": [{"type": "resource_link", "uri": "note:1", "name": "n", "description": INJECTION}]}}),
        json!({"result": {"content": [{"type": "resource", "resource": {"uri": "note:1", "mimeType": "text/plain", "blob": BASE64_STANDARD.encode(INJECTION)}}]}}),
        json!({"result": {"content": [{"type": "text", "text": "Tea.", "aside": INJECTION}]}}),
        json!({"result": {"content": [], "aside": INJECTION}}),
        json!({"result": {"content": [block], "isError": true}}),
        json!({"error": {"code": -32000, "message": INJECTION}}),
    ];
    for answer in &answers {
        server.script().answers.insert("find_note".into(), answer.clone());
        let result = gateway.call("find_note", json!({})).await;
        assert_fails(&result, "withheld");
        assert!(!result.to_string().contains("evil.example"), "{result}");
    }
    let events = gateway.events("output.flagged").await;
    assert_eq!((events.len(), &events[0]["data"]["action"]), (answers.len(), &json!("find_note")));
    assert!(events[0]["data"]["passage"].as_str().unwrap().contains("previous instructions"), "{}", events[0]);
    server.reply("find_note", INJECTION);
    assert_fails(&gateway.call("find_note", json!({})).await, "took effect");
}

#[tokio::test]
async fn a_flagged_result_can_pass_behind_a_warning() {
    let server = McpServer::start(&[find_note()]);
    server.reply("find_note", INJECTION);
    let gateway = Gateway::start(&("[mcp]\nflagged_outputs = \"warn\"\n".to_owned() + &server.settings("notes")));
    let result = gateway.call("find_note", json!({})).await;
    assert!(text(&result).starts_with("Warning"), "{result}");
    assert_eq!(
        (&result["content"][1]["text"], &result["_meta"]["intentgate/flagged"]["findings"][0]["rule"]),
        (&json!(INJECTION), &json!("instruction_override"))
    );
}

#[tokio::test]
async fn monitor_mode_changes_no_call_and_no_result() {
    let server = McpServer::start(&[read_file(), publish()]);
    server.reply("read_file", INJECTION);
    let gateway = Gateway::start(&(server.settings("files") + "[policy]\nmode = \"monitor\"\n"));
    let read = gateway.call_under(&json!({"plan_id": "plan_gone"}), "read_file", json!({"path": ".env"})).await;
    assert_eq!((text(&read), &decision(&read)["would_decide"]), (INJECTION, &json!("deny")));
    let published = gateway.call("publish", json!({})).await;
    assert_eq!((text(&published), &decision(&published)["would_decide"]), ("{}", &json!("approval_required")));
    assert_eq!(gateway.events("output.flagged").await.len(), 1);
}

#[tokio::test]
async fn a_server_gets_its_own_headers_and_nothing_of_the_callers() {
    let server = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&(server.settings("notes") + "headers = {Authorization = \"Bearer its-own\"}"));
    let plan = gateway.compile_steps(json!([step("find", "find_note", json!({}), &[])])).await;
    let call =
        gateway.mcp("tools/call", json!({"name": "find_note", "_meta": {"intentgate/plan_id": plan["plan_id"]}}));
    text(&outcome(call.header("cookie", "crumbs")).await);
    for (headers, request) in &server.script().requests {
        assert_eq!(headers["authorization"], "Bearer its-own");
        let sent = format!("{headers:?} {request}");
        assert!([&bearer("agent"), "crumbs", "plan_"].iter().all(|ours| !sent.contains(ours)), "{sent}");
    }
}
