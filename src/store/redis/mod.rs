//! The store that replicas share. Every change is one Lua script, so it is atomic, and updates compare and swap.
//!
//! Keys start with `PREFIX:v1:`; the number is the version of this layout. Tenant names hold no colon.

mod approvals;
mod events;
mod link;
mod primary;
mod records;
mod sessions;

use std::time::Duration;

use redis::{FromRedisValue, Script, ScriptInvocation};

use self::link::Link;
use self::primary::Primary;
use self::records::Records;
use super::Result;
use crate::config::StoreSettings;

const LAYOUT_VERSION: u32 = 1;
const TIMEOUT: Duration = Duration::from_secs(2);

pub struct RedisStore {
    link: Link,
    prefix: String,
    events_per_tenant: usize,
    records: Records,
    scripts: Scripts,
}

struct Scripts {
    count: Script,
    swap_record: Script,
    append_facts: Script,
    open_approval: Script,
    swap_approval: Script,
    list_approvals: Script,
    publish_event: Script,
    session_events: Script,
}

impl RedisStore {
    pub(super) fn new(url: &str, settings: &StoreSettings) -> Result<Self> {
        let prefix = format!("{}:v{LAYOUT_VERSION}:", settings.prefix);
        Ok(Self {
            link: Link::new(Primary::new(url, settings)?, prefix.clone()),
            prefix,
            events_per_tenant: settings.events_per_tenant.get(),
            records: Records::default(),
            scripts: Scripts {
                count: Script::new(include_str!("count.lua")),
                swap_record: Script::new(concat!(include_str!("keep.lua"), include_str!("swap_record.lua"))),
                append_facts: Script::new(concat!(include_str!("keep.lua"), include_str!("append_facts.lua"))),
                open_approval: Script::new(include_str!("open_approval.lua")),
                swap_approval: Script::new(include_str!("swap_approval.lua")),
                list_approvals: Script::new(include_str!("list_approvals.lua")),
                publish_event: Script::new(include_str!("publish_event.lua")),
                session_events: Script::new(include_str!("session_events.lua")),
            },
        })
    }

    /// Checks the settings without connecting.
    pub fn check(url: &str, settings: &StoreSettings) -> Result<()> {
        Primary::new(url, settings).map(drop)
    }

    /// Writes, since a server that is demoted, full or unable to save still answers a read.
    pub async fn probe(&self) -> Result<()> {
        self.query(redis::cmd("SET").arg(self.key(&["probe"])).arg(1).arg("PX").arg(milliseconds(TIMEOUT))).await
    }

    pub(super) async fn count(&self, name: &str, amount: i64, window: Duration) -> Result<i64> {
        self.invoke(self.scripts.count.key(self.key(&["count", name])).arg(amount).arg(milliseconds(window))).await
    }

    fn key(&self, parts: &[&str]) -> String {
        self.prefix.clone() + &parts.join(":")
    }

    async fn query<T: FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        let connection = self.link.connection().await?;
        Ok(connection.note(command.query_async(&mut connection.commands()).await)?)
    }

    async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        let connection = self.link.connection().await?;
        Ok(connection.note(script.invoke_async(&mut connection.commands()).await)?)
    }
}

/// Never zero, which Redis takes as "delete now".
fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX).max(1)
}
