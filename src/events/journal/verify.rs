//! Checks a whole journal, and names the first record that is not as it was written.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::JournalError;
use super::chain::{Checkpoint, Link};
use super::files::{Head, segment_path, segments};
use crate::events::Glance;
use crate::plan::Jwks;

/// The extent of a journal that verifies.
#[derive(Debug, PartialEq, Eq)]
pub struct Verified {
    pub first_record: u64,
    pub last_record: u64,
    /// Records past this one are chained, but no signature covers them yet.
    pub last_signed: u64,
}

/// Works on a journal that is being written, too.
pub fn verify(folder: &Path, keys: &Jwks) -> Result<Verified, JournalError> {
    let head = Head::read(folder, keys)?;
    let segments = segments(folder)?;
    let mut walk = Walk { keys, head: &head, link: None, first_record: head.oldest, last_signed: 0 };
    for &first_record in &segments {
        let path = segment_path(folder, first_record);
        let mut file = BufReader::new(File::open(&path)?);
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            let whole = line.strip_suffix(b"\n");
            if line.is_empty() || (whole.is_none() && Some(&first_record) == segments.last()) {
                break;
            }
            walk.step(whole.unwrap_or(&line))
                .map_err(|cause| JournalError::Broken(format!("{}, line {number}: {cause}", path.display())))?;
        }
    }
    let last_record = walk.link.map_or(head.oldest - 1, |link| link.record);
    if last_record < head.link.record {
        let (first, last) = (last_record + 1, head.link.record);
        return Err(JournalError::Broken(format!("record {first} was removed, with all up to record {last}")));
    }
    Ok(Verified { first_record: walk.first_record, last_record, last_signed: walk.last_signed })
}

struct Walk<'a> {
    keys: &'a Jwks,
    head: &'a Head,
    link: Option<Link>,
    first_record: u64,
    last_signed: u64,
}

impl Walk<'_> {
    fn step(&mut self, line: &[u8]) -> Result<(), String> {
        let event = str::from_utf8(line).ok().and_then(Glance::of);
        match (&mut self.link, event) {
            (None, _) => self.start(line),
            (Some(link), Some(event)) => {
                link.follow(&event)?;
                if link.record == self.head.link.record { self.confirm(&self.head.link) } else { Ok(()) }
            }
            (Some(link), None) => {
                let after = link.record;
                let signed = Checkpoint::read(line, self.keys);
                self.confirm(
                    &signed.map_err(|cause| format!("the line after record {after} was changed: {cause}"))?.link(),
                )
            }
        }
    }

    fn start(&mut self, line: &[u8]) -> Result<(), String> {
        let opening = Checkpoint::read(line, self.keys);
        let link = opening.map_err(|cause| format!("the opening checkpoint was changed or removed: {cause}"))?.link();
        if link.record >= self.head.oldest {
            return Err(format!("record {} was removed, with all up to record {}", self.head.oldest, link.record));
        }
        (self.first_record, self.last_signed, self.link) = (link.record + 1, link.record, Some(link));
        Ok(())
    }

    /// Compares the chain so far with what was signed for this place.
    fn confirm(&mut self, signed: &Link) -> Result<(), String> {
        let Some(link) = &self.link else { return Ok(()) };
        if link == signed {
            self.last_signed = link.record;
            return Ok(());
        }
        if link.record < signed.record {
            return Err(format!(
                "record {} was removed or moved: a checkpoint for record {} follows",
                link.record + 1,
                signed.record
            ));
        }
        let (first, last) = (self.last_signed + 1, link.record);
        Err(format!("record {first}, or one after it up to record {last}, was changed and the hashes made anew"))
    }
}
