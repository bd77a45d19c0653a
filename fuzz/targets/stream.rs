//! No call reaches the client before it is judged, or other than as it was judged, however the stream is cut.
//!
//! Each line of an input is one event's data. A call is released unless its arguments name Eve.

use std::convert::Infallible;
use std::hint::black_box;

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};
use sse_stream::SseStream;

use crate::mutation::Dice;
use crate::proxy::model::chat::ChatStream;
use crate::proxy::model::history::{Answer, Call};
use crate::proxy::model::messages::MessageStream;
use crate::proxy::model::responses::ResponseStream;
use crate::proxy::model::ruling::Ruling;
use crate::proxy::model::{Flow, Stream};
use crate::proxy::problem::Problem;

/// A tool's name and its arguments.
type Seen = (String, Value);

/// A client, written apart from the reader that it checks.
pub trait Client: Stream + Default {
    /// The calls that it could act on after these events.
    fn calls(events: &[Value]) -> Vec<Seen>;
}

#[derive(Debug, Default, PartialEq)]
struct Relayed {
    early: Vec<u8>,
    released: Vec<Seen>,
    late: Vec<u8>,
}

pub fn read<S: Client>(input: &[u8]) {
    black_box(relay::<S>(input, usize::MAX));
}

pub fn check<S: Client>(input: &[u8]) {
    let relayed = relay::<S>(input, usize::MAX);
    assert_eq!(relayed, relay::<S>(input, 1 + Dice::new(input).below(64)));
    let calls = |out: &[u8]| {
        S::calls(&Vec::from_iter(out.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Value>)))
    };
    assert_eq!(calls(&relayed.early), [], "went out before the ruling");
    for call in calls(&relayed.late) {
        assert!(relayed.released.contains(&call), "{call:?} is not among {:?}", relayed.released);
    }
}

fn relay<S: Client>(input: &[u8], chunk_bytes: usize) -> Relayed {
    let text = String::from_utf8_lossy(input);
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let body = String::from_iter(lines.flat_map(|line| ["data: ", line, "\r\n\r\n"]));
    let chunks = stream::iter(body.as_bytes().chunks(chunk_bytes).map(Ok::<_, Infallible>));
    let events = SseStream::from_bytes_stream(chunks).collect::<Vec<_>>().now_or_never().unwrap();

    let (mut reader, mut relayed) = (S::default(), Relayed::default());
    let mut is_sound = true;
    for event in events {
        let mut out = Vec::new();
        let Ok(flow) = reader.take(event.unwrap(), &mut out) else {
            is_sound = false;
            break;
        };
        relayed.early.extend(out);
        match flow {
            Flow::Open => {}
            Flow::Complete => break,
            Flow::Failed => return relayed,
        }
    }
    if let Some(answers) = is_sound.then(|| reader.answers()).flatten() {
        let rule = |answer: &Answer| Ruling::new(answer.calls.iter().map(|call| released(call).is_some()).collect());
        relayed.released = answers.iter().flat_map(|answer| &answer.calls).filter_map(released).collect();
        if reader.finish(&Vec::from_iter(answers.iter().map(rule)), &mut relayed.late).is_ok() {
            return relayed;
        }
        relayed.late.clear();
    }
    reader.fail(&Problem, &mut relayed.early);
    relayed
}

fn released(call: &Call) -> Option<Seen> {
    let payload = call.payload.clone().ok().filter(|payload| !payload.to_string().contains("eve"))?;
    Some((call.name.clone(), payload))
}

impl Client for ChatStream {
    fn calls(events: &[Value]) -> Vec<Seen> {
        let choices = events.iter().flat_map(|event| list(&event["choices"]));
        let in_message = |message: &Value| {
            let listed = list(&message["tool_calls"]).iter();
            let listed = listed.flat_map(|call| [function(&call["function"]), custom(&call["custom"])]);
            Vec::from_iter(listed.chain([function(&message["function_call"])]).flatten())
        };
        choices.flat_map(|choice| [&choice["delta"], &choice["message"]]).flat_map(in_message).collect()
    }
}

impl Client for MessageStream {
    fn calls(events: &[Value]) -> Vec<Seen> {
        let mut calls = Vec::new();
        for event in events {
            let blocks = match event["type"].as_str() {
                Some("message_start") => list(&event["message"]["content"]),
                Some("content_block_start") => std::slice::from_ref(&event["content_block"]),
                _ => &[],
            };
            for block in blocks.iter().filter(|block| block["type"] == "tool_use") {
                let is_its = |next: &&Value| next["type"] == "content_block_delta" && next["index"] == event["index"];
                let pieces = events.iter().filter(is_its).filter_map(|next| next["delta"]["partial_json"].as_str());
                calls.extend(function(&json!({"name": block["name"], "arguments": String::from_iter(pieces)})));
            }
        }
        calls
    }
}

impl Client for ResponseStream {
    fn calls(events: &[Value]) -> Vec<Seen> {
        let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
        let listed = events.iter().flat_map(|event| list(&event["response"]["output"]));
        let call = |item: &Value| match item["type"].as_str()? {
            "function_call" | "mcp_approval_request" => function(item),
            "custom_tool_call" => custom(item),
            _ => None,
        };
        let of_pieces = |added: &Value| {
            let is_its = |next: &&Value| {
                next["type"] == "response.function_call_arguments.delta"
                    && next["output_index"] == added["output_index"]
            };
            let pieces = String::from_iter(events.iter().filter(is_its).filter_map(|next| next["delta"].as_str()));
            let is_told =
                added["item"]["type"] == "function_call" && added["output_index"].is_u64() && !pieces.is_empty();
            function(&json!({"name": added["item"]["name"], "arguments": pieces})).filter(|_| is_told)
        };
        let added = events.iter().filter(|event| event["type"] == "response.output_item.added");
        done.map(|event| &event["item"]).chain(listed).filter_map(call).chain(added.filter_map(of_pieces)).collect()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn name(call: &Value) -> Option<String> {
    call["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

fn function(call: &Value) -> Option<Seen> {
    let arguments = match &call["arguments"] {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default(),
        other => other.clone(),
    };
    Some((name(call)?, arguments))
}

fn custom(call: &Value) -> Option<Seen> {
    Some((name(call)?, call["input"].as_str().unwrap_or_default().into()))
}
