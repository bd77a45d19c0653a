//! How far each webhook has got: `NAME.json` while it is in the config, and `NAME.removed` once it has left.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Endpoint;
use crate::files::replace_file;

const FORMAT: u32 = 1;
const CONFIGURED: &str = "json";
const REMOVED: &str = "removed";

#[derive(Serialize, Deserialize)]
pub(super) struct Cursor {
    format: u32,
    /// Every record up to this one is delivered, not wanted, or set aside.
    pub record: u64,
    pub set_aside: VecDeque<Deferred>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Deferred {
    pub record: u64,
    pub rounds: u32,
    pub due: Timestamp,
    pub first_failed: Timestamp,
}

/// The folder of cursors, as one config sees it.
pub struct Cursors<'a> {
    pub folder: PathBuf,
    pub endpoints: &'a [Endpoint],
    /// The journal's last record.
    pub end: u64,
}

impl Cursors<'_> {
    /// The endpoint's cursor and its file.
    ///
    /// A corrected URL looks like one webhook leaving and another arriving, so an endpoint without a cursor takes over
    /// the backlog of those that leave with this config, and its own from when it was last there.
    pub(super) fn open(&self, endpoint: &Endpoint) -> io::Result<(Cursor, PathBuf)> {
        fs::create_dir_all(&self.folder)?;
        let file = self.folder.join(&endpoint.name).with_extension(CONFIGURED);
        if !file.exists() {
            let earlier = self.leaving()?.into_iter().chain([file.with_extension(REMOVED)]);
            let cursor = earlier.filter_map(|file| self.read(&file).ok()).fold(Cursor::at(self.end), Cursor::join);
            replace_file(&file, &serde_json::to_vec(&cursor)?)?;
        }
        Ok((self.read(&file)?, file))
    }

    /// Puts away the cursors of the webhooks that have left, so that no later one takes them over.
    pub fn retire(&self) -> io::Result<()> {
        for file in self.leaving()? {
            let lag = self.read(&file).map_or(0, |cursor| self.end - cursor.record + cursor.set_aside.len() as u64);
            tracing::warn!(
                cursor = %file.display(),
                lag_records = lag,
                "a webhook has left the config; its backlog goes to those that came in its place, or waits for its return"
            );
            fs::rename(&file, file.with_extension(REMOVED))?;
        }
        Ok(())
    }

    fn leaving(&self) -> io::Result<Vec<PathBuf>> {
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        let mut files = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| {
            file.extension().is_some_and(|extension| extension == CONFIGURED)
                && !self.endpoints.iter().any(|endpoint| file.file_stem().is_some_and(|name| *name == *endpoint.name))
        });
        Ok(files)
    }

    fn read(&self, file: &Path) -> io::Result<Cursor> {
        let cursor = serde_json::from_slice(&fs::read(file)?).ok().filter(|cursor: &Cursor| cursor.format == FORMAT);
        let cursor =
            cursor.ok_or_else(|| io::Error::other(format!("{} is no cursor of this version", file.display())))?;
        // A cursor past the end belongs to a journal that was moved aside, or to records that a power cut took.
        Ok(if cursor.record > self.end { Cursor::at(self.end) } else { cursor })
    }
}

impl Cursor {
    fn at(record: u64) -> Self {
        Self { format: FORMAT, record, set_aside: VecDeque::new() }
    }

    /// A cursor that owes what either does. What another receiver refused is due at once, with its time renewed.
    fn join(self, other: Self) -> Self {
        let (record, now) = (self.record.min(other.record), Timestamp::now());
        let owed = self.set_aside.iter().chain(&other.set_aside).map(|deferred| deferred.record);
        let owed: BTreeSet<u64> = owed.filter(|&owed| owed <= record).collect();
        let renew = |record| Deferred { record, rounds: 0, due: now, first_failed: now };
        Self { set_aside: owed.into_iter().map(renew).collect(), ..Self::at(record) }
    }
}
