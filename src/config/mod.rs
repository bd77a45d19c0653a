//! Reads the TOML file and the environment into settings.

mod mcp;
mod people;
mod proxy;
#[cfg(test)]
mod schema;
mod settings;

use std::path::{Path, PathBuf};

use figment::Figment;
use figment::providers::{Env, Serialized};
use serde_json::{Map, Value};

pub use mcp::{FlaggedOutputs, McpServerSettings, McpSettings};
pub use people::{OidcSettings, SlackApprover, SlackSettings};
pub use proxy::{Provider, ProxySettings, UpstreamSettings};
pub use settings::*;

use crate::json;

const ENV_PREFIX: &str = "INTENTGATE_";
const SECRETS: [&str; 3] = ["store.password", "oidc.client_secret", "slack.signing_secret"];

/// The tables that bear on a decision. The rest says where things run, and may differ between replicas.
const POLICY_TABLES: [&str; 9] =
    ["limits", "policy", "approvals", "plans", "catalogue", "compiler", "screening", "conversations", "hooks"];
const DEPLOYMENT_TABLES: [&str; 10] =
    ["server", "keys", "oidc", "slack", "journal", "webhooks", "store", "signing", "mcp", "proxy"];

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}, line {line}: {setting}: {cause}", path.display())]
    File { path: PathBuf, line: usize, setting: String, cause: String },
    #[error("{0}")]
    Invalid(String),
}

/// Settings, with what they were read from.
#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    /// The config file, if there is one, and then the catalogue file.
    pub sources: Vec<ConfigFile>,
    /// The JSON text of `[catalogue] file`.
    pub catalogue: Option<String>,
    /// Hex SHA-256 of this version, the policy tables and the catalogue.
    pub policy_digest: String,
    /// The deployment tables as they were given, so that a reload can tell which of them changed.
    pub deployment: Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
    syntax: Syntax,
}

#[derive(Debug, Clone, Copy)]
enum Syntax {
    Toml,
    Json,
}

impl Config {
    /// Reads `file`, or starts from the defaults, and applies the `INTENTGATE_TABLE__SETTING` variables.
    pub fn load(file: Option<&Path>) -> Result<Self, ConfigError> {
        let file = file.map(|path| ConfigFile::read(path, Syntax::Toml)).transpose()?;
        let table = file.as_ref().map(ConfigFile::parse).transpose()?.unwrap_or_default();
        let environment = Env::prefixed(ENV_PREFIX).filter(is_setting).split("__");
        // Other values are parsed, which would make a number of the password `007`.
        let secrets: Vec<_> = (environment.iter())
            .filter_map(|(name, secret)| Some((SECRETS.into_iter().find(|setting| name == *setting)?, secret)))
            .collect();
        let mut merged = Figment::from(Serialized::defaults(table)).merge(environment);
        for (setting, secret) in secrets {
            merged = merged.merge(Serialized::default(setting, secret));
        }
        let mut settings = Settings::of_merged(&merged)?;
        let mut policy: Map<String, Value> = merged.extract().map_err(merge_error)?;
        settings.validate().map_err(ConfigError::Invalid)?;

        let working_folder = std::env::current_dir().unwrap_or_default();
        settings.anchor_paths(file.as_ref().and_then(|file| file.path.parent()).unwrap_or(&working_folder));
        let catalogue =
            settings.catalogue.file.as_deref().map(|path| ConfigFile::read(path, Syntax::Json)).transpose()?;
        let catalogue_text = catalogue.as_ref().map(|source| without_bom(&source.text).to_owned());

        let deployment = DEPLOYMENT_TABLES.iter().filter_map(|name| policy.shift_remove_entry(*name)).collect();
        policy.insert("catalogue".into(), catalogue_text.clone().into());
        policy.insert("version".into(), env!("CARGO_PKG_VERSION").into());
        Ok(Self {
            settings,
            sources: file.into_iter().chain(catalogue).collect(),
            catalogue: catalogue_text,
            policy_digest: json::digest(&policy.into()),
            deployment,
        })
    }
}

impl Settings {
    /// What a file says to a gateway that has no `INTENTGATE_` variables.
    pub fn of_file(path: &Path) -> Result<Self, ConfigError> {
        let file = ConfigFile::read(path, Syntax::Toml)?;
        let mut settings = Self::of_merged(&Figment::from(Serialized::defaults(file.parse()?)))?;
        settings.validate().map_err(ConfigError::Invalid)?;
        settings.anchor_paths(file.path.parent().unwrap_or(path));
        Ok(settings)
    }

    /// By way of TOML, since a second deserialiser for every table would be a tenth of all the code to compile.
    fn of_merged(merged: &Figment) -> Result<Self, ConfigError> {
        let text = merged.extract::<toml::Table>().map_err(merge_error)?.to_string();
        let document = toml::Deserializer::parse(&text).map_err(|error| environment_error("", error.message()))?;
        serde_path_to_error::deserialize(document)
            .map_err(|error| environment_error(&error.path().to_string(), error.inner().message()))
    }
}

impl ConfigFile {
    /// Whether `text` gives the same values, whatever its comments, spacing and order of keys.
    pub fn says_the_same(&self, text: &str) -> bool {
        fn agree<T: PartialEq>(texts: [&str; 2], read: impl Fn(&str) -> Option<T>) -> bool {
            let [ours, theirs] = texts.map(without_bom).map(read);
            ours.is_some() && ours == theirs
        }
        text == self.text
            || match self.syntax {
                Syntax::Toml => agree([&self.text, text], |text| text.parse::<toml::Table>().ok()),
                Syntax::Json => agree([&self.text, text], |text| serde_json::from_str::<Value>(text).ok()),
            }
    }

    fn read(path: &Path, syntax: Syntax) -> Result<Self, ConfigError> {
        let unreadable = |cause| ConfigError::Unreadable { path: path.to_owned(), cause };
        let text = std::fs::read_to_string(path).map_err(unreadable)?;
        Ok(Self { path: std::path::absolute(path).map_err(unreadable)?, text, syntax })
    }

    /// Checks the file alone against the settings' types, since only this step knows lines.
    fn parse(&self) -> Result<toml::Table, ConfigError> {
        // toml's own message quotes the line, which may hold a secret.
        let locate = |setting: String, error: &toml::de::Error| {
            let before = error.span().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            ConfigError::File { path: self.path.clone(), line, setting, cause: without_value(error.message()) }
        };
        let syntax = |error| locate("not valid TOML".into(), &error);
        serde_path_to_error::deserialize::<_, Settings>(toml::Deserializer::parse(&self.text).map_err(syntax)?)
            .map_err(|error| locate(error.path().to_string(), error.inner()))?;
        self.text.parse().map_err(syntax)
    }
}

fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Other variables with the prefix belong to clients (`INTENTGATE_URL`) or to Kubernetes (`INTENTGATE_PORT`).
fn is_setting(name: &figment::value::UncasedStr) -> bool {
    name.as_str().contains("__") || POLICY_TABLES.iter().chain(&DEPLOYMENT_TABLES).any(|table| name.starts_with(table))
}

fn merge_error(error: figment::Error) -> ConfigError {
    environment_error(&error.path.join("."), &error.kind.to_string())
}

fn environment_error(setting: &str, cause: &str) -> ConfigError {
    let variable = setting.split('[').next().unwrap_or_default().replace('.', "__").to_uppercase();
    ConfigError::Invalid(format!("environment variable {ENV_PREFIX}{variable}: {}", without_value(cause)))
}

/// serde quotes a string of the wrong type, and that may be a secret in the wrong place.
fn without_value(message: &str) -> String {
    match (message.split_once("string \""), message.rsplit_once("\", expected ")) {
        (Some((before, _)), Some((_, expected))) => format!("{before}string, expected {expected}"),
        _ => message.to_owned(),
    }
}
