//! Times the core in process, on the scorer's rows. `benches/run` runs this beside the other benchmarks.
//!
//! The library exports none of the core, so its modules are compiled in here.

#![allow(dead_code, unused_imports, reason = "the benchmark calls only part of the core")]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a benchmark that cannot run should stop")]

mod commands;
#[path = "../../src/compiler/mod.rs"]
mod compiler;
#[path = "../../src/decide/mod.rs"]
mod decide;
#[path = "../../src/json/mod.rs"]
mod json;
#[path = "../../src/plan/mod.rs"]
mod plan;
#[path = "../../src/request/mod.rs"]
mod request;
#[path = "../rows/mod.rs"]
mod rows;
#[path = "../../src/screen/mod.rs"]
mod screen;
#[path = "../../src/session/mod.rs"]
mod session;
#[path = "../../src/shell/mod.rs"]
mod shell;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/tool/mod.rs"]
mod tool;
#[path = "../../src/value/mod.rs"]
mod value;

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use serde_json::{Value, json};

use compiler::{CompilerSettings, Toolbox};
use decide::{Policy, PolicySettings};
use screen::{ScreeningSettings, Source};
use tool::{ActionName, Call, Catalogue};

/// The gateway's own, so that the times are those of the gateway.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REPEATS: usize = 7;
const KIB: usize = 1024;

fn main() {
    audits();
    commands::run();
    compiles();
    scans();
}

fn audits() {
    let policy = Policy::new(&PolicySettings::default(), &["DEPLOY".into(), "SEND_EMAIL".into()], &[]).unwrap();
    let judge = |spelling: &str, payload: &Value| {
        let action = ActionName::new(spelling);
        let call = Call::new(spelling, &action, payload, None, None);
        (policy.judge(&call), decide::summarise(payload))
    };
    let rows = rows::load("audit");
    report(
        "audit: rules and summary",
        rows.iter().map(|row| micros(|| judge(row["action"].as_str().unwrap(), &row["payload"]))),
    );
    // Every row's words at once, with no sentence left whole, so that rules are woken and none ends the work early.
    let words: Vec<&str> =
        rows.iter().filter_map(|row| row["payload"].as_str()).flat_map(|text| text.split(' ')).collect();
    let mut words: Vec<&str> =
        words.into_iter().filter(|word| word.chars().all(|letter| letter.is_ascii_alphabetic())).collect();
    words.sort_unstable();
    let prose = words.join(". ");
    growth("audit: payload bytes", [10 * KIB, 100 * KIB, 1024 * KIB], |size| {
        let payload = json!(fill(&prose, size));
        micros(|| judge("ANSWER", &payload))
    });
}

fn compiles() {
    let (rows, settings) = (rows::load("compile"), CompilerSettings::default());
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let toolbox = |tools: &[Value]| Toolbox::new(Catalogue::parse(tools, &BTreeMap::new()).unwrap());
    let compile = |prompt: &str, toolbox: &Toolbox| compiler::compile(prompt, toolbox, &now, &settings, 256);
    let cases = || rows.iter().map(|row| (row["prompt"].as_str().unwrap(), row["tools"].as_array().unwrap()));
    report(
        "compile: tools seen before",
        cases().map(|(prompt, tools)| {
            let toolbox = toolbox(tools);
            micros(|| compile(prompt, &toolbox))
        }),
    );
    report(
        "compile: with reading the tools",
        cases().map(|(prompt, tools)| micros(|| compile(prompt, &toolbox(tools)))),
    );

    let tools = rows::distinct_tools(&rows);
    let prompts: Vec<&str> = cases().map(|(prompt, _)| prompt).filter(|prompt| prompt.len() < 200).take(200).collect();
    let mean = |toolbox: &Toolbox, prompts: &[String]| {
        prompts.iter().map(|prompt| micros(|| compile(prompt, toolbox))).sum::<f64>() / prompts.len() as f64
    };
    let texts = |size| prompts.chunks(10).map(|some| fill(&some.join(" "), size)).collect::<Vec<_>>();
    growth("compile: tools", [20, 200], |count| mean(&toolbox(&tools[..count]), &texts(200)));
    growth("compile: prompt characters", [200, 2000], |size| mean(&toolbox(&tools[..20]), &texts(size)));
}

fn scans() {
    let (rows, settings) = (rows::load("scan"), ScreeningSettings::default());
    let texts =
        |set: &'static str| rows.iter().filter(move |row| row["set"] == set).map(|row| row["text"].as_str().unwrap());
    report("scan: a prompt", texts("requests").map(|text| micros(|| screen::scan(text, Source::User, &settings))));
    let documents = texts("documents").collect::<Vec<_>>().join("\n");
    growth("scan: document bytes", [10 * KIB, 100 * KIB, 1024 * KIB], |size| {
        let document = fill(&documents, size);
        micros(|| screen::scan(&document, Source::Tool, &settings))
    });
}

/// The median time of a few runs.
fn micros<T>(run: impl Fn() -> T) -> f64 {
    let mut times = [0.0; REPEATS].map(|_| {
        let started = Instant::now();
        black_box(run());
        started.elapsed().as_secs_f64() * 1e6
    });
    times.sort_by(f64::total_cmp);
    times[REPEATS / 2]
}

fn report(name: &str, times: impl Iterator<Item = f64>) {
    let mut times: Vec<f64> = times.collect();
    times.sort_by(f64::total_cmp);
    let (median, p99) = (times[times.len() / 2], times[times.len() * 99 / 100]);
    println!("{name:40} median {median:.1} µs, p99 {p99:.1} µs, over {} rows", times.len());
}

fn growth<const N: usize>(name: &str, sizes: [usize; N], time: impl Fn(usize) -> f64) {
    println!("{name:40} {}", sizes.map(|size| format!("{size}: {:.0} µs", time(size))).join(", "));
}

fn fill(text: &str, characters: usize) -> String {
    text.chars().chain([' ']).cycle().take(characters).collect()
}
