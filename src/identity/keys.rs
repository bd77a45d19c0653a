//! API keys. Only their SHA-256 is ever kept.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use crate::config::{KeySettings, Role, Settings, default_tenant};
use crate::files::replace_file;
use crate::telemetry::Trace;

const GENERATED_KEYS_FILE: &str = "keys.toml";
const GENERATED_KEYS_FORMAT: u32 = 1;

/// Whoever holds a configured key, or a person whom the identity provider or Slack vouches for.
#[derive(Debug, Clone)]
pub struct Caller {
    pub name: String,
    pub tenant: String,
    pub role: Role,
    pub rate_counter: String,
    pub waits: Arc<Semaphore>,
    /// Of the request at hand. It travels with the caller, and so into every task that works for it.
    pub trace: Trace,
}

impl Caller {
    /// A person has a rate of their own, and no route of theirs waits.
    pub fn person(name: String, tenant: String, role: Role) -> Self {
        let rate_counter = format!("rate:{tenant}:person:{name}");
        Self { name, tenant, role, rate_counter, waits: Arc::new(Semaphore::new(0)), trace: Trace::default() }
    }

    pub fn in_request(&self, trace: Trace) -> Arc<Self> {
        Arc::new(Self { trace, ..self.clone() })
    }
}

/// By the key's digest. A lookup's timing can tell only about that, which gives nothing of the key away.
pub struct Keyring(HashMap<[u8; 32], Arc<Caller>>);

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct KeyFileError {
    path: PathBuf,
    cause: String,
}

impl KeyFileError {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl Keyring {
    pub fn new(settings: &Settings) -> Self {
        let waits = match settings.limits.waiting_polls {
            0 => Semaphore::MAX_PERMITS,
            limit => limit as usize,
        };
        let caller = |key: &KeySettings| Caller {
            name: key.name.clone(),
            tenant: key.tenant.clone(),
            role: key.role,
            rate_counter: format!("rate:{}:{}", key.tenant, key.name),
            waits: Arc::new(Semaphore::new(waits)),
            trace: Trace::default(),
        };
        Self(settings.keys.iter().map(|key| (key.sha256, Arc::new(caller(key)))).collect())
    }

    pub fn identify(&self, key: &str) -> Option<Arc<Caller>> {
        self.0.get(Sha256::digest(key).as_slice()).cloned()
    }

    /// A key's digest and its holder.
    pub(super) fn named(&self, tenant: &str, name: &str) -> Option<(&[u8; 32], &Arc<Caller>)> {
        self.0.iter().find(|(_, caller)| caller.tenant == tenant && caller.name == name)
    }
}

/// A key that has just been made, and is shown this once.
pub struct NewKey {
    pub secret: String,
    pub settings: KeySettings,
}

impl NewKey {
    pub fn new(name: String, role: Role, tenant: String) -> Self {
        let secret = format!("ig_{}", hex::encode(rand::random::<[u8; 24]>()));
        let sha256 = Sha256::digest(&secret).into();
        Self { settings: KeySettings { name, role, tenant, sha256, profile: None }, secret }
    }
}

#[derive(Serialize, Deserialize)]
struct GeneratedKeys {
    format: u32,
    keys: Vec<KeySettings>,
}

/// Gives a config without keys those of its data directory.
///
/// Keys that have to be made go to `show` at once, since a later error must not lose them.
pub fn supply_keys(settings: &mut Settings, show: impl FnOnce(&[NewKey])) -> Result<(), KeyFileError> {
    if !settings.keys.is_empty() {
        return Ok(());
    }
    let path = settings.server.data_dir.join(GENERATED_KEYS_FILE);
    if !path.exists() {
        show(&generate(&path)?);
    }
    let text = std::fs::read_to_string(&path).map_err(|cause| KeyFileError::new(&path, cause))?;
    let stored: GeneratedKeys = toml::from_str(&text).map_err(|cause| KeyFileError::new(&path, cause.message()))?;
    if stored.format != GENERATED_KEYS_FORMAT {
        return Err(KeyFileError::new(&path, "it was written by a newer intentgate"));
    }
    stored.keys.iter().try_for_each(KeySettings::validate).map_err(|cause| KeyFileError::new(&path, cause))?;
    settings.keys = stored.keys;
    Ok(())
}

/// Once a config has keys of its own, removing them must not bring those of a first start back.
pub fn retire_generated_keys(settings: &Settings) -> Result<(), KeyFileError> {
    let path = settings.server.data_dir.join(GENERATED_KEYS_FILE);
    match std::fs::remove_file(&path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(KeyFileError::new(&path, cause)),
        _ => Ok(()),
    }
}

fn generate(path: &Path) -> Result<Vec<NewKey>, KeyFileError> {
    let made =
        [Role::Agent, Role::Approver, Role::Admin].map(|role| NewKey::new(role.to_string(), role, default_tenant()));
    let stored =
        GeneratedKeys { format: GENERATED_KEYS_FORMAT, keys: made.iter().map(|key| key.settings.clone()).collect() };
    let text = toml::to_string(&stored).map_err(|cause| KeyFileError::new(path, cause))?;
    replace_file(path, text.as_bytes()).map_err(|cause| KeyFileError::new(path, cause))?;
    Ok(made.into())
}
