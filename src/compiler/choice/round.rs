//! What the tools that are chosen already leave for a further one to explain.

use super::{Offer, Relevance};
use crate::compiler::lexicon::Term;
use crate::compiler::model::Features;
use crate::compiler::prompt::Prompt;
use crate::compiler::toolbox::Field;
use crate::text::Symbol;

/// The offers that are still open, and how much of each the tools taken so far explain.
pub struct Round<'r, 'o, 'a> {
    prompt: &'r Prompt<'r>,
    relevance: &'r Relevance,
    offers: &'o [Offer<'a>],
    /// For each offer; `None` once its tool is taken.
    overlaps: Vec<Option<Overlap>>,
}

/// What an offer has in common with those that were taken.
#[derive(Debug, Clone, Default)]
pub struct Overlap {
    is_clause_taken: bool,
    /// The best score of a taken tool in this clause, as a part of the offer's own.
    rival: f32,
    /// The clause's words that are in this tool's name or description and in no taken tool's.
    fresh: Vec<(Term, Field, f32)>,
    shared_values: f32,
    /// The part of its name that a taken tool's name has too.
    kinship: f32,
    /// The part of its required arguments that a taken tool returns.
    supplied: f32,
    is_coordinated: bool,
    /// Its clause opens with its own verb, which no taken tool has.
    has_own_verb: bool,
}

impl<'r, 'o, 'a> Round<'r, 'o, 'a> {
    pub fn new(prompt: &'r Prompt<'r>, relevance: &'r Relevance, offers: &'o [Offer<'a>]) -> Self {
        let overlap = |offer: &Offer| {
            let hits =
                relevance.hits(offer.clause, offer.entry.index).iter().filter(|hit| hit.field <= Field::Description);
            Some(Overlap { fresh: hits.map(|hit| (hit.term, hit.field, hit.worth)).collect(), ..Overlap::default() })
        };
        Self { prompt, relevance, offers, overlaps: offers.iter().map(overlap).collect() }
    }

    pub fn open(&self) -> impl Iterator<Item = (usize, &'o Offer<'a>, &Overlap)> {
        self.offers
            .iter()
            .zip(&self.overlaps)
            .enumerate()
            .filter_map(|(at, (offer, overlap))| Some((at, offer, overlap.as_ref()?)))
    }

    pub fn take(&mut self, taken: &Offer) {
        for (offer, slot) in self.offers.iter().zip(&mut self.overlaps) {
            let Some(overlap) = slot.as_mut().filter(|_| offer.entry.index != taken.entry.index) else {
                *slot = None;
                continue;
            };
            let theirs = self.relevance.hits(offer.clause, taken.entry.index);
            let is_same_clause = offer.clause == taken.clause;
            overlap.fresh.retain(|&(term, field, _)| {
                !theirs
                    .iter()
                    .any(|hit| hit.term == term && (hit.field <= field || is_same_clause && hit.field < Field::Detail))
            });
            overlap.is_clause_taken |= is_same_clause;
            let score = |tool| self.relevance.score(offer.clause, tool);
            overlap.rival = overlap.rival.max((score(taken.entry.index) / score(offer.entry.index)).min(2.0));
            let shared = offer.values.iter().filter(|value| taken.values.iter().any(|other| other.overlaps(**value)));
            overlap.shared_values = overlap.shared_values.max(shared.count() as f32 / offer.values.len().max(1) as f32);
            let (own, other) = (offer.entry.profile, taken.entry.profile);
            overlap.kinship = overlap.kinship.max(part(own.nouns.iter().map(|noun| other.nouns.contains(noun))));
            let required = own.parameters.iter().filter(|parameter| parameter.is_required);
            let returned = required.map(|parameter| other.outputs.iter().any(|output| output.name == parameter.name));
            overlap.supplied = overlap.supplied.max(part(returned));
            let verb = self.prompt.clauses.get(offer.clause).and_then(|clause| clause.verb);
            let verb = verb.map(|verb| self.prompt.tokens.at(verb).word.term);
            overlap.has_own_verb =
                overlap.fresh.iter().any(|&(term, field, _)| Some(term) == verb && field == Field::Name);
            if is_same_clause {
                let words = self.prompt.words(offer.clause);
                let is_fresh = |at: usize| {
                    words.get(at).is_some_and(|token| overlap.fresh.iter().any(|&(term, ..)| term == token.word.term))
                };
                let beside_and = |at: usize| (at.saturating_sub(1)..at + 4).any(is_fresh);
                overlap.is_coordinated =
                    words.iter().enumerate().skip(1).any(|(at, token)| token.reads("and") && beside_and(at));
            }
        }
    }
}

impl Overlap {
    pub fn describe(&self, features: &mut Features) {
        let first = features.entries().len();
        let worth = |field| self.fresh.iter().filter(|fresh| fresh.1 == field).map(|fresh| fresh.2).sum::<f32>();
        features.flag("further", true);
        features.value("rival", self.rival);
        features.flag("outdone", self.rival >= 1.0);
        features.value("fresh name", worth(Field::Name).min(2.0).sqrt());
        features.value("fresh description", worth(Field::Description).min(2.0).sqrt());
        features.flag("nothing fresh", self.fresh.is_empty());
        features.value("shared values", self.shared_values);
        features.value("kinship", self.kinship);
        features.value("supplied", self.supplied);
        features.flag("all supplied", self.supplied == 1.0);
        features.flag("own verb", self.has_own_verb);
        features.flag("coordinated", self.is_coordinated);
        features.specialize(first, Symbol::of("clause taken").with(self.is_clause_taken));
    }
}

/// The part of `facts` that hold.
fn part(facts: impl Iterator<Item = bool>) -> f32 {
    let (holding, all) = facts.fold((0.0, 0.0), |(holding, all), holds| (holding + f32::from(holds), all + 1.0));
    holding / f32::max(all, 1.0)
}
