//! `[mcp]`: the servers behind the proxy.

use std::collections::{BTreeMap, HashSet};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use smart_default::SmartDefault;
use url::Url;

use super::settings::{count, is_plain_name, seconds};
use super::{ENV_PREFIX, MEBIBYTE};
use crate::tool::ActionName;

const MAX_NAME_BYTES: usize = 32;

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    /// Common clients give a request up after 60 seconds.
    #[default(30)]
    pub approval_wait_seconds: u16,
    pub flagged_outputs: FlaggedOutputs,
    #[default(seconds(60))]
    pub refresh_seconds: NonZeroU32,
    /// Beside loopback and `server.public_url`.
    pub allowed_origins: Vec<Url>,
    /// What agents call the gateway in their own lists of MCP servers.
    #[default("intentgate".into())]
    pub known_as: String,
    pub servers: Vec<McpServerSettings>,
}

/// What the model gets when screening flags a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlaggedOutputs {
    #[default]
    Withhold,
    Warn,
}

#[derive(Debug, Clone, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServerSettings {
    pub name: String,
    /// Empty: the only tenant.
    pub tenants: Vec<String>,
    pub command: Vec<String>,
    pub working_dir: PathBuf,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub url: Option<Url>,
    pub headers: BTreeMap<String, String>,
    #[default(NonZeroU32::new(60_000).unwrap_or(NonZeroU32::MIN))]
    pub timeout_ms: NonZeroU32,
    #[default(count(2 * MEBIBYTE))]
    pub max_result_bytes: NonZeroUsize,
    #[default(count(64))]
    pub max_concurrent_calls: NonZeroUsize,
    pub sampling: bool,
    pub trusted: bool,
    pub prefix: bool,
    #[default(true)]
    pub accept_new_tools: bool,
    pub accepted_digests: Vec<String>,
}

impl McpSettings {
    pub(super) fn anchor_paths(&mut self, folder: &Path) {
        for server in &mut self.servers {
            server.working_dir = folder.join(&server.working_dir);
        }
    }

    pub(super) fn validate(&self, tenants: usize) -> Result<(), String> {
        let mut names = HashSet::new();
        for (index, server) in self.servers.iter().enumerate() {
            server.validate().map_err(|cause| format!("servers[{index}].{cause}"))?;
            if tenants > 1 && server.tenants.is_empty() {
                return Err(format!(
                    "servers[{index}].tenants: the keys belong to {tenants} tenants, so name those that may use `{}`",
                    server.name
                ));
            }
            if !names.insert(ActionName::new(&server.name)) {
                return Err(format!("servers[{index}].name: an earlier server is called `{}` too", server.name));
            }
        }
        Ok(())
    }
}

impl McpServerSettings {
    /// Whether a server that was started with `other` can go on running under these settings.
    pub fn runs_like(&self, other: &Self) -> bool {
        let Self { trusted, prefix, accept_new_tools, .. } = *self;
        let (tenants, accepted_digests) = (self.tenants.clone(), self.accepted_digests.clone());
        *self == Self { tenants, trusted, prefix, accept_new_tools, accepted_digests, ..other.clone() }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.get().into())
    }

    pub fn accepts(&self, digest: &str) -> bool {
        self.accepted_digests.iter().any(|accepted| accepted.eq_ignore_ascii_case(digest))
    }

    /// The error names the header and never quotes its value.
    pub fn http_headers(&self) -> Result<HeaderMap, String> {
        let parse = |name: &str, value: &str| {
            let mut value = HeaderValue::from_str(value).ok()?;
            value.set_sensitive(true);
            Some((name.parse::<HeaderName>().ok()?, value))
        };
        (self.headers.iter())
            .map(|(name, value)| parse(name, value).ok_or_else(|| format!("headers.{name}: not a valid HTTP header")))
            .collect()
    }

    fn validate(&self) -> Result<(), String> {
        // The name may become part of a tool's, and model APIs take only these characters there.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if !(1..=MAX_NAME_BYTES).contains(&self.name.len()) || !self.name.bytes().all(is_plain) {
            return Err(format!("name: must be 1 to {MAX_NAME_BYTES} letters, digits, `_` or `-`"));
        }
        let is_digest = |text: &String| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_environment = !self.env.is_empty() || !self.pass_env.is_empty();
        let fault = match &self.url {
            url if url.is_some() != self.command.is_empty() => "command: give either `command` or `url`",
            Some(url) if !["http", "https"].contains(&url.scheme()) => "url: must start with http:// or https://",
            Some(_) if has_environment => "env: only a server with a `command` has an environment",
            None if !self.headers.is_empty() => "headers: only a server with a `url` is sent headers",
            _ if self.pass_env.iter().any(|name| name.to_uppercase().starts_with(ENV_PREFIX)) => {
                "pass_env: the gateway's own variables are never passed on"
            }
            _ if !self.tenants.iter().all(|tenant| is_plain_name(tenant)) => "tenants: each must be a tenant's name",
            _ if !self.accepted_digests.iter().all(is_digest) => "accepted_digests: each must be 64 hex digits",
            _ => return self.http_headers().map(drop),
        };
        Err(fault.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(servers: &str) -> McpSettings {
        toml::from_str(&format!("servers = [{servers}]")).unwrap()
    }

    #[test]
    fn a_server_that_cannot_work_is_refused_by_its_setting() {
        for (servers, setting) in [
            (r#"{command = ["x"]}"#, "[0].name"),
            (r#"{name = "a b", command = ["x"]}"#, "[0].name"),
            (r#"{name = "a", command = ["x"]}, {name = "A", command = ["y"]}"#, "[1].name"),
            (r#"{name = "a"}"#, "[0].command"),
            (r#"{name = "a", command = ["x"], url = "http://a.test"}"#, "[0].command"),
            (r#"{name = "a", url = "ftp://a.test"}"#, "[0].url"),
            (r#"{name = "a", url = "http://a.test", env = {A = "1"}}"#, "[0].env"),
            (r#"{name = "a", url = "http://a.test", headers = {A = "1\n2"}}"#, "[0].headers.A"),
            (r#"{name = "a", command = ["x"], headers = {A = "1"}}"#, "[0].headers"),
            (r#"{name = "a", command = ["x"], pass_env = ["INTENTGATE_STORE__URL"]}"#, "[0].pass_env"),
            (r#"{name = "a", command = ["x"], tenants = ["*"]}"#, "[0].tenants"),
            (r#"{name = "a", command = ["x"], accepted_digests = ["abc"]}"#, "[0].accepted_digests"),
        ] {
            let cause = read(servers).validate(1).unwrap_err();
            assert!(cause.starts_with(&format!("servers{setting}:")), "{servers}: {cause}");
        }
    }
}
