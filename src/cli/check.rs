//! `intentgate check`

use std::process::ExitCode;

use serde_json::json;

use super::{ConfigFile, NEARBY_CONFIG, exit_code};
use crate::config::{Config, default_tenant};
use crate::gateway::{AuditRequest, Outcome, Sealed};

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
    // Whoever runs `check` beside a config means that one.
    let nearby = options.config.unnamed().inspect(|_| {
        eprintln!("Checking {NEARBY_CONFIG} in this folder. To serve it, pass --config {NEARBY_CONFIG}.");
    });
    let file = options.config.path.or(nearby);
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
