//! `intentgate explain`

use std::process::ExitCode;

use super::{ConfigFile, exit_code};
use crate::config::Config;
use crate::decide::Verdict;
use crate::gateway::Sealed;
use crate::shell::ActKind;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// A shell command, in quotes. It is never run
    #[arg(allow_hyphen_values = true)]
    command: String,
    /// What the user asked the agent for
    #[arg(long, value_name = "TEXT", default_value = "")]
    prompt: String,
    /// The folder that the agent works in; left out, this one
    #[arg(long, value_name = "FOLDER")]
    workspace: Option<std::path::PathBuf>,
}

pub(super) fn run(options: Options) -> anyhow::Result<ExitCode> {
    let sealed = Sealed::new(Config::load(options.config.path.as_deref())?)?;
    let workspace = std::path::absolute(options.workspace.unwrap_or_else(|| ".".into()))?;
    let (verdict, work) = sealed.rehearse(&options.command, &options.prompt, &workspace.to_string_lossy());
    let mut rows = Vec::new();
    for (work, step) in work.iter().flat_map(|work| work.steps.iter().map(move |step| (work, step))) {
        let (verb, subject) = work.describe(step);
        let (outcome, rule, _) = spell(&step.verdict);
        let row = format!("{outcome:<6}{verb:<17}{:<40} {rule}", subject.escape_debug().to_string());
        if !matches!(step.act, ActKind::Content { .. }) && !rows.contains(&row) {
            println!("{}", row.trim_end());
            rows.push(row);
        }
    }
    match spell(&verdict) {
        (outcome, "", _) => println!("\n{outcome}"),
        (outcome, rule, reason) => println!("\n{outcome} ({rule}): {reason}"),
    }
    Ok(exit_code(verdict == Verdict::Allow))
}

fn spell(verdict: &Verdict) -> (&str, &str, &str) {
    match verdict {
        Verdict::Allow => ("allow", "", ""),
        Verdict::NeedsHuman(reason) => ("ask", &reason.rule, &reason.text),
        Verdict::Deny(reason) => ("deny", &reason.rule, &reason.text),
    }
}
