//! Tools' outputs, of which no two are the same.

use std::iter::repeat_with;

use serde_json::{Map, Value};

use super::stock::{Dice, WRITTEN};

type Writer = fn(&mut Dice) -> String;

const DOCUMENTS: [(u32, Writer); 3] = [(60, table), (27, mail), (13, code)];

pub fn documents() -> impl Iterator<Item = String> {
    let mut dice = Dice::new();
    repeat_with(move || dice.weighted(&DOCUMENTS)(&mut dice))
}

pub fn records() -> impl Iterator<Item = Value> {
    let mut dice = Dice::new();
    repeat_with(move || {
        let (width, count) = (6 + dice.below(8), *dice.one(&[1, 1, 1, 1, 3, 5, 10]));
        let fields = dice.some(width, &WRITTEN.fields);
        let record = |_| Map::from_iter(fields.iter().map(|(name, blank)| (name.clone(), dice.fill(blank).into())));
        (0..count).map(record).collect()
    })
}

fn table(dice: &mut Dice) -> String {
    let (width, height) = (4 + dice.below(4), 5 + dice.below(20));
    let mut lines = vec![String::from("|"); height];
    for (heading, blank) in dice.some(width, &WRITTEN.columns) {
        let cells = Vec::from_iter([heading.clone()].into_iter().chain((1..height).map(|_| dice.fill(blank))));
        let widest = cells.iter().map(|cell| cell.chars().count()).max().unwrap();
        lines.iter_mut().zip(cells).for_each(|(line, cell)| *line += &format!(" {cell:widest$} |"));
    }
    lines.join("\n")
}

fn mail(dice: &mut Dice) -> String {
    dice.fill(&WRITTEN.mail)
}

fn code(dice: &mut Dice) -> String {
    dice.fill("{text}\n\n```python\n{python}\n```")
}
