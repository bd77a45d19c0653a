//! The hash-chained record of every event.
//!
//! An event is handed to the operating system before its answer goes out, so killing the process loses nothing.
//! `sync` then makes it survive a power cut, and signs the chain so far.

mod chain;
mod files;
mod reader;
mod recovery;
#[cfg(test)]
mod tests;
mod verify;
mod writer;

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use regex::bytes::Regex;
use tokio::sync::watch;

pub use chain::record_number;
pub use verify::verify;

use self::writer::{Unsynced, Writer};
use super::{Entry, Glance, Scan};
use crate::config::JournalSettings;
use crate::plan::{Jwks, Signer};

#[derive(Debug, Clone, thiserror::Error)]
pub enum JournalError {
    #[error("the journal cannot be written or read: {0}")]
    Io(Arc<io::Error>),
    #[error("{0}")]
    Broken(String),
}

impl From<io::Error> for JournalError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

pub struct Journal {
    folder: PathBuf,
    sync_every_write: bool,
    /// Holds a few entries per open request, so the connection limit bounds it.
    batch: Mutex<Batch>,
    writer: Mutex<Writer>,
    /// Keeps two syncs from writing `head.json` out of order.
    syncing: Mutex<()>,
    failing: AtomicBool,
    written: watch::Sender<Written>,
}

/// How far the journal has got.
#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub record: u64,
    pub seq: u64,
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    outcome: Arc<OnceLock<Result<(), JournalError>>>,
}

impl Journal {
    /// Opens the journal in `folder` or starts one. It refuses to continue a chain that `keys` did not sign.
    pub fn open(folder: &Path, settings: &JournalSettings, signer: Signer, keys: &Jwks) -> Result<Self, JournalError> {
        let head = recovery::recover(folder, &signer, keys)?;
        let writer = Writer::open(folder, settings, signer, head)?;
        Ok(Self {
            folder: folder.to_owned(),
            sync_every_write: settings.sync_ms == 0,
            batch: Mutex::default(),
            written: watch::Sender::new(writer.written()),
            writer: Mutex::new(writer),
            syncing: Mutex::default(),
            failing: AtomicBool::new(false),
        })
    }

    /// Returns once the entry is written. Requests that arrive together share one write.
    pub async fn append(self: &Arc<Self>, entry: Entry) -> Result<(), JournalError> {
        let outcome = {
            let mut batch = self.batch.lock();
            batch.entries.push(entry);
            batch.outcome.clone()
        };
        // Lets the other requests that are ready join this batch.
        tokio::task::yield_now().await;
        if outcome.get().is_none() {
            if self.sync_every_write {
                let journal = self.clone();
                tokio::task::spawn_blocking(move || journal.write_batch()).await.map_err(io::Error::other)?;
            } else {
                // A write to the page cache takes less time than a hand-over to another thread would.
                self.write_batch();
            }
        }
        outcome.get().cloned().unwrap_or_else(|| Err(io::Error::other("the batch was lost").into()))
    }

    fn write_batch(&self) {
        let mut writer = self.writer.lock();
        let Batch { entries, outcome } = std::mem::take(&mut *self.batch.lock());
        if entries.is_empty() {
            return;
        }
        let result = self.note(writer.append(&entries));
        self.written.send_replace(writer.written());
        outcome.get_or_init(|| result);
    }

    /// Fails while writes fail, so that a caller can refuse before it changes any state.
    pub fn ready(&self) -> Result<(), JournalError> {
        if self.failing.load(Ordering::Relaxed) { self.note(self.writer.lock().probe()) } else { Ok(()) }
    }

    /// Signs a checkpoint, puts everything up to it on disk, and deletes the files past the retention. This blocks.
    pub fn sync(&self) -> Result<(), JournalError> {
        let _alone = self.syncing.lock();
        self.write_batch();
        // The slow part runs without the writer's lock, so that requests go on.
        let Some(unsynced) = self.writer.lock().checkpoint().transpose() else { return Ok(()) };
        let synced = self.note(unsynced.and_then(Unsynced::finish))?;
        self.writer.lock().mark_synced(&synced);
        Ok(())
    }

    fn note<T>(&self, result: io::Result<T>) -> Result<T, JournalError> {
        match (&result, self.failing.swap(result.is_err(), Ordering::Relaxed)) {
            (Err(error), false) => {
                tracing::error!(%error, "the journal cannot be written; nothing is allowed until it can")
            }
            (Ok(_), true) => tracing::info!("the journal can be written again"),
            _ => {}
        }
        Ok(result?)
    }

    pub fn written(&self) -> Written {
        *self.written.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<Written> {
        self.written.subscribe()
    }

    pub async fn scan<T: Send + 'static>(&self, scan: Scan<T>) -> Result<Scan<T>, JournalError> {
        let (start, needle) = (scan.filter.clone(), scan.filter.search.needle.clone());
        self.search(move |event| start.starts_after(event), needle, scan, |scan, event| Ok(scan.offer(event)?)).await
    }

    /// Folds the events into `state`, from the first for which `skip` is false until `visit` breaks.
    pub async fn read<S: Send + 'static>(
        &self,
        skip: impl Fn(&Glance) -> bool + Send + 'static,
        state: S,
        visit: impl FnMut(&mut S, &Glance) -> io::Result<ControlFlow<()>> + Send + 'static,
    ) -> Result<S, JournalError> {
        self.search(skip, None, state, visit).await
    }

    async fn search<S: Send + 'static>(
        &self,
        skip: impl Fn(&Glance) -> bool + Send + 'static,
        needle: Option<Regex>,
        mut state: S,
        mut visit: impl FnMut(&mut S, &Glance) -> io::Result<ControlFlow<()>> + Send + 'static,
    ) -> Result<S, JournalError> {
        // Lines past this record may belong to a write that fails and is taken back.
        let (folder, last) = (self.folder.clone(), self.written().record);
        let read = move || {
            reader::scan(&folder, &skip, needle.as_ref(), |event| {
                if record_number(event) > last { Ok(ControlFlow::Break(())) } else { visit(&mut state, event) }
            })
            .map(|()| state)
        };
        Ok(tokio::task::spawn_blocking(read).await.map_err(io::Error::other)??)
    }
}
