//! A yes-or-no linear classifier that reads its weights in place.
//!
//! A weights file is [`HEADER`] and then each classifier: its bias and its step as little-endian `f32`, and a signed
//! byte for each bucket, which counts steps.

use std::ops::Add;

use super::features::{BUCKETS, Features, scale};

/// Names the format and its version.
pub(super) const HEADER: &[u8] = b"intentgate weights 1\n";

#[derive(Debug, Clone, Copy)]
pub struct Classifier<'a> {
    bias: f32,
    step: f32,
    weights: &'a [u8],
}

/// What some sentences say to one classifier. Adding two gives the evidence of both together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence([Group; 2]);

#[derive(Debug, Clone, Copy, Default)]
struct Group {
    sum: f32,
    squares: f32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WeightsError {
    #[error("the weights are not in format 1")]
    Format,
    #[error("the weights do not hold exactly {0} classifiers")]
    Count(usize),
}

impl<'a> Classifier<'a> {
    /// The classifiers of a weights file, in the order in which they were written.
    pub fn load<const N: usize>(file: &'a [u8]) -> Result<[Self; N], WeightsError> {
        let mut rest = file.strip_prefix(HEADER).ok_or(WeightsError::Format)?;
        let classifiers: Vec<Self> = std::iter::from_fn(|| Self::take(&mut rest)).collect();
        classifiers.try_into().ok().filter(|_| rest.is_empty()).ok_or(WeightsError::Count(N))
    }

    pub fn weigh(&self, features: &Features) -> Evidence {
        Evidence::of(features, |bucket| f32::from(self.weights.get(bucket).map_or(0, |byte| byte.cast_signed())))
    }

    /// Above 0 means yes. Training aims for 1 or more on a yes, and -1 or less on a no.
    pub fn margin(&self, evidence: Evidence) -> f32 {
        self.bias + self.step * evidence.total()
    }

    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (bias, rest) = bytes.split_first_chunk()?;
        let (step, rest) = rest.split_first_chunk()?;
        let (weights, rest) = rest.split_at_checked(BUCKETS)?;
        *bytes = rest;
        Some(Self { bias: f32::from_le_bytes(*bias), step: f32::from_le_bytes(*step), weights })
    }
}

/// A margin as a figure between 0 and 1, with 0.5 for a margin of 0. It ranks texts and is no probability.
pub fn confidence(margin: f32) -> f64 {
    let margin = f64::from(margin);
    0.5 + 0.5 * margin / (1.0 + margin * margin).sqrt()
}

impl Evidence {
    pub(super) fn of(features: &Features, weight: impl Fn(usize) -> f32) -> Self {
        Self(features.groups.each_ref().map(|group| {
            group.iter().fold(Group::default(), |total, feature| {
                total
                    + Group {
                        sum: weight(feature.bucket as usize) * feature.value,
                        squares: feature.value * feature.value,
                    }
            })
        }))
    }

    pub(super) fn total(self) -> f32 {
        self.0.iter().map(|group| group.sum * scale(group.squares)).sum()
    }
}

impl Add for Evidence {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (Self([wording, meaning]), Self([more_wording, more_meaning])) = (self, other);
        Self([wording + more_wording, meaning + more_meaning])
    }
}

impl Add for Group {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, squares: self.squares + other.squares }
    }
}
