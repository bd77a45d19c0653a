//! Keys, roles, bad input, bounds, logs and stopping: what holds for every route.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Answer, Gateway, bearer, eventually};

#[tokio::test]
async fn each_route_takes_only_its_roles() {
    let gateway = Gateway::start("");
    for (method, path, roles) in [
        (Method::POST, "/compile", "agent"),
        (Method::POST, "/audit", "agent"),
        (Method::POST, "/scan", "agent"),
        (Method::POST, "/conversations/1/messages", "agent"),
        (Method::GET, "/plans/1", "agent"),
        (Method::GET, "/plans/1/mcp", "agent"),
        (Method::POST, "/plans/1/outputs", "agent"),
        (Method::POST, "/verify", "agent approver admin"),
        (Method::GET, "/approvals/1", "agent approver admin"),
        (Method::GET, "/approvals", "approver admin"),
        (Method::POST, "/approvals/1", "approver admin"),
        (Method::GET, "/events", "admin"),
    ] {
        for key in ["agent", "approver", "admin"] {
            let status = Answer::to(gateway.request(method.clone(), path, key)).await.status;
            assert_eq!(status == 403, !roles.contains(key), "{method} {path} as {key}: {status}");
        }
        Answer::to(gateway.request(method.clone(), path, "nobody")).await.is_problem(401, "Bearer");
        Answer::to(gateway.client.request(method, format!("{}{path}", gateway.url))).await.is_problem(401, "Bearer");
    }
    for path in ["/healthz", "/readyz", "/metrics", "/openapi.json", "/docs/", "/.well-known/jwks.json"] {
        assert_eq!(gateway.get(path, "nobody").await.status, 200, "{path}");
    }
}

#[tokio::test]
async fn bad_input_gets_a_problem_that_names_the_field() {
    let gateway = Gateway::start("[limits]\ntools = 2\nnodes = 1\njson_depth = 8\nbody_bytes = 4096");
    let step = |id| json!({"node_id": id, "tool_name": "read_file", "parameters": {"path": "a.txt"}});
    let two_steps = json!({"prompt": "x", "steps": [step("a"), step("b")]}).to_string();
    let large = json!({"prompt": "x".repeat(3 << 20)}).to_string();
    for (path, body, status, cause) in [
        ("/audit", r#"{"action": "#, 400, "not valid JSON"),
        ("/audit", "", 400, "not valid JSON"),
        ("/audit", r#"["DEPLOY", "x", null, null]"#, 422, "expected an object"),
        ("/audit", r#"{"action": 7, "payload": ""}"#, 422, "action: invalid type"),
        ("/audit", r#"{"action": " ", "payload": ""}"#, 422, "action: must not be empty"),
        ("/audit", r#"{"action": "a"}"#, 422, "missing field `payload`"),
        ("/audit", r#"{"action": "a", "payload": "", "planid": "p"}"#, 422, "planid"),
        ("/audit", r#"{"action": "a", "payload": {"to": 1, "to": 2}}"#, 422, "payload: the key `to` appears twice"),
        ("/audit", r#"{"action": "a", "payload": {"n": 123456789012345678901234567}}"#, 422, "payload.n: the number"),
        ("/audit", r#"{"action": "a", "payload": [[[[[[[[1]]]]]]]]}"#, 422, "payload: nested more than 8"),
        ("/compile", r#"{"prompt": "  "}"#, 422, "prompt: must not be empty"),
        ("/compile", r#"{"prompt": "x", "now": "2026-03-02T09:00:00"}"#, 422, "now: expected"),
        ("/compile", r#"{"prompt": "x", "tools": {}}"#, 422, "tools: expected a list"),
        ("/compile", r#"{"prompt": "x", "tools": [{"name": "a", "description": 5}]}"#, 422, "tools[0].description"),
        ("/compile", r#"{"prompt": "x", "tools": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}"#, 422, "limit of 2"),
        ("/compile", &two_steps, 422, "steps"),
        ("/compile", &large, 413, "limits.body_bytes"),
        ("/scan", r#"{"text": "x", "source": "mail"}"#, 422, "source: unknown variant"),
        ("/nowhere", "{}", 404, "no such route"),
        ("/healthz", "{}", 405, "another method"),
    ] {
        Answer::to(gateway.request(Method::POST, path, "agent").body(body.to_owned())).await.is_problem(status, cause);
    }
    gateway.get("/approvals?statu=pending", "admin").await.is_problem(400, "statu");
    gateway.get("/approvals?limit=0", "admin").await.is_problem(422, "limit");
    gateway.get("/approvals/1?wait=-1", "admin").await.is_problem(422, "wait");
    gateway.get("/events?type=action.deny", "admin").await.is_problem(422, "action.denied");
}

#[tokio::test]
async fn a_body_is_read_whatever_content_type_curl_gave_it() {
    let gateway = Gateway::start("");
    let request =
        gateway.request(Method::POST, "/audit", "agent").header("content-type", "application/x-www-form-urlencoded");
    let answer = Answer::to(request.body("\u{feff}{\"action\": \"get_weather\",\r\n \"payload\": \"Lisbon\"}")).await;
    assert_eq!(answer.ok()["decision"], "allow");
}

#[tokio::test]
async fn a_key_past_its_rate_gets_429_and_other_keys_do_not() {
    let gateway = Gateway::start("[limits]\nrequests_per_second = 2");
    let burst = async || join_all((0..10).map(|_| gateway.get("/plans/1", "agent"))).await;
    let refused = eventually("a 429", async || burst().await.into_iter().find(|answer| answer.status == 429)).await;
    refused.is_problem(429, "requests_per_second");
    assert_eq!(refused.headers["retry-after"], "1");
    assert_eq!(gateway.get("/plans/1", "second-agent").await.status, 404);
}

#[tokio::test]
async fn idle_connections_make_room_for_callers_with_keys() {
    let mut gateway = Gateway::prepare("");
    gateway.set("SERVER__MAX_CONNECTIONS", 8);
    gateway.launch();
    let mut idle = Vec::new();
    for _ in 0..40 {
        idle.push(TcpStream::connect(gateway.url.trim_start_matches("http://")).await.unwrap());
    }
    assert_eq!(gateway.audit(json!({"action": "get_weather", "payload": "Lisbon"})).await["decision"], "allow");
    assert_eq!(idle[0].read(&mut [0]).await.unwrap_or(0), 0);
}

#[tokio::test]
async fn slow_heads_and_bodies_are_timed_out() {
    let mut gateway = Gateway::prepare("");
    gateway.set("SERVER__READ_TIMEOUT_SECONDS", 1);
    gateway.launch();
    let answer_to = async |sent: String| {
        let mut stream = TcpStream::connect(gateway.url.trim_start_matches("http://")).await.unwrap();
        stream.write_all(sent.as_bytes()).await.unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).await.unwrap();
        answer
    };
    let head = format!(
        "POST /audit HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\ncontent-length: 99\r\n",
        bearer("agent")
    );
    let (to_head, to_body) = tokio::join!(answer_to(head.clone()), answer_to(format!("{head}\r\n{{")));
    assert_eq!(to_head, "");
    assert!(to_body.starts_with("HTTP/1.1 408"), "{to_body}");
}

#[tokio::test]
async fn logs_hold_request_ids_and_no_secrets() {
    let mut gateway = Gateway::prepare("");
    gateway.set("SERVER__LOG_LEVEL", "trace");
    gateway.launch();
    let call = json!({"action": "log_in", "payload": {"password": "plum-and-thistle"}});
    let answer = Answer::to(
        gateway.request(Method::POST, "/audit?k=in-the-query", "agent").header("x-request-id", "mine-1").json(&call),
    )
    .await;
    assert_eq!(answer.headers["x-request-id"], "mine-1");
    let made = gateway.get("/healthz", "agent").await.headers["x-request-id"].to_str().unwrap().to_owned();
    gateway.stop("TERM");
    let log = gateway.log();
    assert!(log.contains("mine-1") && log.contains(&made), "{log}");
    assert!(["plum-and-thistle", "in-the-query", &bearer("agent")].iter().all(|secret| !log.contains(secret)), "{log}");
}

#[tokio::test]
async fn sigterm_answers_those_who_wait_and_exits_cleanly() {
    let mut gateway = Gateway::start("[limits]\nwaiting_polls = 1");
    let id = gateway.ask(json!({"action": "DEPLOY", "payload": "prod"})).await;
    let poll = || tokio::spawn(Answer::to(gateway.request(Method::GET, &format!("/approvals/{id}?wait=60"), "agent")));
    // With room for one, the refusal of either poll shows that the other is waiting.
    let (refused, _, waiting) = futures_util::future::select_all([poll(), poll()]).await;
    refused.unwrap().is_problem(429, "waiting_polls");
    assert!(gateway.stop("TERM").success());
    assert_eq!(join_all(waiting).await.remove(0).unwrap().ok()["status"], "pending");
    assert!(gateway.run(&["verify-log"]).status.success());
}

#[tokio::test]
async fn an_output_need_not_have_one_exact_reading() {
    let gateway = Gateway::start("");
    let plan = gateway.compile(json!({"prompt": "What does a lamp cost?"})).await;
    let call = gateway.audit(json!({"action": "get_price", "payload": {}, "plan_id": plan["plan_id"]})).await;
    let output = r#"{"price": 19.989999999999998, "id": 1234567890123456789012, "note": "ok \ud83d"}"#;
    let report = format!(r#"{{"audit_id": {}, "output": {output}}}"#, call["audit_id"]);
    let outputs = format!("/plans/{}/outputs", plan["plan_id"].as_str().unwrap());
    for (path, body) in [(outputs.as_str(), report), ("/scan", r#"{"text": "ok \ud83d", "source": "tool"}"#.into())] {
        Answer::to(gateway.request(Method::POST, path, "agent").body(body)).await.ok();
    }
}
