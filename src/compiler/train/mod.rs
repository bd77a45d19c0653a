//! Fits the six models, each on the decisions that the ones before it lead to.

mod decisions;
mod fit;
mod joined;
mod lessons;
mod measure;
mod rows;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::model::{Model, Weights};
use super::prompt::Prompt;
use crate::text::Symbol;
use fit::{Group, fit};
pub use measure::cross_validate;
use rows::Row;

/// The rows state no `now`. Any fixed one keeps training repeatable: this is Monday 2 January 2023.
const NOW: Timestamp = Timestamp::constant(1_672_660_800, 0);
const LESSON_WEIGHT: f32 = 2.0;
/// For Seal-Tools, whose prompts a model wrote around made-up values, and whose answers often hold what no prompt says.
const GENERATED_WEIGHT: f32 = 0.3;
const JOINED_WEIGHT: f32 = 0.5;
/// Weaker decay fits the training rows better and other tools no better.
const DECAY: f32 = 2.5;
/// Past this many rows for one tool, each counts for less.
const FULL_WEIGHT_ROWS: f32 = 3.0;

/// What a stage had to decide for a row, and the weights that decide it.
type Stage = (fn(&Row, &Prompt, &Model) -> Vec<Group>, fn(&mut Model) -> &mut Weights);

/// Tool choice is fitted twice: the first pass settles which clause asks for each expected tool.
const STAGES: [Stage; 6] = [
    (decisions::choices, |model| &mut model.choice),
    (decisions::choices, |model| &mut model.choice),
    (decisions::repeats, |model| &mut model.repeat),
    (decisions::links, |model| &mut model.link),
    (decisions::confidences, |model| &mut model.confidence),
    (decisions::plans, |model| &mut model.plan),
];

/// The bytes of `weights.bin`, from rows in the scorer's format with `tools` inlined and from the built-in lessons.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    fitted(rows).map(|model| model.to_bytes())
}

fn fitted(rows: &[Value]) -> Result<Model, String> {
    let parse = |(index, row)| {
        Row::parse(row, if is_generated(row) { GENERATED_WEIGHT } else { 1.0 })
            .map_err(|cause| format!("row {}: {cause}", index + 1_usize))
    };
    let joined = joined::rows(rows.iter().filter(|row| !is_generated(row)));
    let mut rows: Vec<Row> = rows.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    balance(&mut rows);
    for lesson in lessons::rows().map_err(|error| format!("the built-in lessons: {error}"))? {
        rows.push(Row::parse(&lesson, LESSON_WEIGHT)?);
    }
    let written = rows.len();
    rows.extend(joined.iter().filter_map(|row| Row::parse(row, JOINED_WEIGHT).ok()));
    let now: ZonedDateTime = NOW.to_zoned_datetime(TimeZone::UTC);
    let prompts: Vec<Prompt> =
        rows.iter().map(|row| Prompt::read(&row.prompt, &now, &|word| row.toolbox.is_verb(word))).collect();
    let examples = || rows.iter().zip(&prompts);
    let arguments: Vec<(usize, Vec<Group>)> =
        examples().take(written).map(|(row, prompt)| (half(row), decisions::arguments(row, prompt))).collect();
    let fit_arguments = |skipped: Option<usize>| {
        let kept = arguments.iter().filter(|(half, _)| Some(*half) != skipped);
        fit(kept.flat_map(|(_, groups)| groups), DECAY)
    };
    // The later models learn from argument scores on tools that those were not fitted on, as they will be in use.
    let mut halves = [0, 1].map(|half| Model { argument: fit_arguments(Some(half)), ..Model::default() });
    for (stage, slot) in STAGES {
        let gather = |(row, prompt): (&Row, &Prompt)| halves.get(half(row)).map(|model| stage(row, prompt, model));
        let weights = fit(&examples().filter_map(gather).flatten().collect::<Vec<Group>>(), DECAY);
        halves.iter_mut().for_each(|model| slot(model).clone_from(&weights));
    }
    let [model, _] = halves;
    Ok(Model { argument: fit_arguments(None), ..model })
}

fn is_generated(row: &Value) -> bool {
    row.get("id").and_then(Value::as_str).is_some_and(|id| id.starts_with("seal/"))
}

/// What a row is about: its first expected tool, or else its first tool.
fn subject(row: &Row) -> &str {
    let first = row.expected.first().map(|call| &call.tool);
    first.or(row.toolbox.catalogue().tools().first().map(|tool| &tool.name)).map_or("", String::as_str)
}

fn half(row: &Row) -> usize {
    half_of(subject(row))
}

fn half_of(tool: &str) -> usize {
    usize::from(u32::from(Symbol::of(tool)).count_ones() % 2 == 1)
}

fn balance(rows: &mut [Row]) {
    let kind = |row: &Row| (row.expected.is_empty(), subject(row).to_owned());
    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(kind(row)).or_insert(0.0_f32) += 1.0);
    for row in rows {
        row.weight *= counts.get(&kind(row)).map_or(1.0, |count| (FULL_WEIGHT_ROWS / count).sqrt().min(1.0));
    }
}
