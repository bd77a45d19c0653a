//! What a tool does to the agent's machine and network, and what its arguments are to it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Command,
    Read,
    Write,
    Delete,
    Fetch,
    Query,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArgumentKind {
    Path,
    Url,
    Command,
    Sql,
    Content,
}
