//! Each agent's hooks: which to install, what their events hold, and how they are answered.

mod answer;
mod claude;
mod cursor;
mod fields;
mod gemini;
mod readable;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::fields::EventError;
use self::fields::Fields;
use super::HookRequest;

/// A hook that waits for a human can print nothing until it ends.
const WHILE_JUDGING: &str = "intentgate (if this lasts, a question waits at its /ui)";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum CodingAgent {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
}

/// When a hook runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Prompt,
    Call,
    Output,
    /// The calls of one answer are all over.
    Batch,
    Reply,
}

/// One event of an agent's.
pub struct Hook {
    /// Whose format it is in. Cursor also runs the hooks in Claude Code's settings.
    pub agent: CodingAgent,
    pub moment: Moment,
    name: &'static str,
    fields: Fields,
}

impl CodingAgent {
    /// The events to install a hook for.
    pub fn events(self) -> &'static [(&'static str, Moment)] {
        match self {
            Self::ClaudeCode => &claude::EVENTS,
            Self::Codex => &claude::CODEX_EVENTS,
            Self::Gemini => &gemini::EVENTS,
            Self::Cursor => &cursor::EVENTS,
        }
    }

    /// The user's own settings, where the agent looks for them.
    pub fn settings_file(self, home: &Path) -> PathBuf {
        let moved = |variable| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")).join("settings.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("hooks.json"),
            Self::Gemini => moved("GEMINI_CLI_HOME").unwrap_or(home.into()).join(".gemini/settings.json"),
            Self::Cursor => home.join(".cursor/hooks.json"),
        }
    }

    /// An item for an event's list in the settings, which runs `command` for every tool.
    pub fn entry(self, moment: Moment, command: &str) -> Value {
        // A program that is missing or crashes exits with another code than 2, and that lets the call run.
        let command = if moment.blocks_on_fault() { format!("{command} || exit 2") } else { command.into() };
        let seconds = moment.timeout_seconds();
        match self {
            Self::ClaudeCode | Self::Codex => {
                let on_failure = if moment.blocks_on_fault() { "block" } else { "continue" };
                let status = if moment == Moment::Call { WHILE_JUDGING } else { "intentgate" };
                json!({"hooks": [{
                    "type": "command", "command": command, "timeout": seconds, "onFailure": on_failure,
                    "statusMessage": status,
                }]})
            }
            Self::Gemini => {
                json!({"hooks": [{"type": "command", "name": "intentgate", "command": command, "timeout": seconds * 1000}]})
            }
            Self::Cursor => json!({"command": command, "timeout": seconds, "failClosed": moment.blocks_on_fault()}),
        }
    }
}

impl Moment {
    /// How long the agent waits for the hook. A call may wait for a human.
    pub fn timeout_seconds(self) -> u64 {
        if self == Self::Call { 600 } else { 60 }
    }

    /// Blocking a reply makes the model go on for ever, and blocking a batch ends the turn before it can say why.
    pub fn blocks_on_fault(self) -> bool {
        !matches!(self, Self::Reply | Self::Batch)
    }
}

impl Hook {
    pub fn read(agent: CodingAgent, input: &[u8]) -> Result<Self, EventError> {
        let fields = Fields::parse(input)?;
        let agent = if fields.has("cursor_version") { CodingAgent::Cursor } else { agent };
        let sent = fields.text("hook_event_name")?;
        let others = if agent == CodingAgent::Cursor { cursor::OTHER_EVENTS.as_slice() } else { &[] };
        let known = agent.events().iter().chain(others).find(|(name, _)| *name == sent);
        let &(name, moment) = known.ok_or_else(|| EventError::Unknown(agent, sent.into()))?;
        if moment == Moment::Call {
            Fields::check_one_reading(input)?;
        }
        Ok(Self { agent, moment, name, fields })
    }

    pub fn request(&self) -> Result<HookRequest, EventError> {
        let Self { agent, moment, name, fields } = self;
        let (session, workspace, event) = match agent {
            CodingAgent::ClaudeCode | CodingAgent::Codex => {
                ("session_id", claude::workspace(*agent, *moment, fields), claude::event(*agent, *moment, name, fields))
            }
            CodingAgent::Gemini => {
                ("session_id", fields.optional("cwd").map(String::from), gemini::event(*moment, fields))
            }
            CodingAgent::Cursor => ("conversation_id", cursor::workspace(fields), cursor::event(*moment, name, fields)),
        };
        Ok(HookRequest { session: format!("{agent} {}", fields.text(session)?), workspace, event: event? })
    }
}
