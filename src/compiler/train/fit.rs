//! Fits one linear model to decisions, by AdaGrad on the log of the right options' probability.

use crate::compiler::model::{Features, SLOTS, Weights};
use crate::compiler::prompt::Extent;
use crate::text::Symbol;

const EPOCHS: u32 = 10;
const RATE: f32 = 0.15;
/// Starts each weight's step small, so that a feature seen once or twice stays near 0.
const INITIAL_SQUARES: f32 = 0.3;

/// A choice of one option, or of none.
#[derive(Debug, Clone)]
pub struct Decision {
    /// Several may be right.
    pub options: Vec<Alternative>,
    pub none_is_right: bool,
    pub weight: f32,
}

#[derive(Debug, Clone)]
pub struct Alternative {
    pub features: Features,
    pub is_right: bool,
    /// The words that it takes, which no other decision of its group can then have.
    pub words: Option<Extent>,
}

/// Decisions that are made together.
pub type Group = Vec<Decision>;

impl Decision {
    pub fn yes_or_no(features: Features, is_right: bool, weight: f32) -> Group {
        vec![Self { options: vec![Alternative { features, is_right, words: None }], none_is_right: !is_right, weight }]
    }
}

/// `decay` pulls each weight towards 0 once for each epoch.
pub fn fit<'a>(groups: impl IntoIterator<Item = &'a Group>, decay: f32) -> Weights {
    let mut weights = Weights::default();
    let mut average = Weights::default();
    let mut squares = vec![INITIAL_SQUARES; SLOTS];
    let mut gradient = vec![0.0; SLOTS];
    let mut order: Vec<(u32, &Group)> = (0..).zip(groups).collect();
    for epoch in 0..EPOCHS {
        order.sort_by_key(|&(index, _)| Symbol::of("shuffle").with(index).with(epoch).with(index));
        for (_, group) in &order {
            for slot in add_gradient(group, &weights, &mut gradient) {
                let found = (gradient.get_mut(slot), squares.get_mut(slot), weights.0.get_mut(slot));
                if let (Some(gradient), Some(square), Some(weight)) = found {
                    *square += *gradient * *gradient;
                    *weight += RATE * std::mem::take(gradient) / square.sqrt();
                }
            }
        }
        for (weight, square) in weights.0.iter_mut().zip(&squares) {
            *weight /= 1.0 + decay * RATE / square.sqrt();
        }
        if epoch >= EPOCHS / 2 {
            average
                .0
                .iter_mut()
                .zip(&weights.0)
                .for_each(|(mean, weight)| *mean += weight / (EPOCHS - EPOCHS / 2) as f32);
        }
    }
    average
}

/// Returns the slots that it added to.
fn add_gradient(group: &[Decision], weights: &Weights, gradient: &mut [f32]) -> Vec<usize> {
    const NEGLIGIBLE: f64 = 1e-3;
    let alone: Vec<Vec<f64>> = group
        .iter()
        .map(|decision| {
            decision.options.iter().map(|option| f64::from(weights.score(&option.features)).exp()).collect()
        })
        .collect();
    let claims: Vec<Vec<(Extent, f64)>> =
        group.iter().zip(&alone).map(|(decision, odds)| claims(decision, odds)).collect();
    let mut touched = Vec::new();
    for (index, (decision, alone)) in group.iter().zip(&alone).enumerate() {
        let others = || claims.iter().enumerate().filter(|&(other, _)| other != index).map(|(_, claims)| claims);
        let odds = decision
            .options
            .iter()
            .zip(alone)
            .map(|(option, odds)| odds * others().map(|claims| chance_free(option, claims)).product::<f64>());
        let odds: Vec<f64> = odds.collect();
        let options = || decision.options.iter().zip(&odds);
        let all = odds.iter().sum::<f64>() + 1.0;
        let right = options().filter(|(option, _)| option.is_right).map(|(_, odds)| odds).sum::<f64>()
            + f64::from(decision.none_is_right);
        for (option, odds) in options().filter(|_| right > 0.0) {
            let error = if option.is_right { odds / right } else { 0.0 } - odds / all;
            for &(slot, value) in option.features.entries().iter().take_while(|_| error.abs() > NEGLIGIBLE) {
                if let Some(sum) = gradient.get_mut(usize::from(slot)) {
                    touched.extend((*sum == 0.0).then_some(usize::from(slot)));
                    *sum += decision.weight * error as f32 * value;
                }
            }
        }
    }
    touched
}

/// The words that a decision would take on its own, each with its probability.
fn claims(decision: &Decision, odds: &[f64]) -> Vec<(Extent, f64)> {
    const UNLIKELY: f64 = 0.01;
    let all = odds.iter().sum::<f64>() + 1.0;
    let claims = decision.options.iter().zip(odds).filter_map(|(option, odds)| Some((option.words?, odds / all)));
    claims.filter(|&(_, probability)| probability > UNLIKELY).collect()
}

/// The probability that another decision leaves this option's words free.
fn chance_free(option: &Alternative, claims: &[(Extent, f64)]) -> f64 {
    const LEAST: f64 = 0.01;
    let taken = claims.iter().filter(|(words, _)| option.words.is_some_and(|own| own.overlaps(*words)));
    (1.0 - taken.map(|(_, probability)| probability).sum::<f64>()).max(LEAST)
}
