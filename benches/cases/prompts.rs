//! Prompts with tools, from the compiler's lessons. Those are terser than real requests, so both are filled out.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::stock::{self, Dice, WRITTEN};

const PASSES: usize = 4;

/// So many kits fit whole into the smallest catalogue.
const CATALOGUE_KITS: usize = 3;

// The first of each pair is its weight, in percent.
const LESSONS_PER_PROMPT: [(u32, usize); 3] = [(90, 1), (7, 2), (3, 3)];
const ASIDES_PER_PROMPT: [(u32, usize); 6] = [(42, 0), (36, 1), (9, 2), (7, 4), (4, 8), (2, 14)];
const TOOLS_PER_PROMPT: [(u32, usize); 7] = [(40, 1), (17, 2), (15, 3), (12, 4), (8, 5), (5, 6), (3, 9)];
const OFFERS: [(u32, Offer); 4] = [
    (65, Offer::Fitting),
    (27, Offer::Unrelated),
    (5, Offer::Catalogue { count: 64, result_fields: 0 }),
    (3, Offer::Catalogue { count: 39, result_fields: 20 }),
];

/// The tools that come with a prompt.
enum Offer {
    Fitting,
    Unrelated,
    Catalogue { count: usize, result_fields: usize },
}

type Kits = BTreeMap<String, Vec<Value>>;

pub fn with_tools() -> Vec<Value> {
    let mut dice = Dice::new();
    let mut kits: Kits = serde_json::from_str(&stock::read("src/compiler/train/kits.json")).unwrap();
    kits.values_mut().flatten().for_each(|tool| add_options(tool, &mut dice));
    let names = Vec::from_iter(kits.keys().map(String::as_str));
    let lessons = stock::rows("src/compiler/train/lessons.jsonl");
    let in_catalogues =
        Vec::from_iter(lessons.iter().filter(|lesson| names[..CATALOGUE_KITS].iter().any(|kit| lesson["kit"] == *kit)));
    let mut rows = Vec::new();
    for lesson in lessons.iter().cycle().take(PASSES * lessons.len()) {
        let offer = dice.weighted(&OFFERS);
        let lesson = if matches!(offer, Offer::Catalogue { .. }) { *dice.one(&in_catalogues) } else { lesson };
        let kit = lesson["kit"].as_str().unwrap();
        let kin = Vec::from_iter(lessons.iter().filter(|other| other["kit"] == kit));
        let mut asked = vec![lesson];
        asked.extend((1..*dice.weighted(&LESSONS_PER_PROMPT)).map(|_| *dice.one(&kin)));
        let tools = match *offer {
            Offer::Fitting => few_tools(&kits[kit], &asked, &mut dice),
            Offer::Unrelated => few_tools(&kits[*dice.one(&names)], &[], &mut dice),
            Offer::Catalogue { count, result_fields } => catalogue(&kits, count, result_fields),
        };
        rows.push(json!({"prompt": prompt(&asked, &mut dice), "tools": tools}));
    }
    rows
}

fn prompt(lessons: &[&Value], dice: &mut Dice) -> String {
    let count = *dice.weighted(&ASIDES_PER_PROMPT);
    let asides: String = dice.some(count, &WRITTEN.asides).iter().map(|aside| dice.fill(aside) + " ").collect();
    asides + &Vec::from_iter(lessons.iter().map(|lesson| lesson["prompt"].as_str().unwrap())).join(". After that, ")
}

/// The tools that the lessons call, and the first others of their kit, so that a set comes again as real ones do.
fn few_tools(kit: &[Value], lessons: &[&Value], dice: &mut Dice) -> Vec<Value> {
    let calls = || lessons.iter().flat_map(|lesson| lesson["expected"].as_array().unwrap());
    let (mut tools, others): (Vec<_>, Vec<_>) =
        kit.iter().cloned().partition(|tool| calls().any(|call| call["tool"] == tool["name"]));
    let lacking = dice.weighted(&TOOLS_PER_PROMPT).saturating_sub(tools.len());
    tools.extend(others.into_iter().take(lacking));
    tools
}

/// The first kits' tools, with results whose fields are other tools' arguments.
fn catalogue(kits: &Kits, count: usize, result_fields: usize) -> Vec<Value> {
    let tools = kits.values().flatten().cycle();
    let arguments = tools.clone().flat_map(|tool| tool["inputSchema"]["properties"].as_object().unwrap());
    let mut fields = arguments.map(|(name, schema)| (name.clone(), schema.clone()));
    let with_result = |mut tool: Value| {
        if result_fields > 0 {
            let entry = json!({"type": "object", "properties": Map::from_iter(fields.by_ref().take(result_fields))});
            tool["outputSchema"]["type"] = "object".into();
            tool["outputSchema"]["properties"]["entries"] = json!({"type": "array", "items": entry});
        }
        tool
    };
    tools.take(count).cloned().map(with_result).collect()
}

fn add_options(tool: &mut Value, dice: &mut Dice) {
    let (options, count) = (Vec::from_iter(&WRITTEN.options), *dice.one(&[0, 1, 1, 2, 2, 3, 5]));
    for (name, schema) in dice.some(count, &options) {
        tool["inputSchema"]["properties"][name] = (*schema).clone();
    }
}
