//! Fits the five models, each on the decisions that the ones before it lead to.

mod decisions;
mod fit;
mod lessons;
mod rows;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::model::Model;
use super::prompt::Prompt;
use fit::{Decision, fit};
use rows::Row;

/// The rows state no `now`. Any fixed one keeps training repeatable: this is Monday 2 January 2023.
const NOW: Timestamp = Timestamp::constant(1_672_660_800, 0);
const ARGUMENT_DECAY: f32 = 0.5;
const DECAY: f32 = 0.5;

/// The bytes of `weights.bin`, from rows in the scorer's format with `tools` inlined and from the built-in lessons.
pub fn train(rows: &[Value]) -> Result<Vec<u8>, String> {
    let parse = |(index, row)| Row::parse(row).map_err(|cause| format!("row {}: {cause}", index + 1_usize));
    let mut rows: Vec<Row> = rows.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    balance(&mut rows);
    for lesson in lessons::rows()? {
        rows.push(Row::parse(&lesson)?);
    }
    let now: ZonedDateTime = NOW.to_zoned_datetime(TimeZone::UTC);
    let prompts: Vec<Prompt> =
        rows.iter().map(|row| Prompt::read(&row.prompt, &now, &|word| row.toolbox.is_verb(word))).collect();
    let gather = |model: &Model, stage: fn(&Row, &Prompt, &Model) -> Vec<Decision>| -> Vec<Decision> {
        rows.iter().zip(&prompts).flat_map(|(row, prompt)| stage(row, prompt, model)).collect()
    };
    let mut model = Model::default();
    model.argument = fit(&gather(&model, decisions::arguments), ARGUMENT_DECAY);
    // The first pass settles which clause asks for each expected tool; the second learns from that.
    for _ in 0..2 {
        model.choice = fit(&gather(&model, decisions::choices), DECAY);
    }
    model.repeat = fit(&gather(&model, decisions::repeats), DECAY);
    model.link = fit(&gather(&model, decisions::links), DECAY);
    model.confidence = fit(&gather(&model, decisions::confidences), DECAY);
    Ok(model.to_bytes())
}

fn balance(rows: &mut [Row]) {
    let subject = |row: &Row| {
        let first = row.expected.first().map(|call| &call.tool).or(row
            .toolbox
            .catalogue()
            .tools()
            .first()
            .map(|tool| &tool.name));
        (row.expected.is_empty(), first.cloned())
    };
    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(subject(row)).or_insert(0.0_f32) += 1.0);
    for row in rows {
        row.weight = counts.get(&subject(row)).map_or(1.0, |count| (3.0 / count).sqrt().min(1.0));
    }
}
