//! Finds the end of the chain at start.

use std::ops::ControlFlow;
use std::path::Path;

use super::chain::{Link, record_number, split_hash};
use super::files::{Head, segments};
use super::{JournalError, reader};
use crate::plan::{Jwks, Signer};

/// Follows the chain from the signed head to the last whole record.
///
/// It must join up: the next checkpoint would otherwise put our signature on a history that someone rewrote.
pub(super) fn recover(folder: &Path, signer: &Signer, keys: &Jwks) -> Result<Head, JournalError> {
    std::fs::create_dir_all(folder)?;
    if !Head::exists(folder) && segments(folder)?.is_empty() {
        Head { link: Link::genesis(), oldest: 1 }.write(folder, signer)?;
    }
    let advice = format!("run `intentgate verify-log`; to start a new journal, move {} aside", folder.display());
    let refuse = |cause: String| JournalError::Broken(format!("the journal cannot be continued: {cause}; {advice}"));
    let mut head = Head::read(folder, keys).map_err(|error| refuse(error.to_string()))?;

    let signed = head.link.record;
    let unmatched = || Err(format!("record {signed}, the last one signed, is missing or was changed"));
    let mut joined = if signed == 0 { Ok(()) } else { unmatched() };
    reader::scan(folder, &|event| (1..signed).contains(&record_number(event)), None, |event| {
        joined = match joined {
            Ok(()) => head.link.follow(event),
            Err(_) if split_hash(event.line).is_some_and(|(_, hash)| hash == head.link.hash) => Ok(()),
            Err(_) => unmatched(),
        };
        Ok(if joined.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    joined.map(|()| head).map_err(refuse)
}
