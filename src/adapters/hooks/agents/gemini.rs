//! Gemini CLI's events.

use super::Moment;
use super::fields::{EventError, Fields, with_cwd};
use super::readable::readable;
use crate::adapters::hooks::message::{Ending, HookEvent, ToolCall, ToolOutput};

pub(super) const EVENTS: [(&str, Moment); 4] = [
    ("BeforeAgent", Moment::Prompt),
    ("BeforeTool", Moment::Call),
    ("AfterTool", Moment::Output),
    ("AfterAgent", Moment::Reply),
];

const SHELL: &str = "run_shell_command";

pub(super) fn event(moment: Moment, fields: &Fields) -> Result<HookEvent, EventError> {
    Ok(match moment {
        Moment::Prompt => HookEvent::Prompt { text: fields.text("prompt")?.into(), is_typed: true },
        Moment::Call => HookEvent::Call(call(fields)?),
        Moment::Output | Moment::Batch => HookEvent::Outputs(vec![output(fields)?]),
        Moment::Reply => HookEvent::Reply(fields.optional("prompt_response").unwrap_or_default().into()),
    })
}

fn call(fields: &Fields) -> Result<ToolCall, EventError> {
    let (tool, input) = (fields.text("tool_name")?, fields.input()?);
    let input = if tool == SHELL { with_cwd(input, fields.optional("cwd")) } else { input };
    Ok(ToolCall { id: fields.call_id(), tool: tool.into(), input, can_ask: false, later_prompt: None })
}

fn output(fields: &Fields) -> Result<ToolOutput, EventError> {
    let (tool, response) = (fields.text("tool_name")?, fields.value("tool_response"));
    let output = readable(response.get("llmContent").unwrap_or(response));
    // The shell tool adds this line after the output, and only for a code other than 0.
    let last_lines = output.as_str().filter(|_| tool == SHELL).unwrap_or_default().lines().rev().take(3);
    let has_failed = response.get("error").is_some_and(|error| !error.is_null())
        || last_lines.filter_map(|line| line.strip_prefix("Exit Code: ")).any(|code| code != "0");
    let ending = if has_failed { Ending::Failed } else { Ending::Succeeded };
    Ok(ToolOutput::new(fields.call_id(), tool, output, ending))
}
