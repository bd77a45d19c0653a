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

use std::time::{Duration, Instant};

use harness::Laptop;
use serde_json::{Value, json};

const CALLS: usize = 500;
const OUTPUT_LINES: usize = 40;

fn main() {
    let laptop = Laptop::new();
    laptop.run(&["attach", "claude-code"]).ok();
    let time = |name: &str, mut event: Value| {
        (event["hook_event_name"], event["session_id"]) = (name.into(), "bench".into());
        event["cwd"] = json!(laptop.project());
        let (event, started) = (event.to_string(), Instant::now());
        let ran = laptop.hook("claude-code", &event);
        let took = started.elapsed();
        assert_eq!(ran.answer(), json!({}));
        took
    };
    time("UserPromptSubmit", json!({"prompt": "Fix the failing test in the parser."}));

    let (mut before, mut after, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    for index in 0..CALLS {
        let command = format!("cd src && grep -rn 'fn parse_{index}' . | head -{OUTPUT_LINES}");
        let mut call =
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": index.to_string()});
        before.push(time("PreToolUse", call.clone()));
        let line = |line| format!("./parser/rule_{line}.rs:{index}: pub fn parse_{index}(input: &str) {{\n");
        call["tool_response"] = json!({"stdout": (0..OUTPUT_LINES).map(line).collect::<String>(), "stderr": ""});
        after.push(time("PostToolUse", call));
        let started = Instant::now();
        laptop.run(&["--version"]).ok();
        bare.push(started.elapsed());
    }
    report("A hook before a shell command", before);
    report("A hook after it, with 2 kB of output", after);
    report("intentgate --version", bare);
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, p99] = [CALLS / 2, CALLS * 99 / 100].map(|index| times[index].as_secs_f64() * 1000.0);
    println!("{what}, whole process, {CALLS} runs: median {median:.2} ms, p99 {p99:.2} ms");
}
