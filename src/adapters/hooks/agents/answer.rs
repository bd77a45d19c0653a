//! An answer as each agent takes it.

use serde_json::{Value, json};

use super::{CodingAgent, Hook, Moment, claude};
use crate::adapters::hooks::HookAnswer;
use crate::text::clip;

/// Claude Code takes 10,000.
const MAX_TEXT_CHARS: usize = 4000;

impl Hook {
    /// What to print, or else the reason to block with, where the event has no form for the answer.
    pub fn reply(&self, answer: &HookAnswer) -> Result<Value, String> {
        use CodingAgent::{ClaudeCode, Cursor, Gemini};
        use HookAnswer::{Ask, Hold, NoObjection, Refuse, TellModel, TellUser};
        // Reasons quote the model's arguments, and go to a terminal.
        let plain = |text: &str| clip(text, MAX_TEXT_CHARS);
        let permission = |decision, reason| {
            json!({"hookSpecificOutput": {
                "hookEventName": self.name, "permissionDecision": decision, "permissionDecisionReason": plain(reason),
            }})
        };
        Ok(match (self.agent, answer) {
            (ClaudeCode, Ask(reason)) if self.name == claude::TOOL_CALL => permission("ask", reason),
            (agent, Refuse(reason) | Ask(reason) | Hold { refusal: reason, .. }) => match agent {
                _ if self.name == claude::TOOL_CALL => permission("deny", reason),
                Gemini => json!({"decision": "deny", "reason": plain(reason)}),
                Cursor if self.moment == Moment::Call => {
                    json!({"permission": "deny", "user_message": plain(reason), "agent_message": plain(reason)})
                }
                _ => return Err(plain(reason)),
            },
            // Cursor has no word for "no objection", and blocks a call whose answer has no `permission`.
            (Cursor, _) if self.moment == Moment::Call => json!({"permission": "allow"}),
            (Cursor, _) if self.moment == Moment::Prompt => json!({"continue": true}),
            (Cursor, TellModel(text)) => json!({"additional_context": plain(text)}),
            (Cursor, _) | (_, NoObjection) => json!({}),
            (_, TellUser(text)) => json!({"systemMessage": plain(text)}),
            (_, TellModel(text)) => {
                json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": plain(text)}})
            }
        })
    }
}
