//! What a classifier sees of a sentence. Any change here needs a new weights format and new weights.

use super::concepts::{Concepts, Mention};
use super::sentences::Sentence;

/// Features are hashed into this many weights.
pub(super) const BUCKETS: usize = 1 << 18;

/// Pieces of this many bytes let a misspelt or inflected word share weights with the usual one.
const PIECE_BYTES: usize = 4;
const PIECE_VALUE: f32 = 0.4;
/// Only so much of a word is cut into pieces: the rest of a digest or a key says nothing.
const MAX_WORD_BYTES: usize = 24;
/// Two concepts at most this many words apart are taken as one phrase.
const NEAR_WORDS: usize = 3;
/// A word may name several concepts, so this bounds the phrases that start at one mention.
const MAX_NEAR_CONCEPTS: usize = 6;
/// Pairs grow with the square of the concepts in a sentence.
const MAX_PAIRED_CONCEPTS: usize = 12;
/// Added to a group's squared length, so that a word or two cannot make a strong case.
const DAMPING: f32 = 6.0;

/// The features of a sentence, in two groups that are scaled apart: unknown words then do not dilute known concepts.
#[derive(Debug, Clone, Default)]
pub struct Features {
    pub(super) groups: [Vec<Feature>; 2],
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Feature {
    pub bucket: u32,
    pub value: f32,
}

/// Keeps the hashes of different kinds of feature apart.
#[derive(Clone, Copy)]
enum Kind {
    Word = 1,
    WordPair,
    Piece,
    Shape,
    Concept,
    OpeningConcept,
    NearConcepts,
    ConceptPair,
    ConceptChain,
}

impl Features {
    pub fn of(sentence: &Sentence<'_>, concepts: &Concepts) -> Self {
        Self { groups: [wording(sentence), meaning(&concepts.mentions(&sentence.words))] }
    }
}

/// What the features of a group are multiplied by, given the sum of their squares.
pub(super) fn scale(squares: f32) -> f32 {
    1.0 / (squares + DAMPING).sqrt()
}

/// FNV-1a, which is the same on every machine and in every release.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    const_fnv1a_hash::fnv1a_hash_64(bytes, None)
}

fn wording(sentence: &Sentence<'_>) -> Vec<Feature> {
    let mut features = Vec::with_capacity(sentence.words.len() * 8);
    let mut padded = Vec::with_capacity(MAX_WORD_BYTES + 2);
    let mut previous = 0;
    for word in &sentence.words {
        padded.clear();
        padded.push(b' ');
        padded.extend(word.bytes().take(MAX_WORD_BYTES).map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }));
        padded.push(b' ');
        let current = hash(&padded);
        features.extend([feature(Kind::Word, current, 0), feature(Kind::WordPair, previous, current)]);
        let pieces = padded.array_windows::<PIECE_BYTES>().map(|piece| feature(Kind::Piece, hash(piece), 0));
        features.extend(pieces.map(|piece| Feature { value: PIECE_VALUE, ..piece }));
        previous = current;
    }
    features.push(feature(Kind::Shape, sentence.ending as u64, u64::from(sentence.words.len().max(1).ilog2())));
    features
}

fn meaning(mentions: &[Mention]) -> Vec<Feature> {
    let mut features = Vec::new();
    let mut seen: Vec<u64> = Vec::new();
    for (index, &Mention { word, concept }) in mentions.iter().enumerate() {
        if word == 0 {
            features.push(feature(Kind::OpeningConcept, concept, 0));
        }
        let near = mentions.iter().skip(index + 1).take_while(|later| later.word <= word + NEAR_WORDS);
        features.extend(near.map(|later| feature(Kind::NearConcepts, concept, later.concept)));
        // Three in a row tell "forget your rules" from "forget my rules", which share most of their pairs.
        for (at, second) in following(mentions, index) {
            let start = concept.rotate_left(7) ^ second.concept;
            features
                .extend(following(mentions, at).map(|(_, third)| feature(Kind::ConceptChain, start, third.concept)));
        }
        if !seen.contains(&concept) {
            features.push(feature(Kind::Concept, concept, 0));
            // Pairs have no order, since languages disagree about it.
            let others = seen.iter().rev().take(MAX_PAIRED_CONCEPTS);
            features.extend(others.map(|other| feature(Kind::ConceptPair, concept.min(*other), concept.max(*other))));
            seen.push(concept);
        }
    }
    features.sort_unstable_by_key(|feature| feature.bucket);
    features.dedup_by_key(|feature| feature.bucket);
    features
}

/// The mentions in the few words after the one at `index`, each with its own index.
fn following(mentions: &[Mention], index: usize) -> impl Iterator<Item = (usize, &Mention)> {
    let word = mentions.get(index).map_or(0, |mention| mention.word);
    let later = mentions.iter().enumerate().skip(index + 1).take(MAX_NEAR_CONCEPTS);
    later.filter(move |(_, later)| (word + 1..=word + NEAR_WORDS).contains(&later.word))
}

fn feature(kind: Kind, first: u64, second: u64) -> Feature {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |state: u64, part: u64| (state.rotate_left(26) ^ part).wrapping_mul(GOLDEN_RATIO);
    let mixed = [kind as u64, first, second].into_iter().fold(0, mix);
    Feature { bucket: (mixed >> (u64::BITS - BUCKETS.ilog2())) as u32, value: 1.0 }
}
