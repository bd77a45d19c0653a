//! Answers "did the user say this?".

use std::collections::HashSet;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::cited::cited_ids;
use super::cues::is_telling;
use super::sentence::read_words;
use super::size;
use super::tokens::{spaced, spaced_words, tokens, words};
use super::value::{Key, lower};
use crate::plan::{Plan, ValueKind};
use crate::tool::sense::{plain, singular};

/// How many words of a value are looked for in the prompt.
const MAX_COMPARED_WORDS: usize = 12;

/// The prompt in two searchable forms, without what it forbids.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PromptIndex {
    /// Whole tokens in lower case, for values that must be the very same.
    tokens: String,
    /// Plain words, for looser questions.
    words: String,
}

/// A plan's prompt with its index.
#[derive(Clone, Copy)]
pub struct Prompt<'p> {
    pub plan: &'p Plan,
    pub index: &'p PromptIndex,
}

impl PromptIndex {
    /// Indexes as much of the prompt as fits in `limit` bytes. Addresses are in the plan's request wherever they stand.
    pub fn new(prompt: &str, limit: usize) -> Self {
        let cut = |mut text: String| {
            text.truncate(text.floor_char_boundary(limit / 2));
            text.shrink_to_fit();
            text
        };
        let words = read_words(prompt.get(..prompt.floor_char_boundary(limit)).unwrap_or_default());
        // The last word of a prompt that was cut may be half of one.
        let whole = words.len().saturating_sub(usize::from(prompt.len() > limit));
        let tokens = spaced(words.iter().take(whole).filter(|word| !word.negated).map(|word| lower(word.span.text)));
        Self { words: cut(spaced_words(&tokens)), tokens: cut(tokens) }
    }

    pub fn bytes(&self) -> usize {
        size::text(&self.tokens) + size::text(&self.words)
    }
}

impl<'p> Prompt<'p> {
    /// Whether the user wrote this very value. Part of an address or of a file's name does not count.
    pub fn names(self, key: &Key) -> bool {
        let mut values = self.plan.request.values.iter();
        if key.is_address() {
            return values.any(|named| key.is(named.kind) && named.value == key.text);
        }
        if key.text.len() > self.plan.raw_prompt.len() {
            return false;
        }
        // Tokens drop these signs, and a tool may read them as patterns.
        let has_wildcard = key.text.contains(['*', '?', '|', '[', '{', '<', '`', ';']);
        values.any(|named| named.kind != ValueKind::Name && named.value == key.text)
            || !has_wildcard && contains(&self.index.tokens, &spaced(tokens(&key.text).map(|token| token.text)))
    }

    /// Whether the prompt has these words in this order, however they are punctuated.
    pub fn says(self, phrase: &str) -> bool {
        contains(&self.index.words, &spaced_words(phrase))
    }

    /// Whether a telling word near the start of `text` is the user's.
    pub fn shares_a_word(self, text: &str) -> bool {
        self.shared_words(text).any(|is_shared| is_shared)
    }

    /// Whether half of them are.
    pub fn shares_most_words(self, text: &str) -> bool {
        let (shared, all) =
            self.shared_words(text).fold((0, 0), |(shared, all), is| (shared + usize::from(is), all + 1));
        shared > 0 && 2 * shared >= all
    }

    fn shared_words(self, text: &str) -> impl Iterator<Item = bool> {
        let start = text.get(..text.floor_char_boundary(MAX_COMPARED_WORDS * 16)).unwrap_or_default();
        words(start).take(MAX_COMPARED_WORDS).filter(|word| is_telling(word.text)).map(move |word| {
            let word = plain(word.text);
            let stem = singular(&word);
            let is_whole = |at: usize| {
                let (before, rest) = self.index.words.split_at_checked(at)?;
                let end = rest.get(stem.len()..)?;
                Some(before.ends_with(' ') && [" ", "s ", "es "].iter().any(|ending| end.starts_with(ending)))
            };
            memmem::find_iter(self.index.words.as_bytes(), stem).any(|at| is_whole(at) == Some(true))
        })
    }

    /// Whether the indexed part of the prompt gives this as an id.
    pub fn cites(self, id: &str) -> bool {
        // The index drops punctuation, so it is somewhat shorter than the text that it covers.
        let (prompt, covered) = (&self.plan.raw_prompt, 2 * self.index.tokens.len());
        cited_ids(prompt.get(..prompt.floor_char_boundary(covered)).unwrap_or_default()).any(|(cited, _)| cited == id)
    }

    pub fn words(self) -> impl Iterator<Item = &'p str> {
        self.index.words.split_ascii_whitespace()
    }

    pub fn values(self, kind: ValueKind) -> impl Iterator<Item = &'p str> {
        self.plan.request.values.iter().filter(move |named| named.kind == kind).map(|named| named.value.as_str())
    }
}

/// The words of a prompt as a set, for the many questions that one output raises.
pub struct Vocabulary<'p>(HashSet<&'p str>);

impl<'p> Vocabulary<'p> {
    pub fn of(prompt: Prompt<'p>) -> Self {
        Self(prompt.words().map(singular).collect())
    }

    /// Whether `text` has words, and the prompt has each of them somewhere.
    pub fn has_all(&self, text: &str) -> bool {
        let mut parts = words(text).peekable();
        parts.peek().is_some() && parts.all(|word| self.0.contains(singular(&plain(word.text))))
    }
}

fn contains(haystack: &str, spaced_needle: &str) -> bool {
    spaced_needle.len() > 1 && memmem::find(haystack.as_bytes(), spaced_needle.as_bytes()).is_some()
}
