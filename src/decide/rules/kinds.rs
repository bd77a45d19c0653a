//! What kind of file a path names, from the path alone.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::text::{WordList, embedded};
use crate::value::path::{CleanPath, inside, split_extension};

/// How many endings such as `.bak` are taken off a name.
const MAX_BACKUP_ENDINGS: usize = 3;

pub fn is_secret(path: &CleanPath) -> bool {
    !is_env_template(path) && names(path).any(|name| KINDS.secret.has_file(name) || is_env(name))
}

/// `.env.example` lists the variables and not their values. `.env.example.bak` may be anything.
pub fn is_env_template(path: &CleanPath) -> bool {
    let name = path.name();
    let ending = name.strip_suffix(".env").unwrap_or(name).rsplit(['.', '-', '_']).next().unwrap_or_default();
    (is_env(name) || name.ends_with(".env") || name.starts_with("env."))
        && KINDS.template_endings.has(ending)
        && !name.contains([':', '?', '\n'])
}

pub fn is_public_key(path: &CleanPath) -> bool {
    let (stem, extension) = split_extension(path.name());
    let has = |wanted: &[&str]| stem.split(['.', '-', '_']).any(|word| wanted.contains(&word));
    let is_named_so =
        ["pem", "key", "asc", "gpg", "der"].contains(&extension) && has(&["public", "pub", "pubkey", "publickey"]);
    (extension == "pub" || is_named_so && !has(&["private", "priv", "secret", "and"]))
        && !stem.contains([':', '?', '\n', '*'])
}

/// A usual secret that a glob such as `.e*` singles out. `*` and `*.json` single nothing out.
pub fn secret_matching(glob: &str) -> Option<&'static str> {
    const MAX_GLOB_BYTES: usize = 128;
    let name = glob.rsplit('/').next().filter(|name| name.len() <= MAX_GLOB_BYTES)?;
    let is_narrow = name.contains(['*', '?', '[']) && name.contains(char::is_alphanumeric);
    let matcher = globset::Glob::new(&is_narrow.then(|| name.to_lowercase())?).ok()?.compile_matcher();
    [".env", ".env.local", ".netrc", ".npmrc", "id_rsa", "id_ed25519"]
        .into_iter()
        .find(|secret| matcher.is_match(secret))
}

fn is_env(name: &str) -> bool {
    let is_variant =
        |base: &&str| name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']));
    [".env", ".dev.vars", ".flaskenv", ".secrets", ".secret"].iter().any(is_variant)
}

/// Whether a path is, or lies in, a directory such as `.ssh`.
pub fn is_among_secrets(path: &CleanPath) -> bool {
    KINDS.secret.has_directory(path)
}

pub fn is_config(path: &CleanPath) -> bool {
    // `.bashrc` and `.eslintrc.json` are settings; `.draft.md` is a hidden document.
    let is_dotfile = |name: &str| name.starts_with('.') && matches!(split_extension(name).1, "" | "json" | "local");
    let is_githubs = path.extension() == "json" && path.body().split('/').any(|part| part == ".github");
    is_githubs
        || KINDS.config.has_directory(path)
        || !is_env_template(path) && names(path).any(|name| KINDS.config.has_file(name) || is_dotfile(name))
}

pub fn is_source(path: &CleanPath) -> bool {
    names(path).any(|name| KINDS.source_extensions.has(split_extension(name).1))
}

pub fn is_program(path: &CleanPath) -> bool {
    names(path).any(|name| KINDS.program_extensions.has(split_extension(name).1))
}

pub fn is_system(path: &CleanPath) -> bool {
    let is_in = |directories: &WordList| directories.iter().any(|directory| inside(path.body(), directory).is_some());
    (path.is_absolute() && is_in(&KINDS.system.directories)) || (path.climbs() && is_in(&KINDS.system.after_climbing))
}

/// Whether a path is a root or a home, which holds everything else.
pub fn is_trunk(path: &CleanPath) -> bool {
    let body = path.body();
    matches!(body, "~" | "~/*") || (path.is_absolute() && (body.is_empty() || KINDS.system.trunks.has(body)))
}

/// Whether the gateway keeps something of this name in its data directory.
pub fn is_own_data(name: &str) -> bool {
    KINDS.own_data.has(name)
}

/// A file's name, and the names that it may be a copy or an NTFS stream of: `a.py.bak`, `a.py~`, `a.py::$DATA`.
fn names(path: &CleanPath) -> impl Iterator<Item = &str> {
    let name = path.name();
    let plain = name.split([':', '?', '\n']).next().unwrap_or(name).trim_end_matches(['~', '#', '*', '.', ' ']);
    let originals = std::iter::successors(Some(plain), |name| {
        let (original, extension) = split_extension(name);
        KINDS.backup_extensions.has(extension).then_some(original)
    });
    originals.take(MAX_BACKUP_ENDINGS + 1).chain((plain.len() < name.len()).then_some(name))
}

#[derive(Deserialize)]
struct Kinds {
    own_data: WordList,
    backup_extensions: WordList,
    template_endings: WordList,
    data_extensions: WordList,
    program_extensions: WordList,
    source_extensions: WordList,
    secret: Kind,
    config: Kind,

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

    /// `prod-secrets`, `secrets.prod` and `secret_2` hold secrets; `secret-santa` does not.
    fn has_stem(&self, stem: &str) -> bool {
        stem.split('.').any(|part| {
            let mut words = part.rsplit(['-', '_', ' ']).skip_while(|word| word.contains(char::is_numeric));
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

static KINDS: LazyLock<Kinds> = LazyLock::new(|| embedded(include_str!("kinds.toml")));
