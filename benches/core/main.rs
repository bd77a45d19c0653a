//! Times the core in process. `cargo bench --bench core -- outputs` runs the benchmarks with that word in their path.
//!
//! The library exports none of the core, so its modules are compiled in here.

#![allow(dead_code, unused_imports, reason = "the benchmark calls only part of the core")]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a benchmark that cannot run should stop")]

mod audits;
#[path = "../cases/mod.rs"]
mod cases;
mod commands;
#[path = "../../src/compiler/mod.rs"]
mod compiler;
mod compiles;
#[path = "../../src/decide/mod.rs"]
mod decide;
#[path = "../../src/json/mod.rs"]
mod json;
mod outputs;
#[path = "../../src/plan/mod.rs"]
mod plan;
mod rehearsal;
#[path = "../../src/request/mod.rs"]
mod request;
mod scans;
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

use divan::Bencher;

/// The gateway's own, so that the times are those of the gateway.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PASSES: usize = 7;
const KIB: usize = 1024;

fn main() {
    cases::announce();
    divan::main();
}

/// Makes each case a sample, so that the median is that of the cases. It needs `sample_size = 1`.
fn over_cases<'c, C, T>(bencher: Bencher, cases: &'c [C], work: impl Fn(&'c C) -> T) {
    // What is built on first use is no part of a request's time.
    cases.iter().for_each(|case| drop(work(case)));
    let mut cycle = cases.iter().cycle();
    bencher.with_inputs(|| cycle.next().unwrap()).bench_local_values(work);
}

/// The `sample_count` that takes every case equally often.
fn passes(cases: usize) -> u32 {
    (PASSES * cases).try_into().unwrap()
}

fn fill(text: &str, characters: usize) -> String {
    text.chars().chain([' ']).cycle().take(characters).collect()
}
