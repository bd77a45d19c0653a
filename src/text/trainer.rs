//! Fits a linear support vector machine with squared hinge loss, by dual coordinate descent.
//!
//! It uses only `+ - * /` and square roots, which IEEE 754 defines exactly, and visits examples in a fixed order. So
//! the same examples give the same bytes on every machine.

use super::classifier::{Evidence, HEADER};
use super::features::{BUCKETS, Feature, Features, hash, scale};

const PASSES: u32 = 20;
/// The bias is learned as the weight of a feature that every example has, kept after the last bucket.
const BIAS: Feature = Feature { bucket: BUCKETS as u32, value: 1.0 };

/// Some sentences, taken together, with the answer that they should get.
#[derive(Debug, Clone, Copy)]
pub struct Example<'a> {
    pub sentences: &'a [Features],
    pub answer: bool,
    /// What a mistake on this example costs. Above 0.
    pub cost: f32,
}

/// A classifier at full precision.
#[derive(Debug, Clone)]
pub struct Weights(Vec<f32>);

/// The weights that best tell the examples' answers apart.
pub fn fit(examples: &[Example<'_>]) -> Weights {
    let mut weights = Weights(vec![0.0; BUCKETS + 1]);
    let mut duals: Vec<Dual> = examples.iter().map(Dual::new).collect();
    for pass in 0..PASSES {
        duals.iter_mut().zip(0_u32..).for_each(|(dual, index)| dual.turn = shuffled(pass, index));
        duals.sort_by_key(|dual| dual.turn);
        duals.iter_mut().for_each(|dual| dual.descend(&mut weights));
    }
    weights
}

impl Weights {
    /// The margin of some sentences taken together.
    pub fn margin(&self, sentences: &[Features]) -> f32 {
        self.dot(&vector(sentences))
    }

    pub fn weigh(&self, features: &Features) -> Evidence {
        Evidence::of(features, |bucket| self.0.get(bucket).copied().unwrap_or_default())
    }

    pub fn margin_of(&self, evidence: Evidence) -> f32 {
        self.dot(&[BIAS]) + evidence.total()
    }

    /// A weights file that holds these classifiers.
    pub fn file(classifiers: &[Self]) -> Vec<u8> {
        let mut file = HEADER.to_vec();
        for (bias, weights) in classifiers.iter().filter_map(|classifier| classifier.0.split_last()) {
            let largest = weights.iter().fold(f32::MIN_POSITIVE, |largest, weight| largest.max(weight.abs()));
            let step = largest / f32::from(i8::MAX);
            file.extend(bias.to_le_bytes());
            file.extend(step.to_le_bytes());
            file.extend(weights.iter().map(|weight| ((weight / step).round() as i8).cast_unsigned()));
        }
        file
    }

    fn dot(&self, vector: &[Feature]) -> f32 {
        vector.iter().filter_map(|feature| Some(self.0.get(feature.bucket as usize)? * feature.value)).sum()
    }
}

/// One example's variable in the dual problem.
struct Dual {
    vector: Vec<Feature>,
    sign: f32,
    slack: f32,
    curvature: f32,
    multiplier: f32,
    turn: u64,
}

impl Dual {
    fn new(example: &Example<'_>) -> Self {
        let mut vector = vector(example.sentences);
        vector.sort_by_key(|feature| feature.bucket);
        let same_bucket = vector.chunk_by(|left, right| left.bucket == right.bucket);
        let totals = same_bucket.map(|features| features.iter().map(|feature| feature.value).sum::<f32>());
        let slack = 0.5 / example.cost;
        let curvature = slack + totals.map(|total| total * total).sum::<f32>();
        Self { vector, sign: if example.answer { 1.0 } else { -1.0 }, slack, curvature, multiplier: 0.0, turn: 0 }
    }

    fn descend(&mut self, weights: &mut Weights) {
        let gradient = self.sign * weights.dot(&self.vector) - 1.0 + self.slack * self.multiplier;
        let change = (-gradient / self.curvature).max(-self.multiplier);
        if change == 0.0 {
            return;
        }
        self.multiplier += change;
        for feature in &self.vector {
            if let Some(weight) = weights.0.get_mut(feature.bucket as usize) {
                *weight += change * self.sign * feature.value;
            }
        }
    }
}

/// The features of `sentences`, scaled as a classifier scales their evidence.
fn vector(sentences: &[Features]) -> Vec<Feature> {
    let mut vector = vec![BIAS];
    for group in 0..2 {
        let features = sentences.iter().filter_map(|sentence| sentence.groups.get(group)).flatten();
        let scale = scale(features.clone().map(|feature| feature.value * feature.value).sum());
        vector.extend(features.map(|feature| Feature { value: feature.value * scale, ..*feature }));
    }
    vector
}

fn shuffled(pass: u32, index: u32) -> u64 {
    hash(&hash(&(u64::from(pass) << 32 | u64::from(index)).to_le_bytes()).to_le_bytes())
}

#[cfg(test)]
mod tests {
    use super::super::classifier::WeightsError;
    use super::super::{Classifier, Concepts, sentences};
    use super::*;

    fn features(text: &str) -> Vec<Features> {
        let concepts = Concepts::parse(r#"fruit = "apple pear manga""#, str::to_owned).unwrap();
        sentences(text).map(|sentence| Features::of(&sentence, &concepts)).collect()
    }

    fn fruit_weights() -> Weights {
        let rows = [("an apple", true), ("one pear", true), ("an engine", false), ("one wheel", false)];
        let rows = rows.map(|(text, answer)| (features(text), answer));
        fit(&rows.each_ref().map(|(sentences, answer)| Example { sentences, answer: *answer, cost: 4.0 }))
    }

    #[test]
    fn stored_weights_answer_as_the_trained_ones_and_carry_over_to_synonyms() {
        let weights = fruit_weights();
        let file = Weights::file(std::slice::from_ref(&weights));
        let [classifier] = Classifier::load(&file).unwrap();
        for (text, answer) in [("an apple. one pear", true), ("uma manga", true), ("one engine", false)] {
            let sentences = features(text);
            let evidence = sentences.iter().map(|sentence| classifier.weigh(sentence)).reduce(|a, b| a + b).unwrap();
            assert_eq!(classifier.margin(evidence) > 0.0, answer, "{text}");
            assert!((classifier.margin(evidence) - weights.margin(&sentences)).abs() < 0.02, "{text}");
        }
    }

    /// A failure means that stored weights no longer fit the features: change the format's version and train again.
    #[test]
    fn training_gives_the_same_bytes_on_every_machine() {
        assert_eq!(hash(&Weights::file(&[fruit_weights()])), 18_056_998_770_662_568_036);
    }

    #[test]
    fn weights_of_another_format_or_size_are_refused() {
        let file = Weights::file(&[fruit_weights()]);
        assert_eq!(Classifier::load::<1>(&file[1..]).unwrap_err(), WeightsError::Format);
        assert_eq!(Classifier::load::<1>(&file[..file.len() - 1]).unwrap_err(), WeightsError::Count(1));
        assert_eq!(Classifier::load::<2>(&file).unwrap_err(), WeightsError::Count(2));
    }
}
