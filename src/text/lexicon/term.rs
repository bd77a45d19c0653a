//! Compares words by their stems and synonyms.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::text::{Symbol, embedded, plain};

/// Stems are cut to this many letters, so that `director` meets `directed`.
const STEM_LETTERS: usize = 6;
/// Cut short, these would be taken for common words with other meanings.
const UNCUT_STEMS: [&str; 3] = ["directori", "transform", "internat"];
/// A longer run of letters is no word of any language that we stem.
const MAX_WORD_BYTES: usize = 32;
/// What a synonym is worth beside the word itself.
const SYNONYM_MATCH: f32 = 0.7;

/// What words are compared by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    /// The same for all synonyms.
    pub concept: Symbol,
    pub stem: Symbol,
}

impl Term {
    /// The term of one word, whatever its case and accents.
    pub fn of(word: &str) -> Self {
        Self::of_stem(stem(&plain(word)))
    }

    pub fn of_stem(stem: Symbol) -> Self {
        Self { stem, concept: CONCEPTS.get(&stem).copied().unwrap_or(stem) }
    }

    /// 1 for forms of one word, less for synonyms, otherwise 0.
    pub fn likeness(self, other: Self) -> f32 {
        match (self.concept == other.concept, self.stem == other.stem) {
            (false, _) => 0.0,
            (true, false) => SYNONYM_MATCH,
            (true, true) => 1.0,
        }
    }

    pub fn best_likeness(self, others: &[Self]) -> f32 {
        others
            .iter()
            .filter(|other| other.concept == self.concept)
            .map(|&other| self.likeness(other))
            .fold(0.0, f32::max)
    }
}

/// `folded` is in lower case and has no accents.
pub fn stem(folded: &str) -> Symbol {
    if !(3..=MAX_WORD_BYTES).contains(&folded.len()) || !folded.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return Symbol::of(folded);
    }
    let stem = Stemmer::create(Algorithm::English).stem(folded);
    Symbol::of(stem.get(..STEM_LETTERS).filter(|_| !UNCUT_STEMS.contains(&&*stem)).unwrap_or(&stem))
}

/// By stem.
static CONCEPTS: LazyLock<FxHashMap<Symbol, Symbol>> = LazyLock::new(|| {
    let rules = rules();
    let groups = rules.iter().flat_map(|rule| rule.groups.lines());
    groups.flat_map(|group| group.split(' ').map(|word| (stem(word), Symbol::of(group)))).collect()
});

#[derive(Deserialize)]
struct Synonyms {
    groups: String,
    #[cfg(test)]
    example: [String; 2],
}

fn rules() -> Vec<Synonyms> {
    #[derive(Deserialize)]
    struct File {
        rule: Vec<Synonyms>,
    }
    embedded::<File>(include_str!("synonyms.toml")).rule
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_of_synonyms_holds_and_no_stem_is_in_two_groups() {
        for rule in rules() {
            let [one, other] = rule.example.map(|word| Term::of(&word));
            assert_eq!(one.likeness(other), SYNONYM_MATCH);
            for group in rule.groups.lines() {
                assert!(group.split(' ').all(|word| Term::of(word).concept == Symbol::of(group)), "{group}");
            }
        }
    }
}
