//! What the gateway remembers between requests: in memory, or in Redis or Valkey for replicas.
//!
//! Everything is kept and bounded per tenant, so one tenant can neither see nor evict another's.

mod expiring;
mod memory;
mod redis;
mod sessions;
mod tool_set;
mod waiters;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::redis::RedisStore;
pub use tool_set::{ToolCache, ToolSet, ToolSetError};
pub use waiters::Waiters;

use self::memory::MemoryStore;
use self::sessions::{LocalSession, Sessions};
use crate::approval::{Approval, ApprovalStatus};
use crate::config::StoreSettings;
use crate::json::heap_bytes;
use crate::plan::{Plan, session_key};
use crate::session::{Fact, Session};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store cannot be reached: {0}")]
    Unreachable(#[from] ::redis::RedisError),
    #[error("the store holds something that this version cannot read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("a stored plan's tools no longer load: {0}")]
    Tools(#[from] ToolSetError),
    #[error("too many requests are changing the same thing at once")]
    Contended,
    #[error("store.{0}")]
    Setting(String),
}

type Result<T> = std::result::Result<T, StoreError>;

/// An enum and not a trait object, because updates take generic closures.
///
/// Such a closure may run more than once, each time on a fresh copy, until its result can be stored atomically.
pub struct Store {
    backend: Backend,
    sessions: Sessions,
    pub waiters: Arc<Waiters>,
}

enum Backend {
    Memory(MemoryStore),
    Redis(Box<RedisStore>),
}

/// How much one tenant may keep of one kind. Past either figure, the oldest go.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub count: usize,
    pub bytes: usize,
}

impl Bounds {
    const NONE: Self = Self { count: usize::MAX, bytes: usize::MAX };
}

/// How long something is kept after its last use, and within which bounds.
#[derive(Debug, Clone, Copy)]
pub struct Keeping {
    pub idle: Duration,
    pub bounds: Bounds,
}

/// Where something is kept.
#[derive(Debug, Clone, Copy)]
pub struct Address<'a> {
    pub tenant: &'a str,
    pub id: &'a str,
}

/// A small value that is stored as JSON.
pub trait Record: Serialize + DeserializeOwned + Default {
    const KIND: &str;
}

/// The part of a plan's state that never changes.
pub struct StoredPlan {
    pub plan: Plan,
    pub tools: Arc<ToolSet>,
}

pub enum Opened {
    New,
    /// The same request is already pending.
    Existing(Box<Approval>),
    /// Live approvals fill the tenant's bounds.
    Full,
}

#[derive(Debug, Clone)]
pub struct ApprovalQuery {
    pub status: Option<ApprovalStatus>,
    /// The id that the page starts after, in its own order.
    pub after: Option<String>,
    pub newest_first: bool,
    pub limit: usize,
}

#[derive(Clone, Copy)]
enum Use<'a> {
    Look,
    Update,
    Turn(&'a Arc<StoredPlan>),
}

macro_rules! dispatch {
    ($store:ident.$method:ident($($argument:expr),*)) => {
        match &$store.backend {
            Backend::Memory(memory) => Ok(memory.$method($($argument),*)),
            Backend::Redis(redis) => Box::pin(redis.$method($($argument),*)).await,
        }
    };
}

impl Store {
    /// Redis need not be up yet: every use of it fails until it is.
    pub fn new(settings: &StoreSettings) -> Result<Self> {
        let backend = match &settings.url {
            Some(url) => Backend::Redis(Box::new(RedisStore::new(url, settings)?)),
            None => Backend::Memory(MemoryStore::default()),
        };
        Ok(Self { backend, sessions: Sessions::default(), waiters: Arc::default() })
    }

    /// The store that replicas share, which also numbers and holds their events.
    pub fn shared(&self) -> Option<&RedisStore> {
        match &self.backend {
            Backend::Memory(_) => None,
            Backend::Redis(redis) => Some(redis),
        }
    }

    /// Adds `amount` to a counter and returns it. The counter goes back to zero `window` after it was first used.
    pub async fn count(&self, name: &str, amount: i64, window: Duration) -> Result<i64> {
        dispatch!(self.count(name, amount, window))
    }

    /// `None` also for a plan whose session has expired or was evicted.
    pub async fn plan(
        &self,
        plan: Address<'_>,
        tools: &ToolCache,
        keeping: Keeping,
    ) -> Result<Option<Arc<StoredPlan>>> {
        let at = plan.of_session();
        let (None, Some(redis)) = (self.sessions.plan(at, plan.id), self.shared()) else {
            return Ok(self.sessions.plan(at, plan.id));
        };
        let found = Box::pin(redis.plan(at, plan.id, tools, keeping)).await?;
        Ok(found.inspect(|stored| {
            self.sessions.open(at, keeping);
            self.sessions.add_plan(at, stored);
        }))
    }

    /// As `update_session`, and stores the plan with the fact. The plan of a first turn starts its session.
    pub async fn add_turn<T>(
        &self,
        tenant: &str,
        turn: &Arc<StoredPlan>,
        keeping: Keeping,
        step: impl FnMut(&Session) -> (Option<Fact>, T),
    ) -> Result<Option<T>> {
        self.step_session(Address { tenant, id: &turn.plan.plan_id }, keeping, Use::Turn(turn), step).await
    }

    /// Runs `step` on the session of a plan, adds the fact that it gives, and renews the session.
    pub async fn update_session<T>(
        &self,
        plan: Address<'_>,
        keeping: Keeping,
        step: impl FnMut(&Session) -> (Option<Fact>, T),
    ) -> Result<Option<T>> {
        self.step_session(plan, keeping, Use::Update, step).await
    }

    pub async fn read_session<T>(
        &self,
        plan: Address<'_>,
        keeping: Keeping,
        look: impl Fn(&Session) -> T,
    ) -> Result<Option<T>> {
        self.step_session(plan, keeping, Use::Look, |session| (None, look(session))).await
    }

    async fn step_session<T>(
        &self,
        plan: Address<'_>,
        keeping: Keeping,
        purpose: Use<'_>,
        mut step: impl FnMut(&Session) -> (Option<Fact>, T),
    ) -> Result<Option<T>> {
        let (at, renews) = (plan.of_session(), !matches!(purpose, Use::Look));
        let turn = if let Use::Turn(turn) = purpose { Some(turn) } else { None };
        let may_open = self.shared().is_some() || turn.is_some_and(|turn| turn.plan.previous_plan_id.is_none());
        let shared = if may_open { Some(self.sessions.open(at, keeping)) } else { self.sessions.get(at) };
        let Some(shared) = shared else { return Ok(None) };
        let (arrived, mut local) = (Instant::now(), shared.lock().await);
        let stepped = match self.shared() {
            None => Ok(Some(step(&local.session))),
            Some(redis) => {
                let (keeping, turn) = (renews.then_some(keeping), turn.map(Arc::as_ref));
                Box::pin(redis.step_session(at, &mut local, arrived, keeping, turn, step)).await
            }
        };
        let LocalSession { session, .. } = &mut *local;
        // A copy that is empty or of no session must not take up room.
        if matches!(stepped, Ok(None)) || stepped.is_err() && session.len() == 0 {
            self.sessions.remove(at);
        }
        let Some((fact, outcome)) = stepped? else { return Ok(None) };
        if let Some(fact) = fact {
            session.apply(fact);
            turn.into_iter().for_each(|turn| self.sessions.add_plan(at, turn));
        }
        if renews || self.shared().is_some() {
            self.sessions.renew(at, session.bytes(), keeping);
        }
        Ok(Some(outcome))
    }

    pub async fn record<R: Record>(&self, at: Address<'_>) -> Result<Option<R>> {
        let text: Result<Option<String>> = dispatch!(self.record(R::KIND, at));
        Ok(text?.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    /// Changes a record, which starts as its default, and keeps it for `ttl` from now.
    pub async fn update_record<R: Record, T>(
        &self,
        at: Address<'_>,
        ttl: Duration,
        bounds: Bounds,
        mut change: impl FnMut(&mut R) -> T,
    ) -> Result<T> {
        let rewrite = |text: Option<&str>| {
            let mut record: R = text.map(serde_json::from_str).transpose()?.unwrap_or_default();
            let outcome = change(&mut record);
            Ok((serde_json::to_string(&record)?, outcome))
        };
        match &self.backend {
            Backend::Memory(memory) => memory.update_record(R::KIND, at, ttl, bounds, rewrite),
            Backend::Redis(redis) => Box::pin(redis.update_record(R::KIND, at, ttl, bounds, rewrite)).await,
        }
    }

    /// Stores `approval` unless the same request is pending or `max_live` others are live.
    pub async fn open_approval(
        &self,
        tenant: &str,
        approval: &Approval,
        max_live: usize,
        bounds: Bounds,
    ) -> Result<Opened> {
        dispatch!(self.open_approval(tenant, approval, max_live, bounds))
    }

    /// Puts an approval from before this start back into the memory store, oldest first. Redis keeps its own.
    pub fn restore_approval(&self, tenant: &str, approval: Approval, bounds: Bounds) {
        if let Backend::Memory(memory) = &self.backend {
            memory.restore_approval(tenant, approval, bounds);
        }
    }

    pub async fn approval(&self, at: Address<'_>) -> Result<Option<Approval>> {
        dispatch!(self.approval(at))
    }

    /// The newest approval for a request.
    pub async fn latest_approval(&self, tenant: &str, params_hash: &str) -> Result<Option<Approval>> {
        dispatch!(self.latest_approval(tenant, params_hash))
    }

    /// Returns the approval as it is afterwards. Only a change of status is stored, and it wakes those who wait.
    pub async fn update_approval<T>(
        &self,
        at: Address<'_>,
        change: impl FnMut(&mut Approval) -> T,
    ) -> Result<Option<(Approval, T)>> {
        let updated = dispatch!(self.update_approval(at, change));
        self.waiters.wake(at.id);
        updated
    }

    pub async fn approvals(&self, tenant: &str, query: &ApprovalQuery) -> Result<Vec<Approval>> {
        dispatch!(self.approvals(tenant, query))
    }

    /// The tenant and id of some live approvals whose time is up; of all of them once it is called often enough.
    pub async fn overdue_approvals(&self, now: Timestamp) -> Result<Vec<(String, String)>> {
        dispatch!(self.overdue_approvals(now))
    }

    /// Over all tenants.
    pub async fn pending_approvals(&self) -> Result<usize> {
        dispatch!(self.pending_approvals())
    }

    /// Frees what has expired. Redis does this by itself.
    pub fn sweep(&self) {
        self.sessions.sweep();
        if let Backend::Memory(memory) = &self.backend {
            memory.sweep();
        }
    }
}

impl Address<'_> {
    fn of_session(self) -> Self {
        Self { id: session_key(self.id), ..self }
    }
}

impl StoredPlan {
    /// An estimate of the plan's memory, without its tools.
    pub fn bytes(&self) -> usize {
        const PER_PLAN: usize = 1536;
        const PER_NODE: usize = 1280;
        const PER_LIST_ITEM: usize = 96;
        let node_bytes = |node: &crate::plan::Node| {
            let evidence: usize = node.evidence.values().map(|evidence| evidence.text.len()).sum();
            let dependencies: usize = node.dependencies.iter().map(|id| PER_LIST_ITEM + id.len()).sum();
            PER_NODE + heap_bytes(&node.parameters) + evidence + dependencies
        };
        let plan = &self.plan;
        // The request that is read from the prompt repeats parts of it.
        PER_PLAN
            + 2 * plan.raw_prompt.len()
            + PER_LIST_ITEM * (plan.missing.len() + plan.findings.len())
            + plan.nodes.iter().map(node_bytes).sum::<usize>()
    }
}
