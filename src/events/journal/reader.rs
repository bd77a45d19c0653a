//! Reads events from any point on. The point is found by bisection, so no index is kept.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use regex::bytes::Regex;

use super::files::{segment_path, segments};
use crate::events::Glance;

/// Below this, reading on is cheaper than another seek.
const WINDOW_BYTES: u64 = 16 << 10;

/// A search reads this much at once, which still fits in a core's cache.
const SEARCH_BYTES: usize = 128 << 10;

/// Visits the events from the first for which `skip` is false. `skip` must be true for a prefix of the journal.
///
/// With a `needle`, most lines that lack it are passed over unread.
pub(super) fn scan(
    folder: &Path,
    skip: &impl Fn(&Glance) -> bool,
    needle: Option<&Regex>,
    mut visit: impl FnMut(&Glance) -> io::Result<ControlFlow<()>>,
) -> io::Result<()> {
    let open = |first_record: &u64| File::open(segment_path(folder, *first_record)).map(BufReader::new);
    let segments = segments(folder)?;
    // A file that cannot be read counts as not skipped, so that its error comes out below.
    let skipped =
        segments.partition_point(|first| open(first).and_then(|mut file| skips(&mut file, skip)).unwrap_or(false));
    for (position, first_record) in segments.iter().skip(skipped.saturating_sub(1)).enumerate() {
        let mut file = match open(first_record) {
            // Retention has just deleted it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        if position == 0 {
            bisect(&mut file, skip)?;
        }
        if needle.is_some() {
            file = BufReader::with_capacity(SEARCH_BYTES, file.into_inner());
        }
        let flow =
            each_event(
                &mut file,
                needle,
                |event| if skip(event) { Ok(ControlFlow::Continue(())) } else { visit(event) },
            )?;
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// Leaves the file at the start of a line, shortly before the first event that is not skipped.
fn bisect(file: &mut BufReader<File>, skip: &impl Fn(&Glance) -> bool) -> io::Result<()> {
    let (mut low, mut high) = (0, file.get_ref().metadata()?.len());
    while high.saturating_sub(low) > WINDOW_BYTES {
        let middle = low.midpoint(high);
        let line_start = file.seek(SeekFrom::Start(middle))? + file.skip_until(b'\n')? as u64;
        if skips(file, skip)? { low = line_start } else { high = middle }
    }
    file.seek(SeekFrom::Start(low)).map(drop)
}

/// Whether there is a next event and it is skipped.
fn skips(file: &mut BufReader<File>, skip: &impl Fn(&Glance) -> bool) -> io::Result<bool> {
    Ok(each_event(file, None, |event| Ok(ControlFlow::Break(skip(event))))?.break_value().unwrap_or(false))
}

fn each_event<T>(
    file: &mut BufReader<File>,
    needle: Option<&Regex>,
    mut visit: impl FnMut(&Glance) -> io::Result<ControlFlow<T>>,
) -> io::Result<ControlFlow<T>> {
    let mut line = Vec::new();
    loop {
        needle.map_or(Ok(()), |needle| pass_over(file, needle))?;
        // A last line with no break is still being written.
        if file.read_until(b'\n', &mut line)? == 0 || line.pop() != Some(b'\n') {
            return Ok(ControlFlow::Continue(()));
        }
        if let Some(event) = str::from_utf8(&line).ok().and_then(Glance::of)
            && let ControlFlow::Break(value) = visit(&event)?
        {
            return Ok(ControlFlow::Break(value));
        }
        line.clear();
    }
}

/// Moves to the buffer's first line that has the needle, or else to its last, which may have it beyond the buffer.
fn pass_over(file: &mut BufReader<File>, needle: &Regex) -> io::Result<()> {
    let buffer = file.fill_buf()?;
    let at = needle.find(buffer).map_or(buffer.len().saturating_sub(1), |found| found.start());
    let line_start = memchr::memrchr(b'\n', buffer.get(..at).unwrap_or_default()).map_or(0, |end| end + 1);
    file.consume(line_start);
    Ok(())
}
