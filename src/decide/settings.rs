//! The `[policy]` table, and what can be wrong with it.

use serde::Deserialize;

use super::flow::Delegation;
use crate::shell::Program;
use crate::tool::{AgentProfile, PatternError, ToolOverrides};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// For the keys that have none of their own.
    pub profile: AgentProfile,
    /// Domains that no tool may request, with their subdomains, beside the built-in ones.
    pub restricted_domains: Vec<String>,
    /// Hosts that the built-in rules on addresses let through: `HOST`, `HOST:PORT` or `*.DOMAIN`.
    pub allowed_hosts: Vec<String>,
    /// Globs of files that no tool may touch.
    pub protected_files: Vec<String>,
    /// Globs of files that the built-in rules on kinds of file let through.
    pub allowed_paths: Vec<String>,
    /// The extensions of the files that a tool may write.
    pub writable_extensions: Vec<String>,
    /// Actions that skip the harm check, and only that.
    pub exempt_actions: Vec<String>,
    /// The ids of built-in rules that are switched off.
    pub disabled_rules: Vec<String>,
    /// Whether a call without a plan is denied.
    pub require_plan: bool,
    /// What a source that the user named may supply.
    pub delegation: Vec<Delegation>,
    pub mode: Mode,
    pub on_tamper: OnTamper,
    pub rules: Vec<OperatorRule>,
    pub tools: ToolOverrides,
    /// What more programs do, for the coding profile.
    pub programs: Vec<Program>,
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self {
            profile: AgentProfile::default(),
            restricted_domains: Vec::new(),
            allowed_hosts: Vec::new(),
            protected_files: Vec::new(),
            allowed_paths: Vec::new(),
            writable_extensions: ["txt", "md", "json", "csv", "log"].map(String::from).into(),
            exempt_actions: Vec::new(),
            disabled_rules: Vec::new(),
            require_plan: false,
            delegation: vec![Delegation::NamedSite, Delegation::NamedFile, Delegation::NamedSender],
            mode: Mode::default(),
            on_tamper: OnTamper::default(),
            rules: Vec::new(),
            tools: ToolOverrides::new(),
            programs: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Enforce,
    /// Answer allow, and record what the decision would have been.
    Monitor,
}

/// What happens when the config file changes under a running gateway.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnTamper {
    #[default]
    Deny,
    Alert,
}

/// `[[policy.rules]]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperatorRule {
    pub id: String,
    /// A CEL expression over `action`, `payload`, `key`, `tenant` and `user`.
    pub when: String,
    pub then: Outcome,
    pub reason: Option<String>,
}

/// What a rule does to a call that it matches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    ApprovalRequired,
    #[default]
    Deny,
}

/// Names the setting at fault.
#[derive(Debug, Clone, thiserror::Error)]
pub enum PolicyError {
    #[error("policy.rules[{index}].when: {cause}")]
    Condition { index: usize, cause: String },
    #[error("policy.rules[{index}].id: `{id}` is empty, or is already the id of another rule")]
    RuleId { index: usize, id: String },
    #[error("policy.disabled_rules: no built-in rule has the id `{0}`")]
    UnknownRule(String),
    #[error("{setting}: {cause}")]
    Actions { setting: &'static str, cause: PatternError },
    #[error("policy.tools: `{0}` can never match: a key is the name of one tool, and no pattern")]
    ToolPattern(String),
    #[error("policy.programs[{index}].{list}: `{command}` is not judged so")]
    ProgramExample { index: usize, list: &'static str, command: String },
    #[error("policy.{setting}: {cause}")]
    Glob { setting: &'static str, cause: globset::Error },
    #[error("policy.{setting}: `{entry}` is not a host name or an address")]
    Host { setting: &'static str, entry: String },
}
