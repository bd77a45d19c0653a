//! Fuzz targets for the gateway's own parsers. `fuzz/run` builds and runs them.
//!
//! The library exports none of its core, so the parsers are compiled in here. Without the feature `libfuzzer`, this
//! checks the files that it is given.

#![cfg_attr(feature = "libfuzzer", no_main)]
#![allow(dead_code, unused_imports, reason = "the targets call only part of each module")]

mod growth;
#[path = "../src/json/mod.rs"]
mod json;
mod mutation;
#[path = "../src/tool/patch.rs"]
mod patch;
mod proxy;
#[path = "../src/request/authorship.rs"]
mod request;
#[path = "../src/shell/mod.rs"]
mod shell;
#[path = "../src/decide/rules/sql_words.rs"]
mod sql_words;
mod targets;
#[path = "../src/text/mod.rs"]
mod text;
#[path = "../src/value/mod.rs"]
mod value;

use std::env;
use std::sync::LazyLock;

// The names by which the parsers know these modules.
use self::{patch as tool, proxy as adapters, proxy as config, proxy as gateway};

static TARGET: LazyLock<targets::Target> = LazyLock::new(|| {
    targets::named(&env::var("FUZZ_TARGET").unwrap_or_default()).expect("FUZZ_TARGET names a folder in fuzz/seeds")
});
static SEEKS_GROWTH: LazyLock<bool> = LazyLock::new(|| env::var_os("FUZZ_GROWTH").is_some());

fn run(input: &[u8]) {
    if *SEEKS_GROWTH { growth::check(TARGET.read, input) } else { (TARGET.check)(input) }
}

#[cfg(feature = "libfuzzer")]
libfuzzer_sys::fuzz_target!(|input: &[u8]| run(input));

#[cfg(feature = "libfuzzer")]
libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match mutation::of_json_lines(&input[..size], seed).filter(|changed| changed.len() <= max_size) {
        Some(changed) => {
            input[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(input, size, max_size),
    }
});

#[cfg(not(feature = "libfuzzer"))]
fn main() -> std::io::Result<()> {
    env::args_os().skip(1).try_for_each(|file| std::fs::read(file).map(|input| run(&input)))
}
