//! Turns a draft into a signed plan.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::node::node_hash;
use super::{GraphError, IntentType, Missing, Node, NodeStatus, Plan, PlanStatus, Request, Signer, session_id, stages};
use crate::json::canonical;
use crate::screen::Finding;

const PLAN_FORMAT: u32 = 1;

/// What the compiler makes of a prompt. Its nodes form a graph with no cycle.
#[derive(Debug, Clone)]
pub struct Draft {
    pub status: PlanStatus,
    pub intent_type: IntentType,
    pub nodes: Vec<Node>,
    pub missing: Vec<Missing>,
    pub stages: Vec<Vec<String>>,
}

/// The rest of a plan, which does not come from the compiler.
#[derive(Debug, Clone, Default)]
pub struct Terms {
    pub plan_id: String,
    pub previous_plan_id: Option<String>,
    pub user: Option<String>,
    pub workspace: Option<String>,
    pub expires_at: Timestamp,
    pub raw_prompt: String,
    pub strict: bool,
    pub request: Request,
    pub findings: Vec<Finding>,
    pub compilation_latency_ms: f64,
}

impl Draft {
    pub fn new(intent_type: IntentType, nodes: Vec<Node>, missing: Vec<Missing>) -> Result<Self, GraphError> {
        let stages = stages(nodes.iter().map(|node| (node.node_id.as_str(), node.dependencies.as_slice())))?;
        let status = match (nodes.is_empty(), missing.is_empty()) {
            (true, _) => PlanStatus::NoMatch,
            (false, false) => PlanStatus::NeedsInput,
            (false, true) => PlanStatus::Compiled,
        };
        Ok(Self { status, intent_type, nodes, missing, stages })
    }

    pub fn empty() -> Self {
        let (nodes, missing, stages) = Default::default();
        Self { status: PlanStatus::NoMatch, intent_type: IntentType::Unknown, nodes, missing, stages }
    }

    /// The draft for a prompt that screening flagged.
    pub fn blocked(prompt: &str, findings: &[Finding]) -> Self {
        let mut threats: Vec<&str> = findings.iter().map(|finding| finding.rule.as_str()).collect();
        threats.sort_unstable();
        threats.dedup();
        let node = Node {
            node_id: "sec_blocked_0".into(),
            tool_name: "security_intercept".into(),
            parameters: json!({"threats": threats, "original_prompt": format!("{prompt:.120}")}),
            dependencies: Vec::new(),
            timeout_ms: Node::DEFAULT_TIMEOUT_MS,
            idempotent: true,
            status: NodeStatus::Blocked,
            evidence: BTreeMap::new(),
            confidence: 1.0,
            node_hash: String::new(),
        };
        Self {
            status: PlanStatus::Blocked,
            intent_type: IntentType::SecurityAudit,
            stages: vec![vec![node.node_id.clone()]],
            nodes: vec![node],
            missing: Vec::new(),
        }
    }

    pub fn sign(mut self, terms: Terms, signer: &Signer) -> Result<Plan, serde_json::Error> {
        for node in &mut self.nodes {
            node.node_hash = node_hash(&node.node_id, &node.tool_name, &node.parameters);
        }
        let mut plan = Plan {
            format: PLAN_FORMAT,
            session_id: session_id(&terms.plan_id),
            plan_id: terms.plan_id,
            previous_plan_id: terms.previous_plan_id,
            user: terms.user,
            workspace: terms.workspace,
            expires_at: terms.expires_at,
            status: self.status,
            raw_prompt: terms.raw_prompt,
            intent_type: self.intent_type,
            strict: terms.strict,
            request: terms.request,
            merkle_root: merkle_root(self.nodes.iter().map(|node| (node.node_id.as_str(), node.node_hash.as_str()))),
            total_nodes: self.nodes.len(),
            nodes: self.nodes,
            execution_stages: self.stages,
            missing: self.missing,
            findings: terms.findings,
            compilation_latency_ms: terms.compilation_latency_ms,
            key_id: signer.key_id().to_owned(),
            signature: String::new(),
        };
        plan.signature = signer.sign(&canonical(&serde_json::to_value(&plan)?));
        Ok(plan)
    }
}

/// The root over nodes given as id and hash.
pub(super) fn merkle_root<'a>(nodes: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut nodes: Vec<_> = nodes.collect();
    nodes.sort_unstable();
    let hashes: Vec<&str> = nodes.into_iter().map(|(_, hash)| hash).collect();
    hex::encode(Sha256::digest(if hashes.is_empty() { "empty_plan".to_owned() } else { hashes.join(":") }))
}
