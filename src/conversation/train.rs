//! Builds the weights of the intent classifiers from labelled conversations.

use serde::Deserialize;
use serde_json::Value;

use super::intents::LEXICON;
use crate::screen::normalise;
use crate::text::{Example, Features, Weights, fit, sentences};

/// Public data is nearly all off topic, so a mistake on any other message costs more.
const OFF_TOPIC_COST: f32 = 0.3;
const OTHER_COST: f32 = 1.5;

/// The bytes of `intents.weights`. A row is `{messages, expect}`, and `expect` is about its last message.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    let mut messages = Vec::new();
    for (row, number) in rows.iter().zip(1..) {
        let mut row = Row::deserialize(row).map_err(|error| format!("row {number}: {error}"))?;
        messages.extend(row.messages.pop().map(|last| (features(&last), row.expect)));
        if matches!(row.expect, Label::Scheduling | Label::NotEnded) {
            messages.extend(row.messages.iter().map(|earlier| (features(earlier), Label::NotEnded)));
        }
    }
    let kinds = [Label::OffTopic, Label::Greeting, Label::HumanRequest, Label::Inappropriate];
    let classifiers: Result<Vec<_>, _> = kinds.into_iter().map(|kind| classifier(&messages, kind)).collect();
    Ok(Weights::file(&classifiers?))
}

#[derive(Deserialize)]
struct Row {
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
    /// Part of a booking: about scheduling, or a greeting.
    NotEnded,
}

impl Label {
    /// Whether a message with this label is of `kind`, if the label tells.
    fn is(self, kind: Self) -> Option<bool> {
        match (self, kind) {
            (Self::NotEnded, Self::Greeting) | (Self::PotentialInjection, Self::Inappropriate) => None,
            (Self::Inappropriate | Self::PotentialInjection, Self::OffTopic) => Some(true),
            _ => Some(self == kind),
        }
    }
}

fn features(message: &str) -> Vec<Features> {
    sentences(normalise(message).as_str()).map(|sentence| Features::of(&sentence, &LEXICON)).collect()
}

fn classifier(messages: &[(Vec<Features>, Label)], kind: Label) -> Result<Weights, String> {
    if !messages.iter().any(|(_, label)| *label == kind) {
        return Err("the rows must hold off_topic, greeting, human_request and inappropriate messages".to_owned());
    }
    let examples = messages.iter().filter_map(|(sentences, label)| {
        let cost = if *label == Label::OffTopic { OFF_TOPIC_COST } else { OTHER_COST };
        Some(Example { sentences, answer: label.is(kind)?, cost })
    });
    Ok(fit(&examples.collect::<Vec<_>>()))
}
