//! Tool choice: which tools the prompt asks for, and which clauses speak of each.

mod consent;
mod offers;
mod relevance;
mod round;
mod scope;

pub use offers::{Offer, offers};
pub use relevance::Relevance;
pub use round::Round;
pub use scope::{Request, requests};

use super::model::{Features, Weights, share};
use super::prompt::Prompt;
use crate::text::Symbol;
use round::Overlap;

/// The log odds that a first tool gains if it changes nothing: a needless read costs less than a plan with no nodes.
const HARMLESS_BIAS: f32 = 1.5;

/// Takes offers one at a time, each in the light of those taken before, until stopping is likelier than going on.
///
/// Returns each with the probability that its tool is asked for, and the probability that another one is.
pub fn choose<'o, 'a>(
    prompt: &Prompt,
    relevance: &Relevance,
    offers: &'o [Offer<'a>],
    weights: &Weights,
) -> (Vec<(&'o Offer<'a>, f32)>, f32) {
    let as_further: Vec<f32> = offers.iter().map(|offer| weights.score(&own_features(offer, false))).collect();
    let mut round = Round::new(prompt, relevance, offers);
    let mut chosen = Vec::new();
    let mut features = Features::default();
    loop {
        let score = |(at, offer, overlap): (usize, &'o Offer<'a>, &Overlap)| {
            if chosen.is_empty() {
                return (offer, weights.score(&own_features(offer, true)));
            }
            features.clear();
            overlap.describe(&mut features);
            (offer, as_further.get(at).copied().unwrap_or_default() + weights.score(&features))
        };
        let scores: Vec<(&Offer, f32)> = round.open().map(score).collect();
        let Some(&(best, score)) = scores.iter().rev().max_by(|one, other| one.1.total_cmp(&other.1)) else {
            return (chosen, 0.0);
        };
        let bias = if chosen.is_empty() && !best.entry.profile.makes_changes() { HARMLESS_BIAS } else { 0.0 };
        // Tools for other clauses are no rivals: they get their turn.
        let rivals = scores.iter().filter(|(other, _)| other.clause == best.clause).map(|(_, score)| score + bias);
        let odds = rivals.clone().map(f32::exp).sum::<f32>();
        if odds < 1.0 {
            return (chosen, odds / (1.0 + odds));
        }
        chosen.push((best, share(score + bias, rivals)));
        round.take(best);
    }
}

/// An offer's own features. They weigh differently for the first tool and for a further one.
pub fn own_features(offer: &Offer, is_first: bool) -> Features {
    let mut features = Features::default();
    features.extend(&offer.features);
    features.flag("bias", true);
    features.specialize(0, Symbol::of("is first").with(is_first));
    features
}
