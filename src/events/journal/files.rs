//! The journal's folder: `events-N.jsonl` from record N on, its `.cef` twin, and the signed `head.json`.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::JournalError;
use super::chain::{Checkpoint, Link};
use crate::files::replace_file;
use crate::plan::{Jwks, Signer};

const HEAD_FILE: &str = "head.json";

/// Longer than any line, since every field of an event is cut to a bound.
const TAIL_BYTES: u64 = 1 << 18;

pub(super) fn segment_path(folder: &Path, first_record: u64) -> PathBuf {
    folder.join(format!("events-{first_record:016}.jsonl"))
}

/// The first record of each file, in order.
pub(super) fn segments(folder: &Path) -> io::Result<Vec<u64>> {
    let first_record = |name: &str| name.strip_prefix("events-")?.strip_suffix(".jsonl")?.parse::<u64>().ok();
    let mut segments = Vec::new();
    for entry in fs::read_dir(folder)? {
        segments.extend(entry?.file_name().to_str().and_then(first_record));
    }
    segments.sort_unstable();
    Ok(segments)
}

/// The journal's two ends, which the chain cannot prove by itself.
pub(super) struct Head {
    pub link: Link,
    /// The first record that retention keeps.
    pub oldest: u64,
}

impl Head {
    pub fn exists(folder: &Path) -> bool {
        folder.join(HEAD_FILE).exists()
    }

    pub fn read(folder: &Path, keys: &Jwks) -> Result<Self, JournalError> {
        let path = folder.join(HEAD_FILE);
        let broken = |cause: String| JournalError::Broken(format!("{}: {cause}", path.display()));
        let signed = fs::read(&path).map_err(|error| error.to_string()).and_then(|line| Checkpoint::read(&line, keys));
        let signed = signed.map_err(broken)?;
        let oldest = signed.oldest.ok_or_else(|| broken("it was replaced by a line of the journal".into()))?;
        Ok(Self { link: signed.link(), oldest })
    }

    pub fn write(&self, folder: &Path, signer: &Signer) -> io::Result<()> {
        replace_file(&folder.join(HEAD_FILE), &Checkpoint::sign(&self.link, Some(self.oldest), signer).to_line()?)
    }
}

/// Cuts off a last line that has no line break. Its write never finished, so its answer never went out.
pub(super) fn cut_torn_line(path: &Path) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let length = file.metadata()?.len();
    let start = file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    let whole = start + memchr::memrchr(b'\n', &tail).map_or(0, |at| at as u64 + 1);
    if whole < length {
        tracing::warn!(file = %path.display(), bytes = length - whole, "dropped a line that a crash had torn");
        file.set_len(whole)?;
    }
    Ok(())
}
