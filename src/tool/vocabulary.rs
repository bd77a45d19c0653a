//! What the words in the names of tools and arguments mean.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::{ActionName, words};

/// A longer run of letters is not searched for the words that it might be made of.
const MAX_COMPOUND_BYTES: usize = 40;

/// What a word in a tool's name can stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Run,
    Shell,
    Script,
    Process,
    Evaluator,
    File,
    Directory,
    Read,
    Take,
    Write,
    Create,
    Move,
    Delete,
    List,
    Search,
    Web,
    Go,
    Sql,
    Note,
    Send,
    Apply,
    Patch,
    Neutral,
    /// A word that the vocabulary does not have.
    Foreign,
}

/// The meanings that some word of a name has, and those that all its words share.
#[derive(Debug, Clone, Copy)]
pub struct Meanings {
    some: u32,
    all: u32,
}

impl Default for Meanings {
    fn default() -> Self {
        Self { some: 0, all: u32::MAX }
    }
}

impl Meanings {
    /// Separators don't matter in an action, so the folded name is split first, and the spelling only if that fails.
    pub fn of_name(spelling: &str, folded: &ActionName) -> Self {
        Self::of_compound(folded.as_str()).unwrap_or_else(|| {
            let known = |word| Self::of_compound(word).unwrap_or(Self::of_word(bit(Meaning::Foreign)));
            words(spelling).map(known).fold(Self::default(), Self::union)
        })
    }

    /// A word of a description, where verbs end in `s`.
    pub fn of_prose_word(word: &str) -> Self {
        Self::of_compound(word).or_else(|| Self::of_compound(word.strip_suffix('s')?)).unwrap_or_default()
    }

    pub fn union(self, other: Self) -> Self {
        Self { some: self.some | other.some, all: self.all & other.all }
    }

    pub fn has(self, meaning: Meaning) -> bool {
        self.some & bit(meaning) != 0
    }

    /// Whether every word that says anything has this meaning.
    pub fn is_only(self, meaning: Meaning) -> bool {
        self.has(meaning) && self.all & bit(meaning) != 0
    }

    fn of_word(bits: u32) -> Self {
        if bits == bit(Meaning::Neutral) { Self::default() } else { Self { some: bits, all: bits } }
    }

    /// Splits letters into the fewest known words. `profile` has no such split, so it is no file.
    fn of_compound(letters: &str) -> Option<Self> {
        let mut splits = [None::<(u8, Self)>; MAX_COMPOUND_BYTES + 1];
        let splits = splits.get_mut(..=letters.len())?;
        *splits.first_mut()? = Some((0, Self::default()));
        for word in VOCABULARY.tool_words.find_overlapping_iter(letters) {
            let Some((count, before)) = *splits.get(word.start())? else { continue };
            let best = splits.get_mut(word.end())?;
            if best.is_none_or(|(fewest, _)| count + 1 < fewest) {
                let bits = *VOCABULARY.tool_meanings.get(word.pattern().as_usize())?;
                *best = Some((count + 1, before.union(Self::of_word(bits))));
            }
        }
        splits.last()?.map(|(_, meanings)| meanings)
    }
}

fn bit(meaning: Meaning) -> u32 {
    1 << meaning as u32
}

/// What an argument's name says that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    Path,
    Directory,
    Url,
    Command,
    Sql,
    Query,
    Place,
    Prose,
    Id,
}

impl Holds {
    /// The last word decides, so `file_id` is an id; the last two come first, so `file_name` is a path.
    pub fn of(name: &str) -> Option<Self> {
        let lookup = |word: &str| VOCABULARY.arguments.get(word).copied();
        lookup(name).or_else(|| {
            let named = words(name).filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
            let (before, last) = named.fold(("", ""), |(_, before), word| (before, word));
            let pair = [before, last].concat().to_ascii_lowercase();
            lookup(&pair).or_else(|| lookup(pair.get(before.len()..)?.trim_end_matches(char::is_numeric)))
        })
    }
}

pub fn names_destination(argument: &str) -> bool {
    has_word(argument, &VOCABULARY.qualifiers.destination)
}

pub fn names_unrequested_url(argument: &str) -> bool {
    has_word(argument, &VOCABULARY.qualifiers.unrequested)
}

pub fn is_shell_program(word: &str) -> bool {
    VOCABULARY.programs.contains(word)
}

fn has_word(name: &str, list: &[String]) -> bool {
    words(name).any(|word| list.iter().any(|listed| listed.eq_ignore_ascii_case(word)))
}

struct Vocabulary {
    tool_words: AhoCorasick,
    tool_meanings: Vec<u32>,
    arguments: FxHashMap<String, Holds>,
    qualifiers: Qualifiers<Vec<String>>,
    programs: FxHashSet<String>,
}

#[derive(Deserialize)]
struct Qualifiers<List> {
    destination: List,
    unrequested: List,
}

#[derive(Deserialize)]
struct Source {
    tools: BTreeMap<Meaning, String>,
    arguments: BTreeMap<Holds, String>,
    qualifiers: Qualifiers<String>,
    programs: BTreeMap<String, String>,
}

#[expect(clippy::expect_used, reason = "embedded data that every test loads")]
static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let source: Source = toml::from_str(include_str!("vocabulary.toml")).expect("vocabulary.toml is valid");
    let split = |list: &str| list.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let mut tools = BTreeMap::<String, u32>::new();
    for (meaning, list) in &source.tools {
        split(list).into_iter().for_each(|word| *tools.entry(word).or_default() |= bit(*meaning));
    }
    let arguments =
        source.arguments.iter().flat_map(|(holds, list)| split(list).into_iter().map(|word| (word, *holds)));
    Vocabulary {
        tool_words: AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(tools.keys())
            .expect("the words are few"),
        tool_meanings: tools.into_values().collect(),
        arguments: arguments.collect(),
        qualifiers: Qualifiers {
            destination: split(&source.qualifiers.destination),
            unrequested: split(&source.qualifiers.unrequested),
        },
        programs: source.programs.values().flat_map(|list| split(list)).collect(),
    }
});
