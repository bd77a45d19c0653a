//! Carries the journal to one endpoint, in order and at least once.
//!
//! An event that keeps failing is set aside and tried again later, so that it does not hold up those behind it.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep, sleep_until};

use super::cursor::{Cursor, Cursors, Deferred};
use super::endpoint::{Attempt, Endpoint};
use crate::events::journal::{Journal, JournalError, record_number};
use crate::events::{Event, Glance};
use crate::files::replace_file;

const BATCH_EVENTS: usize = 32;
/// Bounds what a restart reads again when no record was wanted.
const SAVE_EVERY_RECORDS: u64 = 10_000;
/// With this many set aside, new events wait in the journal.
const MAX_SET_ASIDE: usize = 1000;
/// Attempts in a row before an event is set aside. An outage gets more, since the next event would fare no better.
const ATTEMPTS_WHEN_REFUSED: u32 = 3;
const ATTEMPTS_WHEN_UNAVAILABLE: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const FIRST_DEFERRAL: Duration = Duration::from_secs(2);
const LONGEST_DEFERRAL: Duration = Duration::from_secs(3600);
/// Under load, this keeps a courier from waking for every write.
const GATHERING_TIME: Duration = Duration::from_millis(50);

pub struct Courier {
    endpoint: Endpoint,
    journal: Arc<Journal>,
    file: PathBuf,
    cursor: Cursor,
    progress: Arc<Progress>,
    client: reqwest::Client,
    /// Whether the last attempt found the receiver unavailable.
    in_outage: bool,
    /// No post goes out before this, whichever event it carries.
    quiet_until: Instant,
}

/// What the metrics read.
#[derive(Debug, Default)]
pub struct Progress {
    /// The last record dealt with, less the number set aside.
    pub done: AtomicU64,
    pub dropped: AtomicU64,
}

/// The wanted events of a stretch of the journal.
#[derive(Default)]
struct Batch {
    events: Vec<Event>,
    /// Of each event.
    records: Vec<u64>,
    /// The last record that this settles.
    reached: u64,
    /// Records that retention deleted before they were read.
    missed: u64,
}

enum Stop {
    Gone,
    Failed(JournalError),
}

impl<E: Into<JournalError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl Courier {
    /// Resumes from the endpoint's cursor.
    pub fn new(endpoint: Endpoint, journal: Arc<Journal>, cursors: &Cursors) -> io::Result<Self> {
        let (cursor, file) = cursors.open(&endpoint)?;
        let client = Endpoint::client().map_err(io::Error::other)?;
        Ok(Self {
            endpoint,
            journal,
            file,
            cursor,
            progress: Arc::default(),
            client,
            in_outage: false,
            quiet_until: Instant::now(),
        })
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    /// Runs until the endpoint answers 410 or the future is dropped.
    pub async fn run(mut self) {
        let mut written = self.journal.watch();
        loop {
            self.progress
                .done
                .store(self.cursor.record.saturating_sub(self.cursor.set_aside.len() as u64), Ordering::Relaxed);
            match self.round().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(Stop::Gone) => return self.warn("it answered 410, so it is off until the next start or SIGHUP"),
                Err(Stop::Failed(error)) => {
                    self.warn(&error.to_string());
                    sleep(LONGEST_PAUSE).await;
                }
            }
            let next_due = self.cursor.set_aside.iter().map(|deferred| deferred.due).min();
            let wait = next_due.map(|due| Timestamp::now().duration_until(due).try_into().unwrap_or_default());
            let _ = tokio::time::timeout(wait.unwrap_or(LONGEST_DEFERRAL), written.changed()).await;
            sleep(GATHERING_TIME).await;
        }
    }

    /// Tries one event that is due again and one batch of new ones. Says whether there may be more to do now.
    async fn round(&mut self) -> Result<bool, Stop> {
        let (retried, before) = (self.retry_one().await?, self.cursor.record);
        let room = MAX_SET_ASIDE.saturating_sub(self.cursor.set_aside.len()).min(BATCH_EVENTS);
        let Batch { events, records, reached, missed } = self.read(before, u64::MAX, room).await?;
        if missed > 0 {
            self.give_up(missed, &format!("{missed} records left the journal before it got them"));
        }
        let (mut unsent, mut records) = (events.as_slice(), records.into_iter());
        while let Some((post, rest)) = unsent.split_at_checked(self.endpoint.post_size(unsent)) {
            let (is_delivered, now) = (self.deliver(post).await?, Timestamp::now());
            for record in records.by_ref().take(post.len()) {
                if !is_delivered {
                    self.defer(Deferred { record, rounds: 0, due: now, first_failed: now });
                }
                self.cursor.record = record;
            }
            unsent = rest;
        }
        self.cursor.record = reached;
        if !events.is_empty() || reached / SAVE_EVERY_RECORDS != before / SAVE_EVERY_RECORDS {
            self.save().await?;
        }
        Ok(retried || !events.is_empty())
    }

    async fn deliver(&mut self, post: &[Event]) -> Result<bool, Stop> {
        for attempt in 1.. {
            let attempts = match self.attempt(post).await? {
                Attempt::Delivered => return Ok(true),
                Attempt::Unavailable { .. } => ATTEMPTS_WHEN_UNAVAILABLE,
                _ => ATTEMPTS_WHEN_REFUSED,
            };
            if attempt >= attempts {
                break;
            }
            if attempt == 1 {
                self.save().await?;
            }
            sleep(backoff(FIRST_PAUSE, attempt - 1, LONGEST_PAUSE)).await;
        }
        Ok(false)
    }

    async fn retry_one(&mut self) -> Result<bool, Stop> {
        let now = Timestamp::now();
        let Some((position, record)) = self
            .cursor
            .set_aside
            .iter()
            .enumerate()
            .find(|(_, deferred)| deferred.due <= now)
            .map(|(at, due)| (at, due.record))
        else {
            return Ok(false);
        };
        let Batch { events, reached, .. } = self.read(record.saturating_sub(1), record, 1).await?;
        let delivered = events.is_empty() || self.attempt(&events).await? == Attempt::Delivered;
        match self.cursor.set_aside.remove(position).filter(|_| !delivered) {
            Some(failed) if now.duration_since(failed.first_failed) < self.endpoint.retry_for => self.defer(failed),
            Some(_) => self.give_up(1, &format!("gave up on journal record {record}")),
            None if reached < record => self.give_up(1, &format!("record {record} left the journal before it got it")),
            None => {}
        }
        self.save().await.map(|()| true)
    }

    async fn attempt(&mut self, post: &[Event]) -> Result<Attempt, Stop> {
        if Instant::now() < self.quiet_until {
            sleep_until(self.quiet_until).await;
        }
        let attempt = self.endpoint.send(&self.client, post).await;
        self.quiet_until = Instant::now() + self.endpoint.pace();
        match &attempt {
            Attempt::Gone => return Err(Stop::Gone),
            Attempt::Refused(status) => {
                let ids: Vec<&str> = post.iter().map(|event| event.id.as_str()).collect();
                self.warn(&format!("it answered {status} to {}", ids.join(", ")));
            }
            Attempt::Unavailable { cause, retry_after } => {
                self.quiet_until = self.quiet_until.max(Instant::now() + LONGEST_DEFERRAL.min(*retry_after));
                self.warn(cause);
            }
            // The receiver is back, so what its outage set aside need not wait out a long deferral.
            Attempt::Delivered if self.in_outage => {
                self.cursor
                    .set_aside
                    .iter_mut()
                    .for_each(|deferred| deferred.due = deferred.due.min(after(FIRST_DEFERRAL)));
            }
            Attempt::Delivered => {}
        }
        self.in_outage = matches!(attempt, Attempt::Unavailable { .. });
        Ok(attempt)
    }

    fn defer(&mut self, deferred: Deferred) {
        let due = after(backoff(FIRST_DEFERRAL, deferred.rounds, LONGEST_DEFERRAL));
        self.cursor.set_aside.push_back(Deferred { rounds: deferred.rounds + 1, due, ..deferred });
    }

    /// Up to `limit` wanted events in the records `after + 1..=through`.
    async fn read(&self, after: u64, through: u64, limit: usize) -> Result<Batch, JournalError> {
        let filter = self.endpoint.filter.clone();
        let skip = move |event: &Glance| record_number(event) <= after;
        self.journal
            .read(skip, Batch { reached: after, ..Batch::default() }, move |batch, event| {
                let record = record_number(event);
                if record > through || batch.events.len() >= limit {
                    return Ok(ControlFlow::Break(()));
                }
                if filter.admits(event) {
                    batch.events.push(event.parse()?);
                    batch.records.push(record);
                }
                batch.missed += record.saturating_sub(batch.reached + 1);
                batch.reached = record;
                Ok(ControlFlow::Continue(()))
            })
            .await
    }

    fn give_up(&self, records: u64, cause: &str) {
        self.progress.dropped.fetch_add(records, Ordering::Relaxed);
        self.warn(cause);
    }

    async fn save(&self) -> Result<(), Stop> {
        let (file, content) = (self.file.clone(), serde_json::to_vec(&self.cursor).map_err(io::Error::from)?);
        Ok(tokio::task::spawn_blocking(move || replace_file(&file, &content)).await.map_err(io::Error::other)??)
    }

    fn warn(&self, cause: &str) {
        tracing::warn!(webhook = self.endpoint.name, host = self.endpoint.host(), cause, "webhook not delivered");
    }
}

/// Doubles each round, with jitter so that replicas do not retry in step.
fn backoff(first: Duration, rounds: u32, longest: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(rounds)).min(longest).mul_f64(rand::random_range(0.75..1.0))
}

fn after(delay: Duration) -> Timestamp {
    Timestamp::now().saturating_add(delay).unwrap_or(Timestamp::MAX)
}
