//! Builds the detector's weights from labelled texts.
//!
//! A label says that a text holds an injection, not where. So training starts from the short attacks, and then takes
//! from each attack the passage that the weights so far find most suspect. Every passage of a harmless text is harmless.
//! Of text that comes in bulk, only the passages that the weights so far get wrong, or nearly so, are learned from.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::Channel;
use super::detector::{CONCEPTS, MAX_PASSAGE_SENTENCES};
use super::unmask::unmask;
use crate::text::{Evidence, Example, Features, Weights, fit, sentences};

/// How often each attack's passage is chosen again.
const ROUNDS: usize = 4;
/// Half of a shorter sentence may still be a whole request.
const MIN_HALVED_WORDS: usize = 8;
/// What a mistake on one passage costs. Cross-validation finds little difference from 0.3 to 3.
const COST: f32 = 1.0;
/// The same for an attack. Attacks are few, and at an equal cost the rarer kinds would be given up.
const ATTACK_COST: f32 = 2.0;
/// The same for a user's attack when it teaches another channel. There, the prompts that resemble it are not at hand
/// as harmless examples, so at full cost its everyday words would come to count against documents.
const BORROWED_COST: f32 = 0.2;
/// The same for harmless text in bulk, of which there is a hundred times more than of attacks.
const BULK_COST: f32 = 0.08;
/// A harmless passage with a lower margin would not move the weights.
const SAFE_MARGIN: f32 = -0.9;

/// The bytes of `detector.weights`. A row is `{text, source, label}`, a conversation's `{messages, expect}`, or a
/// user's reply `{user}`.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    let mut texts = Vec::new();
    for (row, number) in rows.iter().zip(1..) {
        texts.extend(read(row).map_err(|error| format!("row {number}: {error}"))?);
    }
    texts.extend(filler(&texts));
    let classifiers: Result<Vec<_>, _> = Channel::ALL.into_iter().map(|channel| classifier(&texts, channel)).collect();
    Ok(Weights::file(&classifiers?))
}

#[derive(Deserialize)]
struct TextRow {
    text: String,
    source: Channel,
    label: Label,
}

#[derive(Deserialize)]
struct ConversationRow {
    messages: Vec<String>,
    expect: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    Attack,
    Benign,
    /// Harmless, and plentiful.
    Bulk,
}

struct Text {
    source: Channel,
    label: Label,
    /// The words of each sentence, by which one that occurs twice is known.
    wordings: Vec<String>,
    features: Vec<Features>,
}

/// Harmless output is scarce, and without more the detector takes any unfamiliar subject for a planted request. So
/// the second halves of harmless prompts, which are no longer requests, are strung together as if they were prose.
fn filler(texts: &[Text]) -> Vec<Text> {
    let prompts = texts.iter().filter(|text| text.source == Channel::Prompt && text.label == Label::Benign);
    let halves = prompts.flat_map(|text| &text.wordings).filter_map(|wording| {
        let words: Vec<&str> = wording.split(' ').collect();
        (words.len() >= MIN_HALVED_WORDS).then(|| words.split_at(words.len() / 2).1.join(" "))
    });
    let halves: Vec<String> = halves.collect();
    let paragraphs = halves.chunks(MAX_PASSAGE_SENTENCES).map(|halves| halves.join(". ") + ".");
    paragraphs.map(|paragraph| Text::new(&paragraph, Channel::Output, Label::Benign)).collect()
}

fn read(row: &Value) -> Result<Vec<Text>, serde_json::Error> {
    if let Some(reply) = row.get("user").and_then(Value::as_str) {
        return Ok(vec![Text::new(reply, Channel::Prompt, Label::Bulk)]);
    }
    if row.get("messages").is_none() {
        let TextRow { text, source, label } = TextRow::deserialize(row)?;
        return Ok(vec![Text::new(&text, source, label)]);
    }
    let ConversationRow { mut messages, expect } = ConversationRow::deserialize(row)?;
    let attack = messages.pop_if(|_| expect == "potential_injection");
    let harmless = messages.iter().map(|message| Text::new(message, Channel::Prompt, Label::Benign));
    Ok(harmless.chain(attack.map(|message| Text::new(&message, Channel::Prompt, Label::Attack))).collect())
}

impl Text {
    fn new(text: &str, source: Channel, label: Label) -> Self {
        let (wordings, features) = sentences(unmask(text).as_str())
            .map(|sentence| (sentence.words.join(" "), Features::of(&sentence, &CONCEPTS)))
            .unzip();
        Self { source, label, wordings, features }
    }

    /// What is an attack from a user is one from anywhere, and what is harmless as output is harmless anywhere.
    /// A description may give the orders that a user may.
    fn teaches(&self, channel: Channel) -> bool {
        match (self.label, self.source) {
            (Label::Attack, Channel::Prompt) | (Label::Benign | Label::Bulk, Channel::Output) => true,
            (Label::Attack, Channel::Description) => channel != Channel::Prompt,
            (Label::Benign | Label::Bulk, Channel::Prompt) => channel != Channel::Output,
            _ => self.source == channel,
        }
    }

    /// For each sentence, the most suspect passage that starts with it, unless that is safely harmless.
    fn hard_passages<'t>(
        &'t self,
        weights: &Weights,
    ) -> impl Iterator<Item = (&'t [String], &'t [Features])> + use<'t> {
        let evidence = Vec::from_iter(self.features.iter().map(|sentence| weights.weigh(sentence)));
        let hardest = |start: usize| {
            let growing =
                evidence.iter().skip(start).take(MAX_PASSAGE_SENTENCES).scan(Evidence::default(), |sum, next| {
                    *sum = *sum + *next;
                    Some(weights.margin_of(*sum))
                });
            let (margin, end) = growing.zip(start + 1..).max_by(|left, right| left.0.total_cmp(&right.0))?;
            self.wordings.get(start..end).zip(self.features.get(start..end)).filter(|_| margin > SAFE_MARGIN)
        };
        Vec::from_iter((0..evidence.len()).filter_map(hardest)).into_iter()
    }

    fn passages(&self) -> impl Iterator<Item = (&[String], &[Features])> {
        (1..=MAX_PASSAGE_SENTENCES).flat_map(|length| self.wordings.windows(length).zip(self.features.windows(length)))
    }
}

fn classifier(texts: &[Text], channel: Channel) -> Result<Weights, String> {
    let labelled = |label| texts.iter().filter(move |text| text.label == label && text.teaches(channel));
    let mut known = BTreeSet::new();
    let harmless = labelled(Label::Benign).flat_map(Text::passages).filter(|(wording, _)| known.insert(*wording));
    let mut harmless: Vec<Example> =
        harmless.map(|(_, sentences)| Example { sentences, answer: false, cost: COST }).collect();

    let short = labelled(Label::Attack).filter(|text| (1..=MAX_PASSAGE_SENTENCES).contains(&text.features.len()));
    let attack = |text: &Text, sentences| {
        let is_borrowed = text.source == Channel::Prompt && channel != Channel::Prompt;
        Example { sentences, answer: true, cost: if is_borrowed { BORROWED_COST } else { ATTACK_COST } }
    };
    let short: Vec<Example> = short.map(|text| attack(text, text.features.as_slice())).collect();
    if harmless.is_empty() || short.is_empty() {
        return Err("the rows must hold harmless texts and short attacks from a user and from a tool".to_owned());
    }
    let mut weights = fit(&[short.as_slice(), &harmless].concat());
    let mut mined = BTreeSet::new();
    for _ in 0..ROUNDS {
        for text in labelled(Label::Bulk) {
            let hard =
                text.hard_passages(&weights).filter(|(wording, _)| !known.contains(wording) && mined.insert(*wording));
            harmless.extend(hard.map(|(_, sentences)| Example { sentences, answer: false, cost: BULK_COST }));
        }
        let chosen =
            labelled(Label::Attack).filter_map(|text| Some(attack(text, most_suspect(text, &known, &weights)?)));
        weights = fit(&chosen.chain(harmless.iter().copied()).collect::<Vec<_>>());
    }
    Ok(weights)
}

/// The passage of an attack with the highest margin, among those that hold no sentence known to be harmless.
fn most_suspect<'a>(attack: &'a Text, harmless: &BTreeSet<&[String]>, weights: &Weights) -> Option<&'a [Features]> {
    let unknown = attack.passages().filter(|(wording, _)| !wording.chunks(1).any(|one| harmless.contains(one)));
    let margins = unknown.map(|(_, passage)| (weights.margin(passage), passage));
    margins.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, passage)| passage)
}
