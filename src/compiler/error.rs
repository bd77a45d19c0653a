//! Why no plan could be made.

use crate::plan::GraphError;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    #[error("{field}: the plan would have more than {limit} nodes")]
    TooManyNodes { field: &'static str, limit: usize },
    #[error("steps[{index}].{field}: node `{node_id:.64}`: {cause}")]
    Step { index: usize, node_id: String, field: String, cause: String },
    #[error("steps: {0}")]
    Graph(#[from] GraphError),
}
