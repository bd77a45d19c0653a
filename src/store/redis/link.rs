//! The connection to the primary, made anew whenever it fails.
//!
//! A store that has restarted or failed over may have lost its last writes, and so hold as unused what was used. A
//! connection never moves to another server, and none is handed out before `adopt.lua` has voided such state.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{Client, ErrorKind, RedisError, RedisResult, Script, ServerErrorKind};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::TIMEOUT;
use super::primary::{Primary, describe};

/// How often a live connection is checked, for a proxy that keeps it open across a failover.
const CHECK_EVERY: Duration = Duration::from_secs(1);

/// The kinds of record in which something is spent or ended for good: sessions, version 1's plans, and sign-ins.
const VOIDED_KINDS: [&str; 3] = ["session", "plan", "session-v1"];

type Attempt = Shared<BoxFuture<'static, RedisResult<Arc<Connection>>>>;

pub(super) struct Link {
    dialler: Arc<Dialler>,
    /// Requests share one attempt to connect, and its failure. The next request after that makes another.
    latest: Mutex<Option<Attempt>>,
}

pub(super) struct Connection {
    pub client: Client,
    commands: MultiplexedConnection,
    pub lost: CancellationToken,
}

struct Dialler {
    primary: Primary,
    prefix: String,
    adopt: Script,
    /// The highest `seq` in this replica's journal.
    floor: AtomicU64,
}

impl Link {
    pub fn new(primary: Primary, prefix: String) -> Self {
        let dialler = Dialler { primary, prefix, adopt: Script::new(include_str!("adopt.lua")), floor: 0.into() };
        Self { dialler: dialler.into(), latest: Mutex::default() }
    }

    pub fn note_seq(&self, seq: u64) {
        self.dialler.floor.fetch_max(seq, Ordering::Relaxed);
    }

    pub async fn connection(&self) -> RedisResult<Arc<Connection>> {
        let attempt = {
            let mut latest = self.latest.lock();
            match latest.as_ref().map(|attempt| (attempt, attempt.peek())) {
                Some((_, Some(Ok(connection)))) if !connection.lost.is_cancelled() => return Ok(connection.clone()),
                Some((attempt, None)) => attempt.clone(),
                _ => {
                    // In a task, so that voiding a large store goes on when the requests give up.
                    let dialled = tokio::spawn(self.dialler.clone().dial());
                    latest.insert(async { dialled.await.map_err(std::io::Error::other)? }.boxed().shared()).clone()
                }
            }
        };
        timeout(TIMEOUT, attempt).await.map_err(std::io::Error::from)?
    }
}

impl Connection {
    pub fn commands(&self) -> MultiplexedConnection {
        self.commands.clone()
    }

    /// Gives the connection up if the outcome shows it broken, silent, or attached to a server that was demoted.
    pub fn note<T>(&self, outcome: RedisResult<T>) -> RedisResult<T> {
        let is_demoted = |error: &RedisError| {
            matches!(error.kind(), ErrorKind::Server(ServerErrorKind::ReadOnly | ServerErrorKind::MasterDown))
        };
        outcome.inspect_err(|error| {
            if error.is_io_error() || error.is_unrecoverable_error() || is_demoted(error) {
                self.lost.cancel();
            }
        })
    }
}

impl Dialler {
    async fn dial(self: Arc<Self>) -> RedisResult<Arc<Connection>> {
        let (client, commands) = self.primary.connect().await?;
        let connection = Arc::new(Connection { client, commands, lost: CancellationToken::new() });
        self.adopt(&connection).await?;
        tokio::spawn(self.keep_checking(connection.clone()));
        Ok(connection)
    }

    async fn keep_checking(self: Arc<Self>, connection: Arc<Connection>) {
        while connection.lost.run_until_cancelled(sleep(CHECK_EVERY)).await.is_some() {
            if self.adopt(&connection).await.is_err() {
                connection.lost.cancel();
            }
        }
    }

    /// Returns once the data is known to belong to this run of this server.
    async fn adopt(&self, connection: &Connection) -> RedisResult<()> {
        let mut commands = connection.commands();
        let info = describe(&mut commands).await?;
        let run: String = info.get("run_id").ok_or((ErrorKind::Client, "the server's INFO has no run_id"))?;
        // A promotion puts the former replication id here. The current one also changes when a first replica attaches.
        let promotion = info.get::<String>("master_replid2").filter(|id| id.bytes().any(|digit| digit != b'0'));
        let mut cursor = "0".to_owned();
        loop {
            let mut step = self.adopt.arg(&self.prefix);
            step.arg(&run).arg(promotion.as_deref().unwrap_or_default()).arg(self.floor.load(Ordering::Relaxed));
            cursor = step.arg(&cursor).arg(&VOIDED_KINDS[..]).invoke_async(&mut commands).await?;
            match cursor.as_str() {
                "current" => return Ok(()),
                "voided" => {
                    tracing::warn!(
                        "the store has restarted or failed over, so its approvals, sessions and sign-ins are void"
                    );
                    return Ok(());
                }
                _ => {}
            }
        }
    }
}
