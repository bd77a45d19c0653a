//! Appends to the newest file, rotates it, and takes back a write that failed halfway.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Written;
use super::chain::{Checkpoint, Link};
use super::files::{Head, cut_torn_line, segment_path, segments};
use crate::config::{JournalFormat, JournalSettings, MEBIBYTE};
use crate::events::{Entry, cef};
use crate::plan::Signer;

/// A probe must fail while an ordinary batch would.
const PROBE_BYTES: usize = 4096;

pub(super) struct Writer {
    folder: PathBuf,
    settings: JournalSettings,
    signer: Signer,
    segment: Segment,
    link: Link,
    /// `None` until the first sync, which always signs, so that the head carries the current key.
    synced_record: Option<u64>,
    oldest: u64,
    buffer: Vec<u8>,
}

struct Segment {
    first_record: u64,
    json: Appender,
    cef: Option<Appender>,
}

impl Writer {
    pub fn open(folder: &Path, settings: &JournalSettings, signer: Signer, head: Head) -> io::Result<Self> {
        let Head { link, oldest } = head;
        let first_record = segments(folder)?.pop().unwrap_or(link.record + 1);
        let segment = Segment::open(folder, first_record, settings.format, &link, &signer)?;
        let (folder, settings) = (folder.to_owned(), settings.clone());
        Ok(Self { folder, settings, signer, segment, link, synced_record: None, oldest, buffer: Vec::new() })
    }

    pub fn written(&self) -> Written {
        Written { record: self.link.record, seq: self.link.highest_seq }
    }

    /// Writes all of the entries or none.
    pub fn append(&mut self, entries: &[Entry]) -> io::Result<()> {
        if self.segment.json.length >= self.settings.rotate_mb.get().saturating_mul(MEBIBYTE) as u64 {
            self.segment.json.trim()?;
            self.segment.json.file.sync_data()?;
            self.segment =
                Segment::open(&self.folder, self.link.record + 1, self.settings.format, &self.link, &self.signer)?;
        }
        let (mut link, mut cef_lines) = (self.link.clone(), String::new());
        self.buffer.clear();
        for entry in entries {
            let start = self.buffer.len();
            link.append(entry, &mut self.buffer)?;
            if self.segment.cef.is_some() {
                cef_lines += &cef::line(serde_json::from_slice(self.buffer.get(start..).unwrap_or_default())?);
            }
        }
        let Segment { json, cef, .. } = &mut self.segment;
        let written = json.write(&self.buffer).and_then(|()| {
            cef.as_mut().map_or(Ok(()), |cef| cef.write(cef_lines.as_bytes()))?;
            if self.settings.sync_ms == 0 { json.file.sync_data() } else { Ok(()) }
        });
        for appender in std::iter::once(json).chain(cef) {
            appender.settle(written.is_ok());
        }
        written.map(|()| self.link = link)
    }

    /// Finds out whether a write would work, and leaves nothing behind.
    pub fn probe(&mut self) -> io::Result<()> {
        self.append(&[])?;
        let written = self.segment.json.write(&[b' '; PROBE_BYTES]);
        self.segment.json.settle(false);
        written
    }

    /// Writes a checkpoint if there are new records, and returns the slow rest of the work.
    pub fn checkpoint(&mut self) -> io::Result<Option<Unsynced>> {
        if self.synced_record == Some(self.link.record) {
            return Ok(None);
        }
        self.segment.json.commit(&Checkpoint::sign(&self.link, None, &self.signer).to_line()?)?;
        Ok(Some(Unsynced {
            file: self.segment.json.file.try_clone()?,
            first_record: self.segment.first_record,
            folder: self.folder.clone(),
            head: Head { link: self.link.clone(), oldest: self.oldest },
            signer: self.signer.clone(),
            keep_files: self.settings.keep_files,
        }))
    }

    pub fn mark_synced(&mut self, head: &Head) {
        (self.synced_record, self.oldest) = (Some(head.link.record), head.oldest);
    }
}

impl Segment {
    /// A new file opens with a checkpoint, so that it can be verified once the files before it are gone.
    fn open(folder: &Path, first_record: u64, format: JournalFormat, link: &Link, signer: &Signer) -> io::Result<Self> {
        let path = segment_path(folder, first_record);
        let mut json = Appender::open(&path)?;
        if json.length == 0 {
            json.commit(&Checkpoint::sign(link, None, signer).to_line()?)?;
        }
        let cef = (format == JournalFormat::Cef).then(|| Appender::open(&path.with_extension("cef"))).transpose()?;
        File::open(folder)?.sync_all()?;
        Ok(Self { first_record, json, cef })
    }
}

/// A checkpoint that is written but not yet on disk.
pub(super) struct Unsynced {
    file: File,
    first_record: u64,
    folder: PathBuf,
    head: Head,
    signer: Signer,
    keep_files: usize,
}

impl Unsynced {
    /// The order matters: the head never names a record that is not on disk, or keeps one that is deleted.
    pub fn finish(mut self) -> io::Result<Head> {
        self.file.sync_data()?;
        let mut segments = segments(&self.folder)?;
        segments.retain(|&first_record| first_record <= self.first_record);
        let surplus = if self.keep_files == 0 { 0 } else { segments.len().saturating_sub(self.keep_files) };
        let (retired, kept) = segments.split_at(surplus);
        // Only retention moves this mark, so that files which someone else deleted stay missed.
        self.head.oldest = kept.first().filter(|_| surplus > 0).map_or(self.head.oldest, |&oldest| oldest);
        self.head.write(&self.folder, &self.signer)?;
        for path in retired.iter().map(|&first_record| segment_path(&self.folder, first_record)) {
            let cef = path.with_extension("cef");
            if cef.exists() {
                fs::remove_file(cef)?;
            }
            fs::remove_file(path)?;
        }
        Ok(self.head)
    }
}

/// A file that only ever keeps whole writes.
struct Appender {
    file: File,
    /// Where the writes that count end.
    length: u64,
    /// Bytes that may stand past `length`.
    unsettled: u64,
}

impl Appender {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        cut_torn_line(path)?;
        Ok(Self { length: file.metadata()?.len(), file, unsettled: 0 })
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.trim()?;
        self.unsettled = bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Keeps the last write or takes it back.
    fn settle(&mut self, keep: bool) {
        if keep {
            self.length += std::mem::take(&mut self.unsettled);
        }
        // If this fails, the next write tries again before it adds anything.
        let _ = self.trim();
    }

    fn commit(&mut self, bytes: &[u8]) -> io::Result<()> {
        let written = self.write(bytes);
        self.settle(written.is_ok());
        written
    }

    fn trim(&mut self) -> io::Result<()> {
        if self.unsettled > 0 {
            self.file.set_len(self.length)?;
            self.unsettled = 0;
        }
        Ok(())
    }
}
