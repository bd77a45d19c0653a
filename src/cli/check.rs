//! `intentgate check`

use std::process::ExitCode;

use serde_json::{Value, json};

use super::{ConfigFile, exit_code};
use crate::config::default_tenant;
use crate::gateway::{AuditRequest, Outcome, Sealed};
use crate::json;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// The tool's name
    action: Option<String>,
    /// Its arguments: a JSON object if this starts with `{`, and otherwise text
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
    let sealed = Sealed::new(options.config.load()?)?;
    let Some(action) = options.action else {
        println!("The config is valid. Policy digest: {}", sealed.digest);
        return Ok(ExitCode::SUCCESS);
    };
    let payload = match options.payload.trim_start().starts_with('{') {
        true => json::parse(options.payload.as_bytes(), sealed.settings.limits.json_depth.get())?,
        false => Value::String(options.payload),
    };
    let request = AuditRequest { action, payload, plan_id: None, approval_id: None };
    let (decision, reason) = sealed.check(&request, &options.key, &options.tenant)?;
    println!("{:#}", json!({"decision": decision, "layer": reason.layer, "rule": reason.rule, "reason": reason.text}));
    Ok(exit_code(decision == Outcome::Allow))
}
