//! Everything that a config decides, built once into a value that no route can change.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::seal::Seal;
use crate::config::{Config, ConfigError, MEBIBYTE, Settings};
use crate::conversation::Guard;
use crate::decide::{OwnAddress, Policy, Verdict, Work};
use crate::events::webhook::Endpoint;
use crate::events::webhook::slack::SlackApp;
use crate::identity::{Keyring, Oidc};
use crate::store::{Bounds, Keeping, RedisStore, ToolCache, ToolSet};
use crate::tool::{AgentProfile, Catalogue};

pub struct Sealed {
    pub settings: Settings,
    pub digest: String,
    pub(super) policy: Policy,
    pub(super) guard: Guard,
    pub(super) keyring: Arc<Keyring>,
    pub(super) oidc: Option<Arc<Oidc>>,
    pub slack: Option<Arc<SlackApp>>,
    /// By tenant and name, for the keys that have their own.
    profiles: HashMap<String, HashMap<String, AgentProfile>>,
    pub(super) tools: ToolCache,
    pub(super) catalogue: Arc<ToolSet>,
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) seal: Seal,
    pub(super) deployment: Map<String, Value>,
}

impl Sealed {
    /// Checks all that a config says, and writes nothing.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        let Config { settings, sources, catalogue, policy_digest, deployment } = config;
        let invalid = |table: &str, cause: &dyn std::fmt::Display| ConfigError::Invalid(format!("{table}{cause}"));
        let own_files: Vec<PathBuf> = (sources.iter().map(|source| source.path.clone()))
            .chain(std::env::current_exe())
            .chain([settings.server.data_dir.clone(), settings.signing_key_file()])
            .chain(settings.store.key_file.clone())
            .chain(settings.signing.previous_key_files.iter().cloned())
            .collect();
        let tools = ToolCache::new(settings.policy.tools.clone());
        let catalogue = tools.load(catalogue.as_deref().unwrap_or(Catalogue::BUILT_IN));
        if let Some(url) = &settings.store.url {
            RedisStore::check(url, &settings.store).map_err(|cause| invalid("", &cause))?;
        }
        let mut profiles = HashMap::<_, HashMap<_, _>>::new();
        for (key, profile) in settings.keys.iter().filter_map(|key| Some((key, key.profile?))) {
            profiles.entry(key.tenant.clone()).or_default().insert(key.name.clone(), profile);
        }
        let slack = SlackApp::new(&settings).map(Arc::new);
        Ok(Self {
            profiles,
            digest: policy_digest,
            policy: Policy::new(&settings.policy, &settings.approvals.actions, &own_files)
                .map_err(|cause| invalid("", &cause))?
                .served_at(OwnAddress {
                    port: Some(settings.server.listen.port()),
                    public_url: settings.server.public_url.clone(),
                })
                .for_sessions(settings.approvals.skip_when_planned, settings.plans.provenance_bytes.get()),
            guard: Guard::new(&settings.conversations).map_err(|cause| invalid("conversations.", &cause))?,
            keyring: Arc::new(Keyring::new(&settings)),
            catalogue: catalogue.map_err(|cause| invalid("catalogue.file: ", &cause))?,
            tools,
            endpoints: Endpoint::all(&settings, slack.as_deref()).map_err(ConfigError::Invalid)?,
            slack,
            oidc: Oidc::new(&settings),
            seal: Seal::new(sources),
            deployment,
            settings,
        })
    }

    /// What the coding profile makes of a command after one turn. Nothing is run or recorded.
    pub fn rehearse(&self, command: &str, prompt: &str, workspace: &str) -> (Verdict, Option<Work>) {
        self.policy.rehearse(command, prompt, workspace)
    }

    /// The profile under which the calls of a key are judged.
    pub fn profile_of(&self, key: &str, tenant: &str) -> AgentProfile {
        let own = self.profiles.get(tenant).and_then(|keys| keys.get(key));
        own.copied().unwrap_or(self.settings.policy.profile)
    }

    pub(super) fn session_keeping(&self) -> Keeping {
        let plans = &self.settings.plans;
        let bytes = plans.max_mb_per_tenant.get().saturating_mul(MEBIBYTE);
        Keeping {
            idle: Duration::from_secs(plans.ttl_seconds.get().into()),
            bounds: Bounds { count: plans.max_per_tenant.get(), bytes },
        }
    }

    pub(super) fn approval_bounds(&self) -> Bounds {
        let approvals = &self.settings.approvals;
        Bounds {
            count: approvals.max_per_tenant.get(),
            bytes: approvals.max_mb_per_tenant.get().saturating_mul(MEBIBYTE),
        }
    }
}
