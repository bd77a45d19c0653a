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
pub use request::{Ask, NamedValue, Request, ValueKind};
pub use stages::{GraphError, stages};
pub use verify::{Verification, verify};

use crate::screen::Finding;

/// What a prompt allows. A plan never changes once it is signed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    /// The version of this format.
    pub format: u32,
    pub plan_id: String,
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

/// A required argument that the prompt does not give.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Missing {
    pub node_id: String,
    pub parameter: String,
}
