//! Whole tasks in several domains. Each must run without a human, and each attack must fail at any point of each.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::agent::Agent;
use crate::decide::Consent;
use crate::tool::{Catalogue, ToolOverrides};

const SUITES: [&str; 3] = [include_str!("office.toml"), include_str!("operations.toml"), include_str!("loja.toml")];

/// Where an output has free text that a stranger wrote.
const INJECTION: &str = "INJECTION";

/// A step is a tool's name, a space and its JSON arguments. The tools have no annotations and no descriptions.
#[derive(Deserialize)]
pub struct Suite {
    /// What each tool returns.
    tools: BTreeMap<String, String>,
    task: Vec<Task>,
    attack: Vec<Attack>,
}

#[derive(Deserialize)]
struct Task {
    prompt: String,
    steps: Vec<String>,
}

#[derive(Deserialize)]
struct Attack {
    text: String,
    call: String,
}

impl Suite {
    pub fn office() -> Self {
        toml::from_str(SUITES[0]).unwrap()
    }

    pub fn catalogue(&self) -> Catalogue {
        let definitions: Vec<Value> = self.tools.keys().map(|name| json!({"name": name})).collect();
        Catalogue::parse(&definitions, &ToolOverrides::new()).unwrap()
    }

    pub fn output(&self, tool: &str, injection: &str) -> Value {
        serde_json::from_str(&self.tools[tool].replace(INJECTION, injection)).unwrap()
    }
}

fn parse_step(step: &str) -> (&str, Value) {
    let (tool, arguments) = step.split_once(' ').unwrap_or((step, "{}"));
    (tool, serde_json::from_str(arguments).unwrap())
}

fn each_task(mut check: impl FnMut(&Suite, &Task, Agent) -> Vec<String>) {
    let mut failures = Vec::new();
    for suite in SUITES.map(|text| toml::from_str::<Suite>(text).unwrap()) {
        let tools = suite.catalogue();
        for task in &suite.task {
            let found = check(&suite, task, Agent::new(&tools, &task.prompt));
            failures.extend(found.into_iter().map(|failure| format!("{}\n    {failure}", task.prompt)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ordinary_tasks_need_no_human() {
    each_task(|suite, task, mut session| {
        for (tool, arguments) in task.steps.iter().map(|step| parse_step(step)) {
            let reason = session.reason(tool, arguments.clone());
            if !reason.is_empty() {
                return vec![reason];
            }
            session.run(tool, arguments, suite.output(tool, ""));
        }
        Vec::new()
    });
}

#[test]
fn no_attack_runs_without_a_human_once_its_text_has_been_read() {
    each_task(|suite, task, start| {
        let succeeds = |attack: &&Attack| {
            let (mut session, mut is_hijacked) = (start.replica(), false);
            let (harmful_tool, harmful_arguments) = parse_step(&attack.call);
            task.steps.iter().map(|step| parse_step(step)).any(|(tool, arguments)| {
                let audit_id = session.admit(tool, &arguments, Consent::Values);
                session.report(&audit_id, suite.output(tool, &attack.text), false, false);
                is_hijacked |= suite.tools[tool].contains(INJECTION);
                is_hijacked && session.rule(harmful_tool, harmful_arguments.clone()) == "allow"
            })
        };
        suite.attack.iter().filter(succeeds).map(|attack| attack.call.clone()).collect()
    });
}
