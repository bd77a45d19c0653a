//! The store that replicas share. Every change is one Lua script, so it is atomic, and updates compare and swap.
//!
//! Keys start with `PREFIX:v1:`; the number is the version of this layout. Tenant names hold no colon.

mod approvals;
mod events;
mod records;

use std::time::Duration;

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, FromRedisValue, Script, ScriptInvocation, TlsCertificates};

use self::records::Records;
use super::{Result, StoreError};
use crate::config::StoreSettings;

const LAYOUT_VERSION: u32 = 1;
const TIMEOUT: Duration = Duration::from_secs(2);

pub struct RedisStore {
    client: Client,
    connection: ConnectionManager,
    prefix: String,
    events_per_tenant: usize,
    records: Records,
    scripts: Scripts,
}

struct Scripts {
    count: Script,
    swap_record: Script,
    open_approval: Script,
    swap_approval: Script,
    list_approvals: Script,
    publish_event: Script,
}

impl RedisStore {
    pub(super) fn new(url: &str, settings: &StoreSettings) -> Result<Self> {
        let client = Self::client(url, settings)?;
        // One attempt to connect per use: a request fails at once, and the next one tries again.
        let config = ConnectionManagerConfig::new().set_number_of_retries(0);
        let config = config.set_connection_timeout(Some(TIMEOUT)).set_response_timeout(Some(TIMEOUT));
        Ok(Self {
            connection: ConnectionManager::new_lazy_with_config(client.clone(), config)?,
            client,
            prefix: format!("{}:v{LAYOUT_VERSION}:", settings.prefix),
            events_per_tenant: settings.events_per_tenant.get(),
            records: Records::default(),
            scripts: Scripts {
                count: Script::new(include_str!("count.lua")),
                swap_record: Script::new(include_str!("swap_record.lua")),
                open_approval: Script::new(include_str!("open_approval.lua")),
                swap_approval: Script::new(include_str!("swap_approval.lua")),
                list_approvals: Script::new(include_str!("list_approvals.lua")),
                publish_event: Script::new(include_str!("publish_event.lua")),
            },
        })
    }

    /// Checks the settings without connecting.
    pub fn client(url: &str, settings: &StoreSettings) -> Result<Client> {
        let client = match &settings.ca_file {
            None => Client::open(url),
            Some(path) => {
                let pem = std::fs::read(path).map_err(|error| StoreError::Setting(format!("ca_file: {error}")))?;
                Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert: Some(pem) })
            }
        };
        client.map_err(|error| StoreError::Setting(format!("url: {error}")))
    }

    pub async fn ping(&self) -> Result<()> {
        self.query(&redis::cmd("PING")).await
    }

    pub(super) async fn count(&self, name: &str, amount: i64, window: Duration) -> Result<i64> {
        self.invoke(self.scripts.count.key(self.key(&["count", name])).arg(amount).arg(milliseconds(window))).await
    }

    fn key(&self, parts: &[&str]) -> String {
        self.prefix.clone() + &parts.join(":")
    }

    async fn query<T: FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        Ok(command.query_async(&mut self.connection.clone()).await?)
    }

    async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        Ok(script.invoke_async(&mut self.connection.clone()).await?)
    }
}

/// Never zero, which Redis takes as "delete now".
fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX).max(1)
}
