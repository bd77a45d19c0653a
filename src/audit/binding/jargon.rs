//! The words of a catalogue's tool names that the vocabulary lacks, such as "restart" and "server".

use std::cell::OnceCell;
use std::collections::HashSet;

use super::sentence::Word;
use crate::tool::sense::{Senses, plain, singular};
use crate::tool::{Catalogue, Effect, Purpose, words};

/// Shorter words, such as `in` and `by`, are only glue.
const SHORTEST_WORD: usize = 3;

pub struct Jargon<'t> {
    tools: &'t Catalogue,
    words: OnceCell<HashSet<String>>,
}

impl<'t> Jargon<'t> {
    pub fn new(tools: &'t Catalogue) -> Self {
        Self { tools, words: OnceCell::new() }
    }

    /// The word as the tools' names have it.
    pub fn find(&self, word: &Word) -> Option<&String> {
        if !word.senses.is_empty() {
            return None;
        }
        let known = self.words.get_or_init(|| {
            let names = self.tools.tools().iter().flat_map(|tool| words(&tool.name));
            let unknown = names.filter(|word| word.len() >= SHORTEST_WORD && Senses::of(word).is_empty());
            unknown.map(|word| singular(&plain(word)).to_owned()).collect()
        });
        known.get(singular(&plain(word.span.text)))
    }

    /// What the tools that have `verb` in their name bring about.
    pub fn effects(&self, verb: &Word) -> Vec<Effect> {
        let Some(verb) = self.find(verb) else { return Vec::new() };
        let named = self.tools.tools().iter().filter(|tool| tool.action.as_str().contains(verb));
        let purposes = named.map(|tool| Purpose::of(&tool.name, Some(tool), None));
        purposes.map(|purpose| purpose.effect).filter(|effect| *effect != Effect::Read).collect()
    }
}
