//! The items of an answer: which are calls that the client runs, and what they ask for.

use serde_json::{Value, json};

use crate::adapters::model::fault::Fault;
use crate::adapters::model::history::{Answer, Call, arguments};
use crate::adapters::model::object::Object;
use crate::adapters::model::ruling::Ruling;

/// How the id of an item that the gateway made starts.
pub const OWN_ID: &str = "msg_intentgate";

const APPROVAL_REQUEST: &str = "mcp_approval_request";

/// A call that the client runs has a `call_id` to answer to, also one of a type that is new to us.
pub fn is_call(item: &Object) -> bool {
    let kind = item.text("type");
    let is_hosted =
        item.text("execution") == "server" || item.object("environment").text("type").starts_with("container");
    [APPROVAL_REQUEST, "function_call", "custom_tool_call"].contains(&&*kind)
        || item.has("call_id") && !kind.ends_with("_output") && !is_hosted
}

pub fn call_id(item: &Object) -> String {
    item.text(if item.has("call_id") { "call_id" } else { "id" })
}

pub fn read_item(item: &Object, answer: &mut Answer) -> Result<(), Fault> {
    match item.text("type").as_str() {
        kind if is_call(item) => {
            answer.calls.push(Call { kind: kind.into(), item_id: item.text("id"), ..read_call(item, kind)? })
        }
        "message" | "" => answer.say_message(item)?,
        "reasoning" | "compaction" | "image_generation_call" => {}
        _ => answer.fetch(item),
    }
    Ok(())
}

fn read_call(item: &Object, kind: &str) -> Result<Call, Fault> {
    let (id, built_in) = (call_id(item), kind.trim_end_matches("_call").to_owned());
    Ok(match kind {
        "function_call" | APPROVAL_REQUEST => Call::new(id, item.text("name"), &arguments(item, "arguments")),
        "custom_tool_call" => Call::of_text(id, item.text("name"), item.text("input")),
        "local_shell_call" | "shell_call" => Call::new(id, built_in, &arguments(item, "action")),
        "apply_patch_call" => Call::new(id, built_in, &arguments(item, "operation")),
        _ => Call::new(id, built_in, &item.clone().without(&["type", "id", "call_id", "status"]).json()?),
    })
}

/// The output that a stored answer awaits for a call that was withheld.
pub fn refusal_output(call: &Call, text: &str) -> Value {
    let (kind, id) = (format!("{}_output", call.kind), &call.id);
    match call.kind.as_str() {
        APPROVAL_REQUEST => {
            json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": false, "reason": text})
        }
        "local_shell_call" => json!({"type": kind, "id": id, "output": text}),
        "shell_call" => {
            let output = json!({"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}});
            json!({"type": kind, "call_id": id, "output": [output]})
        }
        "apply_patch_call" => json!({"type": kind, "call_id": id, "status": "failed", "output": text}),
        "computer_call" => json!({"type": kind, "call_id": id, "output": {"type": "computer_screenshot"}}),
        _ => json!({"type": kind, "call_id": id, "output": text}),
    }
}

pub fn notice_part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
}

pub fn notice_item(ruling: &Ruling) -> Option<serde_json::Result<Object<'static>>> {
    let item = |notice| {
        let item = Object::default().with("type", "message")?.with("id", &ruling.notice_id)?;
        item.with("role", "assistant")?.with("status", "completed")?.with("content", &[notice_part(notice)])
    };
    ruling.notice.as_deref().map(item)
}
