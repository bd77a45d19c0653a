//! The sealed plan: its nodes, their stages, its signature, and how anyone checks it.

mod draft;
mod keys;
mod node;
mod origin;
mod request;
mod stages;
mod verify;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use draft::{Draft, Terms};
pub use keys::{Jwks, Signer};
pub use node::{Evidence, Node, NodeStatus, Reference};
pub use origin::{ArgumentOrigin, Origin, Surroundings};
pub use request::{Ask, NamedValue, Request};
pub use stages::{GraphError, stages};
pub use verify::{Verification, verify};

use crate::screen::Finding;

/// What a prompt allows. A plan never changes once it is signed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    /// The version of this format.
    pub format: u32,
    pub plan_id: String,
    /// The same for every turn of one session.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schema(required = true)]
    pub session_id: String,
    /// The plan of the turn before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_plan_id: Option<String>,
    /// The end user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The folder that the agent works in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// Until when `/verify` vouches for its calls. The gateway keeps it for as long as its session is in use.
    pub expires_at: Timestamp,
    pub status: PlanStatus,
    /// The prompt, hidden characters removed.
    pub raw_prompt: String,
    pub intent_type: IntentType,
    /// Whether every call that is not a node is denied.
    pub strict: bool,
    pub request: Request,
    pub nodes: Vec<Node>,
    pub total_nodes: usize,
    /// Node ids in waves. The nodes of one stage may run in parallel.
    pub execution_stages: Vec<Vec<String>>,
    pub missing: Vec<Missing>,
    pub findings: Vec<Finding>,
    /// Hex SHA-256 of the node hashes, sorted by node id and joined with `:`.
    pub merkle_root: String,
    pub compilation_latency_ms: f64,
    /// The `kid` of the public key in `/.well-known/jwks.json`.
    pub key_id: String,
    /// Base64url Ed25519 over the canonical JSON of the plan without this field.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schema(required = true)]
    pub signature: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Compiled,
    /// The nodes are a draft. They authorise nothing, and do not run without a human.
    Unsure,
    /// A required argument is absent.
    NeedsInput,
    /// There are no nodes.
    NoMatch,
    /// Screening flagged the prompt.
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IntentType {
    Query,
    Mutation,
    Workflow,
    Research,
    Evaluation,
    SecurityAudit,
    Unknown,
}

/// What the ids of a session and of all its plans start with after their prefix, so that a plan's id finds its session.
pub fn session_key(plan_id: &str) -> &str {
    const DIGITS: usize = 32;
    plan_id.strip_prefix("plan_").and_then(|digits| digits.get(..DIGITS)).unwrap_or_default()
}

pub fn session_id(plan_id: &str) -> String {
    ["ses_", session_key(plan_id)].concat()
}

/// A required argument that the prompt does not give.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Missing {
    pub node_id: String,
    pub parameter: String,
}
