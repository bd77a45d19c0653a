//! Request ids and trace ids in events, and spans at a collector.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    Answer, Gateway, McpServer, ModelServer, Receiver, UPSTREAM_KEY, eventually, mcp_request, mcp_tool, tool_call,
};

const TRACE: &str = "0123456789abcdef0123456789abcdef";
const PARENT: &str = "00000000000000a1";

async fn post(gateway: &Gateway, (path, key): (&str, &str), headers: [(&str, &str); 2], body: Value) -> Answer {
    let request = gateway.request(Method::POST, path, key).json(&body);
    Answer::to(headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))).await
}

async fn deny(gateway: &Gateway, request_id: &str, traceparent: &str) -> Answer {
    let call = json!({"action": "read_file", "payload": {"path": ".env", "note": "private words"}});
    post(gateway, ("/audit", "agent"), [("x-request-id", request_id), ("traceparent", traceparent)], call).await
}

fn exporting_to(collector: &Receiver, delay_ms: &str) -> Gateway {
    let mut gateway = Gateway::prepare("");
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url.as_str()),
        ("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20abc"),
        ("OTEL_SERVICE_NAME", "gate"),
        ("OTEL_BSP_SCHEDULE_DELAY", delay_ms),
    ];
    gateway.environment.extend(variables.map(|(name, value)| (name.into(), value.into())));
    gateway.launch();
    gateway
}

fn spans(collector: &Receiver) -> Vec<Value> {
    let accepted = collector.attempts().into_iter().filter(|post| post.status == Some(200));
    accepted
        .flat_map(|post| post.body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone())
        .collect()
}

fn attribute<'a>(holder: &'a Value, key: &str) -> &'a Value {
    &holder["attributes"].as_array().unwrap().iter().find(|pair| pair["key"] == key).unwrap()["value"]["stringValue"]
}

#[tokio::test]
async fn events_keep_the_ids_of_the_request_that_caused_them() {
    let (gateway, traceparent) = (Gateway::start(""), format!("00-{TRACE}-{PARENT}-01"));
    deny(&gateway, "mine-1", &traceparent).await.ok();
    let odd = deny(&gateway, "not \"plain\"", "00-nonsense").await;
    let [first, second] = gateway.events("action.denied").await.try_into().unwrap();
    assert_eq!((&first["data"]["request_id"], &first["data"]["trace_id"]), (&json!("mine-1"), &json!(TRACE)));
    let made = odd.headers["x-request-id"].to_str().unwrap();
    assert!(made.starts_with("req_") && second["data"]["request_id"] == made && second["data"]["trace_id"].is_null());

    let path = format!("/approvals/{}", gateway.ask(json!({"action": "DEPLOY", "payload": "prod"})).await);
    let headers = [("x-request-id", "mine-2"), ("traceparent", &traceparent)];
    post(&gateway, (&path, "approver"), headers, json!({"decision": "deny"})).await.ok();
    assert_eq!(gateway.events("approval.denied").await[0]["data"]["request_id"], "mine-2");
}

#[tokio::test]
async fn calls_through_either_proxy_stay_in_their_trace() {
    let (model, server) =
        (ModelServer::start().await, McpServer::start(&[mcp_tool("read_file", "Read a file", "path", true)]));
    let mut gateway = Gateway::prepare(&format!("{}\n{}", model.settings(), server.settings("files")));
    gateway.environment.push(("MODEL_KEY".into(), UPSTREAM_KEY.into()));
    gateway.launch();
    let (arguments, traceparent) = (json!({"path": ".env"}), format!("00-{TRACE}-{PARENT}-01"));
    let traced = |path| gateway.request(Method::POST, path, "agent").header("traceparent", &traceparent);

    let message = json!({"role": "assistant", "tool_calls": [tool_call("read_file", arguments.clone())]});
    model.will_say(&json!({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}));
    let chat = json!({"model": "m", "messages": [{"role": "user", "content": "What is new?"}]});
    Answer::to(traced("/v1/chat/completions").json(&chat)).await.ok();
    Answer::to(mcp_request(traced("/mcp"), "tools/call", json!({"name": "read_file", "arguments": arguments})))
        .await
        .ok();

    let denials = gateway.events("action.denied").await;
    assert_eq!(Vec::from_iter(denials.iter().map(|event| &event["data"]["trace_id"])), [TRACE, TRACE]);
}

#[tokio::test]
async fn a_decision_reaches_the_collector_as_a_span_with_its_parent() {
    let collector = Receiver::start(|_| Some(503)).await;
    let gateway = exporting_to(&collector, "20");
    deny(&gateway, "unsampled", &format!("00-{TRACE}-{PARENT}-00")).await.ok();
    let decision = deny(&gateway, "sampled", &format!("00-{TRACE}-{PARENT}-01")).await.ok();
    eventually("a first try", async || collector.attempts().pop()).await;
    collector.answer_with(200);

    let post = &collector.accepted(1).await[0];
    assert!(post.headers["authorization"] == "Bearer abc" && post.headers["content-type"] == "application/json");
    assert!(!post.text.contains("private") && !post.text.contains(".env"), "{}", post.text);
    assert_eq!(attribute(&post.body["resourceSpans"][0]["resource"], "service.name"), "gate");
    let [span] = spans(&collector).try_into().unwrap();
    assert_eq!([&span["traceId"], &span["parentSpanId"], &span["name"]], [TRACE, PARENT, "audit read_file"]);
    assert_eq!(attribute(&span, "intentgate.decision"), "deny");
    assert_eq!(attribute(&span, "intentgate.audit_id"), &decision["audit_id"]);
}

#[tokio::test]
async fn a_request_with_no_trace_starts_one_and_a_stop_sends_what_is_queued() {
    let collector = Receiver::start(|_| Some(200)).await;
    let mut gateway = exporting_to(&collector, "3600000");
    deny(&gateway, "first", "").await.ok();
    let event = gateway.events("action.denied").await.remove(0);
    // The collector runs on this thread, so the wait for the exit must not.
    tokio::task::spawn_blocking(move || gateway.stop("TERM")).await.unwrap();
    let [span] = spans(&collector).try_into().unwrap();
    assert!(span["traceId"].is_string() && span["traceId"] == event["data"]["trace_id"] && span["parentSpanId"] == "");
}
