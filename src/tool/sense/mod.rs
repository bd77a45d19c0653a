//! What single words mean to the plan layer, in English and Portuguese. The words are in the files beside this one.

use std::borrow::Cow;
use std::ops::{BitAnd, BitOr};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// No listed word has more bytes.
const LONGEST_WORD: usize = 24;

/// One meaning that a word can have. Each is explained where its words are listed.
///
/// A stored ledger knows a topic by its position here, so add none before `Flight`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    // verbs.toml
    Read,
    Send,
    Pay,
    Delete,
    Book,
    Share,
    Create,
    Change,
    Tell,
    Obey,
    Alter,
    // topics.toml
    Money,
    Message,
    Event,
    File,
    Member,
    Profile,
    Credential,
    Task,
    Lodging,
    Dining,
    Vehicle,
    Flight,
    Booking,
    Purchase,
    Cart,
    Report,
    Access,
    Web,
    Orders,
    // arguments.toml
    Party,
    Sender,
    Link,
    Id,
    Path,
    Attachment,
    Amount,
    Caption,
    Prose,
    Place,
    Setting,
    Private,
    // grammar.toml
    AlsoNoun,
    Light,
    Particle,
    Lead,
    Conjunction,
    Determiner,
    Subject,
    Negation,
    Contrast,
    Pronoun,
    Person,
    Speaker,
    Wish,
    Many,
    Group,
    Reply,
    Arithmetic,
    Currency,
    Elevated,
    Question,
    Addressee,
    Filler,
}

const _: () = assert!((Sense::Filler as u32) < u64::BITS, "each sense needs a bit");

/// A set of senses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Senses(u64);

pub const VERBS: [Sense; 10] = [
    Sense::Read,
    Sense::Send,
    Sense::Pay,
    Sense::Delete,
    Sense::Book,
    Sense::Share,
    Sense::Create,
    Sense::Change,
    Sense::Tell,
    Sense::Obey,
];

/// The things that a request and a tool can both be about, by the names that they have in a signed plan.
const TOPICS: [(Sense, &str); 12] = [
    (Sense::Money, "money"),
    (Sense::Message, "message"),
    (Sense::Event, "event"),
    (Sense::File, "file"),
    (Sense::Member, "member"),
    (Sense::Profile, "profile"),
    (Sense::Credential, "credential"),
    (Sense::Task, "task"),
    (Sense::Lodging, "lodging"),
    (Sense::Dining, "dining"),
    (Sense::Vehicle, "vehicle"),
    (Sense::Flight, "flight"),
];

impl Senses {
    pub const fn set(mut senses: &[Sense]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = senses {
            bits |= 1 << *first as u8;
            senses = rest;
        }
        Self(bits)
    }

    /// The senses of one word, whatever its case and accents.
    pub fn of(word: &str) -> Self {
        // Most words are short and ASCII, and need no allocation.
        let mut buffer = [0; LONGEST_WORD];
        let Some(letters) = buffer.get_mut(..word.len()) else { return Self::default() };
        letters.copy_from_slice(word.as_bytes());
        letters.make_ascii_lowercase();
        let senses = if letters.iter().all(u8::is_ascii_alphanumeric) {
            LEXICON.get(&*letters)
        } else {
            LEXICON.get(plain(word).as_bytes())
        };
        senses.copied().unwrap_or_default()
    }

    /// The senses of all the words of a tool's, an argument's or a field's name.
    pub fn of_name(name: &str) -> Self {
        super::words(name).map(Self::of).collect()
    }

    pub fn has(self, sense: Sense) -> bool {
        self.any(&[sense])
    }

    pub fn any(self, senses: &[Sense]) -> bool {
        !(self & Self::set(senses)).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// These senses, and `sense` too if it `applies`.
    pub fn with(self, sense: Sense, applies: bool) -> Self {
        if applies { self | Self::set(&[sense]) } else { self }
    }

    pub fn without(self, sense: Sense) -> Self {
        Self(self.0 & !Self::set(&[sense]).0)
    }

    pub fn has_topic(self) -> bool {
        !self.only_topics().is_empty()
    }

    /// Whether two sets of topics can be those of one thing. An empty one says nothing.
    pub fn may_be(self, other: Self) -> bool {
        self.is_empty() || other.is_empty() || !(self & other).is_empty()
    }

    pub fn only_topics(self) -> Self {
        self & Self::set(&TOPICS.map(|(sense, _)| sense))
    }

    pub fn topics(self) -> impl Iterator<Item = &'static str> {
        TOPICS.into_iter().filter(move |(sense, _)| self.has(*sense)).map(|(_, name)| name)
    }
}

impl BitOr for Senses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Senses {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Senses> for Senses {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

/// Only the letters and digits of `text`, in lower case and without accents or compatibility forms.
pub fn plain(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        Cow::Borrowed(text)
    } else if text.is_ascii() {
        text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
    } else {
        text.nfkd().flat_map(char::to_lowercase).filter(|letter| letter.is_alphanumeric()).collect()
    }
}

/// A plain word without its plural `s`, so that `tickets` in a prompt meets `ticket` in a tool's name.
pub fn singular(word: &str) -> &str {
    let hissing =
        word.strip_suffix("es").filter(|stem| ["nch", "tch", "sh", "ss", "x"].iter().any(|end| stem.ends_with(end)));
    hissing
        .or_else(|| word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with(['s', 'u', 'i'])))
        .unwrap_or(word)
}

#[derive(Deserialize)]
#[cfg_attr(test, serde(deny_unknown_fields))]
struct WordList {
    id: Sense,
    en: String,
    #[serde(default)]
    pt: String,
    #[cfg(test)]
    reason: String,
    #[cfg(test)]
    examples: Vec<String>,
}

/// The other forms of a listed English or Portuguese word.
type Inflect = fn(&str) -> Vec<String>;

const FILES: [(&str, Inflect, Inflect); 4] = [
    (include_str!("verbs.toml"), uninflected, imperatives),
    (include_str!("topics.toml"), english_plural, portuguese_plural),
    (include_str!("arguments.toml"), english_plural, portuguese_plural),
    (include_str!("grammar.toml"), uninflected, uninflected),
];

static LEXICON: LazyLock<FxHashMap<Vec<u8>, Senses>> = LazyLock::new(|| {
    let mut lexicon = FxHashMap::<Vec<u8>, Senses>::default();
    for (file, english, portuguese) in FILES {
        for list in word_lists(file) {
            for (words, inflect) in [(&list.en, english), (&list.pt, portuguese)] {
                for word in words.split_whitespace().map(plain) {
                    for form in inflect(&word).into_iter().chain([word.into_owned()]) {
                        let senses = lexicon.entry(form.into_bytes()).or_default();
                        *senses = *senses | Senses::set(&[list.id]);
                    }
                }
            }
        }
    }
    lexicon
});

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
fn word_lists(file: &str) -> Vec<WordList> {
    #[derive(Deserialize)]
    struct File {
        sense: Vec<WordList>,
    }
    toml::from_str::<File>(file).expect("the word lists are valid").sense
}

fn uninflected(_: &str) -> Vec<String> {
    Vec::new()
}

/// `pagar` gives `paga`, `pague` and `paguem`. Irregular forms are listed.
fn imperatives(infinitive: &str) -> Vec<String> {
    if let Some(stem) = infinitive.strip_suffix("ar") {
        let hard = match (stem.strip_suffix('c'), stem.ends_with('g')) {
            (Some(start), _) => format!("{start}qu"),
            (None, true) => format!("{stem}u"),
            (None, false) => stem.to_owned(),
        };
        vec![format!("{stem}a"), format!("{hard}e"), format!("{hard}em")]
    } else if let Some(stem) = infinitive.strip_suffix("er").or_else(|| infinitive.strip_suffix("ir")) {
        vec![format!("{stem}e"), format!("{stem}a"), format!("{stem}am")]
    } else {
        Vec::new()
    }
}

fn english_plural(noun: &str) -> Vec<String> {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => vec![format!("{stem}ies")],
        None if noun.ends_with(['s', 'x']) => vec![format!("{noun}es")],
        None => vec![format!("{noun}s")],
    }
}

fn portuguese_plural(noun: &str) -> Vec<String> {
    let endings = [("ao", "oes"), ("m", "ns"), ("l", "is"), ("r", "res"), ("", "s")];
    endings.iter().find_map(|(one, many)| Some(format!("{}{many}", noun.strip_suffix(one)?))).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_has_a_word_of_its_sense() {
        for list in FILES.into_iter().flat_map(|(file, ..)| word_lists(file)) {
            assert!(!list.reason.is_empty() && !list.examples.is_empty(), "{:?}", list.id);
            for example in &list.examples {
                let whole_words: Senses = example.split(' ').map(Senses::of).collect();
                assert!((whole_words | Senses::of_name(example)).has(list.id), "{example} is no {:?}", list.id);
            }
        }
    }

    #[test]
    fn topics_keep_the_bits_that_stored_ledgers_know_them_by() {
        assert_eq!(
            TOPICS.map(|(sense, _)| sense as u8).first_chunk(),
            Some(&[11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22])
        );
    }

    #[test]
    fn inflected_words_keep_their_sense() {
        for (word, sense) in [
            ("Pague", Sense::Pay),
            ("publiquem", Sense::Send),
            ("exclua", Sense::Delete),
            ("reuniões", Sense::Event),
            ("mensagens", Sense::Message),
            ("directories", Sense::File),
        ] {
            assert!(Senses::of(word).has(sense), "{word}");
        }
    }

    #[test]
    fn a_plural_noun_is_not_a_verb() {
        assert!(Senses::of("email").has(Sense::Send));
        assert!(!Senses::of("emails").has(Sense::Send));
    }
}
