//! Maps words of many languages to concepts, so that what is learned in one wording holds for its synonyms.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, BuildError};

use super::features::hash;
use super::sentences::word_spans;

/// Phrases, each of which names a concept.
#[derive(Debug)]
pub struct Concepts {
    phrases: AhoCorasick,
    /// The hash of each phrase's concept.
    hashes: Vec<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConceptsError {
    #[error("the concepts are not a table of strings: {0}")]
    Syntax(#[from] toml::de::Error),
    #[error("the concepts are too many: {0}")]
    Size(#[from] BuildError),
}

/// A concept, and the index of the word at which a sentence names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mention {
    pub word: usize,
    pub concept: u64,
}

impl Concepts {
    /// Reads TOML of the form `concept = "word stem* two_words"`. `fold` spells an entry as texts will be spelt.
    pub fn parse(source: &str, fold: impl Fn(&str) -> String) -> Result<Self, ConceptsError> {
        let table: BTreeMap<String, String> = toml::from_str(source)?;
        let (mut phrases, mut hashes) = (Vec::new(), Vec::new());
        for (concept, entries) in &table {
            for entry in fold(entries).split_whitespace() {
                let mut phrase = spaced(word_spans(entry).filter_map(|word| entry.get(word)));
                if entry.ends_with('*') {
                    phrase.pop();
                }
                phrases.push(phrase);
                hashes.push(hash(concept.as_bytes()));
            }
        }
        Ok(Self { phrases: AhoCorasick::new(phrases)?, hashes })
    }

    /// The concepts that `words` name, in order.
    pub(super) fn mentions(&self, words: &[&str]) -> Vec<Mention> {
        let line = spaced(words.iter().copied());
        let mention = |found: aho_corasick::Match| {
            let word = line.bytes().take(found.start()).filter(|byte| *byte == b' ').count();
            Some(Mention { word, concept: *self.hashes.get(found.pattern().as_usize())? })
        };
        let mut mentions: Vec<Mention> = self.phrases.find_overlapping_iter(&line).filter_map(mention).collect();
        mentions.sort_unstable();
        mentions.dedup();
        mentions
    }
}

/// A space on both sides of every word makes a substring search match whole words.
fn spaced<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.fold(String::with_capacity(256) + " ", |line, word| line + word + " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_match_whole_words_stems_and_phrases() {
        let concepts = Concepts::parse(r#"pet = "Cat gat* guinea_pig 小猫""#, str::to_lowercase).unwrap();
        for (words, expected) in [
            (vec!["a", "cat", "cat"], vec![1, 2]),
            (vec!["catalogue", "bobcat", "guinea"], vec![]),
            (vec!["gatinho", "e", "guinea", "pig"], vec![0, 2]),
            (vec!["的", "小", "猫"], vec![1]),
        ] {
            let found: Vec<usize> = concepts.mentions(&words).iter().map(|mention| mention.word).collect();
            assert_eq!(found, expected, "{words:?}");
        }
    }
}
