//! The lists in `vocabulary.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{DeedKind, Wording};
use crate::text::{WordList, embedded};

pub(super) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| embedded(include_str!("vocabulary.toml")));

#[derive(Deserialize)]
pub(super) struct Vocabulary {
    pub command_variables: WordList,
    pub loader_variables: WordList,
    pub registry_variables: WordList,
    pub secret_hints: WordList,
    pub script_extensions: WordList,
    pub harmless_git_settings: WordList,
    pub installers: WordList,
    pub tools: WordList,
    pub checks: WordList,
    pub data: WordList,
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
pub(super) struct Task {
    pub words: WordList,
    pub does: DeedKind,
    #[serde(default)]
    pub asked: Wording,
    #[serde(default)]
    pub only_on_data: bool,
    #[serde(default)]
    pub only_in_production: bool,
}
