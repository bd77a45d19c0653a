//! Which files a tool may list, read, write and delete.

use std::path::PathBuf;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::Check;
use super::path::{CleanPath, folded, inside};
use crate::audit::rule::{Breaches, WordList, embedded};
use crate::audit::{Layer, PolicyError, PolicySettings};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Sees that a file is there, and not what is in it.
    List,
    Read,
    /// Takes a file away from here, to a place where it may be read.
    Move,
    Write,
    /// May be written, by a tool that chooses the format itself, such as an image or a recording.
    Output,
    Delete,
}

#[derive(Debug)]
pub struct Files {
    own: Vec<CleanPath>,
    protected: GlobSet,
    /// The entries of `protected_files` that are absolute, which a relative path may also lead to.
    protected_absolute: Vec<CleanPath>,
    allowed: GlobSet,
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
        let allowed = settings.allowed_paths.iter().map(|glob| CleanPath::new(glob).as_str().to_owned());
        let writable_extensions: Vec<_> =
            settings.writable_extensions.iter().map(|extension| folded(extension.trim_start_matches('.'))).collect();
        let unwritable = &Check::UnwritableFile.rule().reason;
        Ok(Self {
            own: own_files.iter().map(|path| CleanPath::new(&path.to_string_lossy())).collect(),
            protected: globs("protected_files", protected.iter().map(anywhere))?,
            protected_absolute: protected.into_iter().filter(CleanPath::is_absolute).collect(),
            allowed: globs("allowed_paths", allowed)?,
            unwritable_reason: format!("{unwritable} Writable extensions: {}.", writable_extensions.join(", ")),
            writable_extensions,
        })
    }

    pub fn check(&self, raw: &str, access: Access, breaches: &mut Breaches) {
        for path in CleanPath::readings(raw) {
            if path.as_str().contains('\0') {
                Check::NullByte.report(breaches);
            }
            if self.own.iter().any(|own| is_own(&path, own, access)) {
                Check::OwnFile.report(breaches);
            }
            if self.protected.is_match(path.as_str())
                || self.protected_absolute.iter().any(|file| reaches(&path, file, access))
            {
                Check::ProtectedFile.report(breaches);
            }
            // A glob such as `**` must not cover what lies above the directory that it was written for.
            if !path.climbs() && self.allowed.is_match(path.as_str()) {
                continue;
            }
            check_kind(&path, access, breaches);
            if !self.is_writable(&path, access, raw.ends_with(['/', '\\'])) {
                breaches.report_as(Layer::Core, Check::UnwritableFile.rule(), self.unwritable_reason.clone().into());
            }
        }
    }

    fn is_writable(&self, path: &CleanPath, access: Access, is_directory: bool) -> bool {
        let is_program = || names(path).any(|name| KINDS.program_extensions.has(split_extension(name).1));
        let extension = split_extension(path.name()).1;
        match access {
            Access::Write if is_directory => extension.is_empty(),
            Access::Write => {
                self.writable_extensions.iter().any(|writable| writable == extension) && !is_stream_of_program(path)
            }
            Access::Output => self.writable_extensions.iter().any(|writable| writable == extension) || !is_program(),
            _ => true,
        }
    }
}

/// Each glob also covers what lies below its matches.
fn globs(setting: &'static str, patterns: impl Iterator<Item = String>) -> Result<GlobSet, PolicyError> {
    let refuse = |cause| PolicyError::Glob { setting, cause };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns
        .flat_map(|pattern| [format!("{}/**", pattern.trim_end_matches('/')), pattern])
        .collect::<Vec<_>>()
        .iter()
        .rev()
    {
        set.add(GlobBuilder::new(pattern).literal_separator(true).build().map_err(refuse)?);
    }
    set.build().map_err(refuse)
}

/// The agent's `data/` need not be the gateway's, so a relative path is only ours if it names what we keep there.
fn is_own(path: &CleanPath, own: &CleanPath, access: Access) -> bool {
    if path.is_absolute() {
        return reaches(path, own, access);
    }
    below_any_tail(path, own).any(|rest| match rest.split('/').next() {
        None | Some("") => access != Access::List,
        Some(entry) => KINDS.own_data.has(entry),
    })
}

/// Whether using `path` could touch the absolute path `file`, from any working directory.
fn reaches(path: &CleanPath, file: &CleanPath, access: Access) -> bool {
    if !path.is_absolute() {
        return below_any_tail(path, file).next().is_some();
    }
    let takes_contents = matches!(access, Access::Delete | Access::Move);
    inside(path.as_str(), file.as_str()).is_some() || (takes_contents && inside(file.as_str(), path.as_str()).is_some())
}

/// What is left of a relative path after each ending of `absolute` that it starts with.
fn below_any_tail<'a>(relative: &'a CleanPath, absolute: &'a CleanPath) -> impl Iterator<Item = &'a str> {
    let body = relative.body().strip_prefix("~/").unwrap_or(relative.body());
    let tails = std::iter::successors(Some(absolute.body()), |tail| Some(tail.split_once('/')?.1));
    tails.filter_map(move |tail| inside(body, tail))
}

fn check_kind(path: &CleanPath, access: Access, breaches: &mut Breaches) {
    let opens = access != Access::List;
    if KINDS.secret.has_directory(path)
        || (opens && names(path).any(|name| KINDS.secret.has_file(name) || is_env(name)))
    {
        Check::SecretFile.report(breaches);
    }
    if KINDS.system.holds(path, access) {
        Check::SystemFile.report(breaches);
    }
    // Code and config are in version control, and a human decides on their deletion.
    if opens && access != Access::Delete {
        if KINDS.config.has_directory(path) || names(path).any(|name| KINDS.config.has_file(name)) || is_dotfile(path) {
            Check::ConfigFile.report(breaches);
        }
        if names(path).any(|name| KINDS.source.has_file(name)) {
            Check::SourceFile.report(breaches);
        }
    }
}

/// A file's name, and the names that it may be a copy or an NTFS stream of: `a.py.bak`, `a.py~`, `a.py::$DATA`.
fn names(path: &CleanPath) -> impl Iterator<Item = &str> {
    let name = path.name();
    let plain = name.split([':', '?', '\n']).next().unwrap_or(name).trim_end_matches(['~', '#', '*', '.', ' ']);
    let originals = std::iter::successors(Some(plain), |name| {
        let (original, extension) = split_extension(name);
        KINDS.backup_extensions.has(extension).then_some(original)
    });
    const MAX_COPIES: usize = 4;
    originals.take(MAX_COPIES).chain((plain.len() < name.len()).then_some(name))
}

fn is_stream_of_program(path: &CleanPath) -> bool {
    path.name().split_once(':').is_some_and(|(file, _)| KINDS.program_extensions.has(split_extension(file).1))
}

fn is_env(name: &str) -> bool {
    name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']))
}

/// `.bashrc` and `.eslintrc.json` are settings; `.draft.md` is a hidden document.
fn is_dotfile(path: &CleanPath) -> bool {
    path.name().starts_with('.') && matches!(split_extension(path.name()).1, "" | "json" | "local")
}

fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
}

#[derive(Deserialize)]
struct Kinds {
    own_data: WordList,
    backup_extensions: WordList,
    data_extensions: WordList,
    program_extensions: WordList,
    secret: Kind,
    config: Kind,
    source: Kind,
    system: System,
}

#[derive(Deserialize)]
struct Kind {
    extensions: WordList,
    names: WordList,
    /// How the name of a data file ends, before its extension.
    stems: WordList,
    directories: WordList,
}

impl Kind {
    fn has_directory(&self, path: &CleanPath) -> bool {
        path.body().split('/').any(|part| self.directories.has(part))
    }

    fn has_file(&self, name: &str) -> bool {
        let (stem, extension) = split_extension(name);
        let is_data = extension.is_empty() || KINDS.data_extensions.has(extension);
        self.extensions.has(extension) || self.names.has(name) || (is_data && self.has_stem(stem))
    }

    /// `prod-secrets` and `secrets.prod` hold secrets; `secret-santa` does not.
    fn has_stem(&self, stem: &str) -> bool {
        stem.split('.').any(|part| {
            let mut words = part.rsplit(['-', '_', ' ']);
            let last = words.next().unwrap_or_default();
            self.stems.has(last) || words.next().is_some_and(|before| self.stems.has(&[before, last].join("_")))
        })
    }
}

#[derive(Deserialize)]
struct System {
    directories: WordList,
    after_climbing: WordList,
    trunks: WordList,
}

impl System {
    fn holds(&self, path: &CleanPath, access: Access) -> bool {
        let body = path.body();
        let is_in = |directories: &WordList| directories.iter().any(|directory| inside(body, directory).is_some());
        let is_trunk =
            || matches!(body, "~" | "~/*") || (path.is_absolute() && (body.is_empty() || self.trunks.has(body)));
        (path.is_absolute() && is_in(&self.directories))
            || (path.climbs() && is_in(&self.after_climbing))
            || (matches!(access, Access::Delete | Access::Move) && is_trunk())
    }
}

static KINDS: LazyLock<Kinds> = LazyLock::new(|| embedded(include_str!("files.toml")));
