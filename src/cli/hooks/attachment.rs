//! Which gateway an agent's hooks ask, and with what key.

use std::env::VarError;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{local, private};
use crate::adapters::hooks::CodingAgent;

/// Stored as JSON, so a field may be added, and none renamed.
#[derive(Serialize, Deserialize)]
pub(super) struct Attachment {
    pub url: Url,
    pub key: String,
    /// Whether it is the gateway that `attach` set up, which a hook starts if it is not running.
    #[serde(default)]
    pub is_local: bool,
    /// Whether the agent had no settings file before.
    #[serde(default)]
    pub made_settings: bool,
}

impl Attachment {
    pub fn from_environment() -> anyhow::Result<Option<Self>> {
        let (url, key) = match (variable("INTENTGATE_URL")?, variable("INTENTGATE_KEY")?) {
            (None, None) => return Ok(None),
            (Some(url), Some(key)) => (url, key),
            _ => bail!("set both INTENTGATE_URL and INTENTGATE_KEY, or neither for a gateway on this machine"),
        };
        let url = Url::parse(&url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.context("INTENTGATE_URL: expected an address like https://gate.example.com")?;
        ensure!(url.username().is_empty() && url.password().is_none(), "INTENTGATE_URL: it must hold no password");
        ensure!(key.bytes().all(|byte| byte.is_ascii_graphic()), "INTENTGATE_KEY: this is no key");
        Ok(Some(Self { url, key, is_local: false, made_settings: false }))
    }

    pub fn load(agent: CodingAgent) -> anyhow::Result<Option<Self>> {
        let path = path(agent)?;
        let stored = private::read(&path)?.map(|text| serde_json::from_str(&text)).transpose();
        // The parser's message may quote the key.
        stored.ok().with_context(|| format!("{} is damaged; delete it, and attach again", path.display()))
    }

    pub fn save(&self, agent: CodingAgent) -> anyhow::Result<()> {
        private::write(&path(agent)?, &serde_json::to_string_pretty(self)?)
    }

    pub fn delete(agent: CodingAgent) -> anyhow::Result<()> {
        private::remove(&path(agent)?)
    }

    /// For an error's message.
    pub fn name(&self) -> String {
        let log = local::log_file().ok().filter(|_| self.is_local);
        let log = log.map(|log| format!(", which logs to {}", log.display())).unwrap_or_default();
        format!("the gateway at {}{log}", self.base_url())
    }

    /// With no slash at its end.
    pub fn base_url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }
}

fn path(agent: CodingAgent) -> anyhow::Result<PathBuf> {
    Ok(private::folder()?.join(format!("{agent}.json")))
}

fn variable(name: &str) -> anyhow::Result<Option<String>> {
    match std::env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{name}: not valid UTF-8"),
    }
}
