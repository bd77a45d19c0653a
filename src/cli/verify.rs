//! `intentgate verify` and `intentgate verify-log`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::{ConfigFile, exit_code};
use crate::events::journal;
use crate::gateway::signing;
use crate::{json, plan};

/// Deeper than any plan that a gateway gives.
const MAX_DEPTH: usize = 120;

#[derive(clap::Args)]
pub(super) struct PlanOptions {
    /// A file with the plan as /compile gave it
    plan: PathBuf,
    /// A copy of the gateway's /.well-known/jwks.json
    #[arg(long, value_name = "FILE")]
    jwks: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct LogOptions {
    #[command(flatten)]
    config: ConfigFile,
    /// Trust only these public keys, and read no private one
    #[arg(long, value_name = "FILE")]
    jwks: Option<PathBuf>,
}

pub(super) fn plan(options: &PlanOptions) -> anyhow::Result<ExitCode> {
    let verification = plan::verify(read(&options.plan)?, None, &read(&options.jwks)?, Timestamp::now());
    println!("{}", serde_json::to_string_pretty(&verification)?);
    Ok(exit_code(verification.valid))
}

pub(super) fn log(options: &LogOptions) -> anyhow::Result<ExitCode> {
    let settings = options.config.load()?.settings;
    let keys = match &options.jwks {
        Some(path) => read(path)?,
        None => signing::load(&settings).context("the signing keys cannot be read; --jwks needs only public ones")?.1,
    };
    let verified = journal::verify(&settings.journal_folder(), &keys).context("the journal does not verify")?;
    let (first, last, signed) = (verified.first_record, verified.last_record, verified.last_signed);
    println!("The journal verifies: records {first} to {last} are chained, and signed up to record {signed}.");
    Ok(ExitCode::SUCCESS)
}

fn read<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let parse = || anyhow::Ok(json::parse(std::fs::read_to_string(path)?.as_bytes(), MAX_DEPTH)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}
