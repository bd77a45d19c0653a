//! One tool as the compiler sees it.

use super::{Field, Output, Parameter, content_terms, outputs, parameter, words};
use crate::compiler::lexicon::{Class, Classes, Term, Word};
use crate::text::Symbol;
use crate::tool::{self, Effect, Tool};

const MAX_NAME_TERMS: usize = 12;
const MAX_DESCRIPTION_TERMS: usize = 24;

#[derive(Debug)]
pub struct Profile {
    pub name: Symbol,
    /// The words of the name, without its verb.
    pub nouns: Vec<Term>,
    /// The verb of the name, or else the first word of the description.
    pub verb: Option<Word>,
    pub description: Vec<Term>,
    /// The kinds of change that the tool's verb stands for.
    pub changes: Classes,
    pub access: Access,
    pub parameters: Vec<Parameter>,
    /// The words of the parameters' names and descriptions.
    pub parameter_words: BloomFilter,
    pub outputs: Vec<Output>,
}

/// A set of concepts that errs towards having one. It spares most words a search.
#[derive(Debug, Default)]
pub struct BloomFilter([u64; 8]);

impl BloomFilter {
    fn of<'a>(terms: impl Iterator<Item = &'a Term>) -> Self {
        let mut filter = Self::default();
        for (at, bit) in terms.copied().map(Self::place) {
            filter.0.get_mut(at).into_iter().for_each(|bits| *bits |= bit);
        }
        filter
    }

    pub fn may_have(&self, term: Term) -> bool {
        let (at, bit) = Self::place(term);
        self.0.get(at).is_some_and(|bits| bits & bit != 0)
    }

    fn place(term: Term) -> (usize, u64) {
        let hash = u32::from(term.concept);
        ((hash >> 29) as usize, 1 << (hash % 64))
    }
}

/// The effect in the tool's profile. That takes a tool which nothing explains to write, and a guess would mislead here.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Reads,
    Unknown,
    Changes,
}

impl Profile {
    pub(super) fn new(tool: &Tool) -> Self {
        let name: Vec<Word> = words(&tool.name).collect();
        let opening = words(&tool.description).next();
        let verb = verb(&name, opening);
        let effects = verb.map(|verb| verb.effects).unwrap_or_default();
        let (profile, hints) = (tool::Profile::of(&tool.name, &tool.action, Some(tool), None), tool.annotations);
        let is_explained = !profile.verb.is_empty() || hints.read_only.is_some() || hints.destructive == Some(true);
        let access = match profile.effect {
            Effect::Read => Access::Reads,
            _ if is_explained => Access::Changes,
            _ => Access::Unknown,
        };
        let parameters = parameter::parameters(&tool.input);
        Self {
            name: Symbol::of(&tool.name),
            nouns: content_terms(name.into_iter().filter(|&word| Some(word) != verb), MAX_NAME_TERMS),
            verb,
            description: content_terms(words(&tool.description), MAX_DESCRIPTION_TERMS),
            changes: if access == Access::Changes { effects.shared(Classes::CHANGING) } else { Classes::default() },
            access,
            parameter_words: BloomFilter::of(
                parameters.iter().flat_map(|parameter| parameter.name.iter().chain(&parameter.description)),
            ),
            parameters,
            outputs: tool.output_schema.as_ref().map(outputs::outputs).unwrap_or_default(),
        }
    }

    pub fn only_reads(&self) -> bool {
        self.access == Access::Reads
    }

    pub fn makes_changes(&self) -> bool {
        self.access == Access::Changes
    }

    /// Every word that the tool can be found by.
    pub fn terms(&self) -> impl Iterator<Item = (Term, Field)> {
        fn tagged(terms: &[Term], field: Field) -> impl Iterator<Item = (Term, Field)> {
            terms.iter().map(move |&term| (term, field))
        }
        let parameters = self.parameters.iter().flat_map(|parameter| {
            let choices = parameter.choices.iter().flat_map(|choice| &choice.words).filter(|word| !word.is_function());
            let named = tagged(&parameter.name, Field::Parameter).chain(tagged(&parameter.description, Field::Detail));
            named.chain(choices.map(|word| (word.term, Field::Choice)))
        });
        let outputs = self.outputs.iter().flat_map(|output| tagged(&output.name, Field::Detail));
        let own = tagged(&self.nouns, Field::Name).chain(tagged(&self.description, Field::Description));
        own.chain(self.verb.map(|verb| (verb.term, Field::Name))).chain(parameters).chain(outputs)
    }
}

/// In `book_search` and `get_order` several words could be the verb; the description's first word tells which.
fn verb(name: &[Word], opening: Option<Word>) -> Option<Word> {
    let agrees = |word: &&Word| {
        opening.is_some_and(|opening| opening.term.concept == word.term.concept || opening.effects.meets(word.classes))
    };
    let opens_with_verb = opening.filter(|opening| !opening.effects.is_empty());
    // `delete_user` deletes, however its description opens.
    let leading = name.first().filter(|word| word.is(Class::Deleting));
    let any = || name.iter().find(|word| word.is_verb()).copied();
    leading.or(name.iter().find(agrees)).copied().or(opens_with_verb).or_else(any)
}
