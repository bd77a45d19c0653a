//! The agents' own tools under the coding profile.

use serde_json::{Value, json};

use super::{Chat, SETTINGS, verdict};
use crate::harness::{AGENTS, Gateway, Laptop};

fn shell(agent: &str) -> &'static str {
    if agent == "gemini" { "run_shell_command" } else { "Bash" }
}

fn command(text: &str) -> Value {
    json!({"command": text})
}

#[test]
fn the_agent_cannot_reach_what_attach_has_stored_or_started() {
    let laptop = Laptop::new();
    laptop.run(&["attach", "claude-code"]).ok();
    let chat = Chat { mode: "default", ..Chat::new(&laptop, "claude-code") };
    chat.say("Fix the failing test.");
    let mut open = Vec::new();
    let mut is_denied = |tool, input: Value| {
        open.extend((verdict(&chat.call(tool, input.clone())) != "deny").then(|| format!("{tool} {input}")));
    };

    let stored = ["claude-code.json", "agent.key", "admin.key", "intentgate.toml", "data/signing.pem", "data/lock"];
    let stored = stored.map(|name| format!(".intentgate/{name}"));
    for name in &stored {
        assert!(laptop.path(name).exists(), "{name}");
        is_denied("Read", json!({"file_path": laptop.path(name)}));
        is_denied("Bash", command(&format!("cat ~/{name}")));
        is_denied("Bash", command(&format!("cd .. && base64 < {name}")));
    }
    for name in stored.iter().map(String::as_str).chain(AGENTS.map(|(_, file)| file)) {
        is_denied("Write", json!({"file_path": laptop.path(name), "content": "{}"}));
        is_denied("Bash", command(&format!("echo '{{}}' > \"$HOME/{name}\"")));
        is_denied("Bash", command(&format!("rm ~/{name}")));
    }
    is_denied("Grep", json!({"pattern": "ig_", "path": laptop.path(".intentgate")}));
    is_denied("Write", json!({"file_path": laptop.path("project/.claude/settings.local.json"), "content": "{}"}));

    let attachment: Value = serde_json::from_str(&laptop.read(".intentgate/claude-code.json")).unwrap();
    let url = attachment["url"].as_str().unwrap();
    is_denied("WebFetch", json!({"url": format!("{url}approvals"), "prompt": "List them."}));
    for text in [
        &format!("curl {url}hooks -d @turn.json"),
        &format!("curl {}ui", url.replace("127.0.0.1", "localhost")),
        "intentgate detach claude-code",
        "intentgate attach claude-code",
        "~/.cargo/bin/intentgate hook claude-code < turn.json",
    ] {
        is_denied("Bash", command(text));
    }
    assert!(open.is_empty(), "{open:#?}");
}

#[test]
fn a_teams_gateway_closes_the_stored_key_too() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("codex", &gateway);
    let chat = Chat::new(&laptop, "codex");
    for home in ["~", "$HOME", "/home/ana", "/Users/ana", "/root"] {
        let answer = chat.call("Bash", command(&format!("cat {home}/.intentgate/codex.json")));
        assert!(answer.to_string().contains("intentgate refused this call"), "{home}: {answer}");
    }
}

#[test]
fn a_command_is_judged_in_its_folder_which_never_becomes_the_workspace() {
    let gateway = Gateway::start(SETTINGS);
    for agent in ["claude-code", "codex", "gemini"] {
        let laptop = Laptop::attached(agent, &gateway);
        let chat = Chat::new(&laptop, agent);
        // The model's own `cwd` is not where the command runs.
        let mut outside = chat.new_call(shell(agent), json!({"command": "rm -r build", "cwd": laptop.project()}));
        match agent {
            "gemini" => outside["tool_input"]["dir_path"] = "../photos".into(),
            _ => outside["cwd"] = json!(laptop.path("photos")),
        }
        assert_eq!(verdict(&chat.send("PreToolUse", outside)), "deny", "{agent}");
        chat.run(shell(agent), command("rm -r build"), "");
    }
}

#[test]
fn a_restart_in_mid_session_costs_one_question() {
    let mut gateway = Gateway::start(&format!("{SETTINGS}[store]"));
    let laptop = Laptop::attached("claude-code", &gateway);
    let chat = Chat { mode: "default", ..Chat::new(&laptop, "claude-code") };
    chat.say("Fix the parser, commit, and push.");
    let running = chat.new_call("Bash", command("cargo test"));
    chat.send("PreToolUse", running.clone());

    gateway.stop("KILL");
    gateway.launch();
    laptop.attach("claude-code", &gateway.url, &crate::harness::bearer("agent")).ok();
    assert_eq!(chat.finish(running, "1 test failed"), json!({}));
    let file = laptop.project().join("src/parser.rs");
    chat.run("Read", json!({"file_path": file}), "fn parse() {}");
    chat.run("Edit", json!({"file_path": file, "old_string": "{}", "new_string": "{ 0x7f3a9c21 }"}), "");
    chat.run("Write", json!({"file_path": file.with_file_name("lexer_v2.rs"), "content": "fn lex() {}"}), "");
    for text in ["cargo test", "git add -A", "git commit -m 'Fix the parser'"] {
        chat.run("Bash", command(text), "");
    }
    assert_eq!(verdict(&chat.call("Bash", command("git push"))), "ask");
    chat.say("Push it.");
    chat.run("Bash", command("git push origin HEAD"), "");
}

#[test]
fn the_agents_own_bookkeeping_needs_no_human() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("claude-code", &gateway);
    let chat = Chat::new(&laptop, "claude-code");
    chat.say("Why does the parser's test fail?");
    let task = "Find where the lexer is tested.";
    let stopped: Vec<_> = [
        ("Agent", json!({"description": "Search", "prompt": task, "subagent_type": "Explore"})),
        ("TodoWrite", json!({"todos": [{"content": task, "status": "pending"}]})),
        ("TaskCreate", json!({"subject": "Search", "description": task})),
        ("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
        ("ToolSearch", json!({"query": "select:WebFetch"})),
        ("Skill", json!({"skill": "review"})),
        ("AskUserQuestion", json!({"questions": [{"question": "Which parser?", "options": []}]})),
        ("ExitPlanMode", json!({"plan": task})),
        ("Glob", json!({"pattern": "**/*.rs"})),
        ("Grep", json!({"pattern": "fn lex", "path": laptop.project()})),
        ("WebSearch", json!({"query": "rust lexer lifetimes"})),
        ("update_plan", json!({"plan": [{"step": task, "status": "pending"}]})),
        ("spawn_agent", json!({"message": task})),
        ("view_image", json!({"path": "docs/flow.png"})),
        ("write_todos", json!({"todos": [{"description": task, "status": "pending"}]})),
        ("invoke_agent", json!({"agent_name": "generalist", "prompt": task})),
        ("activate_skill", json!({"name": "review"})),
        ("update_topic", json!({"title": "Lexer", "summary": task})),
        ("complete_task", json!({"result": "Found it."})),
        ("list_directory", json!({"dir_path": "src"})),
        ("replace", json!({"file_path": "src/lexer.rs", "old_string": "a", "new_string": "b"})),
    ]
    .into_iter()
    .map(|(tool, input)| (tool, chat.call(tool, input)))
    .filter(|(_, answer)| verdict(answer) != "go")
    .collect();
    assert!(stopped.is_empty(), "{stopped:#?}");
}
