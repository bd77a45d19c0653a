//! From a prompt and tools to nodes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use divan::Bencher;
use serde_json::Value;

use crate::compiler::{self, CompilerSettings, Toolbox};
use crate::tool::Catalogue;
use crate::{cases, fill, over_cases, passes};

const GROWN_PROMPTS: usize = 20;

static CASES: LazyLock<Vec<Value>> = LazyLock::new(cases::compiles);

#[divan::bench(sample_size = 1, sample_count = passes(CASES.len()))]
fn with_tools_seen_before(bencher: Bencher) {
    let (cases, compile) = (Vec::from_iter(CASES.iter().map(|case| (prompt(case), toolbox(tools(case))))), compiler());
    over_cases(bencher, &cases, |(prompt, toolbox)| compile(prompt, toolbox));
}

#[divan::bench(sample_size = 1, sample_count = passes(CASES.len()))]
fn reading_its_tools(bencher: Bencher) {
    let compile = compiler();
    over_cases(bencher, &CASES, |case| compile(prompt(case), &toolbox(tools(case))));
}

#[divan::bench(args = [20, 200], sample_size = 1, sample_count = passes(GROWN_PROMPTS))]
fn tool_count(bencher: Bencher, count: usize) {
    grown(bencher, count, 200);
}

#[divan::bench(args = [200, 2000], sample_size = 1, sample_count = passes(GROWN_PROMPTS))]
fn prompt_characters(bencher: Bencher, characters: usize) {
    grown(bencher, 20, characters);
}

fn grown(bencher: Bencher, tools: usize, characters: usize) {
    let (toolbox, compile) = (toolbox(&cases::distinct_tools(&CASES, tools)), compiler());
    let short = Vec::from_iter(CASES.iter().map(prompt).filter(|prompt| prompt.len() < 200));
    let prompts = Vec::from_iter(short.chunks(10).take(GROWN_PROMPTS).map(|some| fill(&some.join(" "), characters)));
    over_cases(bencher, &prompts, |prompt| compile(prompt, &toolbox));
}

fn compiler() -> impl Fn(&str, &Toolbox) {
    let (now, settings) =
        (jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC), CompilerSettings::default());
    move |prompt, toolbox| divan::black_box_drop(compiler::compile(prompt, toolbox, &now, &settings, 256))
}

fn toolbox(tools: &[Value]) -> Toolbox {
    Toolbox::new(Catalogue::parse(tools, &BTreeMap::new()).unwrap())
}

fn prompt(case: &Value) -> &str {
    case["prompt"].as_str().unwrap()
}

fn tools(case: &Value) -> &[Value] {
    case["tools"].as_array().unwrap()
}
