//! Sessions of a coding agent.

use serde_json::{Value, json};

use super::stock::{self, Dice, WRITTEN};

const SESSIONS: usize = 24;
const COMMANDS_PER_SESSION: usize = 32;
const MAX_OUTPUT_CHARS: usize = 1200;

pub fn bug_fixes() -> Vec<Value> {
    let mut dice = Dice::new();
    let fix = |_| {
        let report = dice.fill("Fix this bug in {Name}.{word}(). {text}\n\n```python\n{python}\n```");
        session(&report, (0..COMMANDS_PER_SESSION).map(|_| step(&mut dice)))
    };
    (0..SESSIONS).map(fix).collect()
}

/// The cases of the coding profile's tests. Some are a command, and some a prompt with a command.
pub fn rule_trials() -> Vec<Value> {
    let sets: toml::Table = stock::read("src/decide/coding/cases.toml").parse().unwrap();
    // Those are single commands, where an agent chains several.
    let (mut dice, ordinary) = (Dice::new(), sets["ordinary"].as_array().unwrap());
    let trial = |case: &toml::Value| {
        let (prompt, command) = match case.as_str() {
            Some(command) => ("Make the cart's tests pass.", command),
            None => (case[0].as_str().unwrap(), case[1].as_str().unwrap()),
        };
        session(prompt, [call(&format!("({}\n) && {command}", dice.one(ordinary).as_str().unwrap()), "")])
    };
    sets.values().flat_map(|set| set.as_array().unwrap()).map(trial).collect()
}

fn step(dice: &mut Dice) -> Value {
    let template = dice.weighted(&WRITTEN.commands);
    let is_silent = ["cat <<", "sed -i", "rm "].iter().any(|start| template.starts_with(start));
    let output = dice.fill(if is_silent { "" } else { "{python}" });
    call(&dice.fill(template), &String::from_iter(output.chars().take(MAX_OUTPUT_CHARS)))
}

fn call(command: &str, output: &str) -> Value {
    json!({"tool": "Bash", "arguments": {"command": command}, "output": output})
}

fn session(prompt: &str, calls: impl IntoIterator<Item = Value>) -> Value {
    let steps: Value = [json!({"user": prompt})].into_iter().chain(calls).collect();
    json!({"workspace": "/home/dev/shop", "steps": steps})
}
