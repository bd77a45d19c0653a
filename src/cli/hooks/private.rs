//! The user's files, which may hold keys.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::files::replace_private_file;

pub(super) fn home() -> anyhow::Result<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute()).context("HOME must be set to an absolute path")
}

/// The coding profile keeps agents out of a folder of this name.
pub(super) fn folder() -> anyhow::Result<PathBuf> {
    Ok(home()?.join(".intentgate"))
}

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Replaces a file in one step. It keeps its permissions, a link to it stays a link, and a new one is the user's alone.
pub(super) fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let replace = || {
        let path = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = path.parent().ok_or(ErrorKind::NotFound)?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        replace_private_file(&path, text.as_bytes())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub(super) fn remove(path: &Path) -> anyhow::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}
