//! Fits one linear model to decisions, by AdaGrad on the log of the right options' probability.

use crate::compiler::model::{Features, Key, SLOTS, Weights};

const EPOCHS: u32 = 14;
const RATE: f32 = 0.15;
/// Starts each weight's step small, so that a feature seen once or twice stays near 0.
const INITIAL_SQUARES: f32 = 0.3;

/// A choice of one option, or of none.
#[derive(Debug, Clone)]
pub struct Decision {
    /// Each with whether it is right. Several may be.
    pub options: Vec<(Features, bool)>,
    pub none_is_right: bool,
    pub weight: f32,
}

impl Decision {
    pub fn yes_or_no(features: Features, is_right: bool, weight: f32) -> Self {
        Self { options: vec![(features, is_right)], none_is_right: !is_right, weight }
    }
}

/// `decay` pulls each weight towards 0 once for each epoch.
pub fn fit(decisions: &[Decision], decay: f32) -> Weights {
    let mut weights = Weights::default();
    let mut average = Weights::default();
    let mut squares = vec![INITIAL_SQUARES; SLOTS];
    let mut gradient = vec![0.0; SLOTS];
    let mut order: Vec<(u32, &Decision)> = (0..).zip(decisions).collect();
    for epoch in 0..EPOCHS {
        order.sort_by_key(|&(index, _)| Key::of("shuffle").with(index).with(epoch).with(index));
        for (_, decision) in &order {
            for slot in add_gradient(decision, &weights, &mut gradient) {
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
fn add_gradient(decision: &Decision, weights: &Weights, gradient: &mut [f32]) -> Vec<usize> {
    const NEGLIGIBLE: f32 = 1e-3;
    let scores: Vec<f32> = decision.options.iter().map(|(features, _)| weights.score(features)).collect();
    let top = scores.iter().copied().fold(0.0, f32::max);
    let odds = |score: f32| f64::from(score - top).exp();
    let options = || decision.options.iter().zip(&scores);
    let all: f64 = scores.iter().map(|&score| odds(score)).sum::<f64>() + odds(0.0);
    let right = options().filter(|((_, is_right), _)| *is_right).map(|(_, &score)| odds(score)).sum::<f64>()
        + if decision.none_is_right { odds(0.0) } else { 0.0 };
    let mut touched = Vec::new();
    for ((features, is_right), &score) in options().filter(|_| right > 0.0) {
        let error = (if *is_right { odds(score) / right } else { 0.0 } - odds(score) / all) as f32;
        for &(slot, value) in features.entries().iter().filter(|_| error.abs() > NEGLIGIBLE) {
            gradient.get_mut(usize::from(slot)).into_iter().for_each(|sum| *sum += decision.weight * error * value);
            touched.push(usize::from(slot));
        }
    }
    touched
}
