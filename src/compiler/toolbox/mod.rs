//! What the compiler works out about tools before it sees a prompt.

mod hints;
mod outputs;
mod parameter;
mod profile;
mod shape;
mod spelling;

pub use outputs::Output;
pub use parameter::{Choice, Parameter, Segment, look};
pub use profile::Profile;
pub use shape::{Shape, Type};
pub use spelling::Spelling;

use super::lexicon::{Term, Word, fold};
use crate::text::Symbol;
use crate::tool::{Catalogue, Tool};

/// A catalogue with an index of its words.
#[derive(Debug)]
pub struct Toolbox {
    catalogue: Catalogue,
    profiles: Vec<Profile>,
    /// Sorted, so that the postings of one concept are together.
    postings: Vec<Posting>,
    /// The words that tools' names start with, sorted.
    verbs: Vec<Symbol>,
}

/// A word in a tool's definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Posting {
    pub term: Term,
    pub tool: u32,
    pub field: Field,
}

/// Where in a definition a word stands, from the most telling place to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Name,
    Description,
    Choice,
    Parameter,
    Detail,
}

impl Toolbox {
    pub fn new(catalogue: Catalogue) -> Self {
        let profiles: Vec<Profile> = catalogue.tools().iter().map(Profile::new).collect();
        let by_tool = profiles.iter().zip(0..);
        let mut postings: Vec<Posting> = by_tool
            .flat_map(|(profile, tool)| profile.terms().map(move |(term, field)| Posting { term, tool, field }))
            .collect();
        postings.sort_unstable_by_key(|posting| (posting.term.concept, posting.tool, posting.field, posting.term.stem));
        postings.dedup();
        postings.shrink_to_fit();
        let mut verbs: Vec<Symbol> = profiles.iter().filter_map(|profile| Some(profile.verb?.id)).collect();
        verbs.sort_unstable();
        Self { catalogue, profiles, postings, verbs }
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.profiles.len()).filter_map(|index| self.entry(index))
    }

    pub(super) fn entry(&self, index: usize) -> Option<Entry<'_>> {
        Some(Entry { index, tool: self.catalogue.tools().get(index)?, profile: self.profiles.get(index)? })
    }

    /// Where `term` or a synonym stands, sorted by tool.
    pub(super) fn postings(&self, term: Term) -> &[Posting] {
        let first = self.postings.partition_point(|posting| posting.term.concept < term.concept);
        let rest = self.postings.get(first..).unwrap_or_default();
        rest.split_at(rest.partition_point(|posting| posting.term.concept == term.concept)).0
    }

    pub(super) fn is_verb(&self, word: &Word) -> bool {
        self.verbs.binary_search(&word.id).is_ok()
    }
}

/// One tool of a toolbox.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry<'a> {
    pub index: usize,
    pub tool: &'a Tool,
    pub profile: &'a Profile,
}

/// The words of a name or a description.
fn words(text: &str) -> impl Iterator<Item = Word> {
    let runs = crate::text::name_words(text).flat_map(|word| {
        let (letters, digits) = word.split_at(word.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
        [letters, digits]
    });
    runs.filter(|run| !run.is_empty()).map(|run| Word::new(&fold(run)))
}

/// The first `limit` different terms of the words that carry meaning.
fn content_terms(words: impl Iterator<Item = Word>, limit: usize) -> Vec<Term> {
    let mut terms = Vec::with_capacity(limit);
    for word in words.filter(|word| !word.is_function()).take(2 * limit) {
        if terms.len() < limit && !terms.contains(&word.term) {
            terms.push(word.term);
        }
    }
    terms.shrink_to_fit();
    terms
}
