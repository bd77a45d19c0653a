//! The words that a summary may repeat, and what an argument's name says of its value.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::text::name_words;
use crate::text::{WordList, embedded};

/// No listed word is longer.
const MAX_WORD_BYTES: usize = 24;
const MAX_NAME_BYTES: usize = 40;

/// Which forms of value an argument may show.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Amount,
    Choice,
    Command,
    Host,
    Path,
    Place,
    /// The payload itself.
    Unnamed,
    Other,
}

impl Role {
    /// The last word of a name says what it holds: `reply_to`, `unitPrice`.
    pub fn of(name: &str) -> Self {
        let last = (name.len() <= MAX_NAME_BYTES).then(|| name_words(name).last()).flatten().unwrap_or_default();
        VOCABULARY.roles.iter().find(|(_, names)| lists_noun(names, last)).map_or(Self::Other, |(role, _)| *role)
    }
}

/// Whether a name is made of listed words alone. An object's keys can carry data as well as its values.
pub fn is_known_name(name: &str) -> bool {
    let is_known =
        |word| lists_noun(&VOCABULARY.words, word) || VOCABULARY.roles.iter().any(|(_, names)| lists_noun(names, word));
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'-'))
        && name_words(name).all(is_known)
}

/// Whether a list has a word, in any letter case.
pub fn lists(list: &WordList, word: &str) -> bool {
    let mut buffer = [0; MAX_WORD_BYTES];
    let Some(folded) = buffer.get_mut(..word.len()) else { return false };
    folded.copy_from_slice(word.as_bytes());
    folded.make_ascii_lowercase();
    str::from_utf8(folded).is_ok_and(|folded| list.has(folded))
}

fn lists_noun(list: &WordList, word: &str) -> bool {
    lists(list, word) || word.strip_suffix(['s', 'S']).is_some_and(|singular| lists(list, singular))
}

#[derive(Deserialize)]
pub struct Vocabulary {
    roles: Vec<(Role, WordList)>,
    pub words: WordList,
    pub choices: WordList,
    pub programs: WordList,
    pub extensions: WordList,
    pub schemes: WordList,
    pub subdomains: WordList,
    /// By rule.
    pub reasons: HashMap<String, String>,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| embedded(include_str!("vocabulary.toml")));
