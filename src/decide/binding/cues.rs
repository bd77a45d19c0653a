//! The words by which a prompt describes the records that it means, such as "desk lamp" in "cancel the desk lamp".

use serde::{Deserialize, Serialize};

use super::cited::cited_ids;
use super::jargon::Jargon;
use super::request::clauses;
use super::sentence::{Word, read_words};
use super::size;
use super::tokens::{fingerprint, has_digit, words};
use crate::tool::sense::{Sense, Senses, plain, singular};
use crate::tool::{Catalogue, Effect};

/// A set of cues, one bit for each.
pub type Mask = u64;

const MAX_CLAUSES: usize = 32;
const MAX_PROMPT_BYTES: usize = 8 * 1024;
const SHORTEST_CUE: usize = 3;

/// Words that start alike this far are one cue: `battery` and `batteries`.
const STEM_BYTES: usize = 6;

/// Words that describe nothing.
const EMPTY: [Sense; 13] = [
    Sense::Filler,
    Sense::Question,
    Sense::Lead,
    Sense::Light,
    Sense::Particle,
    Sense::Determiner,
    Sense::Subject,
    Sense::Negation,
    Sense::Pronoun,
    Sense::Speaker,
    Sense::Wish,
    Sense::Many,
    Sense::Group,
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cues {
    /// The fingerprint of each cue, at the place of its bit.
    stems: Vec<u64>,
    scopes: Vec<Scope>,
}

pub static NO_CUES: Cues = Cues { stems: Vec::new(), scopes: Vec::new() };

/// The cues of one order.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Scope {
    effect: Effect,
    /// Its own words, and the earlier ones too if it refers back to them.
    pub near: Mask,
    /// All words up to the next order.
    pub wide: Mask,
    /// Whether its verb may change what exists, unlike "create".
    pub alters: bool,
    /// Whether it leaves the choice of records to a document.
    pub delegates: bool,
}

impl Cues {
    pub fn new(prompt: &str) -> Self {
        let prompt = prompt.get(..prompt.floor_char_boundary(MAX_PROMPT_BYTES)).unwrap_or_default();
        let (words, ids) =
            (read_words(prompt), cited_ids(prompt).map(|(id, _)| id).take(Mask::BITS as usize).collect::<Vec<_>>());
        let mut cues = Self::default();
        let masks: Vec<Mask> = words.iter().map(|word| cues.learn(word, &ids)).collect();
        let union = |from: usize, to: usize| masks.iter().take(to).skip(from).fold(0, |all, mask| all | mask);
        let no_tools = Catalogue::default();
        let jargon = Jargon::new(&no_tools);
        for (clause, span) in clauses(&words, &[], &jargon).take(MAX_CLAUSES) {
            let wide = union(0, span.end);
            let near = if clause.refers_back() { wide } else { union(span.start + 1, span.end) };
            let (alters, delegates) = (clause.alters(), clause.delegates());
            cues.scopes.extend(clause.effects(&jargon).into_iter().map(|effect| Scope {
                effect,
                near,
                wide,
                alters,
                delegates,
            }));
        }
        cues
    }

    pub fn bytes(&self) -> usize {
        self.stems.len() * size::slot::<u64>() + self.scopes.len() * size::slot::<Scope>()
    }

    pub fn is_empty(&self) -> bool {
        self.stems.is_empty()
    }

    /// The cues that `text` has.
    pub fn mask(&self, text: &str) -> Mask {
        let place = |word| self.stems.iter().position(|known| *known == word);
        words(text).filter_map(|word| place(stem(word.text))).fold(0, |mask, place| mask | 1 << place)
    }

    /// The scopes of the orders that have this effect. A verb that only the catalogue knows has the whole prompt.
    pub fn scopes(&self, effect: Effect) -> impl Iterator<Item = Scope> {
        let whole = (!self.has_order(effect)).then_some(Scope {
            effect,
            near: Mask::MAX,
            wide: Mask::MAX,
            alters: true,
            delegates: false,
        });
        self.scopes.iter().copied().filter(move |scope| scope.effect == effect).chain(whole)
    }

    /// Whether a verb of the vocabulary asks for this effect.
    pub fn has_order(&self, effect: Effect) -> bool {
        self.scopes.iter().any(|scope| scope.effect == effect)
    }

    fn learn(&mut self, word: &Word, ids: &[&str]) -> Mask {
        let token = word.span.text;
        // Neither a domain nor a file's extension tells one record from another.
        let name = token.split_once('@').or_else(|| token.rsplit_once('.')).map_or(token, |(name, _)| name);
        let is_count = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && !ids.contains(&token);
        let is_cue = |part: &&str| is_telling(part) && !is_count(part) && !Senses::of(part).has_topic();
        if word.negated || word.senses.any(&EMPTY) {
            return 0;
        }
        for stem in words(name).map(|part| part.text).filter(is_cue).map(stem) {
            if self.stems.len() < Mask::BITS as usize && !self.stems.contains(&stem) {
                self.stems.push(stem);
            }
        }
        self.mask(name)
    }
}

/// Whether a word can say what a text is about.
pub fn is_telling(word: &str) -> bool {
    (word.len() >= SHORTEST_CUE || has_digit(word)) && !Senses::of(word).any(&EMPTY)
}

fn stem(word: &str) -> u64 {
    let word = plain(word);
    let kept = if has_digit(&word) { word.len() } else { STEM_BYTES };
    fingerprint(singular(&word).bytes().take(kept))
}
