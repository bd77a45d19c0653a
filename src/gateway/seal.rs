//! Notices a config file whose settings change under a running gateway.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;

use super::{Gateway, Result, Sealed};
use crate::config::{ConfigFile, MEBIBYTE};
use crate::decide::OnTamper;
use crate::events::{EVERY_TENANT, EventType};

/// File systems keep times coarsely, so a file this young could change again and keep its stamp.
const SETTLING_SECONDS: i64 = 2;

/// A file that has grown by more than this is not read to see whether it was all comments.
const MAX_GROWTH_BYTES: usize = MEBIBYTE;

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

impl Gateway {
    /// Whether the seal is broken and that denies. The first to see a breach announces it.
    pub(super) async fn is_tampered(&self, sealed: &Sealed) -> Result<bool> {
        let Some(breach) = sealed.seal.breach() else { return Ok(false) };
        if breach.is_new {
            tracing::error!(file = %breach.path.display(), "the config changed after it was sealed; SIGHUP loads it");
            let data = json!({"file": breach.path.to_string_lossy(), "policy_digest": sealed.digest});
            Box::pin(self.record(EventType::PolicyTampered, EVERY_TENANT, &data)).await?;
        }
        Ok(sealed.settings.policy.on_tamper == OnTamper::Deny)
    }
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
            look.intact = stamp.is_some_and(|stamp| stamp.size <= (self.source.text.len() + MAX_GROWTH_BYTES) as u64)
                && std::fs::read_to_string(path).is_ok_and(|text| self.source.says_the_same(&text));
        }
        (!look.intact).then_some(Breach { path, is_new: was_intact })
    }
}
