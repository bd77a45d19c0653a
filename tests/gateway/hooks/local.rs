//! The gateway that `attach` sets up on a machine that has none.

use std::process::Command;

use serde_json::json;

use super::{Chat, verdict};
use crate::harness::{Laptop, Ran, command, eventually};

const LOCK: &str = ".intentgate/data/lock";

fn is_running(laptop: &Laptop) -> bool {
    std::fs::File::open(laptop.path(LOCK)).unwrap().try_lock_shared().is_err()
}

#[tokio::test]
async fn hooks_start_it_again_and_the_last_detach_stops_it() {
    let laptop = Laptop::new();
    assert!(laptop.run(&["attach", "codex"]).ok().contains("/ui"));
    let process = laptop.read(LOCK);
    laptop.run(&["attach", "gemini"]).ok();
    assert_eq!(laptop.read(LOCK), process);
    assert!(Command::new("sh").args(["-c", &format!("kill -KILL {process}")]).status().unwrap().success());
    eventually("its end", async || (!is_running(&laptop)).then_some(())).await;

    // A project's files can set variables, which must not reach the gateway.
    let chat = Chat::new(&laptop, "codex");
    let hooks = [(); 3].map(|()| {
        let mut hook = laptop.inside(command());
        hook.args(["hook", "codex"]).env("INTENTGATE_POLICY__MODE", "monitor");
        Laptop::feed(&mut hook, &chat.event("PreToolUse", chat.new_call("Read", json!({"file_path": ".env"}))))
    });
    hooks.into_iter().for_each(|hook| assert_eq!(verdict(&Ran::of(hook).answer()), "deny"));

    laptop.run(&["detach", "codex"]).ok();
    assert!(is_running(&laptop));
    laptop.write(".intentgate/intentgate.toml", "broken");
    laptop.run(&["detach", "gemini"]).ok();
    assert!(!is_running(&laptop));
}

#[test]
fn attaching_again_applies_a_changed_config_and_names_a_broken_one() {
    let (laptop, file) = (Laptop::new(), ".intentgate/intentgate.toml");
    laptop.run(&["attach", "codex"]).ok();
    let (chat, config) = (Chat::new(&laptop, "codex"), laptop.read(file));
    chat.run("Read", json!({"file_path": "plans.md"}), "");

    laptop.write(file, &config.replace("[policy]", "[policy]\nprotected = ['plans.md']"));
    laptop.run(&["attach", "codex"]).fails(1, "policy.protected");
    laptop.write(file, &config.replace("protected_files = [", "protected_files = ['plans.md', "));
    laptop.run(&["attach", "codex"]).ok();
    assert_eq!(verdict(&chat.call("Read", json!({"file_path": "plans.md"}))), "deny");
    chat.run("Read", json!({"file_path": "notes.md"}), "");
}
