//! `attach`, `detach` and `hook`, with events as the agents send them. `tests/agents` runs the agents themselves.

mod attach;
mod coding;
mod cursor;
mod faults;
mod local;
mod questions;
mod sessions;

use std::cell::Cell;

use serde_json::{Value, json};

use crate::harness::{Gateway, Laptop};

/// Nobody waits, and a mail needs a human only if the user did not ask for it.
const SETTINGS: &str =
    "policy.profile = 'coding'\nhooks.approval_wait_seconds = 0\napprovals.skip_when_planned = true\n";
const SEND: &str = "mcp__mail__send_email";

/// One conversation of Claude Code's, Codex's or Gemini CLI's.
struct Chat<'c> {
    laptop: &'c Laptop,
    agent: &'static str,
    /// Claude Code's `permission_mode`.
    mode: &'static str,
    calls: Cell<u32>,
}

fn mail(to: &str) -> Value {
    json!({"to": to, "subject": "Build", "body": "The build is green."})
}

/// `go`, `ask` or `deny`.
#[track_caller]
fn verdict(answer: &Value) -> &str {
    let decision = answer["hookSpecificOutput"]["permissionDecision"].as_str().or(answer["decision"].as_str());
    decision.unwrap_or_else(|| {
        assert_eq!(answer, &json!({}));
        "go"
    })
}

async fn approvals(gateway: &Gateway, status: &str) -> Vec<Value> {
    gateway.get(&format!("/approvals?status={status}"), "approver").await.ok()["approvals"].as_array().unwrap().clone()
}

impl<'c> Chat<'c> {
    fn new(laptop: &'c Laptop, agent: &'static str) -> Self {
        Self { laptop, agent, mode: "bypassPermissions", calls: Cell::new(0) }
    }

    /// `name` is Claude Code's for the event.
    fn event(&self, name: &str, mut fields: Value) -> String {
        let name = match (self.agent, name) {
            ("gemini", "UserPromptSubmit") => "BeforeAgent",
            ("gemini", "PreToolUse") => "BeforeTool",
            ("gemini", "PostToolUse") => "AfterTool",
            ("gemini", "Stop") => "AfterAgent",
            _ => name,
        };
        let common = json!({
            "hook_event_name": name, "session_id": "s1", "cwd": self.laptop.project(), "permission_mode": self.mode,
        });
        for (name, value) in common.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(name).or_insert(value.clone());
        }
        fields.to_string()
    }

    #[track_caller]
    fn send(&self, name: &str, fields: Value) -> Value {
        self.laptop.hook(self.agent, &self.event(name, fields)).answer()
    }

    #[track_caller]
    fn say(&self, prompt: &str) {
        assert_eq!(self.send("UserPromptSubmit", json!({"prompt": prompt})), json!({}));
    }

    fn new_call(&self, tool: &str, input: Value) -> Value {
        self.calls.update(|count| count + 1);
        let mut call = json!({"tool_name": tool, "tool_input": input});
        if self.agent != "gemini" {
            call["tool_use_id"] = format!("call_{}", self.calls.get()).into();
        }
        call
    }

    #[track_caller]
    fn call(&self, tool: &str, input: Value) -> Value {
        self.send("PreToolUse", self.new_call(tool, input))
    }

    #[track_caller]
    fn finish(&self, mut call: Value, output: &str) -> Value {
        call["tool_response"] = if self.agent == "gemini" { json!({"llmContent": output}) } else { output.into() };
        self.send("PostToolUse", call)
    }

    /// Makes a call that must be let through, and gives the answer to its output.
    #[track_caller]
    fn run(&self, tool: &str, input: Value, output: &str) -> Value {
        let call = self.new_call(tool, input);
        assert_eq!(self.send("PreToolUse", call.clone()), json!({}), "{}: {call}", self.agent);
        self.finish(call, output)
    }
}
