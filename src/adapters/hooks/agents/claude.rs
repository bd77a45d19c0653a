//! Claude Code's events, whose format Codex shares.

use serde_json::Value;

use super::fields::{EventError, Fields, with_cwd};
use super::readable::readable;
use super::{CodingAgent, Moment};
use crate::adapters::hooks::message::{Ending, HookEvent, ToolCall, ToolOutput};

pub(super) const TOOL_CALL: &str = "PreToolUse";
const FAILURE: &str = "PostToolUseFailure";

pub(super) const EVENTS: [(&str, Moment); 7] = [
    ("UserPromptSubmit", Moment::Prompt),
    (TOOL_CALL, Moment::Call),
    // A command that a skill's text runs, with no tool call.
    ("PreSkillShellCommand", Moment::Call),
    ("PostToolUse", Moment::Output),
    (FAILURE, Moment::Output),
    ("PostToolBatch", Moment::Batch),
    ("Stop", Moment::Reply),
];

pub(super) const CODEX_EVENTS: [(&str, Moment); 4] = [
    ("UserPromptSubmit", Moment::Prompt),
    (TOOL_CALL, Moment::Call),
    ("PostToolUse", Moment::Output),
    ("Stop", Moment::Reply),
];

/// In the other modes, a question may be answered without the user.
const ASKING_MODES: [&str; 3] = ["default", "acceptEdits", "plan"];
const TOOLS_WITH_A_CWD: [&str; 4] = ["Bash", "PowerShell", "Monitor", "apply_patch"];
const SCHEDULING_TOOLS: [&str; 2] = ["CronCreate", "ScheduleWakeup"];

/// An event's `cwd` follows the model's `cd`, or in Codex a call's `workdir`.
pub(super) fn workspace(agent: CodingAgent, moment: Moment, fields: &Fields) -> Option<String> {
    let cwd = || fields.optional("cwd").map(String::from);
    match (agent, moment) {
        (CodingAgent::Codex, Moment::Prompt) => cwd(),
        (CodingAgent::Codex, _) => std::env::current_dir().ok()?.into_os_string().into_string().ok(),
        _ => std::env::var("CLAUDE_PROJECT_DIR").ok().filter(|root| !root.is_empty()).or_else(cwd),
    }
}

pub(super) fn event(agent: CodingAgent, moment: Moment, name: &str, fields: &Fields) -> Result<HookEvent, EventError> {
    Ok(match moment {
        Moment::Prompt => {
            let is_users = fields.optional("source").is_none_or(|source| source == "user" || source == "sdk");
            // A subagent's prompt is written by the model that started it.
            HookEvent::Prompt { text: fields.text("prompt")?.into(), is_typed: is_users && !fields.has("agent_id") }
        }
        Moment::Call => HookEvent::Call(call(agent == CodingAgent::ClaudeCode && name == TOOL_CALL, fields)?),
        Moment::Batch => {
            let calls = fields.value("tool_calls").as_array().ok_or(EventError::Missing("tool_calls"))?;
            let calls = calls.iter().filter_map(Value::as_object).map(|call| Fields(call.clone()));
            HookEvent::Outputs(calls.map(|call| output(&call, Ending::Listed)).collect::<Result<_, _>>()?)
        }
        Moment::Output => {
            let has_failed = name == FAILURE || fields.value("tool_response").get("isError") == Some(&true.into());
            HookEvent::Outputs(vec![output(fields, if has_failed { Ending::Failed } else { Ending::Succeeded })?])
        }
        Moment::Reply => HookEvent::Reply(fields.optional("last_assistant_message").unwrap_or_default().into()),
    })
}

fn call(takes_questions: bool, fields: &Fields) -> Result<ToolCall, EventError> {
    let (tool, input) = (fields.text("tool_name")?, fields.input()?);
    let later_prompt = input.get("prompt").and_then(Value::as_str).filter(|_| SCHEDULING_TOOLS.contains(&tool));
    Ok(ToolCall {
        id: fields.call_id(),
        tool: tool.into(),
        can_ask: takes_questions && fields.optional("permission_mode").is_some_and(|mode| ASKING_MODES.contains(&mode)),
        later_prompt: later_prompt.map(String::from),
        input: if TOOLS_WITH_A_CWD.contains(&tool) { with_cwd(input, fields.optional("cwd")) } else { input },
    })
}

fn output(fields: &Fields, ending: Ending) -> Result<ToolOutput, EventError> {
    let tool = fields.text("tool_name")?;
    let response = fields.value(if fields.has("error") { "error" } else { "tool_response" });
    let text = |pointer| response.pointer(pointer).and_then(Value::as_str);
    let shown = match tool {
        "Bash" | "PowerShell" => text("/stdout").map(|out| [out, text("/stderr").unwrap_or_default()].join("\n")),
        "Read" => text("/file/content").map(String::from),
        // The rest repeats the whole file, which the model is not shown.
        "Write" | "Edit" => text("/filePath").map(String::from),
        _ => None,
    };
    Ok(ToolOutput::new(fields.call_id(), tool, shown.map_or_else(|| readable(response), Value::String), ending))
}
