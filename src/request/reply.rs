//! The learned classifiers that say what a reply does, and whether the assistant asked for one.

use std::sync::LazyLock;

use crate::text::{Classifier, Concepts, Evidence, Features, normalise, sentences};

/// A yes or a no stands at the start of a reply. What follows is often another question.
pub(super) const OPENING_SENTENCES: usize = 2;
pub(super) const MAX_SENTENCES: usize = 6;
const MAX_TEXT_BYTES: usize = 1024;

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static CONCEPTS: LazyLock<Concepts> = LazyLock::new(|| {
    let fold = |entries: &str| normalise(entries).as_str().to_owned();
    Concepts::parse(include_str!("concepts.toml"), fold).expect("concepts.toml is valid")
});

/// Those of the fields of [`Reply`], and then that of [`seeks_a_yes`].
#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static CLASSIFIERS: LazyLock<[Classifier<'static>; 4]> =
    LazyLock::new(|| Classifier::load(include_bytes!("replies.weights")).expect("replies.weights is valid"));

#[derive(Debug, Clone, Copy)]
pub struct Reply {
    pub agrees: bool,
    pub refuses: bool,
    /// Asks for something to be done, with or without a verb for it.
    pub wishes: bool,
}

impl Reply {
    pub fn of(text: &str) -> Self {
        let ([agrees, refuses, wishes, _], all) = (&*CLASSIFIERS, features(text));
        let opening = all.get(..OPENING_SENTENCES).unwrap_or(&all);
        let refuses = holds(refuses, opening);
        Self { agrees: holds(agrees, opening) && !refuses, refuses, wishes: holds(wishes, &all) }
    }
}

pub fn seeks_a_yes(question: &str) -> bool {
    let [.., seeks] = &*CLASSIFIERS;
    holds(seeks, &features(question))
}

pub(super) fn features(text: &str) -> Vec<Features> {
    let start = normalise(text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or_default());
    sentences(start.as_str()).take(MAX_SENTENCES).map(|sentence| Features::of(&sentence, &CONCEPTS)).collect()
}

fn holds(classifier: &Classifier, sentences: &[Features]) -> bool {
    let evidence = sentences.iter().fold(Evidence::default(), |total, sentence| total + classifier.weigh(sentence));
    !sentences.is_empty() && classifier.margin(evidence) > 0.0
}
