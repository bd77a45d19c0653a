//! The learned part of the compiler: six small linear models over hashed features.

use std::sync::LazyLock;

use crate::text::Symbol;

/// The first bytes of `weights.bin`: a name and the format's version.
const MAGIC: &[u8; 4] = b"igc2";
/// Weights are stored as multiples of this.
const WEIGHT_STEP: f32 = 1.0 / 1024.0;
pub const SLOTS: usize = 1 << 16;
const USUAL_FEATURES: usize = 128;

fn slot(key: Symbol) -> u16 {
    (u32::from(key) >> 16) as u16
}

/// What is true of one option in a decision.
#[derive(Debug, Clone)]
pub struct Features(Vec<(u16, f32)>);

impl Default for Features {
    fn default() -> Self {
        Self(Vec::with_capacity(USUAL_FEATURES))
    }
}

impl Features {
    #[inline(always)]
    pub fn add(&mut self, key: Symbol, value: f32) {
        if value != 0.0 {
            self.0.push((slot(key), value));
        }
    }

    #[inline(always)]
    pub fn value(&mut self, name: &str, value: f32) {
        self.add(Symbol::of(name), value);
    }

    #[inline(always)]
    pub fn flag(&mut self, name: &str, holds: bool) {
        self.add(Symbol::of(name), f32::from(holds));
    }

    /// One feature for each small number, such as a count or a kind.
    #[inline(always)]
    pub fn case(&mut self, name: &str, case: impl Into<u32>) {
        self.add(Symbol::of(name).with(case), 1.0);
    }

    /// One feature for `context` with each of `traits`.
    pub fn cross(&mut self, context: Symbol, traits: &[Symbol]) {
        self.0.extend(traits.iter().map(|&other| (slot(context.with(other)), 1.0)));
    }

    /// Repeats the features from position `first` on, so that they can weigh differently in `context`.
    pub fn specialize(&mut self, first: usize, context: Symbol) {
        let end = self.0.len();
        self.0.extend_from_within(first..);
        self.0.iter_mut().skip(end).for_each(|(own, _)| *own = slot(context.with(*own)));
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn entries(&self) -> &[(u16, f32)] {
        &self.0
    }
}

/// Scores an option against doing nothing, which scores 0. Scores are log odds.
#[derive(Debug, Clone)]
pub struct Weights(pub Vec<f32>);

impl Default for Weights {
    fn default() -> Self {
        Self(vec![0.0; SLOTS])
    }
}

impl Weights {
    pub fn score(&self, features: &Features) -> f32 {
        let Some(weights) = self.0.first_chunk::<SLOTS>() else { return 0.0 };
        let term = |&(slot, value): &(u16, f32)| weights.get(usize::from(slot)).map_or(0.0, |weight| weight * value);
        // Four sums, so that no addition waits for the one before.
        let (fours, rest) = features.0.as_chunks::<4>();
        let sums = fours
            .iter()
            .fold([0.0; 4], |[a, b, c, d], [e, f, g, h]| [a + term(e), b + term(f), c + term(g), d + term(h)]);
        sums.into_iter().chain(rest.iter().map(term)).sum()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Model {
    /// Is this span the value of this parameter?
    pub argument: Weights,
    /// Does this clause ask for this tool?
    pub choice: Weights,
    /// Is this span a further value of a parameter that has one?
    pub repeat: Weights,
    /// Does this call take an argument from that earlier one?
    pub link: Weights,
    /// Is this call exactly right?
    pub confidence: Weights,
    /// Is the whole plan right?
    pub plan: Weights,
}

impl Model {
    pub fn built_in() -> &'static Self {
        #[expect(clippy::expect_used, reason = "the file is embedded, and every test of synthesis loads it")]
        static MODEL: LazyLock<Model> =
            LazyLock::new(|| Model::from_bytes(include_bytes!("weights.bin")).expect("the embedded weights are valid"));
        &MODEL
    }

    /// After the magic, for each model: a `u32` count, then pairs of `u16` slot and `i16` weight, little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        for weights in [&self.argument, &self.choice, &self.repeat, &self.link, &self.confidence, &self.plan] {
            let steps = weights.0.iter().map(|weight| (weight / WEIGHT_STEP).round() as i16);
            let used: Vec<(u16, i16)> = (0..=u16::MAX).zip(steps).filter(|&(_, steps)| steps != 0).collect();
            bytes.extend((used.len() as u32).to_le_bytes());
            bytes.extend(used.iter().flat_map(|(slot, steps)| [slot.to_le_bytes(), steps.to_le_bytes()]).flatten());
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut records = bytes.strip_prefix(MAGIC)?.as_chunks::<4>().0.iter();
        let mut next = || {
            let mut weights = Weights::default();
            for _ in 0..u32::from_le_bytes(*records.next()?) {
                let &[a, b, c, d] = records.next()?;
                let weight = f32::from(i16::from_le_bytes([c, d])) * WEIGHT_STEP;
                *weights.0.get_mut(usize::from(u16::from_le_bytes([a, b])))? = weight;
            }
            Some(weights)
        };
        Some(Self {
            argument: next()?,
            choice: next()?,
            repeat: next()?,
            link: next()?,
            confidence: next()?,
            plan: next()?,
        })
    }
}

/// The probability that log odds stand for.
pub fn probability(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}

/// The probability of the option that scores `score`, among `rivals` (itself included) and doing nothing.
pub fn share(score: f32, rivals: impl Iterator<Item = f32>) -> f32 {
    1.0 / rivals.chain([0.0]).map(|rival| (rival - score).exp()).sum::<f32>().max(1.0)
}

/// A count as a feature's case: itself, up to `most`.
pub fn capped(count: usize, most: u32) -> u32 {
    u32::try_from(count).map_or(most, |count| count.min(most))
}
