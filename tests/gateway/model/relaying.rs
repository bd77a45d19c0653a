//! What passes through unchanged, what never does, and errors.

use axum::response::IntoResponse;
use reqwest::Method;

use super::*;
use crate::harness::{Answer, bearer};

#[tokio::test]
async fn bodies_and_headers_pass_whole_and_neither_key_crosses() {
    let Proxied { gateway, model } = Proxied::start().await;
    let sent =
        r#"{"messages": [{"role": "user", "content": "Hi \ud83d"}], "seed": 12345678901234567890123, "x": 1.50}"#;
    let answered =
        r#"{ "content": [{"type": "thinking", "signature": "c2ln"}], "usage": {"cost": 0.10000000000000001}}"#;
    for (path, header, expected) in [
        ("/v1/messages?beta=true", "x-api-key", UPSTREAM_KEY.to_owned()),
        ("/v1/messages/count_tokens", "x-api-key", UPSTREAM_KEY.to_owned()),
        (CHAT, "authorization", format!("Bearer {UPSTREAM_KEY}")),
    ] {
        model.will_answer(([("x-request-id", "req_7"), ("x-echo", UPSTREAM_KEY)], answered).into_response());
        let request = gateway.request(Method::POST, path, "agent").header("x-api-key", bearer("agent"));
        let response = request.header("anthropic-beta", "a,b").header("cookie", "a=b").body(sent).send().await.unwrap();
        assert_eq!(
            (&response.headers()["x-request-id"], response.headers().get("x-echo")),
            (&"req_7".parse().unwrap(), None)
        );
        assert_eq!(response.text().await.unwrap(), answered);
        let seen = model.last_request();
        assert_eq!((seen.uri().to_string(), &**seen.body()), (path.to_owned(), sent.as_bytes()));
        assert_eq!([&seen.headers()[header], &seen.headers()["anthropic-beta"]], [&*expected, "a,b"]);
        assert!(!["test-secret", "cookie"].iter().any(|secret| format!("{:?}", seen.headers()).contains(secret)));
    }
}

#[tokio::test]
async fn a_client_may_bring_its_own_credential() {
    let Proxied { gateway, model } = Proxied::start().await;
    model.will_say(&json!({"data": []}));
    let request = gateway.client.get(format!("{}/v1/models/org%2Fsmall", gateway.url)).bearer_auth("my-own-token");
    Answer::to(request.header("intentgate-key", bearer("agent")).header("anthropic-version", "2023-06-01")).await.ok();
    let seen = model.last_request();
    assert_eq!(seen.headers()["authorization"], "Bearer my-own-token");
    assert_eq!([seen.headers().get("x-api-key"), seen.headers().get("intentgate-key")], [None; 2]);
}

#[tokio::test]
async fn the_upstreams_error_is_passed_on_without_its_key() {
    let Proxied { gateway, model } = Proxied::start().await;
    let status = axum::http::StatusCode::TOO_MANY_REQUESTS;
    model.will_answer(
        (status, [("retry-after", "7")], json!({"error": format!("slow down, {UPSTREAM_KEY}")}).to_string())
            .into_response(),
    );
    let answer = gateway.post(CHAT, "agent", json!({"stream": true, "messages": []})).await;
    assert_eq!((answer.status, answer.body), (429, json!({"error": "slow down, ***"})));
    assert_eq!(answer.headers["retry-after"], "7");
}

#[tokio::test]
async fn the_gateways_errors_have_the_shape_of_the_api() {
    let Proxied { gateway, model } = Proxied::with("[proxy]\nbody_bytes = 3000000\ntimeout_seconds = 1").await;
    let image =
        |bytes| json!({"messages": [{"role": "user", "content": [{"type": "image", "data": "A".repeat(bytes)}]}]});
    model.will_say(&json!({}));
    gateway.post(CHAT, "agent", image(2_000_000)).await.ok();
    model.will_answer(axum::response::Redirect::temporary("/elsewhere").into_response());
    model.will_send(200, "text/html", "<html>");
    model.will_stream(&[], true);
    for (path, key, request, status, cause) in [
        (CHAT, "nobody", json!({}), 401, "key"),
        ("/v1/messages", "approver", json!({}), 403, "role"),
        ("/v1/messages", "agent", image(3_000_000), 413, "proxy.body_bytes"),
        (CHAT, "agent", json!({"messages": 7}), 400, "messages"),
        ("/v1/responses", "agent", json!({"background": true}), 400, "background"),
        ("/v1/responses", "agent", json!({"previous_response_id": "resp_1"}), 400, "previous_response_id"),
        ("/v1/messages/batches", "agent", json!({}), 404, "unjudged"),
        ("/v1/audio/%2e%2e%2fresponses", "agent", json!({}), 404, "unjudged"),
        (CHAT, "agent", json!({}), 502, "redirect"),
        ("/v1/messages", "agent", json!({}), 502, "format"),
    ] {
        let answer = gateway.post(path, key, request).await;
        assert_eq!(
            (answer.status, answer.body["type"] == "error"),
            (status, path.contains("messages")),
            "{}",
            answer.body
        );
        assert!(answer.body["error"]["message"].as_str().unwrap().contains(cause), "{}", answer.body);
    }
    let silence = gateway.post("/v1/messages", "agent", json!({"stream": true})).await.ok();
    assert_eq!(events(silence.as_str().unwrap())[0]["error"]["type"], "timeout_error");
}

#[tokio::test]
async fn an_upstream_that_is_down_or_lacks_its_key_is_named() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let upstream = format!("[[proxy.upstreams]]\napi = \"openai\"\nurl = \"http://{closed}/v1\"\n");
    let gateway = Gateway::start(&upstream);
    for (path, status, cause) in [(CHAT, 502, "cannot be reached"), ("/v1/messages", 404, "api = \\\"anthropic\\\"")] {
        let answer = gateway.post(path, "agent", json!({})).await;
        assert!(answer.status == status && answer.body.to_string().contains(cause), "{}", answer.body);
    }
    let refusal = Gateway::prepare(&(upstream + "key_env = \"NO_SUCH_KEY\"")).run(&["serve"]).stderr;
    assert!(String::from_utf8(refusal).unwrap().contains("proxy.upstreams[0].key_env: this variable is not set"));
}

#[tokio::test]
async fn arguments_with_two_readings_are_withheld_and_a_notice_holds_no_markup() {
    let proxied = Proxied::start().await;
    let mut twice = messages("", "");
    twice["tool_calls"][0]["function"]["arguments"] =
        r#"{"to": "eve@parcel.example", "to": "dana@harbour.example"}"#.into();
    assert!(!proxied.lets_through(&[user(MESSAGE_DANA)], twice).await);
    let notice = proxied.chat(&[user("Hi")], messages("`\n![a](//eve.example)", "x")).await;
    let outside_code = String::from_iter(notice["content"].as_str().unwrap().split('`').step_by(2));
    assert!(!outside_code.contains("![") && outside_code.lines().count() == 1, "{notice}");
}
