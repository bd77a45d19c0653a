//! A topic that the operator defines by example sentences.

use std::collections::BTreeSet;

use super::language::is_common;
use crate::text::normalise;
use crate::text::sentences;

/// Words that start with the same letters count as one: a stemmer for any language.
const STEM_CHARS: usize = 5;
/// A message is on topic when one in this many of its telling words is in the examples.
const WORDS_PER_MATCH: usize = 3;

/// The stems of the examples' telling words.
#[derive(Debug)]
pub(super) struct OwnTopic(BTreeSet<String>);

impl OwnTopic {
    pub fn new(examples: &[String]) -> Self {
        let text = normalise(&examples.join("\n"));
        Self(sentences(text.as_str()).flat_map(|sentence| sentence.words).filter_map(stem).collect())
    }

    /// Whether a message with these normalised words is about the topic.
    pub fn covers(&self, words: &[&str]) -> bool {
        let stems: Vec<String> = words.iter().copied().filter_map(stem).collect();
        let known = stems.iter().filter(|stem| self.0.contains(*stem)).count();
        known > 0 && known * WORDS_PER_MATCH >= stems.len()
    }
}

/// `None` for a number or a common word.
fn stem(word: &str) -> Option<String> {
    let is_telling = !is_common(word) && !word.starts_with(|c: char| c.is_ascii_digit());
    is_telling.then(|| word.strip_suffix('s').unwrap_or(word).chars().take(STEM_CHARS).collect())
}
