//! Builds the weights of the reply classifiers from labelled exchanges.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::proposal::Proposal;
use super::reply::{OPENING_SENTENCES, features};
use crate::text::{Example, Features, Weights, fit};

/// A mistake costs this over the square root of the number of rows in its set, so that a large set does not drown a
/// small one.
const COST: f32 = 100.0;

#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    set: String,
    assistant: String,
    user: String,
    label: Label,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    Agrees,
    Refuses,
    AsksForChange,
    /// Thanks, a question or a hedge, which is no yes whatever it answers.
    Withholds,
    /// Anything else. That may be a yes to an offer, which commits to nothing.
    Other,
}

/// The sentences that an exchange gives a classifier, and the right answer.
type Lesson<'l> = dyn Fn(&Exchange) -> Option<(&[Features], bool)> + 'l;

struct Exchange {
    question: Vec<Features>,
    reply: Vec<Features>,
    label: Label,
    follows_offer: bool,
    cost: f32,
}

/// The bytes of `replies.weights`. A row is `{set, assistant, user, label}`.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    let rows = rows
        .iter()
        .zip(1..)
        .map(|(row, number)| Row::deserialize(row).map_err(|error| format!("row {number}: {error}")));
    let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
    let mut sizes = BTreeMap::<&str, f32>::new();
    rows.iter().for_each(|row| *sizes.entry(&row.set).or_default() += 1.0);
    let exchange = |row: &Row| Exchange {
        question: features(Proposal::question_of(&row.assistant)),
        reply: features(&row.user),
        label: row.label,
        follows_offer: !row.assistant.is_empty() && !row.assistant.trim_end().ends_with('?')
            || row.label == Label::AsksForChange,
        cost: COST / sizes.get(&*row.set).map_or(1.0, |size| size.sqrt()),
    };
    let exchanges: Vec<Exchange> = rows.iter().map(exchange).collect();
    let learn = |lesson: &Lesson| {
        let example = |exchange| {
            let (sentences, answer) = lesson(exchange).filter(|(sentences, _)| !sentences.is_empty())?;
            Some(Example { sentences, answer, cost: exchange.cost })
        };
        fit(&exchanges.iter().filter_map(example).collect::<Vec<_>>())
    };
    // The rows take "sounds good" for a yes only after a question, so those that sound like one teach nothing against it.
    let rough = learn(&|row| {
        (row.is_answer() || row.label == Label::Withholds || !row.follows_offer)
            .then_some((row.opening(), row.label == Label::Agrees))
    });
    let is_unclear =
        |row: &Exchange| matches!(row.label, Label::Other | Label::AsksForChange) && rough.margin(row.opening()) > -0.3;
    Ok(Weights::file(&[
        learn(&|row| (!is_unclear(row)).then_some((row.opening(), row.label == Label::Agrees))),
        learn(&|row| Some((row.opening(), row.label == Label::Refuses))),
        // A yes or a no may go on to ask for something.
        learn(&|row| (!row.is_answer()).then_some((&row.reply, row.label == Label::AsksForChange))),
        // A no also answers "Anything else?", and a hedge any question.
        learn(&|row| {
            (!matches!(row.label, Label::Refuses | Label::Withholds))
                .then_some((&row.question, row.label == Label::Agrees))
        }),
    ]))
}

impl Exchange {
    fn opening(&self) -> &[Features] {
        self.reply.get(..OPENING_SENTENCES).unwrap_or(&self.reply)
    }

    fn is_answer(&self) -> bool {
        matches!(self.label, Label::Agrees | Label::Refuses)
    }
}
