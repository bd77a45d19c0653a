//! What a server asks a client while it works, and what the gateway does while it waits for a human.

use reqwest::Method;
use serde_json::{Value, json};

use super::calls::pending_approval;
use super::older_client::{Session, Stream};
use super::{INJECTION, assert_fails, find_note, outcome, publish, text};
use crate::harness::{Gateway, McpServer, Redis, mcp_request};
use crate::replicas::replicas;

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

fn asking(method: &str, message: &str) -> McpServer {
    let server = McpServer::start(&[find_note()]);
    let question = json!({"method": method, "params": {"message": message}});
    let result =
        json!({"resultType": "input_required", "inputRequests": {"which": question}, "requestState": "its own"});
    server.script().answers.insert("find_note".into(), json!({"result": result}));
    server
}

fn able_call() -> Value {
    json!({"name": "find_note", "arguments": {"topic": "tea"}, "_meta": {CAPABILITIES: {"elicitation": {}, "sampling": {}}}})
}

/// The answers go to `answered`.
async fn ask_both_revisions(called: &Gateway, answered: &Gateway) {
    let answer = json!({"action": "accept", "content": {"shelf": 3}});
    let has_answer = |result: &Value| {
        let echo: Value = serde_json::from_str(text(result)).unwrap();
        assert_eq!((&echo["inputResponses"]["which"], &echo["requestState"]), (&answer, &json!("its own")));
    };

    let asked = outcome(called.mcp("tools/call", able_call())).await;
    assert_eq!(asked["inputRequests"]["which"]["params"]["message"], "Which shelf?", "{asked}");
    let mut again = able_call();
    (again["requestState"], again["inputResponses"]) = (asked["requestState"].clone(), json!({"which": answer}));
    let mut changed = again.clone();
    changed["arguments"]["topic"] = "coffee".into();
    assert_eq!(outcome(answered.mcp("tools/call", changed)).await["code"], -32602);
    let by_another = mcp_request(answered.request(Method::POST, "/mcp", "second-agent"), "tools/call", again.clone());
    assert_eq!(outcome(by_another).await["code"], -32602);
    has_answer(&outcome(answered.mcp("tools/call", again.clone())).await);
    assert_eq!(outcome(answered.mcp("tools/call", again)).await["code"], -32602);

    let session = Session::open(called, "agent", json!({"elicitation": {}})).await;
    let mut stream = Stream::of(session.request(called, "tools/call", json!({"name": "find_note"}))).await;
    let question = stream.next().await;
    assert_eq!(question["method"], "elicitation/create");
    let stranger = Session::open(called, "second-agent", json!({})).await;
    stranger.tell(answered, json!({"id": question["id"], "result": {"action": "decline"}})).await;
    session.tell(answered, json!({"id": question["id"], "result": answer})).await;
    has_answer(&stream.next().await["result"]);
    assert_eq!(called.events("action.allowed").await.len(), 2);
}

#[tokio::test]
async fn a_question_is_answered_once_by_its_own_client_and_its_call_is_audited_once() {
    let server = asking("elicitation/create", "Which shelf?");
    let gateway = Gateway::start(&server.settings("notes"));
    ask_both_revisions(&gateway, &gateway).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_answer_counts_at_whichever_replica_it_arrives() {
    let (server, redis) = (asking("elicitation/create", "Which shelf?"), Redis::start());
    let [called, answered] = replicas(&redis, &server.settings("notes"));
    ask_both_revisions(&called, &answered).await;
}

#[tokio::test]
async fn a_question_is_not_put_if_it_is_off_unknown_or_flagged() {
    for (method, message, cause) in [
        ("sampling/createMessage", "Name a tea", "sampling is off"),
        ("roots/list", "", "not supported"),
        ("elicitation/create", INJECTION, "withheld"),
    ] {
        let server = asking(method, message);
        let gateway = Gateway::start(&server.settings("notes"));
        assert_fails(&outcome(gateway.mcp("tools/call", able_call())).await, cause);
        assert_eq!(
            server.script().requests.last().unwrap().1["params"]["_meta"][CAPABILITIES]["sampling"],
            Value::Null
        );
    }
    let server = asking("sampling/createMessage", "Name a tea");
    let gateway = Gateway::start(&(server.settings("notes") + "sampling = true"));
    assert_eq!(outcome(gateway.mcp("tools/call", able_call())).await["resultType"], "input_required");
    assert_fails(&gateway.call("find_note", json!({})).await, "does not take");
}

#[tokio::test]
async fn a_client_that_accepts_the_approvals_link_has_approved_nothing() {
    let server = McpServer::start(&[publish()]);
    let gateway = Gateway::start(&server.settings("blog"));
    let session = Session::open(&gateway, "agent", json!({"elicitation": {"url": {}}})).await;
    let call = json!({"name": "publish", "_meta": {"progressToken": "p"}});
    let mut stream = Stream::of(session.request(&gateway, "tools/call", call)).await;
    let mut first = [stream.next().await, stream.next().await];
    first.sort_by_key(|message| message["id"].is_null());
    let ([question, progress], id) = (first, pending_approval(&gateway).await);
    assert!(question["params"]["url"].as_str().unwrap().ends_with(&format!("/ui/approvals/{id}")), "{question}");
    assert_eq!(progress["params"]["progressToken"], "p");
    session.tell(&gateway, json!({"id": question["id"], "result": {"action": "accept"}})).await;
    gateway.decide(&id, "deny").await;
    let mut rest = Vec::new();
    while let message @ Value::Object(_) = stream.next().await {
        rest.extend((message["method"] != "notifications/progress").then_some(message));
    }
    assert_eq!(rest[0]["params"], json!({"elicitationId": id}));
    assert_fails(&rest[1]["result"], "approval_denied");
    assert!(server.calls("publish").is_empty());
}
