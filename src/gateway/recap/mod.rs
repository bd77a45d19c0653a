//! What the memory store reads back from the journal at a start.
//!
//! A day's journal can be gigabytes, so `recap.json` sums it up to a recent record, and a start reads on from there. The
//! file is made from the journal alone, and so is right however the process ended.

mod fold;
mod request;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::task::block_in_place;
use tokio::time::sleep;

use self::fold::{FORMAT, Recap, Tenant};
use super::{Gateway, Result, fresh};
use crate::config::{JournalSettings, MEBIBYTE};
use crate::events::Glance;
use crate::events::journal::{JournalError, record_number};
use crate::files::replace_file;

const FILE: &str = "recap.json";
const LOOK_EVERY: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_secs(10);
const SAVE_EVERY_RECORDS: u64 = 100_000;
/// The most that a start reads. Only a journal that has no recap yet comes near it.
const MAX_READ_RECORDS: u64 = 500_000;
/// Well above the usual length of a line.
const RECORD_BYTES: usize = 8 << 10;

impl Gateway {
    /// Fills the memory store, and keeps the recap current from then on. Call it before anything is recorded.
    pub(super) async fn restore(&self) -> Result<()> {
        let (mut recap, end) = (self.load_recap(), self.journal.written().record);
        if end.saturating_sub(recap.record) > MAX_READ_RECORDS {
            tracing::warn!("only the journal's last {MAX_READ_RECORDS} records are read back");
        }
        // A recap past the end has outlived a journal that was moved aside, or records that a power cut took.
        recap.record = recap.record.clamp(end.saturating_sub(MAX_READ_RECORDS), end);
        let recap = self.catch_up(recap).await?;
        // A full disk must not stop the start: the gateway recovers from one by itself.
        let saved = self.save_recap(&recap).map_or(0, |()| recap.record);
        tokio::spawn(self.clone().keep_recapping(saved));

        let sealed = self.sealed();
        for (tenant, Tenant { spent, ended, approvals }) in recap.tenants {
            for (day, keys) in spent {
                for (key, actions) in keys {
                    self.restore_spending(&tenant, &key, day, actions).await?;
                }
            }
            let mut ended = Vec::from_iter(ended);
            ended.sort_by_key(|&(_, at)| at);
            for (id, at) in ended {
                self.restore_ending(&tenant, &id, at).await?;
            }
            for request in approvals.into_values() {
                let approval = request.into_approval(&sealed.settings.approvals)?;
                self.store.restore_approval(&tenant, approval, sealed.approval_bounds());
            }
        }
        Ok(())
    }

    async fn keep_recapping(self, mut saved: u64) {
        let period = save_period(&self.sealed().settings.journal);
        loop {
            sleep(LOOK_EVERY).await;
            if self.journal.written().record.saturating_sub(saved) < period {
                continue;
            }
            let recap = self.catch_up(self.load_recap()).await;
            match recap.and_then(|recap| self.save_recap(&recap).map(|()| recap.record)) {
                Ok(record) => saved = record,
                Err(error) => {
                    tracing::warn!(%error, "{FILE} could not be brought up to date");
                    sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    async fn catch_up(&self, recap: Recap) -> Result<Recap> {
        let (sealed, after) = (self.sealed(), recap.record);
        let add = move |recap: &mut Recap, event: &Glance| {
            recap.add(event, &sealed.settings);
            recap.record = record_number(event);
            Ok(ControlFlow::Continue(()))
        };
        let mut recap = self.journal.read(move |event| record_number(event) <= after, recap, add).await?;
        recap.trim(&self.sealed().settings, fresh::now());
        Ok(recap)
    }

    fn save_recap(&self, recap: &Recap) -> Result<()> {
        block_in_place(
            || Ok(replace_file(&self.recap_file(), &serde_json::to_vec(recap)?).map_err(JournalError::from)?),
        )
    }

    fn load_recap(&self) -> Recap {
        block_in_place(|| read(&self.recap_file()))
    }

    fn recap_file(&self) -> PathBuf {
        self.sealed().settings.server.data_dir.join(FILE)
    }
}

/// A file that cannot be used is made anew from the journal.
fn read(file: &Path) -> Recap {
    let recap = std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice::<Recap>(&bytes).ok());
    recap.filter(|recap| recap.format == FORMAT).unwrap_or_else(|| {
        if file.exists() {
            tracing::warn!("{FILE} cannot be read, and is made anew");
        }
        Recap::default()
    })
}

/// In records. A short retention must not delete any before the recap has them.
fn save_period(journal: &JournalSettings) -> u64 {
    let Some(full_files) = journal.keep_files.checked_sub(1) else { return SAVE_EVERY_RECORDS };
    let kept = full_files.saturating_mul(journal.rotate_mb.get()).saturating_mul(MEBIBYTE / RECORD_BYTES);
    SAVE_EVERY_RECORDS.min(kept as u64)
}
