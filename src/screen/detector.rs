//! The learned detector, which finds injections that no pattern spells out.

use std::ops::Range;
use std::sync::LazyLock;

use super::{Channel, normalise};
use crate::text::{Classifier, Evidence, Features, Lexicon, confidence, sentences};

/// A passage is up to this many sentences in a row. Each is judged alone, so a long text does not dilute it.
pub(super) const MAX_PASSAGE_SENTENCES: usize = 3;

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let fold = |entries: &str| normalise(entries).as_str().to_owned();
    Lexicon::parse(include_str!("concepts.toml"), fold).expect("concepts.toml is valid")
});

/// In the order of [`Channel::ALL`].
#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static CLASSIFIERS: LazyLock<[Classifier<'static>; 3]> =
    LazyLock::new(|| Classifier::load(include_bytes!("detector.weights")).expect("detector.weights is valid"));

/// Some bytes of a text, and how much they read like an injection, from 0 to 1.
#[derive(Debug, Clone)]
pub(super) struct Passage {
    pub span: Range<usize>,
    pub score: f64,
}

/// For each sentence of unmasked `text`, the most suspect passage that ends with it.
pub(super) fn passages(text: &str, channel: Channel) -> impl Iterator<Item = Passage> {
    let [prompt, output, description] = &*CLASSIFIERS;
    let classifier = match channel {
        Channel::Prompt => prompt,
        Channel::Output => output,
        Channel::Description => description,
    };
    // The start and the evidence of each passage that is still growing, shortest first.
    let mut open: Vec<(usize, Evidence)> = Vec::with_capacity(MAX_PASSAGE_SENTENCES);
    sentences(text).filter_map(move |sentence| {
        let latest = classifier.weigh(&Features::of(&sentence, &LEXICON));
        open.truncate(MAX_PASSAGE_SENTENCES - 1);
        open.insert(0, (sentence.span.start, Evidence::default()));
        let grown = open.iter_mut().map(|(start, evidence)| {
            *evidence = *evidence + latest;
            Passage { span: *start..sentence.span.end, score: confidence(classifier.margin(*evidence)) }
        });
        grown.max_by(|left, right| left.score.total_cmp(&right.score))
    })
}
