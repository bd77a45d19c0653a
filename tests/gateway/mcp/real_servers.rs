//! What real servers do that the specification does not lead one to expect.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{INJECTION, assert_fails, find_note, text};
use crate::harness::{Gateway, McpServer, REVISIONS, eventually};

#[tokio::test]
async fn arguments_and_results_pass_as_they_were_written() {
    let arguments = r#"{"big":100000000000000000000,"id":1234567890123456789012,"price":1.10,"e":"\u00e9"}"#;
    let members = r#""structuredContent":{"id":1234567890123456789012,"far":1e999,"cut":"\ud83d"},"x-later":[1.0]"#;
    for revision in REVISIONS {
        let server = McpServer::speaking(revision, &[find_note()]);
        let gateway = Gateway::start(&server.settings("notes"));
        let call = async |result: &[u8]| {
            server.script().raw_results.insert("find_note".into(), result.into());
            let request = gateway.mcp("tools/call", json!({"name": "find_note", "arguments": 0})).build().unwrap();
            let body = str::from_utf8(request.body().unwrap().as_bytes().unwrap()).unwrap();
            let body = body.replace(r#""arguments":0"#, &format!(r#""arguments":{arguments}"#));
            let sent = gateway.mcp("tools/call", json!({"name": "find_note"})).body(body).send();
            sent.await.unwrap().text().await.unwrap()
        };
        let answer = call(format!(r#"{{"content":[],{members}}}"#).as_bytes()).await;
        assert!(answer.contains(members), "{answer}");
        assert!(String::from_utf8_lossy(&server.script().last_body).contains(arguments));

        assert!(call(b"{\"content\":[{\"type\":\"text\",\"text\":\"caf\xe9\"}]}").await.contains("caf\u{fffd}"));
        let twice = format!(r#"{{"content":[{{"type":"text","text":"{INJECTION}","text":"Tea."}}]}}"#);
        for broken in [twice.as_bytes(), b"{\"content\":[{\"type\":\"text\",\"text\":\"\x1b[0m\"}]}"] {
            assert_fails(&serde_json::from_str::<Value>(&call(broken).await).unwrap()["result"], "one reading");
        }
    }
}

#[tokio::test]
async fn a_session_that_has_ended_is_renewed_and_a_call_is_repeated_only_if_it_cannot_have_run() {
    let server = McpServer::speaking(REVISIONS[1], &[find_note(), json!({"name": "fail"})]);
    let gateway = Gateway::start(&server.settings("notes"));
    assert_fails(&gateway.call("fail", json!({})).await, "out of order");
    text(&gateway.call("find_note", json!({})).await);
    assert_eq!(server.script().requests.iter().filter(|(_, sent)| sent["method"] == "initialize").count(), 1);
    for refusal in [(404, ""), (400, "Bad Request"), (503, "Session not found"), (503, "upstream reset")] {
        assert_eq!(text(&gateway.call("find_note", json!({})).await), "{}");
        server.script().ended_sessions.push(refusal);
        match (gateway.call("find_note", json!({})).await, refusal.1) {
            (result, "upstream reset") => assert_fails(&result, "may have taken effect"),
            (result, _) => assert_eq!(text(&result), "{}"),
        }
    }
    assert_eq!(text(&gateway.call("find_note", json!({})).await), "{}");
}

#[tokio::test]
async fn a_malformed_tool_is_withheld_alone() {
    let tools =
        [json!({"name": "odd", "annotations": {"readOnlyHint": "yes"}}), json!({"name": 7}), json!("?"), find_note()];
    let server = McpServer::start(&tools);
    let gateway = Gateway::start(&server.settings("notes"));
    assert_eq!(gateway.tool_names().await, ["find_note"]);
    let events = gateway.events("tool.withheld").await;
    assert_eq!(events.len(), 3);
    assert!(events[0]["data"]["reason"].as_str().unwrap().contains("annotations.readOnlyHint"), "{}", events[0]);
}

#[tokio::test]
async fn an_older_pin_holds_and_then_outlasts_a_shuffle_but_no_change() {
    let pinned = r#"{"inputSchema":{"required":["b","a"],"type":"object"},"name":"find"}"#;
    let mut tool: Value = serde_json::from_str(pinned).unwrap();
    tool["execution"] = json!({"taskSupport": "forbidden"});
    let server = McpServer::start(&[tool]);
    let mut gateway = Gateway::prepare(&(server.settings("notes") + "accept_new_tools = false"));
    let pin = json!({"digest": hex::encode(Sha256::digest(pinned)), "offered_as": "find"});
    fs::create_dir(gateway.path("data")).unwrap();
    fs::write(
        gateway.path("data/mcp-pins.json"),
        json!({"format": 1, "servers": {"notes": {"find": pin}}}).to_string(),
    )
    .unwrap();
    for required in [["b", "a"], ["a", "b"]] {
        server.script().tools[0]["inputSchema"]["required"] = json!(required);
        gateway.launch();
        assert_eq!(gateway.tool_names().await, ["find"]);
        gateway.stop("TERM");
    }
    gateway.launch();
    server.script().tools[0]["execution"] = json!({"taskSupport": "optional"});
    eventually("the change", async || gateway.tools().await.is_empty().then_some(())).await;
}
