//! `intentgate keygen`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::config::{Role, default_tenant};
use crate::gateway::signing;
use crate::identity::NewKey;
use crate::tool::AgentProfile;

#[derive(clap::Args)]
pub(super) struct Options {
    /// The key's name in events and approvals; left out, its role
    #[arg(long)]
    name: Option<String>,
    /// agent, approver or admin
    #[arg(long, default_value_t = Role::Agent)]
    role: Role,
    #[arg(long, default_value_t = default_tenant())]
    tenant: String,
    /// assistant or coding; left out, policy.profile
    #[arg(long, conflicts_with_all = ["webhook", "signing"])]
    profile: Option<AgentProfile>,
    /// Print a webhook secret instead
    #[arg(long, conflicts_with_all = ["name", "role", "tenant", "signing"])]
    webhook: bool,
    /// Write a new signing key to this file instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "role", "tenant"])]
    signing: Option<PathBuf>,
}

pub(super) fn run(options: Options) -> anyhow::Result<ExitCode> {
    if options.webhook {
        println!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
    } else if let Some(path) = options.signing {
        signing::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    } else {
        let mut key =
            NewKey::new(options.name.unwrap_or_else(|| options.role.to_string()), options.role, options.tenant);
        key.settings.profile = options.profile;
        key.settings.validate().map_err(anyhow::Error::msg)?;
        // The key goes to standard error, so that `>> intentgate.toml` appends only its digest.
        eprintln!("The key, shown only now: {}", key.secret);
        print!("\n{}", toml::to_string(&BTreeMap::from([("keys", [key.settings])]))?);
    }
    Ok(ExitCode::SUCCESS)
}
