//! The lock that keeps a data directory to one process, and says which.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::SystemTime;

use super::lifecycle::StartError;

const LOCK_FILE: &str = "lock";

/// The gateway that has a data directory open.
pub struct Holder {
    pub process: NonZeroU32,
    pub since: SystemTime,
}

pub(super) fn lock(folder: &Path) -> Result<File, StartError> {
    let failed = |cause| StartError::file(folder, cause);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed)?;
    let mut lock = File::options().create(true).append(true).open(folder.join(LOCK_FILE)).map_err(failed)?;
    match lock.try_lock() {
        Ok(()) => {
            // A full disk must not stop the start.
            let _ = lock.set_len(0).and_then(|()| lock.write_all(std::process::id().to_string().as_bytes()));
            Ok(lock)
        }
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
        Err(TryLockError::WouldBlock) => {
            Err(StartError::file(folder, "another intentgate is using this data_dir; each process needs its own"))
        }
    }
}

/// The id counts only while the lock is held, so it is never that of a later process.
pub fn data_dir_holder(folder: &Path) -> Option<Holder> {
    let lock = File::open(folder.join(LOCK_FILE)).ok()?;
    let Err(TryLockError::WouldBlock) = lock.try_lock_shared() else { return None };
    let process = io::read_to_string(&lock).ok()?.parse().ok()?;
    Some(Holder { process, since: lock.metadata().ok()?.modified().ok()? })
}
