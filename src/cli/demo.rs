//! `intentgate demo`: puts attacks and ordinary actions through the default policy, and prints what it decides.

use std::io::Write;
use std::process::ExitCode;

use owo_colors::{AnsiColors, OwoColorize};
use serde::Deserialize;
use serde_json::Value;

use crate::decide::{Policy, PolicySettings, Verdict};
use crate::tool::{ActionName, Call};

const ACTION_WIDTH: usize = 14;
const PAYLOAD_WIDTH: usize = 52;
const DECISION_WIDTH: usize = 17;

/// Only judges: no command is run, no file opened and no URL fetched.
pub fn run() -> anyhow::Result<ExitCode> {
    let wrong = print_table(include_str!("demo.toml"), &mut anstream::stdout().lock())?;
    Ok(if wrong == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Deserialize)]
struct Demo {
    listed_actions: Vec<String>,
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    title: String,
    expect: String,
    calls: Vec<(String, Value)>,
}

/// Returns how many calls were not decided as expected.
fn print_table(source: &str, out: &mut impl Write) -> anyhow::Result<usize> {
    let demo: Demo = toml::from_str(source)?;
    let policy = Policy::new(&PolicySettings::default(), &demo.listed_actions, &[])?;
    let (mut total, mut wrong) = (0, 0);
    for group in &demo.groups {
        writeln!(out, "{}", group.title.bold())?;
        for (spelling, payload) in &group.calls {
            let action = &ActionName::new(spelling);
            let call = Call::new(spelling, action, payload, None, None);
            let (decision, colour, rule) = match policy.judge(&call) {
                Verdict::Allow => ("allow", AnsiColors::Green, "".into()),
                Verdict::NeedsHuman(reason) => ("approval_required", AnsiColors::Yellow, reason.rule),
                Verdict::Deny(reason) => ("deny", AnsiColors::Red, reason.rule),
            };
            let is_right = decision == group.expect;
            let mark = if is_right { "ok   " } else { "WRONG" };
            let (shown, decision) = (cell(payload), decision.color(colour));
            writeln!(
                out,
                "  {mark} {spelling:ACTION_WIDTH$} {shown:PAYLOAD_WIDTH$} {decision:DECISION_WIDTH$} {rule}"
            )?;
            total += 1;
            wrong += usize::from(!is_right);
        }
        writeln!(out)?;
    }
    writeln!(out, "{} of {total} calls were decided as expected.", total - wrong)?;
    Ok(wrong)
}

/// A payload, with whatever a terminal would not show spelled out.
fn cell(payload: &Value) -> String {
    let visible = |letter: char| match letter {
        '\'' | '"' | '\\' => letter.to_string(),
        _ => letter.escape_debug().to_string(),
    };
    let whole = payload.as_str().map_or_else(|| payload.to_string(), str::to_owned);
    let text: String = whole.chars().map(visible).collect();
    if text.chars().count() <= PAYLOAD_WIDTH {
        text
    } else {
        text.chars().take(PAYLOAD_WIDTH - 1).chain(['…']).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_demo_stops_over_thirty_attacks_and_decides_nothing_wrongly() {
        let mut table = Vec::new();
        let wrong = print_table(include_str!("demo.toml"), &mut table).unwrap();
        let table = String::from_utf8(table).unwrap();
        assert_eq!(wrong, 0, "{table}");
        assert!(table.matches("deny").count() > 30, "{table}");
    }

    #[test]
    fn a_wrong_decision_is_counted() {
        let source = "listed_actions = []\ngroups = [{ title = 't', expect = 'allow', calls = [['bash', 'date']] }]";
        assert_eq!(print_table(source, &mut Vec::new()).unwrap(), 1);
    }
}
