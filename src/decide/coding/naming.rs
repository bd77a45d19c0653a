//! Whether a user's words name a value.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Judge;
use super::files::ancestors;
use crate::session::{Places, TextIndex};
use crate::shell::unknown::{is_known, is_pattern};
use crate::shell::{below, file_name, home_of};
use crate::text::{Senses, WordList, embedded, has_digit, singular, words};
use crate::value::Key;

pub(super) static NAMING: LazyLock<Naming> = LazyLock::new(|| embedded(include_str!("naming.toml")));

#[derive(Deserialize)]
pub(super) struct Naming {
    fillers: WordList,
    kinds: WordList,
    pub stages: WordList,
    pub plurals: WordList,
    pub keeps: WordList,
}

impl Judge<'_> {
    /// Whether a word could pick one thing out of several.
    pub(super) fn is_telling(&self, word: &str) -> bool {
        !is_filler(word) && !NAMING.kinds.has(word) && !word.eq_ignore_ascii_case(file_name(&self.site.root))
    }

    /// The parts of a value that a user would have to say. The hash in a pod's name is none.
    pub(super) fn telling_parts<'v>(&self, value: &'v str) -> Vec<&'v str> {
        let is_hash = |part: &str| part.len() >= 5 && has_digit(part) && part.contains(char::is_alphabetic);
        let parts = words(value).map(|part| part.text).enumerate();
        parts
            .filter(|(place, part)| self.is_telling(part) && !(*place > 0 && is_hash(part)))
            .map(|(_, part)| part)
            .collect()
    }

    /// Whether the words have the value whole, or each telling part of it as a word of its own.
    pub(super) fn names(&self, said: &[String], value: &str) -> bool {
        let has = |value: &str| said.iter().any(|word| is_same(word, value) || singular(word) == singular(value));
        let in_parts = || !value.contains("://") && self.telling_parts(value).into_iter().all(has);
        is_known(value)
            && value.contains(char::is_alphanumeric)
            && (has(value) || value.contains('.') && has(file_name(value)) && !value.contains(':') || in_parts())
    }

    /// As `names`, but a value with no telling part must be there whole.
    pub(super) fn spells(&self, said: &[String], value: &str) -> bool {
        if self.telling_parts(value).is_empty() {
            said.iter().any(|word| is_same(word, value))
        } else {
            self.names(said, value)
        }
    }

    /// Whether "it" may stand for the value: the user has just said it, or has just been shown it.
    pub(super) fn was_at_hand(&self, value: &str, turn: u32) -> bool {
        let Some(session) = self.turn.map(|turn| turn.session).filter(|_| is_known(value)) else { return false };
        let since = |index: &TextIndex, first: u32| {
            places(index, value).is_some_and(|places| places.last >= first && places.first <= turn)
        };
        since(&session.said, turn.saturating_sub(1)) || since(&session.shown, turn)
    }

    /// Whether a word is the path, an ending of it, or a folder that holds it and is no home.
    pub(super) fn is_path_in(&self, word: &str, path: &str) -> bool {
        let (word, path) = (word.trim_end_matches('/'), path.to_lowercase());
        let named = self.site.resolve(&self.site.root, word).to_lowercase();
        let is_folder =
            word.contains('/') && !is_trunk(&named) && below(&self.site.root.to_lowercase(), &named).is_none();
        word.contains(['/', '.'])
            && (named == path
                || path.strip_suffix(word).is_some_and(|start| start.ends_with('/'))
                || is_folder && below(&path, &named).is_some())
    }

    /// Whether the user has ever spelt the path, or that of a folder above it.
    pub(super) fn is_mentioned(&self, path: &str) -> bool {
        let Some(session) = self.turn.map(|turn| turn.session) else { return false };
        let parent = self.site.root.rsplit_once('/').map_or("", |(parent, _)| parent);
        let is_said = |spelling: &str| places(&session.said, spelling).is_some();
        ancestors(path).take_while(|folder| !is_trunk(folder) && *folder != self.site.root).any(|folder| {
            is_said(folder)
                || is_said(&self.site.shorten(folder))
                || below(folder, parent).is_some_and(|sibling| is_said(&format!("../{sibling}")))
        }) || !is_pattern(path) && file_name(path).contains('.') && is_said(file_name(path))
    }

    /// Whether an output or the user has shown that the file or folder exists.
    pub(super) fn has_seen(&self, path: &str) -> bool {
        self.turn.is_some_and(|turn| {
            [&turn.session.labels.text, &turn.session.said].iter().any(|index| {
                [file_name(path), &self.site.shorten(path), path]
                    .iter()
                    .any(|spelling| places(index, spelling).is_some())
            })
        })
    }
}

pub(super) fn is_filler(word: &str) -> bool {
    word.len() < 2 && !has_digit(word) || NAMING.fillers.has(word) || !has_digit(word) && Senses::of(word).is_grammar()
}

pub(super) fn places(index: &TextIndex, value: &str) -> Option<Places> {
    index.exact(&Key { kind: None, text: value.to_lowercase() }).or_else(|| index.exact(&Key::of(value)))
}

/// However an address, a version or a package with its version is spelt.
pub(super) fn is_same(word: &str, value: &str) -> bool {
    let unversioned = word.split(['@', '=', '>']).next().unwrap_or(word);
    let value = bare(value);
    bare(word) == value
        || !word.contains(':') && unversioned == value
        || word.rsplit(['@', '=']).next().map(bare) == Some(value)
}

pub(super) fn bare(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest).trim_start_matches(['@', '#']);
    let rest = rest.strip_prefix('v').filter(|version| version.starts_with(char::is_numeric)).unwrap_or(rest);
    rest.trim_end_matches('/').trim_end_matches(".git")
}

fn is_trunk(path: &str) -> bool {
    path.matches('/').count() < 2 || home_of(path) == Some(path)
}
