//! What the compiler knows about words: their stems, classes, topics, synonyms and Portuguese equivalents.

mod names;
mod sets;

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use names::{Known, NameKind};
pub use sets::{Class, Classes, Topic, Topics};

use super::model::Key;

/// Stems are cut to this many letters, so that `director` meets `directed`.
const STEM_LETTERS: usize = 6;
/// Cut short, these would be taken for common words with other meanings.
const UNCUT_STEMS: [&str; 3] = ["directori", "transform", "internat"];
/// A longer run of letters is no word of any language that we stem.
const MAX_WORD_BYTES: usize = 32;
/// What a synonym is worth beside the word itself.
const SYNONYM_MATCH: f32 = 0.7;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Word {
    /// Stands for the folded spelling.
    pub id: Key,
    pub term: Term,
    pub classes: Classes,
    pub topics: Topics,
}

/// What words are compared by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    /// The same for all synonyms.
    pub concept: Key,
    pub stem: Key,
}

impl Term {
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

impl Word {
    /// `folded` is what [`fold`] returns.
    pub fn new(folded: &str) -> Self {
        let id = Key::of(folded);
        LEXICON.words.get(&id).copied().unwrap_or_else(|| LEXICON.derive(folded))
    }

    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    /// Whether the word only holds a sentence together.
    pub fn is_function(&self) -> bool {
        self.classes.meets(Classes::FUNCTION)
    }

    pub fn is_verb(&self) -> bool {
        self.classes.meets(Classes::VERB)
    }

    /// The verb classes of any form of this word: `deleting` and `deletion` have those of `delete`.
    pub fn effects(&self) -> Classes {
        LEXICON.effects.get(&self.term.stem).copied().unwrap_or_default()
    }
}

/// Lower case, without accents, with a plain apostrophe.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = text.nfd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase);
    letters.map(|letter| if letter == '’' { '\'' } else { letter }).collect()
}

/// The English word for a folded Portuguese one.
pub fn gloss(folded: &str) -> Option<&'static str> {
    LEXICON.glosses.get(folded).map(String::as_str)
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

#[derive(Default)]
struct Lexicon {
    /// The listed words, ready made.
    words: FxHashMap<Key, Word>,
    /// By stem.
    concepts: FxHashMap<Key, Key>,
    topics: FxHashMap<Key, Topics>,
    effects: FxHashMap<Key, Classes>,
    glosses: FxHashMap<String, String>,
}

#[derive(Deserialize)]
struct WordRule<Id> {
    id: Id,
    words: String,
}

#[derive(Deserialize)]
struct LineRule {
    #[serde(alias = "groups", alias = "glosses")]
    lines: String,
}

impl Lexicon {
    fn load() -> Self {
        let mut lexicon = Self::default();
        for rule in rules::<LineRule>(include_str!("synonyms.toml")) {
            for group in rule.lines.lines() {
                lexicon.concepts.extend(group.split(' ').map(|word| (stem(word), Key::of(group))));
            }
        }
        for rule in rules::<WordRule<Topic>>(include_str!("topics.toml")) {
            for word in rule.words.split_whitespace() {
                lexicon.topics.entry(stem(word)).or_default().add(rule.id);
            }
        }
        for rule in rules::<WordRule<Class>>(include_str!("classes.toml")) {
            for text in rule.words.split_whitespace() {
                let word = lexicon.derive(text);
                lexicon.words.entry(word.id).or_insert(word).classes.add(rule.id);
                if Classes::VERB.has(rule.id) {
                    lexicon.effects.entry(word.term.stem).or_default().add(rule.id);
                }
            }
        }
        for rule in rules::<LineRule>(include_str!("portuguese.toml")) {
            for (english, words) in rule.lines.lines().filter_map(|line| line.split_once(' ')) {
                lexicon.glosses.extend(words.split(' ').map(|word| (word.to_owned(), english.to_owned())));
            }
        }
        lexicon
    }

    fn derive(&self, folded: &str) -> Word {
        let stem = stem(folded);
        let term = Term { stem, concept: self.concepts.get(&stem).copied().unwrap_or(stem) };
        let topics = self.topics.get(&stem).copied().unwrap_or_default();
        Word { id: Key::of(folded), term, classes: Classes::default(), topics }
    }
}

fn stem(folded: &str) -> Key {
    if !(3..=MAX_WORD_BYTES).contains(&folded.len()) || !folded.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return Key::of(folded);
    }
    let stem = Stemmer::create(Algorithm::English).stem(folded);
    Key::of(stem.get(..STEM_LETTERS).filter(|_| !UNCUT_STEMS.contains(&&*stem)).unwrap_or(&stem))
}

#[expect(clippy::expect_used, reason = "the files are embedded, and the tests load each of them")]
fn rules<Rule: DeserializeOwned>(file: &str) -> Vec<Rule> {
    #[derive(Deserialize)]
    struct File<Rule> {
        rule: Vec<Rule>,
    }
    toml::from_str::<File<Rule>>(file).expect("a vocabulary file is valid").rule
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    pub struct Documented<Id, Example> {
        pub id: Id,
        pub reason: String,
        pub example: Example,
    }

    fn word(text: &str) -> Word {
        Word::new(&fold(text))
    }

    #[test]
    fn every_class_and_topic_holds_its_example() {
        for rule in rules::<Documented<Class, String>>(include_str!("classes.toml")) {
            assert!(word(&rule.example).is(rule.id), "{}", rule.reason);
        }
        for rule in rules::<Documented<Topic, String>>(include_str!("topics.toml")) {
            assert!(word(&rule.example).topics.has(rule.id), "{}", rule.reason);
        }
    }

    #[test]
    fn every_example_of_synonyms_and_glosses_holds() {
        for rule in rules::<Documented<String, [String; 2]>>(include_str!("synonyms.toml")) {
            let [one, other] = rule.example.map(|text| word(&text).term);
            assert_eq!(one.likeness(other), SYNONYM_MATCH, "{}", rule.id);
        }
        for rule in rules::<Documented<String, [String; 2]>>(include_str!("portuguese.toml")) {
            assert_eq!(gloss(&fold(&rule.example[0])), Some(rule.example[1].as_str()), "{}", rule.id);
        }
    }

    #[test]
    fn no_stem_is_in_two_groups_of_synonyms() {
        for rule in rules::<LineRule>(include_str!("synonyms.toml")) {
            for group in rule.lines.lines() {
                let strays: Vec<_> =
                    group.split(' ').filter(|text| word(text).term.concept != Key::of(group)).collect();
                assert!(strays.is_empty(), "{strays:?}");
            }
        }
    }
}
