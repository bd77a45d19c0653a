//! The use cases. They join the core to the store and the journal; `http`, `ui`, the adapters and `cli` all call them.

mod activity;
mod approvals;
mod audit;
mod cancellations;
mod catalogue;
mod census;
mod clearances;
mod compile;
mod conversations;
mod data_dir;
mod decision;
mod denials;
mod error;
mod events;
mod fresh;
mod grounds;
mod history;
mod lifecycle;
mod limits;
mod metrics;
mod notes;
mod own_sessions;
mod plans;
mod playground;
mod proxied;
mod readiness;
mod recap;
mod relayed;
mod replicas;
mod runs;
mod seal;
mod sealed;
pub mod signing;
mod slack;
mod spans;
mod story;
mod uninterrupted;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio_util::sync::CancellationToken;

pub use activity::Activity;
pub use approvals::{ApprovalPage, ApprovalRuling, MAX_COMMENT_CHARS};
pub use audit::AuditRequest;
pub use catalogue::ProxiedTool;
pub use census::{Counts, Group, Stop, Tally};
pub use compile::{CompileRequest, VerifyRequest};
pub use conversations::Message;
pub use data_dir::data_dir_holder;
pub use decision::{Decision, Outcome};
pub use error::Error;
pub use fresh::id;
pub use plans::{OutputReport, PlanProgress};
pub use runs::{Progress, is_ready};
pub use sealed::Sealed;
pub use story::{Returned, Scene, Story};
pub use uninterrupted::uninterrupted;

use crate::events::journal::Journal;
pub use crate::identity::Caller;
use crate::identity::SignIns;
use crate::plan::{Jwks, Signer};
pub use crate::session::Channel;
use crate::store::Store;
use crate::telemetry::Exporter;

type Result<T> = std::result::Result<T, Error>;

/// A cheap handle to the running gateway.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

pub struct Shared {
    /// Replaced whole by SIGHUP, and by nothing else.
    sealed: ArcSwap<Sealed>,
    /// By tenant.
    proxied: ArcSwap<HashMap<String, catalogue::Proxied>>,
    store: Store,
    journal: Arc<Journal>,
    signer: Signer,
    pub jwks: Jwks,
    metrics: metrics::Metrics,
    exporter: Option<Exporter>,
    censuses: activity::Censuses,
    couriers: tokio::sync::Mutex<tokio::task::JoinSet<()>>,
    /// Cancelled when the gateway begins to stop, which ends every wait.
    pub stopping: CancellationToken,
    /// Keeps other processes out of the data directory while it is open.
    _lock: std::fs::File,
}

impl Deref for Gateway {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Gateway {
    /// The rules and settings in force. Take them once per request, so that a reload cannot split a decision.
    pub fn sealed(&self) -> Arc<Sealed> {
        self.sealed.load_full()
    }

    pub fn identify(&self, key: &str) -> Option<Arc<Caller>> {
        self.sealed.load().keyring.identify(key)
    }

    pub fn sign_ins(&self) -> SignIns<'_> {
        let sealed = self.sealed.load();
        SignIns { store: &self.store, keyring: sealed.keyring.clone(), oidc: sealed.oidc.clone() }
    }
}
