//! What `attach` and `detach` do to a user's settings.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::SETTINGS;
use crate::harness::{AGENTS, Gateway, Laptop, bearer, command};

const OWN_SETTINGS: &str = r#"{
    "version": 1,
    "zeta": "caf\u00e9",
    "seed": 123456789012345678901234567890,
    "hooks": {
        "EVENT": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo intentgate hook codex"}]}
        ],
        "SessionStart": []
    },
    "alpha": 1.10
}
"#;

#[test]
fn attaching_twice_adds_the_hooks_once_and_detaching_restores_every_byte() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    for ((agent, file), event) in AGENTS.into_iter().zip(["PreToolUse", "PreToolUse", "BeforeTool", "preToolUse"]) {
        let own = OWN_SETTINGS.replace("EVENT", event);
        for own in [own.replace('\n', "\r\n"), format!("\u{feff}{own}"), own] {
            laptop.write(file, &own);
            laptop.attach(agent, &gateway.url, &bearer("agent")).ok();
            let attached = laptop.read(file);
            let settings: Value = serde_json::from_str(attached.trim_start_matches('\u{feff}')).unwrap();
            let [theirs, ours] = settings["hooks"][event].as_array().unwrap().as_slice() else { panic!("{attached}") };
            assert!(theirs["matcher"] == "Bash" && ours.to_string().contains(&format!("intentgate hook {agent}")));
            assert!(!attached.contains(&bearer("agent")));

            // Without the variables, it stays with the same gateway.
            assert!(laptop.run(&["attach", agent]).ok().contains(&gateway.url));
            assert_eq!(laptop.read(file), attached);
            laptop.run(&["detach", agent]).ok();
            assert_eq!(laptop.read(file), own);
        }
    }
    assert_eq!(fs::read_dir(laptop.path(".intentgate")).unwrap().count(), 0);
}

#[test]
fn a_file_that_attach_made_goes_with_detach_unless_it_has_gained_a_setting() {
    let gateway = Gateway::start(SETTINGS);
    for (agent, file) in AGENTS {
        let laptop = Laptop::attached(agent, &gateway);
        laptop.run(&["detach", agent]).ok();
        assert!(!laptop.path(file).exists());
        assert!(laptop.run(&["detach", agent]).ok().contains("has no hooks"));

        laptop.attach(agent, &gateway.url, &bearer("agent")).ok();
        laptop.write(file, &laptop.read(file).replacen('{', r#"{"theme": "dark","#, 1));
        laptop.run(&["detach", agent]).ok();
        assert!(laptop.read(file).contains("dark") && !laptop.read(file).contains("hooks"));
    }
}

#[test]
fn comments_links_and_permissions_survive() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    let own = "// mine\n{\n  \"ui\": { /* not light */ \"theme\": \"dark\" } // for now\n}\n";
    laptop.write("dotfiles/gemini.json", own);
    fs::set_permissions(laptop.path("dotfiles/gemini.json"), Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(laptop.path(".gemini")).unwrap();
    symlink("../dotfiles/gemini.json", laptop.path(".gemini/settings.json")).unwrap();
    let mode = |name| fs::metadata(laptop.path(name)).unwrap().permissions().mode() & 0o777;

    laptop.attach("gemini", &gateway.url, &bearer("agent")).ok();
    assert!(laptop.read("dotfiles/gemini.json").contains("BeforeTool"));
    assert_eq!(["dotfiles/gemini.json", ".intentgate", ".intentgate/gemini.json"].map(mode), [0o640, 0o700, 0o600]);
    laptop.run(&["detach", "gemini"]).ok();
    assert_eq!(laptop.read("dotfiles/gemini.json"), own);
}

#[test]
fn the_hooks_of_a_program_that_has_moved_are_replaced_and_their_neighbours_stay() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    let handler = |command| json!({"type": "command", "command": command});
    let group = json!({"hooks": [handler("'/old place/intentgate' hook codex || exit 2"), handler("./lint.sh")]});
    laptop.write(".codex/hooks.json", &json!({"hooks": {"PreToolUse": [group]}}).to_string());
    assert!(laptop.attach("codex", &gateway.url, &bearer("agent")).ok().contains("trust the hooks"));
    let settings: Value = serde_json::from_str(&laptop.read(".codex/hooks.json")).unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"][0], json!({"hooks": [handler("./lint.sh")]}));
    assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
}

#[test]
fn settings_that_cannot_be_merged_are_left_alone() {
    let (laptop, deep) = (Laptop::new(), format!("{{\"a\": {}", "[".repeat(100_000)));
    for (own, cause) in [
        ("{\n\"a\": 1,\n}", "line 2"),
        ("{} // Claude Code takes no comments", "not valid JSON"),
        (&deep, "not valid JSON"),
        ("[]", "expected a JSON object"),
        (r#"{"hooks": []}"#, "\"hooks\" is no object"),
        (r#"{"hooks": {"Stop": {}}}"#, "\"hooks.Stop\" is no list"),
        (r#"{"hooks": {}, "hooks": {}}"#, "\"hooks\" is there twice"),
    ] {
        laptop.write(".claude/settings.json", own);
        laptop.run(&["attach", "claude-code"]).fails(1, cause);
        assert_eq!(laptop.read(".claude/settings.json"), own);
    }
    assert!(!laptop.path(".intentgate").exists());
}

#[test]
fn a_wrong_gateway_or_key_attaches_nothing() {
    let (gateway, laptop) = (Gateway::start(SETTINGS), Laptop::new());
    laptop.attach("codex", &gateway.url, "wrong").fails(1, "401");
    laptop.attach("codex", &gateway.url, &bearer("admin")).fails(1, "needs the role agent");
    laptop.attach("codex", &gateway.url, "").fails(1, "set both");
    laptop.attach("codex", "localhost:8080", "key").fails(1, "INTENTGATE_URL");
    assert!(!laptop.path(".codex").exists() && !laptop.path(".intentgate").exists());
}

#[test]
fn attach_says_what_still_leaves_the_agent_useless_or_unguarded() {
    let (mut gateway, laptop) = (Gateway::start(""), Laptop::new());
    laptop.write("elsewhere/settings.json", r#"{"disableAllHooks": true}"#);
    laptop.attach("claude-code", &gateway.url, &bearer("agent")).ok();
    let mut moved = laptop.inside(command());
    let said =
        moved.args(["attach", "claude-code"]).env("CLAUDE_CONFIG_DIR", laptop.path("elsewhere")).output().unwrap();
    let said = String::from_utf8(said.stdout).unwrap();
    assert!(said.contains("profile = \"coding\"") && said.contains("disableAllHooks"), "{said}");
    gateway.stop("TERM");
    assert!(laptop.run(&["attach", "claude-code"]).ok().contains("cannot be reached"));
}
