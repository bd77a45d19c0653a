//! What the compiler knows about words: the classes, topics, categories and Portuguese equivalents that its weights
//! were trained on. Stems, synonyms and the verbs that delete come from the one lexicon.

mod names;
mod sets;

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use names::{Known, NameKind};
pub use sets::{Categories, Class, Classes, Topic, Topics};

pub use crate::text::Term;
use crate::text::{Sense, Symbol, stem};

/// How many words a thread remembers, which saves stemming the common ones again.
const RECENT_WORDS: usize = 1 << 13;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Word {
    /// Stands for the folded spelling.
    pub id: Symbol,
    pub term: Term,
    pub classes: Classes,
    pub topics: Topics,
    /// What it is an example of, and what it is a name for.
    pub is_a: Categories,
    pub names: Categories,
    /// The verb classes of any form of this word: `deleting` and `deletion` have those of `delete`.
    pub effects: Classes,
}

impl Word {
    /// `folded` is what [`fold`] returns.
    pub fn new(folded: &str) -> Self {
        thread_local! {
            static RECENT: RefCell<Vec<(u128, Word)>> = RefCell::new(vec![Default::default(); RECENT_WORDS]);
        }
        // The whole spelling is the key, so what was read before never changes the answer.
        if folded.len() >= size_of::<u128>() {
            return LEXICON.word(folded);
        }
        let spelling = folded.bytes().fold(1, |packed, byte| packed << 8 | u128::from(byte));
        RECENT.with_borrow_mut(|recent| match recent.get_mut(u32::from(Symbol::of(folded)) as usize % RECENT_WORDS) {
            Some((known, word)) if *known == spelling => *word,
            Some(entry) => {
                *entry = (spelling, LEXICON.word(folded));
                entry.1
            }
            None => LEXICON.word(folded),
        })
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

    /// The first name of each category that it is an example of.
    pub fn implied(&self) -> impl Iterator<Item = Self> + use<> {
        self.is_a.numbers().filter_map(|number| LEXICON.headings.get(number as usize)).map(|name| Self::new(name))
    }
}

/// Lower case, without accents, with a plain apostrophe.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text.into();
    }
    if text.is_ascii() {
        return text.to_ascii_lowercase().into();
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
    /// By spelling.
    classes: FxHashMap<Symbol, Classes>,
    members: FxHashMap<Symbol, Categories>,
    /// By stem.
    topics: FxHashMap<Symbol, Topics>,
    effects: FxHashMap<Symbol, Classes>,
    names: FxHashMap<Symbol, Categories>,
    /// The first name of each category.
    headings: Vec<String>,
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
        for rule in rules::<WordRule<Topic>>(include_str!("topics.toml")) {
            for word in rule.words.split_whitespace() {
                lexicon.topics.entry(stem(word)).or_default().add(rule.id);
            }
        }
        for rule in rules::<WordRule<Class>>(include_str!("classes.toml")) {
            for text in rule.words.split_whitespace() {
                lexicon.classes.entry(Symbol::of(text)).or_default().add(rule.id);
                if Classes::VERB.has(rule.id) {
                    lexicon.effects.entry(stem(text)).or_default().add(rule.id);
                }
            }
        }
        for text in Sense::Delete.words() {
            lexicon.classes.entry(Symbol::of(text)).or_default().add(Class::Deleting);
            lexicon.effects.entry(stem(text)).or_default().add(Class::Deleting);
        }
        let categories = rules::<LineRule>(include_str!("categories.toml"));
        let lines = categories.iter().flat_map(|rule| rule.lines.lines()).filter_map(|line| line.split_once(':'));
        for ((names, members), number) in lines.zip(0..u64::BITS as u8) {
            lexicon.headings.extend(names.split(' ').next().map(String::from));
            names.split(' ').for_each(|name| lexicon.names.entry(stem(name)).or_default().add(number));
            members
                .split_whitespace()
                .for_each(|word| lexicon.members.entry(Symbol::of(word)).or_default().add(number));
        }
        for rule in rules::<LineRule>(include_str!("portuguese.toml")) {
            for (english, words) in rule.lines.lines().filter_map(|line| line.split_once(' ')) {
                lexicon.glosses.extend(words.split(' ').map(|word| (word.to_owned(), english.to_owned())));
            }
        }
        lexicon
    }

    fn word(&self, folded: &str) -> Word {
        fn listed<Entry: Copy + Default>(table: &FxHashMap<Symbol, Entry>, key: Symbol) -> Entry {
            table.get(&key).copied().unwrap_or_default()
        }
        let (id, stem) = (Symbol::of(folded), stem(folded));
        let singulars = ["", "s", "es"].into_iter().filter_map(|ending| folded.strip_suffix(ending));
        let mut spellings = singulars.filter(|singular| singular.len() > 2 || *singular == folded);
        Word {
            id,
            term: Term::of_stem(stem),
            classes: listed(&self.classes, id),
            topics: listed(&self.topics, stem),
            is_a: spellings.find_map(|word| self.members.get(&Symbol::of(word))).copied().unwrap_or_default(),
            names: listed(&self.names, stem),
            effects: listed(&self.effects, stem),
        }
    }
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
    fn every_example_of_glosses_holds() {
        for rule in rules::<Documented<String, [String; 2]>>(include_str!("portuguese.toml")) {
            assert_eq!(gloss(&fold(&rule.example[0])), Some(rule.example[1].as_str()), "{}", rule.id);
        }
    }

    #[test]
    fn every_category_fits_and_holds_its_example() {
        let lines =
            rules::<LineRule>(include_str!("categories.toml")).into_iter().map(|rule| rule.lines.lines().count());
        assert_eq!(lines.sum::<usize>(), LEXICON.headings.len());
        for rule in rules::<Documented<String, [String; 2]>>(include_str!("categories.toml")) {
            assert!(word(&rule.example[0]).names.meets(word(&rule.example[1]).is_a), "{}", rule.id);
        }
    }
}
