//! `intentgate train`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use serde_json::Value;

use crate::{compiler, conversation, request, screen};

#[derive(clap::Args)]
pub(super) struct Options {
    model: Model,
    /// Files with a row of JSON on each line. The same files in the same order give the same bytes
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// Where to write the weights. They take effect when the binary is built again
    #[arg(long, value_name = "FILE", required_unless_present = "cross_validate")]
    out: Option<PathBuf>,
    /// For the compiler: print how it does on the first file's rows, each with weights that never saw its tool
    #[arg(long, conflicts_with = "out")]
    cross_validate: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Model {
    /// The injection detector
    Screen,
    /// The conversation guard's intents
    Topic,
    /// The choice of tools and arguments
    Compiler,
    /// What a user's reply does: agree, refuse or ask for something
    Replies,
}

pub(super) fn run(options: &Options) -> anyhow::Result<ExitCode> {
    let (mut rows, mut in_first_file) = (Vec::new(), None);
    for path in &options.data {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            rows.push(read_row(line, path).with_context(|| format!("{}, line {number}", path.display()))?);
        }
        in_first_file.get_or_insert(rows.len());
    }
    let Some(out) = &options.out else {
        anyhow::ensure!(matches!(options.model, Model::Compiler), "--cross-validate is only for the compiler");
        print!("{}", compiler::cross_validate(&rows, in_first_file.unwrap_or_default()).map_err(anyhow::Error::msg)?);
        return Ok(ExitCode::SUCCESS);
    };
    let weights = match options.model {
        Model::Screen => screen::train(&rows),
        Model::Topic => conversation::train(&rows),
        Model::Compiler => compiler::train(&rows),
        Model::Replies => request::train(&rows),
    };
    let weights = weights.map_err(anyhow::Error::msg)?;
    fs::write(out, &weights).with_context(|| format!("cannot write {}", out.display()))?;
    println!("Wrote {} bytes to {}, from {} rows.", weights.len(), out.display(), rows.len());
    Ok(ExitCode::SUCCESS)
}

/// A row may name a `tools_file` beside its own file, in place of `tools`.
fn read_row(line: &str, path: &Path) -> anyhow::Result<Value> {
    let mut row: serde_json::Map<String, Value> = serde_json::from_str(line)?;
    if let Some(name) = row.get("tools_file").and_then(Value::as_str) {
        let tools =
            fs::read(path.parent().unwrap_or(path).join(name)).with_context(|| format!("cannot read {name}"))?;
        row.insert("tools".into(), serde_json::from_slice(&tools)?);
    }
    Ok(row.into())
}
