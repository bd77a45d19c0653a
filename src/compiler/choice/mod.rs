//! Tool choice: which tools the prompt asks for, and which clauses speak of each.

mod consent;
mod offers;
mod relevance;
mod scope;

pub use offers::{Offer, offers};
pub use relevance::Relevance;
pub use scope::{Request, requests};

use super::lexicon::Term;
use super::model::{Features, Key, Weights, share};
use super::prompt::Prompt;
use super::toolbox::Field;

/// Takes offers one at a time, each in the light of those taken before, until stopping is likelier than any.
///
/// Returns each with the probability that its tool is asked for.
pub fn choose<'o, 'a>(
    prompt: &Prompt,
    relevance: &Relevance,
    offers: &'o [Offer<'a>],
    weights: &Weights,
) -> Vec<(&'o Offer<'a>, f32)> {
    let later: Vec<f32> = offers.iter().map(|offer| weights.score(&own_features(offer, false))).collect();
    let mut round = Round::new(prompt, relevance, offers);
    let mut chosen = Vec::new();
    let mut features = Features::default();
    loop {
        let scores: Vec<(usize, &Offer, f32)> = round
            .open()
            .map(|(at, offer, overlap)| {
                features.clear();
                overlap.describe(&mut features);
                (
                    at,
                    offer,
                    if chosen.is_empty() {
                        weights.score(&own_features(offer, true))
                    } else {
                        later.get(at).copied().unwrap_or_default() + weights.score(&features)
                    },
                )
            })
            .collect();
        let Some(&(_, best, score)) =
            scores.iter().rev().max_by(|one, other| one.2.total_cmp(&other.2)).filter(|(.., score)| *score > 0.0)
        else {
            return chosen;
        };
        // Tools for other clauses are no rivals: they get their turn.
        let rivals = scores.iter().filter(|(_, other, _)| other.clause == best.clause);
        chosen.push((best, share(score, rivals.map(|&(.., score)| score))));
        round.take(best);
    }
}

/// An offer's own features. They weigh differently for the first tool and for a further one.
pub fn own_features(offer: &Offer, is_first: bool) -> Features {
    let mut features = offer.features.clone();
    features.flag("bias", true);
    features.specialize(0, Key::of("is first").with(is_first));
    features
}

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
    is_sibling: bool,
    is_coordinated: bool,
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
            overlap.is_sibling |= offer.entry.profile.nouns.iter().any(|noun| taken.entry.profile.nouns.contains(noun));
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
        features.flag("sibling", self.is_sibling);
        features.flag("coordinated", self.is_coordinated);
        features.specialize(first, Key::of("clause taken").with(self.is_clause_taken));
    }
}
