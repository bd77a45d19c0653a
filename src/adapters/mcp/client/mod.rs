//! The side of the proxy that clients talk to. What it keeps of a client is in the store, so any replica can answer.

mod abilities;
mod admission;
mod endpoint;
mod line;
mod listener;
mod mailbox;
mod reply;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::admission::is_allowed_origin;
pub use self::reply::as_rpc_error;

pub(super) use self::abilities::Abilities;
pub(super) use self::line::{Line, input_required};
pub(super) use self::mailbox::Mailbox;

use super::upstream::Origin;
use super::wire::Object;
use crate::gateway::Caller;
use crate::store::Record;

/// Whoever sent a request.
pub(super) struct Client {
    pub caller: Arc<Caller>,
    pub origin: Arc<Origin>,
    /// Whether it speaks the revision without a handshake.
    pub is_current: bool,
    pub abilities: Abilities,
    /// `None`: it is sent no log messages.
    pub log_level: Option<LogLevel>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LogLevel {
    Debug,
    #[default]
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// What a client has asked for in its MCP session. A session with no note has asked for nothing.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SessionNote {
    log_level: LogLevel,
    subscriptions: BTreeSet<String>,
    has_ended: bool,
}

impl Record for SessionNote {
    const KIND: &str = "mcp-session";
}

impl Client {
    /// One that can be asked and told nothing.
    pub fn new(caller: Arc<Caller>, session: Option<String>) -> Self {
        let origin = Arc::new(Origin { tenant: caller.tenant.clone(), key: caller.name.clone(), session });
        Self { caller, origin, is_current: false, abilities: Abilities::default(), log_level: None }
    }

    pub fn session(&self) -> Option<&str> {
        self.origin.session.as_deref()
    }

    fn wants_log(&self, params: &Object) -> bool {
        self.log_level.zip(params.get::<LogLevel>("level")).is_some_and(|(least, level)| level >= least)
    }
}
