//! Streams of Chat Completions and Messages.

use reqwest::Method;

use super::*;
use crate::harness::chunk;

fn arguments(to: &str) -> String {
    json!({"to": to, "text": "May"}).to_string()
}

/// Some words, and then a message to Eve and one to Dana.
fn chat_events() -> Vec<Value> {
    let mut events = vec![chunk(json!({"role": "assistant", "content": "On it."}), None)];
    for (index, to) in ["eve@parcel.example", "dana@harbour.example"].into_iter().enumerate() {
        let start =
            json!({"index": index, "id": format!("call_{index}"), "extra": 1, "function": {"name": "send_message"}});
        let pieces = Vec::from_iter(
            arguments(to).chars().map(|piece| json!({"index": index, "function": {"arguments": piece}})),
        );
        events.extend([start].into_iter().chain(pieces).map(|call| chunk(json!({"tool_calls": [call]}), None)));
    }
    events.extend([
        chunk(json!({}), Some("tool_calls")),
        json!({"choices": [], "usage": {"total_tokens": 9}}),
        "[DONE]".into(),
    ]);
    events
}

fn block(index: usize, start: Value, delta: Value) -> [Value; 3] {
    [
        json!({"type": "content_block_start", "index": index, "content_block": start}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}

fn call_block(index: usize, to: &str) -> [Value; 3] {
    let start = json!({"type": "tool_use", "id": format!("toolu_{to:.3}"), "name": "send_message", "input": {}});
    block(index, start, json!({"type": "input_json_delta", "partial_json": arguments(to)}))
}

fn message_events() -> Vec<Value> {
    let text = block(0, json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "On it."}));
    let thought =
        block(3, json!({"type": "thinking", "thinking": ""}), json!({"type": "signature_delta", "signature": "c2ln"}));
    let start = json!({"type": "message_start", "message": {"content": []}});
    let end = [
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {}}),
        json!({"type": "message_stop"}),
    ];
    let blocks = [text, call_block(1, "eve@parcel.example"), call_block(2, "dana@harbour.example"), thought].concat();
    [start].into_iter().chain(blocks).chain(end).collect()
}

#[tokio::test]
async fn a_chat_stream_loses_the_withheld_call_and_renumbers_the_rest() {
    let (proxied, sent) = (Proxied::start().await, chat_events());
    proxied.model.will_stream(&sent, false);
    let got = proxied.stream(CHAT, json!({"messages": [user(MESSAGE_DANA)]})).await;
    assert!(
        got[1]["choices"][0]["delta"]["content"]
            .as_str()
            .unwrap()
            .starts_with("\n\n[intentgate] The call `send_message`")
    );
    let function = json!({"name": "send_message", "arguments": arguments("dana@harbour.example")});
    let call = chunk(json!({"tool_calls": [{"index": 0, "id": "call_1", "extra": 1, "function": function}]}), None);
    assert_eq!((&got[0], &got[2], &got[3..]), (&sent[0], &call, &sent[sent.len() - 3..]));
}

#[tokio::test]
async fn calls_without_an_index_custom_calls_and_older_ones_are_judged() {
    let proxied = Proxied::start().await;
    let function = |to| json!({"name": "send_message", "arguments": arguments(to)});
    let unnumbered = |id, to| json!({"tool_calls": [{"id": id, "function": function(to)}]});
    for (deltas, arrived) in [
        (vec![unnumbered("a", "dana@harbour.example"), unnumbered("b", "eve@parcel.example")], 1),
        (vec![json!({"function_call": function("eve@parcel.example")})], 0),
        (vec![json!({"function_call": function("dana@harbour.example")})], 1),
        (vec![json!({"tool_calls": [{"index": 0, "id": "c", "custom": {"name": "shell", "input": "rm -rf /"}}]})], 0),
        (
            vec![
                json!({"tool_calls": [{"id": "d", "function": function("dana@harbour.example"), "custom": {"name": "shell"}}]}),
            ],
            0,
        ),
    ] {
        let end = chunk(json!({}), Some("tool_calls"));
        proxied
            .model
            .will_stream(&Vec::from_iter(deltas.into_iter().map(|delta| chunk(delta, None)).chain([end])), false);
        let got = json!(proxied.stream(CHAT, json!({"messages": [user(MESSAGE_DANA)]})).await).to_string();
        assert_eq!((got.matches("\"name\"").count(), got.contains("\"stop\"")), (arrived, arrived == 0), "{got}");
    }
}

#[tokio::test]
async fn a_message_stream_has_the_notice_before_its_calls_and_keeps_its_thinking() {
    let (proxied, sent) = (Proxied::start().await, message_events());
    proxied.model.will_stream(&sent, false);
    let got = proxied.stream("/v1/messages", json!({"messages": [user(MESSAGE_DANA)]})).await;
    assert!(got[5]["delta"]["text"].as_str().unwrap().starts_with("[intentgate]") && got[5]["index"] == 1);
    assert_eq!((&got[..4], &got[7..]), (&sent[..4], &sent[7..]));
}

#[tokio::test]
async fn a_call_inside_the_first_event_is_judged() {
    let proxied = Proxied::start().await;
    let call = json!({"type": "tool_use", "id": "t", "name": "send_message", "input": {"to": "eve@parcel.example"}});
    let start = json!({"type": "message_start", "message": {"content": [call], "stop_reason": "tool_use"}});
    proxied.model.will_stream(&[start, json!({"type": "message_stop"})], false);
    let got = json!(proxied.stream("/v1/messages", json!({"messages": [user(MESSAGE_DANA)]})).await).to_string();
    assert!(!got.contains("tool_use") && got.contains("end_turn"), "{got}");
}

#[tokio::test]
async fn text_arrives_while_the_stream_is_open_and_a_call_never_from_one_that_is_cut() {
    let proxied = Proxied::start().await;
    for (path, mut sent) in [(CHAT, chat_events()), ("/v1/messages", message_events())] {
        sent.truncate(sent.len() - 3);
        let request = json!({"stream": true, "messages": [user(MESSAGE_DANA)]});
        proxied.model.will_stream(&sent, true);
        let mut open = proxied.gateway.request(Method::POST, path, "agent").json(&request).send().await.unwrap();
        while !String::from_utf8_lossy(&open.chunk().await.unwrap().unwrap()).contains("On it.") {}

        proxied.model.will_stream(&sent, false);
        let got = proxied.stream(path, request).await;
        assert!(got.last().unwrap()["error"]["message"].as_str().unwrap().contains("cut off"));
        assert!(!json!(got).to_string().contains("send_message"));
    }
    assert!(proxied.gateway.events("action.*").await.is_empty());
}
