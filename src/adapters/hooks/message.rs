//! What `intentgate hook` and the gateway tell each other. Their versions may differ, so rename nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookRequest {
    /// The agent's name and its own id for the conversation.
    pub session: String,
    /// The project's root, which the model cannot change.
    pub workspace: Option<String>,
    pub event: HookEvent,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum HookEvent {
    /// `attach` tries its key.
    Greeting,
    /// Text in the user's role. `is_typed` is false if the agent says that it comes from elsewhere.
    Prompt {
        text: String,
        is_typed: bool,
    },
    /// What the assistant said at the end of its turn.
    Reply(String),
    Call(ToolCall),
    Outputs(Vec<ToolOutput>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    pub input: Value,
    /// Whether the agent would put a question to its user, and hold the call until they say yes.
    pub can_ask: bool,
    /// A prompt that the call makes the agent send itself later.
    pub later_prompt: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolOutput {
    pub id: String,
    pub tool: String,
    pub output: Value,
    /// Whether the output is left out, since the gateway could not take it.
    pub is_lost: bool,
    pub ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Succeeded,
    Failed,
    /// From a list of all calls that are over. One that had no report of its own was stopped by the agent.
    Listed,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookAnswer {
    NoObjection,
    TellUser(String),
    TellModel(String),
    Refuse(String),
    /// The user decides in their terminal.
    Ask(String),
    /// Wait for the approval, and send the call again once it is decided. Until then the answer is `refusal`.
    Hold {
        approval_id: String,
        seconds: u32,
        refusal: String,
    },
}

impl ToolOutput {
    pub fn new(id: String, tool: &str, output: Value, ending: Ending) -> Self {
        Self { id, tool: tool.into(), output, is_lost: false, ending }
    }
}

impl HookEvent {
    /// Leaves out the outputs' contents. Gives whether there were any.
    pub fn drop_outputs(&mut self) -> bool {
        let Self::Outputs(outputs) = self else { return false };
        for report in outputs {
            (report.output, report.is_lost) = (Value::Null, true);
        }
        true
    }
}
