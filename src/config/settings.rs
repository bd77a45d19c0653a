//! Every setting and its default. `config/intentgate.toml` explains each, and a test keeps the two alike.

use std::collections::{BTreeSet, HashSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use url::Url;

use super::{McpServerSettings, McpSettings, OidcSettings, ProxySettings, SlackSettings};
use crate::compiler::CompilerSettings;
use crate::conversation::ConversationSettings;
use crate::decide::PolicySettings;
use crate::screen::ScreeningSettings;
use crate::tool::AgentProfile;

pub const MEBIBYTE: usize = 1 << 20;

/// Without a bearer key a body can only be a form of the approver's page, or a click in Slack.
pub const ANONYMOUS_BODY_BYTES: usize = 64 << 10;

/// serde_json stops at 128 levels, and our own envelopes wrap a few more around a payload.
const MAX_JSON_DEPTH: usize = 100;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub server: ServerSettings,
    pub keys: Vec<KeySettings>,
    pub oidc: Option<OidcSettings>,
    pub slack: Option<SlackSettings>,
    pub limits: LimitSettings,
    pub policy: PolicySettings,
    pub approvals: ApprovalSettings,
    pub plans: PlanSettings,
    pub catalogue: CatalogueSettings,
    pub compiler: CompilerSettings,
    pub screening: ScreeningSettings,
    pub conversations: ConversationSettings,
    pub journal: JournalSettings,
    pub webhooks: Vec<WebhookSettings>,
    pub store: StoreSettings,
    pub signing: SigningSettings,
    pub hooks: HookSettings,
    pub mcp: McpSettings,
    pub proxy: ProxySettings,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    #[default((Ipv4Addr::LOCALHOST, 8080).into())]
    pub listen: SocketAddr,
    #[default("data".into())]
    pub data_dir: PathBuf,
    pub public_url: Option<Url>,
    #[default(count(8192))]
    pub max_connections: NonZeroUsize,
    #[default(seconds(30))]
    pub read_timeout_seconds: NonZeroU32,
    #[default("info".into())]
    pub log_level: String,
    pub log_format: LogFormat,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeySettings {
    pub name: String,
    pub role: Role,
    #[serde(default = "default_tenant")]
    pub tenant: String,
    #[serde(with = "hex")]
    pub sha256: [u8; 32],
    /// Left out: `policy.profile`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<AgentProfile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Agent,
    Approver,
    Admin,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    #[default(1000)]
    pub requests_per_second: u32,
    pub min_interval_ms: u32,
    pub actions_per_day: u32,
    #[default(1000)]
    pub waiting_polls: u32,
    #[default(count(MEBIBYTE))]
    pub body_bytes: NonZeroUsize,
    #[default(count(64))]
    pub json_depth: NonZeroUsize,
    #[default(count(512))]
    pub tools: NonZeroUsize,
    #[default(count(256))]
    pub nodes: NonZeroUsize,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    #[default(true)]
    pub enabled: bool,
    #[default(seconds(300))]
    pub ttl_seconds: NonZeroU32,
    #[default(HIGH_IMPACT_ACTIONS.map(String::from).into())]
    pub actions: Vec<String>,
    pub skip_when_planned: bool,
    #[default(count(1000))]
    pub max_pending: NonZeroUsize,
    #[default(count(10_000))]
    pub max_per_tenant: NonZeroUsize,
    #[default(count(64))]
    pub max_mb_per_tenant: NonZeroUsize,
}

const HIGH_IMPACT_ACTIONS: [&str; 13] = [
    "DEPLOY",
    "DELETE_FILE",
    "DROP_DATABASE",
    "MERGE_CODE",
    "TRANSFER_FUNDS",
    "MODIFY_ACCESS",
    "SEND_EMAIL",
    "PUBLISH",
    "EXECUTE_MIGRATION",
    "REVOKE_KEY",
    "SHUTDOWN",
    "RESTART",
    "ESCALATE_PRIVILEGES",
];

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSettings {
    #[default(seconds(3600))]
    pub ttl_seconds: NonZeroU32,
    #[default(count(10_000))]
    pub max_per_tenant: NonZeroUsize,
    #[default(count(256))]
    pub max_mb_per_tenant: NonZeroUsize,
    #[default(count(128 * MEBIBYTE))]
    pub provenance_bytes: NonZeroUsize,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CatalogueSettings {
    pub file: Option<PathBuf>,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JournalSettings {
    pub format: JournalFormat,
    #[default(count(50))]
    pub rotate_mb: NonZeroUsize,
    #[default(200)]
    pub keep_files: usize,
    #[default(1000)]
    pub sync_ms: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalFormat {
    #[default]
    Json,
    Cef,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookSettings {
    pub url: String,
    pub secret: Option<String>,
    pub events: Option<Vec<String>>,
    pub tenant: Option<String>,
    pub format: WebhookFormat,
    pub buttons: bool,
    #[default(72)]
    pub retry_hours: u16,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSettings {
    pub url: Option<String>,
    pub password: Option<String>,
    pub sentinels: Vec<String>,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    #[default("intentgate".into())]
    pub prefix: String,
    #[default(count(100_000))]
    pub events_per_tenant: NonZeroUsize,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SigningSettings {
    pub key_file: Option<PathBuf>,
    pub previous_key_files: Vec<PathBuf>,
}

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    #[default(120)]
    pub approval_wait_seconds: u32,
    #[default(true)]
    pub ask_in_terminal: bool,
}

impl ServerSettings {
    /// Where links to the pages start. No browser opens `0.0.0.0`, while `localhost` reaches a published port.
    pub fn base_url(&self) -> String {
        match &self.public_url {
            Some(url) => url.as_str().trim_end_matches('/').into(),
            None if self.listen.ip().is_unspecified() => format!("http://localhost:{}", self.listen.port()),
            None => format!("http://{}", self.listen),
        }
    }

    pub fn approval_url(&self, id: &str) -> String {
        format!("{}/ui/approvals/{id}", self.base_url())
    }
}

impl Settings {
    pub fn signing_key_file(&self) -> PathBuf {
        self.signing.key_file.clone().unwrap_or_else(|| self.server.data_dir.join("signing.pem"))
    }

    pub fn journal_folder(&self) -> PathBuf {
        self.server.data_dir.join("journal")
    }

    pub fn tenants(&self) -> BTreeSet<&str> {
        self.keys.iter().map(|key| key.tenant.as_str()).collect()
    }

    /// The tenants that may see and call a server's tools.
    pub fn tenants_of(&self, server: &McpServerSettings) -> BTreeSet<&str> {
        let mut tenants = self.tenants();
        if !server.tenants.is_empty() || tenants.len() > 1 {
            tenants.retain(|tenant| server.tenants.iter().any(|named| named == tenant));
        }
        tenants
    }

    /// Takes over the tables that a running gateway cannot change.
    pub fn keep_deployment(&mut self, running: &Self) {
        self.server = running.server.clone();
        self.journal = running.journal.clone();
        self.store = running.store.clone();
        self.signing = running.signing.clone();
    }

    /// Makes relative paths start at `folder`, so that a config means the same from any working directory.
    pub(super) fn anchor_paths(&mut self, folder: &Path) {
        let StoreSettings { ca_file, cert_file, key_file, .. } = &mut self.store;
        let optional = [&mut self.catalogue.file, ca_file, cert_file, key_file, &mut self.signing.key_file];
        let paths = optional.into_iter().flatten().chain(&mut self.signing.previous_key_files);
        for path in paths.chain([&mut self.server.data_dir]) {
            *path = folder.join(&*path);
        }
        self.mcp.anchor_paths(folder);
    }

    /// What the types cannot check. The message starts with the setting.
    pub(super) fn validate(&self) -> Result<(), String> {
        self.compiler.validate().map_err(|cause| format!("compiler.{cause}"))?;
        self.screening.validate().map_err(|cause| format!("screening.{cause}"))?;
        self.mcp.validate(self.tenants().len()).map_err(|cause| format!("mcp.{cause}"))?;
        self.proxy.validate().map_err(|cause| format!("proxy.{cause}"))?;
        let tenants = self.tenants();
        self.oidc.iter().try_for_each(|oidc| oidc.validate(&tenants)).map_err(|cause| format!("oidc.{cause}"))?;
        self.slack.iter().try_for_each(|slack| slack.validate(&tenants)).map_err(|cause| format!("slack.{cause}"))?;
        if self.limits.json_depth.get() > MAX_JSON_DEPTH {
            return Err(format!("limits.json_depth: at most {MAX_JSON_DEPTH}"));
        }
        if self.server.log_level.parse::<tracing::level_filters::LevelFilter>().is_err() {
            return Err("server.log_level: one of off, error, warn, info, debug or trace".into());
        }
        if self.journal.keep_files == 1 {
            return Err("journal.keep_files: at least 2, or 0 to keep every file".into());
        }
        let (mut names, mut digests) = (HashSet::new(), HashSet::new());
        for (index, key) in self.keys.iter().enumerate() {
            key.validate().map_err(|cause| format!("keys[{index}].{cause}"))?;
            if !names.insert((&key.tenant, &key.name)) {
                return Err(format!("keys[{index}].name: `{}` is used twice in tenant `{}`", key.name, key.tenant));
            }
            if !digests.insert(key.sha256) {
                return Err(format!("keys[{index}].sha256: an earlier key has the same digest"));
            }
        }
        Ok(())
    }
}

impl KeySettings {
    pub fn validate(&self) -> Result<(), String> {
        for (field, name) in [("name", &self.name), ("tenant", &self.tenant)] {
            if !is_plain_name(name) {
                return Err(format!("{field}: must be 1 to 128 bytes, with none of \" \\ : *"));
            }
        }
        Ok(())
    }
}

/// Names go unescaped into store keys and are read back from journal lines, hence the characters left out.
pub fn is_plain_name(name: &str) -> bool {
    (1..=128).contains(&name.len()) && !name.contains(|letter: char| letter.is_control() || "\"\\:*".contains(letter))
}

pub fn default_tenant() -> String {
    "default".into()
}

pub(super) fn count(value: usize) -> NonZeroUsize {
    NonZeroUsize::new(value).unwrap_or(NonZeroUsize::MIN)
}

pub(super) fn seconds(value: u32) -> NonZeroU32 {
    NonZeroU32::new(value).unwrap_or(NonZeroU32::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_name_an_address_that_a_browser_opens() {
        for (listen, expected) in [
            ("0.0.0.0:8080", "http://localhost:8080"),
            ("[::]:81", "http://localhost:81"),
            ("127.0.0.1:82", "http://127.0.0.1:82"),
        ] {
            assert_eq!(ServerSettings { listen: listen.parse().unwrap(), ..Default::default() }.base_url(), expected);
        }
    }
}
