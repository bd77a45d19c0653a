//! The meanings that a word can have, and sets of them.

use std::ops::{BitAnd, BitOr};

use serde::Deserialize;

/// One meaning that a word can have. Each is explained where its words are listed.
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
    Step,
    Cancel,
    Transfer,
    Publish,
    Summon,
    Finish,
    // topics.toml
    Money,
    Message,
    Event,
    File,
    Member,
    Profile,
    Credential,
    Task,
    Booking,
    Purchase,
    Cart,
    Report,
    Access,
    Orders,
    Helper,
    // operations.toml
    Run,
    Shell,
    Script,
    Process,
    Evaluator,
    Open,
    Take,
    Write,
    Make,
    Move,
    Erase,
    List,
    Search,
    Web,
    Go,
    Database,
    Note,
    Deliver,
    Apply,
    Patch,
    Neutral,
    // arguments.toml
    Party,
    Sender,
    Link,
    Host,
    Id,
    Reference,
    Path,
    Directory,
    Attachment,
    Amount,
    Caption,
    Prose,
    Place,
    Setting,
    Private,
    OneTime,
    Command,
    Sql,
    Query,
    Locator,
    Data,
    Output,
    Relayed,
    // grammar.toml
    AlsoNoun,
    Light,
    Particle,
    Lead,
    Conjunction,
    Determiner,
    Indefinite,
    Subject,
    Modal,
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
    Confirm,
    Halt,
    Amend,
    Filler,
}

const _: () = assert!((Sense::Filler as u32) < u128::BITS, "each sense needs a bit");

/// A set of senses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Senses(u128);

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

/// The things that a request and a tool can both be about, by the names that they have in a plan and in a session.
const TOPICS: [(Sense, &str); 8] = [
    (Sense::Money, "money"),
    (Sense::Message, "message"),
    (Sense::Event, "event"),
    (Sense::File, "file"),
    (Sense::Member, "member"),
    (Sense::Profile, "profile"),
    (Sense::Credential, "credential"),
    (Sense::Task, "task"),
];

/// The senses that say what a named argument or field holds.
const HEADS: [Sense; 16] = [
    Sense::Party,
    Sense::Sender,
    Sense::Link,
    Sense::Host,
    Sense::Id,
    Sense::Reference,
    Sense::Path,
    Sense::Directory,
    Sense::Attachment,
    Sense::Amount,
    Sense::Caption,
    Sense::Prose,
    Sense::Query,
    Sense::Place,
    Sense::Setting,
    Sense::Credential,
];

/// Words that say nothing of what a text is about.
const EMPTY: [Sense; 16] = [
    Sense::Filler,
    Sense::Question,
    Sense::Lead,
    Sense::Light,
    Sense::Particle,
    Sense::Determiner,
    Sense::Subject,
    Sense::Modal,
    Sense::Negation,
    Sense::Pronoun,
    Sense::Speaker,
    Sense::Wish,
    Sense::Many,
    Sense::Group,
    Sense::Confirm,
    Sense::Amend,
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

    pub fn has(self, sense: Sense) -> bool {
        self.any(&[sense])
    }

    #[inline]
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

    pub fn is_grammar(self) -> bool {
        self.any(&EMPTY)
    }

    pub fn only_heads(self) -> Self {
        self & const { Self::set(&HEADS) }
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

    /// The topics that have these names.
    pub fn from_topics(names: &[String]) -> Self {
        let named = TOPICS.into_iter().filter(|(_, name)| names.iter().any(|listed| listed == name));
        named.map(|(sense, _)| Self::set(&[sense])).collect()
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
