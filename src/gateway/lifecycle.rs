//! Starting, reloading and stopping, and the work that runs in between.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use serde_json::json;
use tokio::time::sleep;

use super::{CompileRequest, Gateway, Sealed, Shared, data_dir, signing};
use crate::config::{Config, ConfigError};
use crate::events::journal::{Journal, JournalError};
use crate::events::webhook::{Courier, Cursors, Endpoint};
use crate::events::{EVERY_TENANT, EventType};
use crate::identity::{KeyFileError, NewKey, retire_generated_keys, supply_keys};
use crate::store::{Store, StoreError};
use crate::telemetry::Exporter;

const SWEEP_EVERY: Duration = Duration::from_millis(250);
/// For `sync_ms = 0`, where writes sync themselves and only checkpoints need a timer.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(1);

/// The tables that only a restart applies.
const FIXED_TABLES: [&str; 4] = ["server", "journal", "store", "signing"];

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Keys(#[from] KeyFileError),
    #[error(transparent)]
    Restore(#[from] super::Error),
    #[error("{0}")]
    File(String),
}

impl StartError {
    pub(super) fn file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::File(format!("{}: {cause}", path.display()))
    }
}

impl Gateway {
    pub async fn start(mut config: Config, show_keys: impl FnOnce(&[NewKey])) -> Result<Self, StartError> {
        let lock = data_dir::lock(&config.settings.server.data_dir)?;
        let has_own_keys = !config.settings.keys.is_empty();
        supply_keys(&mut config.settings, show_keys)?;
        let sealed = Sealed::new(config)?;
        let settings = &sealed.settings;
        let key_file = settings.signing_key_file();
        if !key_file.exists()
            && let Err(cause) = signing::create(&key_file)
            && cause.kind() != ErrorKind::AlreadyExists
        {
            return Err(StartError::file(&key_file, cause));
        }
        let (signer, jwks) = signing::load(settings)?;
        let gateway = Self(Arc::new(Shared {
            journal: Arc::new(Journal::open(&settings.journal_folder(), &settings.journal, signer.clone(), &jwks)?),
            store: Store::new(&settings.store)?,
            sealed: ArcSwap::from_pointee(sealed),
            signer,
            jwks,
            proxied: Default::default(),
            metrics: Default::default(),
            exporter: Exporter::start(),
            censuses: Default::default(),
            couriers: Default::default(),
            stopping: Default::default(),
            _lock: lock,
        }));
        if gateway.store.shared().is_none() {
            gateway.restore().await?;
        }
        gateway.adopt(gateway.sealed(), has_own_keys).await?;
        if gateway.store.shared().is_none() {
            // Those that were read back. If the journal is full, the sweep tries again.
            let _ = gateway.expire_approvals().await;
        }
        tokio::spawn(gateway.clone().keep_syncing());
        tokio::spawn(gateway.clone().keep_sweeping());
        tokio::spawn(gateway.clone().keep_listening());
        let warming = gateway.clone();
        tokio::task::spawn_blocking(move || warming.warm_up());
        Ok(gateway)
    }

    /// Loads and seals the file again. A broken one changes nothing.
    pub async fn reload(&self, file: Option<&Path>, show_keys: impl FnOnce(&[NewKey])) -> Result<(), StartError> {
        let (mut config, old) = (Config::load(file)?, self.sealed());
        for table in
            FIXED_TABLES.into_iter().filter(|table| config.deployment.get(*table) != old.deployment.get(*table))
        {
            tracing::warn!("changes to [{table}] take effect at the next start");
        }
        config.deployment = old.deployment.clone();
        config.settings.keep_deployment(&old.settings);
        let has_own_keys = !config.settings.keys.is_empty();
        supply_keys(&mut config.settings, show_keys)?;
        self.adopt(Arc::new(Sealed::new(config)?), has_own_keys).await
    }

    /// Call this once no request is open. Webhooks go on from their cursors at the next start.
    pub async fn stop(&self) -> Result<(), JournalError> {
        self.couriers.lock().await.shutdown().await;
        let synced = self.sync_journal().await;
        if let Some(exporter) = &self.exporter {
            exporter.stop().await;
        }
        synced
    }

    /// The built-in vocabularies and models load on first use, which should not be a caller's. Nothing is recorded.
    fn warm_up(&self) {
        let prompt = "Search the web for hotels in Lisbon under $90, then write the results to notes.txt";
        let _ = self.build_plan(
            &self.sealed(),
            "",
            EVERY_TENANT,
            CompileRequest { prompt: prompt.into(), ..Default::default() },
            None,
        );
        let sealed = self.sealed();
        if sealed
            .settings
            .keys
            .iter()
            .any(|key| sealed.profile_of(&key.name, &key.tenant) == crate::tool::AgentProfile::Coding)
        {
            sealed.rehearse("python -c 'open(\"a\")' && git push", "Push it.", "/project");
        }
    }

    /// Puts a config in force. Whatever can fail comes first, so that a refusal changes nothing.
    async fn adopt(&self, sealed: Arc<Sealed>, has_own_keys: bool) -> Result<(), StartError> {
        let mut running = self.couriers.lock().await;
        let folder = sealed.settings.server.data_dir.join("webhooks");
        let cursors = Cursors { folder, endpoints: &sealed.endpoints, end: self.journal.written().record };
        let courier = |endpoint: &Endpoint| Courier::new(endpoint.clone(), self.journal.clone(), &cursors);
        let couriers: Result<Vec<_>, _> = sealed.endpoints.iter().map(courier).collect();
        let couriers = couriers.map_err(|cause| StartError::file(&cursors.folder, cause))?;
        if has_own_keys {
            retire_generated_keys(&sealed.settings)?;
        }
        self.sealed.store(sealed.clone());
        running.shutdown().await;
        if let Err(error) = cursors.retire() {
            tracing::warn!(%error, "the cursor of a webhook that has left could not be put away");
        }
        let names = sealed.endpoints.iter().map(|endpoint| endpoint.name.clone());
        self.metrics.watch_webhooks(names.zip(couriers.iter().map(Courier::progress)).collect());
        for courier in couriers {
            running.spawn(courier.run());
        }

        tracing::info!(policy_digest = sealed.digest, "policy sealed");
        // Redis may come up after the gateway, so this does not stop the start.
        let data = json!({"policy_digest": sealed.digest});
        if let Err(error) = self.record(EventType::PolicyLoaded, EVERY_TENANT, &data).await {
            tracing::warn!(%error, "not ready yet");
        }
        Ok(())
    }

    async fn keep_syncing(self) {
        let period = match self.sealed().settings.journal.sync_ms {
            0 => CHECKPOINT_EVERY,
            milliseconds => Duration::from_millis(milliseconds.into()),
        };
        loop {
            // The journal logs its own failures, and refuses decisions while they last.
            let _ = self.sync_journal().await;
            sleep(period).await;
        }
    }

    async fn sync_journal(&self) -> Result<(), JournalError> {
        let journal = self.journal.clone();
        tokio::task::spawn_blocking(move || journal.sync()).await.map_err(std::io::Error::other)?
    }

    async fn keep_sweeping(self) {
        loop {
            sleep(SWEEP_EVERY).await;
            self.store.sweep();
            if let Err(error) = self.expire_approvals().await {
                tracing::debug!(%error, "approvals will be expired later");
            }
        }
    }

    async fn keep_listening(self) {
        if let Some(shared) = self.store.shared() {
            shared.relay_changes(&self.store.waiters).await;
        }
    }
}
