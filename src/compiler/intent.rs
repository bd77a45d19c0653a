//! The kind of work that a plan is.

use crate::plan::{IntentType, Node};
use crate::tool::Tool;

pub fn classify(_prompt: &str, nodes: &[Node], tools: &[&Tool]) -> IntentType {
    match nodes {
        [] => IntentType::Unknown,
        _ if nodes.iter().any(|node| !node.dependencies.is_empty()) => IntentType::Workflow,
        _ if tools.iter().all(|tool| tool.annotations.read_only == Some(true)) => IntentType::Query,
        _ => IntentType::Mutation,
    }
}
