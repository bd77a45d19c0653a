//! Where a tool works, if that changes what its arguments are: a pattern is only looked for, a route is no file.

use serde_json::Value;

use crate::text::{Sense, Senses, name_words, plain, singular};

const GREPS: &[&str] = &["grep", "rg", "ripgrep", "ag", "ack"];
const SEARCHED: &[&str] =
    &["code", "codebase", "content", "repo", "repository", "source", "symbol", "workspace", "project", "log"];
const APIS: &[&str] = &["api", "http", "rest", "endpoint", "route", "openapi", "request"];
const TRACKERS: &[&str] =
    &["issue", "comment", "review", "pr", "pull", "mr", "ticket", "bug", "discussion", "gist", "snippet"];
const PATTERNS: &[&str] =
    &["pattern", "regex", "regexp", "query", "search", "term", "text", "string", "expression", "keyword", "q"];
const FILTERS: &[&str] = &["include", "glob", "mask", "filter", "only"];
const METHODS: &[&str] = &["get", "post", "put", "patch", "delete", "head"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Habitat {
    /// Looks for text or names in files.
    FileSearch,
    /// Looks for words on the web, in manuals or in issues.
    TextSearch,
    /// Calls routes of an HTTP API.
    Api,
    /// Reads git's objects, which are named `REVISION:PATH`.
    Git,
    /// Keeps issues and reviews, which show marked code as text.
    Tracker,
    #[default]
    Elsewhere,
}

impl Habitat {
    pub fn of(name: &str, payload: &Value) -> Self {
        let (senses, fields) = (Senses::of_name(name), payload.as_object());
        let on_files = senses.any(&[Sense::Path, Sense::Directory]);
        let names_files = |value: &Value| {
            value.get(0).unwrap_or(value).as_str().is_some_and(|text| text.contains(['.', '*']) && !text.contains(' '))
        };
        let has_filter =
            || fields.is_some_and(|fields| fields.iter().any(|(field, value)| is_filter(field) && names_files(value)));
        let has_method =
            || payload.get("method").and_then(Value::as_str).is_some_and(|method| has_word(method, METHODS));
        let only_searches =
            senses.has(Sense::Search) && !senses.any(&[Sense::Change, Sense::Delete, Sense::Database, Sense::Run]);
        let words = Vec::from_iter(name_words(name).map(plain));
        let is_named = |list| words.iter().any(|word| is_among(word, list));
        match () {
            () if is_named(GREPS) || only_searches && (on_files || is_named(SEARCHED) || has_filter()) => {
                Self::FileSearch
            }
            () if only_searches
                && (senses.has(Sense::Web) || is_named(&["doc", "documentation", "wiki"]) || is_named(TRACKERS)) =>
            {
                Self::TextSearch
            }
            () if is_named(&["git"]) => Self::Git,
            () if is_named(TRACKERS) && !is_named(&["message", "mail", "email", "sms"]) => Self::Tracker,
            () if !on_files && (is_named(APIS) || has_method()) => Self::Api,
            () => Self::Elsewhere,
        }
    }
}

/// Whether a search's field says which files to look in, as `include` and `file_pattern` do.
pub(super) fn is_filter(field: &str) -> bool {
    !is_exclusion(field)
        && (has_word(field, FILTERS) || has_word(field, &["file", "path"]) && has_word(field, PATTERNS))
}

/// Whether it says what to look for, or what to leave out.
pub(super) fn is_sought(field: &str) -> bool {
    is_exclusion(field) || has_word(field, PATTERNS) && !has_word(field, &["dir", "directory", "folder", "root"])
}

fn is_exclusion(field: &str) -> bool {
    has_word(field, &["exclude", "ignore"])
}

fn has_word(name: &str, list: &[&str]) -> bool {
    name_words(name).any(|word| is_among(&plain(word), list))
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.contains(&word) || word.ends_with('s') && list.contains(&singular(word))
}
