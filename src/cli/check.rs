//! `intentgate check`

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::{ConfigFile, exit_code};
use crate::config::{Config, default_tenant};
use crate::gateway::{AuditRequest, Outcome, Sealed};

const NEARBY_CONFIG: &str = "intentgate.toml";

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// The tool's name
    action: Option<String>,
    /// Its arguments: any JSON value, or text that does not start with `{`, `[` or `"`
    #[arg(default_value = "", allow_hyphen_values = true)]
    payload: String,
    /// The key's name, as operator rules see it
    #[arg(long, default_value = "agent")]
    key: String,
    /// The tenant, as operator rules see it
    #[arg(long, default_value_t = default_tenant())]
    tenant: String,
}

pub(super) fn run(options: Options) -> anyhow::Result<ExitCode> {
    let file = options.config.path.or_else(nearby_config);
    let sealed = Sealed::new(Config::load(file.as_deref())?)?;
    let Some(action) = options.action else {
        let subject = if file.is_some() { "The config is" } else { "No config file was read. The defaults are" };
        println!("{subject} valid. Policy digest: {}", sealed.digest);
        return Ok(ExitCode::SUCCESS);
    };
    let request = AuditRequest::typed(&action, &options.payload, sealed.settings.limits.json_depth.get())?;
    let (decision, reason) = sealed.check(&request, &options.key, &options.tenant)?;
    println!("{:#}", json!({"decision": decision, "layer": reason.layer, "rule": reason.rule, "reason": reason.text}));
    Ok(exit_code(decision == Outcome::Allow))
}

/// Whoever runs `check` beside a config means that one.
fn nearby_config() -> Option<PathBuf> {
    let path = PathBuf::from(NEARBY_CONFIG);
    path.symlink_metadata().ok()?;
    eprintln!("Checking {NEARBY_CONFIG} in this folder. To serve it, pass --config {NEARBY_CONFIG}.");
    Some(path)
}
