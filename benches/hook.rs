//! A hook's whole process, from its start to its exit, against the gateway that `attach` sets up.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    reason = "a benchmark that cannot run should stop"
)]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/gateway/harness/mod.rs"]
mod harness;

use divan::Bencher;
use harness::Laptop;
use serde_json::{Value, json};

const CALLS: u32 = 500;
const OUTPUT_LINES: usize = 40;

fn main() {
    divan::main();
}

#[divan::bench(sample_size = 1, sample_count = CALLS)]
fn before_a_command(bencher: Bencher) {
    let (laptop, mut calls) = (attached(), (0..).map(call));
    bencher
        .with_inputs(|| event(&laptop, "PreToolUse", calls.next().unwrap()))
        .bench_local_refs(|event| hook(&laptop, event));
}

#[divan::bench(sample_size = 1, sample_count = CALLS)]
fn after_it_with_2_kb_of_output(bencher: Bencher) {
    let (laptop, mut indices) = (attached(), 0..);
    let run_command = || {
        let index = indices.next().unwrap();
        let mut call = call(index);
        hook(&laptop, &event(&laptop, "PreToolUse", call.clone()));
        let line = |line| format!("./parser/rule_{line}.rs:{index}: pub fn parse_{index}(input: &str) {{\n");
        call["tool_response"] = json!({"stdout": (0..OUTPUT_LINES).map(line).collect::<String>(), "stderr": ""});
        event(&laptop, "PostToolUse", call)
    };
    bencher.with_inputs(run_command).bench_local_refs(|event| hook(&laptop, event));
}

#[divan::bench(sample_size = 1, sample_count = CALLS)]
fn only_starting_the_binary(bencher: Bencher) {
    let laptop = Laptop::new();
    bencher.bench_local(|| _ = laptop.run(&["--version"]).ok());
}

fn attached() -> Laptop {
    let laptop = Laptop::new();
    laptop.run(&["attach", "claude-code"]).ok();
    hook(&laptop, &event(&laptop, "UserPromptSubmit", json!({"prompt": "Fix the failing test in the parser."})));
    laptop
}

fn call(index: usize) -> Value {
    let command = format!("cd src && grep -rn 'fn parse_{index}' . | head -{OUTPUT_LINES}");
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": index.to_string()})
}

fn event(laptop: &Laptop, name: &str, mut event: Value) -> String {
    (event["hook_event_name"], event["session_id"]) = (name.into(), "bench".into());
    event["cwd"] = json!(laptop.project());
    event.to_string()
}

fn hook(laptop: &Laptop, event: &str) {
    assert_eq!(laptop.hook("claude-code", event).answer(), json!({}));
}
