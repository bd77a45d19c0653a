//! Cursor's events, as its manual gives them.

use serde_json::{Value, json};

use super::Moment;
use super::fields::{EventError, Fields, with_cwd};
use super::readable::readable;
use crate::adapters::hooks::message::{Ending, HookEvent, ToolCall, ToolOutput};

const FAILURE: &str = "postToolUseFailure";
const SHELL: &str = "Shell";

pub(super) const EVENTS: [(&str, Moment); 5] = [
    ("beforeSubmitPrompt", Moment::Prompt),
    ("preToolUse", Moment::Call),
    ("postToolUse", Moment::Output),
    (FAILURE, Moment::Output),
    ("afterAgentResponse", Moment::Reply),
];

/// Taken, but not installed: beside `preToolUse`, they would have each call judged twice.
pub(super) const OTHER_EVENTS: [(&str, Moment); 5] = [
    ("beforeShellExecution", Moment::Call),
    ("afterShellExecution", Moment::Output),
    ("beforeMCPExecution", Moment::Call),
    ("afterMCPExecution", Moment::Output),
    // What Cursor makes of the `Stop` in Claude Code's settings.
    ("stop", Moment::Reply),
];

pub(super) fn workspace(fields: &Fields) -> Option<String> {
    fields.value("workspace_roots").get(0)?.as_str().filter(|root| !root.is_empty()).map(String::from)
}

pub(super) fn event(moment: Moment, name: &str, fields: &Fields) -> Result<HookEvent, EventError> {
    let is_command = name.ends_with("ShellExecution");
    let tool = || if is_command { Ok(SHELL) } else { fields.text("tool_name") };
    Ok(match moment {
        Moment::Prompt => HookEvent::Prompt { text: fields.text("prompt")?.into(), is_typed: true },
        Moment::Call => {
            let mut input =
                if is_command { json!({"command": fields.text("command")?}) } else { unwrapped(&fields.input()?) };
            if tool()? == SHELL {
                input = with_cwd(input, fields.optional("cwd"));
            }
            HookEvent::Call(ToolCall {
                id: fields.call_id(),
                tool: tool()?.into(),
                input,
                can_ask: false,
                later_prompt: None,
            })
        }
        Moment::Output | Moment::Batch => {
            let response =
                ["tool_output", "error_message", "output", "result_json"].into_iter().find(|name| fields.has(name));
            let output = readable(&unwrapped(fields.value(response.unwrap_or_default())));
            let ending = if name == FAILURE { Ending::Failed } else { Ending::Succeeded };
            HookEvent::Outputs(vec![ToolOutput::new(fields.call_id(), tool()?, output, ending)])
        }
        Moment::Reply => HookEvent::Reply(fields.optional("text").unwrap_or_default().into()),
    })
}

/// Cursor puts some objects into a string. One that could be read in two ways stays text.
fn unwrapped(value: &Value) -> Value {
    let text = value.as_str().map(str::as_bytes).filter(|text| Fields::check_one_reading(text).is_ok());
    text.and_then(|text| Fields::parse(text).ok()).map_or_else(|| value.clone(), |fields| fields.0.into())
}
