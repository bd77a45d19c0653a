//! A call that an agent wants to make.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ActionName, Profile, Tool, ToolOverride};

/// The kind of work that an agent does, which decides what is ordinary for it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AgentProfile {
    #[default]
    Assistant,
    /// Source files and a parsed shell, inside a workspace.
    Coding,
}

/// A call, with what is known about its tool and its caller.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// The action as the agent spelled it.
    pub spelling: &'a str,
    pub action: &'a ActionName,
    pub payload: &'a Value,
    /// The tool's definition, when the plan or the catalogue has one.
    pub tool: Option<&'a Tool>,
    pub overrides: Option<&'a ToolOverride>,
    pub profile: Profile,
    pub agent: AgentProfile,
    /// The name of the caller's key.
    pub key: &'a str,
    pub tenant: &'a str,
    /// The end user of the call's session. Empty if nobody said.
    pub user: &'a str,
    /// The gateway itself would make it, as a node of an `unsure` plan.
    pub is_drafted: bool,
}

impl<'a> Call<'a> {
    /// A call whose caller is still to be filled in.
    pub fn new(
        spelling: &'a str,
        action: &'a ActionName,
        payload: &'a Value,
        tool: Option<&'a Tool>,
        overrides: Option<&'a ToolOverride>,
    ) -> Self {
        let profile = Profile::of(spelling, action, tool, overrides);
        let agent = AgentProfile::default();
        Self {
            spelling,
            action,
            payload,
            tool,
            overrides,
            profile,
            agent,
            key: "",
            tenant: "",
            user: "",
            is_drafted: false,
        }
    }

    /// The tool's name as its definition has it.
    pub fn name(&self) -> &'a str {
        self.tool.map_or(self.spelling, |tool| &tool.name)
    }
}
