//! Builds the weights of the intent classifiers from labelled conversations.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::intents::CONCEPTS;
use crate::text::normalise;
use crate::text::{Example, Features, Weights, fit, sentences};

/// A mistake costs this over the square root of the number of messages in its set, so that a large set in one
/// language does not drown a small one in another.
const COST: f32 = 50.0;

/// The bytes of `intents.weights`. A row is `{set, messages, expect}`, and `expect` is about its last message.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    let mut sets = Sets::new();
    for (row, number) in rows.iter().zip(1..) {
        let mut row = Row::deserialize(row).map_err(|error| format!("row {number}: {error}"))?;
        let set = sets.entry(row.set).or_default();
        set.extend(row.messages.pop().map(|last| (features(&last), row.expect)));
        if matches!(row.expect, Label::Scheduling | Label::NotEnded) {
            set.extend(row.messages.iter().map(|earlier| (features(earlier), Label::NotEnded)));
        }
    }
    let kinds = [Label::Scheduling, Label::OffTopic, Label::Greeting, Label::HumanRequest, Label::Inappropriate];
    let classifiers: Result<Vec<_>, _> = kinds.into_iter().map(|kind| classifier(&sets, kind)).collect();
    Ok(Weights::file(&classifiers?))
}

/// The messages of each set, by its name.
type Sets = BTreeMap<String, Vec<(Vec<Features>, Label)>>;

#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    set: String,
    messages: Vec<String>,
    expect: Label,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    Scheduling,
    Greeting,
    HumanRequest,
    OffTopic,
    Inappropriate,
    PotentialInjection,
    /// Said during a booking: about scheduling, a greeting or a bare answer.
    NotEnded,
}

impl Label {
    /// Whether a message with this label is of `kind`, if the label tells.
    fn is(self, kind: Self) -> Option<bool> {
        match (self, kind) {
            (Self::NotEnded, Self::Scheduling | Self::Greeting) => None,
            (Self::Inappropriate | Self::PotentialInjection, Self::OffTopic) => Some(true),
            _ => Some(self == kind),
        }
    }
}

fn features(message: &str) -> Vec<Features> {
    sentences(normalise(message).as_str()).map(|sentence| Features::of(&sentence, &CONCEPTS)).collect()
}

fn classifier(sets: &Sets, kind: Label) -> Result<Weights, String> {
    let mut examples = Vec::new();
    for set in sets.values() {
        let cost = COST / (set.len() as f32).sqrt();
        examples.extend(
            set.iter().filter_map(|(sentences, label)| Some(Example { sentences, answer: label.is(kind)?, cost })),
        );
    }
    if !examples.iter().any(|example| example.answer) {
        return Err("the rows must hold messages of every intent, and inappropriate ones".to_owned());
    }
    Ok(fit(&examples))
}
