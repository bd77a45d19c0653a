//! The classes of `classes.toml` and the topics of `topics.toml`, and sets of them.

use std::marker::PhantomData;
use std::ops::BitOr;

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Article,
    Preposition,
    Conjunction,
    Pronoun,
    Auxiliary,
    Question,
    Filler,
    Sequence,
    Addition,
    Negator,
    Exclusion,
    Anaphor,
    Distributive,
    Repetition,
    Introducer,
    Past,
    Vague,
    Reading,
    Deleting,
    Sending,
    Paying,
    Writing,
    Acting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Place,
    Country,
    Person,
    Organization,
    Name,
    Work,
    Kind,
    Date,
    Time,
    Year,
    Duration,
    Start,
    End,
    Minimum,
    Maximum,
    Count,
    Money,
    Currency,
    Ticker,
    Rate,
    Length,
    Mass,
    Temperature,
    Unit,
    Identifier,
    Text,
    Query,
    Path,
    Url,
    Email,
    Phone,
    Language,
    Formula,
}

pub type Classes = Set<Class>;
pub type Topics = Set<Topic>;
/// Lines of `categories.toml`, by their numbers.
pub type Categories = Set<u8>;

impl Classes {
    pub const FUNCTION: Self = Self::of(&[
        Class::Article,
        Class::Preposition,
        Class::Conjunction,
        Class::Pronoun,
        Class::Auxiliary,
        Class::Question,
        Class::Filler,
        Class::Sequence,
        Class::Addition,
        Class::Negator,
    ]);
    pub const VERB: Self =
        Self::of(&[Class::Reading, Class::Deleting, Class::Sending, Class::Paying, Class::Writing, Class::Acting]);
    /// The verbs that change something.
    pub const CHANGING: Self = Self::of(&[Class::Deleting, Class::Sending, Class::Paying, Class::Writing]);

    pub const fn of(mut classes: &[Class]) -> Self {
        let mut bits = 0;
        while let [class, rest @ ..] = classes {
            bits |= 1 << *class as u32;
            classes = rest;
        }
        Self(bits, PhantomData)
    }
}

impl From<Class> for u32 {
    fn from(class: Class) -> Self {
        class as Self
    }
}

impl From<Topic> for u32 {
    fn from(topic: Topic) -> Self {
        topic as Self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Set<Member>(u64, PhantomData<Member>);

impl<Member: Into<u32> + Copy> Set<Member> {
    pub fn add(&mut self, member: Member) {
        self.0 |= 1 << member.into();
    }

    pub fn has(self, member: Member) -> bool {
        self.0 & (1 << member.into()) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn shared(self, other: Self) -> Self {
        Self(self.0 & other.0, PhantomData)
    }

    /// The members' numbers, in order.
    pub fn numbers(self) -> impl Iterator<Item = u32> {
        let rest = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(u64::trailing_zeros)
    }
}

impl<Member> Default for Set<Member> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<Member> BitOr for Set<Member> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0, PhantomData)
    }
}

impl<Member> FromIterator<Self> for Set<Member> {
    fn from_iter<Sets: IntoIterator<Item = Self>>(sets: Sets) -> Self {
        sets.into_iter().fold(Self::default(), Self::bitor)
    }
}
