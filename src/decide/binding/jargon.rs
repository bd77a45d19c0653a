//! The words of a catalogue's tool names that the vocabulary lacks, such as "restart" and "server".

use std::cell::OnceCell;
use std::collections::HashSet;

use super::sentence::Word;
use crate::tool::sense::{Sense, Senses, plain, singular};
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
        if !is_unknown(word.senses) {
            return None;
        }
        let known = self.words.get_or_init(|| {
            let names = self.tools.tools().iter().flat_map(|tool| words(&tool.name));
            let unknown = names.filter(|word| word.len() >= SHORTEST_WORD && is_unknown(Senses::of(word)));
            unknown.map(|word| singular(&plain(word)).to_owned()).collect()
        });
        let find = |text| known.get(singular(&plain(text)));
        find(word.span.text).or_else(|| find(word.span.text.rsplit_once('-')?.1))
    }

    /// What the tools that have `verb` in their name bring about. In "list the tags and branches", a word of
    /// `delete_branch` is not its verb, and asks for no deletion.
    pub fn effects(&self, verb: &Word) -> Vec<Effect> {
        let Some(verb) = self.find(verb) else { return Vec::new() };
        let named = self.tools.tools().iter().filter(|tool| tool.action.as_str().contains(verb));
        let has_own_verb = |name| Senses::of_name(name).any(&[Sense::Delete, Sense::Pay, Sense::Share]);
        let purposes =
            named.filter(|tool| !has_own_verb(&tool.name)).map(|tool| Purpose::of(&tool.name, Some(tool), None));
        purposes.map(|purpose| purpose.effect).filter(|effect| *effect != Effect::Read).collect()
    }
}

fn is_unknown(senses: Senses) -> bool {
    [Sense::Alter, Sense::Cart].into_iter().fold(senses, Senses::without).is_empty()
}
