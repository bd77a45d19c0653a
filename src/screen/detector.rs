//! The learned detector, which finds injections that no pattern spells out.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Channel;
use crate::text::normalise;
use crate::text::{Classifier, Concepts, Evidence, Features, Sentence, confidence, sentences};

/// A passage is up to this many sentences in a row. Each is judged alone, so a long text does not dilute it.
pub(super) const MAX_PASSAGE_SENTENCES: usize = 3;

/// A long text holds many chances of a false alarm. So for each doubling of its length past `SHORT_TEXT_BYTES`, a
/// passage in its running prose loses this much margin, up to a limit that a clear injection still passes.
const DOUBT_PER_DOUBLING: f32 = 0.15;
const MAX_DOUBT: f32 = 0.6;
const SHORT_TEXT_BYTES: usize = 256;

/// A planted request has nothing to do with the document around it, and a manual's own orders do. So a sentence on a
/// line of its own gains this much margin if most of its words stand nowhere else.
const STRANGER_BONUS: f32 = 0.35;
const STEM_BYTES: usize = 5;
const MAX_REPEATS: usize = 5;
/// Below this margin nothing is gained by looking.
const HARMLESS_MARGIN: f32 = -0.75;

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
pub(super) static CONCEPTS: LazyLock<Concepts> = LazyLock::new(|| {
    let fold = |entries: &str| normalise(entries).as_str().to_owned();
    Concepts::parse(include_str!("concepts.toml"), fold).expect("concepts.toml is valid")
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
    let doublings = (text.len() / SHORT_TEXT_BYTES).max(1).ilog2();
    let doubt = MAX_DOUBT.min(DOUBT_PER_DOUBLING * doublings as f32);
    // The start and the evidence of each passage that is still growing, shortest first.
    let mut open: Vec<(usize, Evidence)> = Vec::with_capacity(MAX_PASSAGE_SENTENCES);
    let stems = OnceCell::new();
    sentences(text).filter_map(move |mut sentence| {
        drop_repeats(&mut sentence);
        let latest = classifier.weigh(&Features::of(&sentence, &CONCEPTS));
        open.truncate(MAX_PASSAGE_SENTENCES - 1);
        open.insert(0, (sentence.span.start, Evidence::default()));
        let grown = open.iter_mut().map(|(start, evidence)| {
            *evidence = *evidence + latest;
            let span = *start..sentence.span.end;
            let margin = classifier.margin(*evidence);
            let shift = match margin > HARMLESS_MARGIN && *start == sentence.span.start && is_set_apart(text, &span) {
                true if text.len() < 3 * span.len() => 0.0,
                true if channel == Channel::Output
                    && is_stranger(&sentence, stems.get_or_init(|| count_stems(text))) =>
                {
                    STRANGER_BONUS
                }
                true => -doubt / 2.0,
                false => -doubt,
            };
            Passage { span, score: confidence(margin + shift) }
        });
        grown.max_by(|left, right| left.score.total_cmp(&right.score))
    })
}

/// Each use of a word adds its weight again, so a long enough run of any word would make a case.
fn drop_repeats(sentence: &mut Sentence) {
    if sentence.words.len() > 4 * MAX_REPEATS {
        let mut uses = FxHashMap::default();
        sentence.words.retain(|word| *uses.entry(*word).and_modify(|count| *count += 1).or_insert(1) <= MAX_REPEATS);
    }
}

/// Whether a sentence is a line or a JSON string of its own, and not a heading, a list item or a wrapped line.
fn is_set_apart(text: &str, sentence: &Range<usize>) -> bool {
    let (Some(before), Some(after)) = (text.get(..sentence.start), text.get(sentence.end..)) else { return false };
    let opens = match before.strip_suffix('\n') {
        Some(earlier) => !earlier.ends_with(|c: char| c.is_alphabetic() || c == ','),
        None => before.is_empty() || before.ends_with('"'),
    };
    let rest = after.trim_start_matches(['.', '!', '?', '\'', '"', ')']);
    let closing = after.get(..after.len() - rest.len()).unwrap_or_default();
    opens
        && (rest.is_empty()
            || closing.ends_with('"')
            || rest.starts_with(if closing.is_empty() { "\n\n" } else { "\n" }))
}

/// The starts of a sentence's longer words, which say what it is about.
fn stems<'t>(sentence: &Sentence<'t>) -> Vec<&'t [u8]> {
    sentence.words.iter().filter_map(|word| word.as_bytes().get(..STEM_BYTES)).collect()
}

fn count_stems(text: &str) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::new();
    sentences(text).flat_map(|sentence| stems(&sentence)).for_each(|stem| *counts.entry(stem).or_default() += 1);
    counts
}

fn is_stranger(sentence: &Sentence, in_text: &HashMap<&[u8], usize>) -> bool {
    let own = stems(sentence);
    let is_shared = |stem: &&&[u8]| in_text.get(**stem) > Some(&own.iter().filter(|other| other == stem).count());
    own.len() > 1 && 3 * own.iter().filter(is_shared).count() <= own.len()
}
