//! Whatever goes wrong, the hook exits with 2 and a reason.

use std::process::Command;

use serde_json::{Value, json};

use super::{Chat, SETTINGS};
use crate::harness::{Gateway, Laptop, Ran, bearer, command};

fn read_call() -> Value {
    json!({"tool_name": "Read", "tool_input": {"file_path": "notes.md"}, "prompt": "Hello", "tool_response": ""})
}

#[test]
fn without_its_gateway_a_hook_blocks_all_but_the_end_of_a_turn() {
    let mut gateway = Gateway::start(SETTINGS);
    let laptops = ["claude-code", "codex", "gemini"].map(|agent| (agent, Laptop::attached(agent, &gateway)));
    gateway.stop("TERM");
    for (agent, laptop) in &laptops {
        let chat = Chat::new(laptop, agent);
        for name in ["UserPromptSubmit", "PreToolUse", "PostToolUse"] {
            laptop.hook(agent, &chat.event(name, read_call())).fails(2, "cannot be reached");
        }
        assert_eq!(chat.send("Stop", json!({})), json!({}));
    }
}

#[test]
fn an_event_that_cannot_be_read_blocks() {
    let gateway = Gateway::start(&format!("{SETTINGS}limits.body_bytes = 2000"));
    let laptop = Laptop::attached("codex", &gateway);
    let chat = Chat::new(&laptop, "codex");
    let call = |input: Value| chat.event("PreToolUse", json!({"tool_name": "Bash", "tool_input": input}));
    for (event, cause) in [
        (String::new(), "no JSON object"),
        ("[".repeat(100_000), "no JSON object"),
        ("{}".into(), "no `hook_event_name`"),
        (chat.event("BeforeTool", read_call()), "`BeforeTool` is no event"),
        (chat.event("PreToolUse", json!({"tool_name": "Bash"})), "no `tool_input`"),
        (call(json!({"command": "ls", "twin": "id"})).replace("twin", "command"), "two ways"),
        (call(json!({"command": "x".repeat(3000)})), "limits.body_bytes"),
    ] {
        laptop.hook("codex", &event).fails(2, cause);
    }
    laptop.hook("gemini", &Chat::new(&laptop, "gemini").event("PreToolUse", read_call())).fails(2, "attach gemini");
}

#[test]
fn variables_name_the_gateway_only_where_none_is_stored() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    let hook = |key: &str| {
        let mut hook = laptop.inside(command());
        hook.args(["hook", "codex"]).envs([("INTENTGATE_URL", gateway.url.as_str()), ("INTENTGATE_KEY", key)]);
        Ran::of(Laptop::feed(&mut hook, &Chat::new(&laptop, "codex").event("PreToolUse", read_call())))
    };
    assert_eq!(hook(&bearer("agent")).answer(), json!({}));
    hook("wrong").fails(2, "401");
    laptop.attach("codex", &gateway.url, &bearer("agent")).ok();
    assert_eq!(hook("wrong").answer(), json!({}));
}

#[test]
fn the_installed_command_runs_from_any_folder_and_blocks_once_the_program_is_gone() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    let program = laptop.path("intentgate");
    std::os::unix::fs::symlink(command().get_program(), &program).unwrap();
    laptop.attach("gemini", &gateway.url, &bearer("agent")).ok();
    let mut attach = laptop.inside(command());
    Ran::from(attach.args(["attach", "gemini"]).env("PATH", laptop.path("")).output().unwrap()).ok();

    let settings: Value = serde_json::from_str(&laptop.read(".gemini/settings.json")).unwrap();
    let installed = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let event = Chat::new(&laptop, "gemini").event("PreToolUse", read_call());
    let run = || Ran::of(Laptop::feed(laptop.inside(Command::new("/bin/sh")).args(["-c", installed]), &event));
    assert_eq!(run().answer(), json!({}));
    std::fs::remove_file(program).unwrap();
    run().fails(2, "intentgate");
}
