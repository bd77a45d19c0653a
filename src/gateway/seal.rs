//! Notices a config file that changes under a running gateway.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::config::ConfigFile;

/// File systems keep times coarsely, so a file this young could change again and keep its stamp.
const SETTLING_SECONDS: i64 = 2;

pub(super) struct Seal {
    files: Vec<SealedFile>,
}

/// A file that is no longer what was loaded.
pub(super) struct Breach<'a> {
    pub path: &'a Path,
    /// True for the first caller to see it.
    pub is_new: bool,
}

struct SealedFile {
    source: ConfigFile,
    last_look: Mutex<Look>,
}

struct Look {
    /// While the file has this stamp, it need not be read again.
    stamp: Option<Stamp>,
    intact: bool,
}

/// The change time cannot be set back, unlike the modification time.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Seal {
    pub fn new(sources: Vec<ConfigFile>) -> Self {
        let seal = |source| SealedFile { source, last_look: Mutex::new(Look { stamp: None, intact: true }) };
        Self { files: sources.into_iter().map(seal).collect() }
    }

    /// Looks at the files now, so that the very next decision after a change knows of it.
    pub fn breach(&self) -> Option<Breach<'_>> {
        self.files.iter().find_map(SealedFile::breach)
    }
}

impl SealedFile {
    fn breach(&self) -> Option<Breach<'_>> {
        let path = &self.source.path;
        let stamp = std::fs::metadata(path).ok().map(|file| Stamp {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        });
        let mut look = self.last_look.lock();
        let was_intact = look.intact;
        if stamp.is_none() || stamp != look.stamp {
            look.stamp = stamp.filter(|stamp| Timestamp::now().as_second() - stamp.changed.0 > SETTLING_SECONDS);
            look.intact = stamp.is_some_and(|stamp| stamp.size == self.source.text.len() as u64)
                && std::fs::read(path).is_ok_and(|bytes| bytes == self.source.text.as_bytes());
        }
        (!look.intact).then_some(Breach { path, is_new: was_intact })
    }
}
