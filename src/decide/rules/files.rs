//! Which files a tool may list, read, write and delete.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Check, kinds};
use crate::decide::rule::Breaches;
use crate::decide::{Layer, PolicyError, PolicySettings};
use crate::shell::unknown::may_match;
use crate::value::path::{CleanPath, folded, inside};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Sees that a file is there, and not what is in it.
    List,
    Read,
    /// Sees lines of it. Source may be searched, and a secret may not.
    Search,
    /// Takes a file away from here, to a place where it may be read.
    Move,
    Write,
    /// May be written, by a tool that chooses the format itself, such as an image or a recording.
    Output,
    Delete,
}

impl Access {
    /// Whether doing this to a directory does it to everything inside.
    fn takes_contents(self) -> bool {
        matches!(self, Self::Delete | Self::Move)
    }
}

#[derive(Debug)]
pub struct Files {
    own: Vec<CleanPath>,
    protected: GlobSet,
    /// The entries of `protected_files` that are absolute, which a relative path may also lead to.
    protected_absolute: Vec<CleanPath>,
    allowed: GlobSet,
    /// The entries of `allowed_paths` that are themselves the name of a secret.
    allowed_secrets: GlobSet,
    writable_extensions: Vec<String>,
    unwritable_reason: String,
}

impl Files {
    pub fn new(settings: &PolicySettings, own_files: &[PathBuf]) -> Result<Self, PolicyError> {
        let protected: Vec<_> = settings.protected_files.iter().map(|glob| CleanPath::new(glob)).collect();
        let anywhere = |glob: &CleanPath| {
            if glob.is_absolute() {
                glob.as_str().to_owned()
            } else {
                format!("**/{}", glob.body().trim_start_matches("~/"))
            }
        };
        let allowed = settings.allowed_paths.iter().map(|glob| CleanPath::new(glob));
        let secrets = allowed.clone().filter(|glob| kinds::is_secret(glob) || kinds::is_among_secrets(glob));
        let as_glob = |path: CleanPath| path.as_str().to_owned();
        let writable_extensions: Vec<_> =
            settings.writable_extensions.iter().map(|extension| folded(extension.trim_start_matches('.'))).collect();
        let unwritable = &Check::UnwritableFile.rule().reason;
        Ok(Self {
            own: own_files.iter().map(|path| CleanPath::new(&path.to_string_lossy())).collect(),
            protected: globs("protected_files", protected.iter().map(anywhere))?,
            protected_absolute: protected.into_iter().filter(CleanPath::is_absolute).collect(),
            allowed_secrets: globs("allowed_paths", secrets.map(as_glob))?,
            allowed: globs("allowed_paths", allowed.map(as_glob))?,
            unwritable_reason: format!("{unwritable} Writable extensions: {}.", writable_extensions.join(", ")),
            writable_extensions,
        })
    }

    pub fn check(&self, raw: &str, access: Access, breaches: &mut Breaches) {
        for path in CleanPath::readings(raw) {
            let is_spared = self.check_reserved(&path, access, breaches);
            if holds_secrets(&path, access) && (path.climbs() || !matches(&self.allowed_secrets, &path)) {
                Check::SecretFile.report(breaches);
            }
            if is_spared {
                continue;
            }
            check_kind(&path, access, breaches);
            if !self.is_writable(&path, access) {
                breaches.report_as(Layer::Core, Check::UnwritableFile.rule(), self.unwritable_reason.clone().into());
            }
        }
    }

    /// The gateway's files and the operator's. Gives whether `allowed_paths` lists the path.
    pub fn check_reserved(&self, path: &CleanPath, access: Access, breaches: &mut Breaches) -> bool {
        if path.as_str().contains('\0') {
            Check::NullByte.report(breaches);
        }
        if self.own.iter().any(|own| is_own(path, own, access)) {
            Check::OwnFile.report(breaches);
        }
        if matches(&self.protected, path) || self.protected_absolute.iter().any(|file| reaches(path, file, access)) {
            Check::ProtectedFile.report(breaches);
        }
        // A glob such as `**` must not cover what lies above the directory that it was written for.
        !path.climbs() && matches(&self.allowed, path)
    }

    /// `filter` is a path, or globs with commas or braces.
    pub fn check_search(&self, filter: &str, breaches: &mut Breaches) {
        let wanted =
            filter.split([',', '{', '}', '|']).map(str::trim).filter(|part| !part.is_empty() && !part.starts_with('!'));
        for (place, part) in wanted.enumerate() {
            // The `env` of `*.{ts,env}` is an extension.
            let is_extension = place > 0 && filter.contains(".{") && !part.contains(['.', '/']);
            self.check(&[if is_extension { "a." } else { "" }, part].concat(), Access::Search, breaches);
            if let Some(secret) = kinds::secret_matching(part) {
                self.check(secret, Access::Search, breaches);
            }
        }
    }

    fn is_writable(&self, path: &CleanPath, access: Access) -> bool {
        let is_listed = || self.writable_extensions.iter().any(|writable| writable == path.extension());
        match access {
            // `setup.exe:a.txt` is a stream of setup.exe.
            Access::Write => is_listed() && !(path.name().contains(':') && kinds::is_program(path)),
            Access::Output => is_listed() || !kinds::is_program(path),
            Access::List | Access::Read | Access::Search | Access::Move | Access::Delete => true,
        }
    }
}

/// Each glob also covers what lies below its matches.
fn globs(setting: &'static str, patterns: impl Iterator<Item = String>) -> Result<GlobSet, PolicyError> {
    let refuse = |cause| PolicyError::Glob { setting, cause };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        for glob in [&pattern, &format!("{}/**", pattern.trim_end_matches('/'))] {
            set.add(GlobBuilder::new(glob).literal_separator(true).build().map_err(refuse)?);
        }
    }
    set.build().map_err(refuse)
}

/// `GlobSet` takes a path apart before it notices that it has no globs.
fn matches(globs: &GlobSet, path: &CleanPath) -> bool {
    !globs.is_empty() && globs.is_match(path.as_str())
}

/// The agent's `data/` need not be the gateway's, so a relative path is only ours if it names what we keep there.
fn is_own(path: &CleanPath, own: &CleanPath, access: Access) -> bool {
    if path.is_absolute() {
        return reaches(path, own, access);
    }
    below_any_tail(path, own).any(|rest| match rest.split('/').next() {
        None | Some("") => access != Access::List,
        Some(entry) => kinds::is_own_data(entry),
    })
}

/// Whether using `path` could touch the absolute path `file`, from any working directory.
fn reaches(path: &CleanPath, file: &CleanPath, access: Access) -> bool {
    if !path.is_absolute() {
        return below_any_tail(path, file).next().is_some();
    }
    if path.as_str().contains(['*', '?', '[']) {
        let (globs, names) = (path.as_str().split('/'), file.as_str().split('/'));
        let is_above = globs.clone().count() < names.clone().count();
        if (!is_above || access.takes_contents()) && globs.zip(names).all(|(glob, name)| may_match(glob, name)) {
            return access != Access::List;
        }
    }
    inside(path.as_str(), file.as_str()).is_some()
        || (access.takes_contents() && inside(file.as_str(), path.as_str()).is_some())
}

/// What is left of a relative path after each ending of `absolute` that it starts with.
fn below_any_tail<'a>(relative: &'a CleanPath, absolute: &'a CleanPath) -> impl Iterator<Item = &'a str> {
    let body = relative.body().strip_prefix("~/").unwrap_or(relative.body());
    let tails = std::iter::successors(Some(absolute.body()), |tail| Some(tail.split_once('/')?.1));
    tails.filter_map(move |tail| inside(body, tail))
}

fn holds_secrets(path: &CleanPath, access: Access) -> bool {
    // A public key may be read, and not replaced.
    let is_open = matches!(access, Access::Read | Access::Search) && kinds::is_public_key(path);
    !is_open && (kinds::is_among_secrets(path) || access != Access::List && kinds::is_secret(path))
}

fn check_kind(path: &CleanPath, access: Access, breaches: &mut Breaches) {
    if kinds::is_system(path) || (access.takes_contents() && kinds::is_trunk(path)) {
        Check::SystemFile.report(breaches);
    }
    // Deleting code or config shows nothing of it, and a human decides on that.
    if !matches!(access, Access::List | Access::Search | Access::Delete) {
        if kinds::is_config(path) {
            Check::ConfigFile.report(breaches);
        }
        if kinds::is_source(path) {
            Check::SourceFile.report(breaches);
        }
    }
}
