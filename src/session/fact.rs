//! The facts that a session is made of. They are stored as JSON, so a field may be added, and none renamed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ledger_v1::Carried;
use super::{GrantId, Mark, Session, Source};
use crate::json::heap_bytes;
use crate::plan::NodeStatus;
use crate::request::Reading;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Turn(Box<Turn>),
    Admitted(Box<Admitted>),
    Output(Output),
    /// Text that reached the model with no call.
    Outside(Box<(Source, Output)>),
    /// The turns so far were retold or rewritten, so what is left of their grants is unknown.
    GrantsEnded,
    /// An allowed call was not made after all.
    NotRun {
        audit_id: String,
    },
    /// An output came, and could not be read.
    Lost,
    /// A node waits for a human or was refused. Neither uses it up.
    Marked {
        plan_id: String,
        node_id: String,
        status: NodeStatus,
    },
    Carried(Box<Carried>),
}

/// How an agent is attached, which says how much of its work the gateway sees.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// Its harness calls the routes.
    #[default]
    Api,
    Hooks,
    Mcp,
    /// All that its model reads passes through the gateway. Its history can fork.
    Model,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub plan_id: String,
    #[serde(default)]
    pub previous_plan_id: Option<String>,
    #[serde(default)]
    pub channel: Channel,
    pub reading: Reading,
    /// Whether the plan's nodes are the caller's own steps, which count as asked for.
    pub has_steps: bool,
    pub workspace: Option<String>,
    /// What the store spends on the plan.
    pub plan_bytes: usize,
}

/// A call that was let through.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Admitted {
    pub audit_id: String,
    pub plan_id: String,
    pub node_id: Option<String>,
    pub source: Source,
    /// The grants that it spends.
    pub grants: Vec<GrantId>,
    /// The digests by which the effect log knows it again.
    pub digests: Vec<String>,
    /// Whether an error shows that it did nothing. A payment that timed out may have been made.
    pub may_be_retried: bool,
    /// The files that it makes.
    pub files: Vec<String>,
    /// The digests of the values that a human endorsed with it.
    pub endorsed: Vec<String>,
    pub follows_link: bool,
    /// What it shows about a coding agent's files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<(Mark, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    pub audit_id: String,
    /// `None` if there was no room for it.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Arc<Value>>,
    pub is_error: bool,
    pub is_flagged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ReportError {
    #[error("no allowed call of this session has this id")]
    UnknownCall,
    #[error("this call's output has been reported already")]
    AlreadyReported,
}

impl Turn {
    pub(super) fn fingerprint(&self) -> u64 {
        super::index::fingerprint((&self.previous_plan_id, &self.reading.said, &self.reading.shown))
    }
}

impl Admitted {
    pub(super) fn bytes(&self) -> usize {
        let texts =
            self.digests.iter().chain(&self.files).chain(&self.endorsed).chain(self.marks.iter().map(|(_, path)| path));
        self.source.bytes() + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
    }
}

impl Session {
    /// The fact for a call's output. One that would take the session past `limit` bytes is only known to have come.
    pub fn fact_of(&self, mut output: Output, limit: usize) -> Fact {
        output.value.take_if(|value| !self.has_room_for(value, limit));
        Fact::Output(output)
    }

    /// As `fact_of`, for text that no call returned.
    pub fn outside_fact(&self, source: Source, output: Output, limit: usize) -> Option<Fact> {
        match output.value.as_ref().is_some_and(|value| self.has_room_for(value, limit)) {
            true => Some(Fact::Outside((source, output).into())),
            false => (!self.has_lost_output()).then_some(Fact::Lost),
        }
    }

    fn has_room_for(&self, value: &Value, limit: usize) -> bool {
        heap_bytes(value) <= limit.saturating_sub(self.bytes())
    }

    /// The fact that a node waits for a human or will not run, unless that would change nothing.
    pub fn marking(&self, plan_id: &str, node_id: &str, status: NodeStatus) -> Option<Fact> {
        let is_news = self.nodes(plan_id)?.would_mark(node_id, status);
        is_news.then(|| Fact::Marked { plan_id: plan_id.to_owned(), node_id: node_id.to_owned(), status })
    }
}

/// An output of `null` is still an output.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Arc<Value>>, D::Error> {
    Arc::deserialize(deserializer).map(Some)
}
