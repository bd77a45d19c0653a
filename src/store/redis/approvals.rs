//! Approvals in Redis, and the channel that tells every replica when one changes.

use std::time::Duration;

use futures_util::StreamExt;
use jiff::Timestamp;
use redis::{Script, ScriptInvocation};
use tokio::time::timeout;

use super::{RedisStore, TIMEOUT};
use crate::approval::Approval;
use crate::store::{Address, ApprovalQuery, Bounds, Opened, Result, StoreError, Waiters};

const OVERDUE_BATCH: usize = 1000;
/// A swap is lost when the status moved on, which it does at most twice, or when the approval was voided.
const MAX_SWAPS: usize = 4;
const RESUBSCRIBE_AFTER: Duration = Duration::from_millis(250);
const PING_AFTER: Duration = Duration::from_secs(5);

/// The expiry that `adopt.lua` gives an approval.
const VOIDED: i64 = 0;

const LIVE: &str = "approvals-live";
const PENDING_COUNT: &str = "approvals-pending";
const CHANNEL: &str = "approvals-changed";

impl RedisStore {
    pub(in crate::store) async fn open_approval(
        &self,
        tenant: &str,
        approval: &Approval,
        max_live: usize,
        bounds: Bounds,
    ) -> Result<Opened> {
        let mut script = self.approval_script(&self.scripts.open_approval, Address { tenant, id: &approval.id });
        script.arg(&approval.params_hash).arg(serde_json::to_string(approval)?);
        script.arg(approval.created_at.as_millisecond()).arg(approval.expires_at.as_millisecond());
        Ok(match self.invoke::<String>(script.arg(max_live).arg(bounds.count).arg(bounds.bytes)).await?.as_str() {
            "new" => Opened::New,
            "full" => Opened::Full,
            twin => Opened::Existing(serde_json::from_str(twin)?),
        })
    }

    pub(in crate::store) async fn approval(&self, at: Address<'_>) -> Result<Option<Approval>> {
        let key = format!("{}id:{}", self.stem(at.tenant), at.id);
        let (text, expires): (Option<String>, Option<i64>) =
            self.query(redis::cmd("HMGET").arg(key).arg("json").arg("expires")).await?;
        let Some(text) = text else { return Ok(None) };
        let mut approval: Approval = serde_json::from_str(&text)?;
        if expires == Some(VOIDED) {
            approval.expires_at = approval.created_at;
        }
        Ok(Some(approval))
    }

    pub(in crate::store) async fn latest_approval(&self, tenant: &str, params_hash: &str) -> Result<Option<Approval>> {
        match self
            .query::<Option<String>>(redis::cmd("HGET").arg(self.stem(tenant) + "latest").arg(params_hash))
            .await?
        {
            Some(id) => self.approval(Address { tenant, id: &id }).await,
            None => Ok(None),
        }
    }

    pub(in crate::store) async fn update_approval<T>(
        &self,
        at: Address<'_>,
        mut change: impl FnMut(&mut Approval) -> T,
    ) -> Result<Option<(Approval, T)>> {
        for _ in 0..MAX_SWAPS {
            let Some(mut approval) = self.approval(at).await? else { return Ok(None) };
            let (from, outcome) = (approval.status, change(&mut approval));
            if approval.status != from {
                let mut script = self.approval_script(&self.scripts.swap_approval, at);
                script.arg(from.to_string()).arg(approval.status.to_string()).arg(serde_json::to_string(&approval)?);
                if !self.invoke::<bool>(script.arg(approval.status.is_live()).arg(self.key(&[CHANNEL]))).await? {
                    continue;
                }
            }
            return Ok(Some((approval, outcome)));
        }
        Err(StoreError::Contended)
    }

    pub(in crate::store) async fn approvals(&self, tenant: &str, query: &ApprovalQuery) -> Result<Vec<Approval>> {
        let (command, start, end) =
            if query.newest_first { ("ZREVRANGEBYLEX", "+", "-") } else { ("ZRANGEBYLEX", "-", "+") };
        let start = query.after.as_ref().map_or(start.to_owned(), |id| format!("({id}"));
        let set = query.status.map_or("all".to_owned(), |status| status.to_string());
        let mut script = self.scripts.list_approvals.key(self.stem(tenant) + &set);
        let page: Vec<String> =
            self.invoke(script.arg(self.stem(tenant)).arg(command).arg(start).arg(end).arg(query.limit)).await?;
        page.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
    }

    pub(in crate::store) async fn overdue_approvals(&self, now: Timestamp) -> Result<Vec<(String, String)>> {
        let mut command = redis::cmd("ZRANGEBYSCORE");
        command.arg(self.key(&[LIVE])).arg("-inf").arg(now.as_millisecond()).arg("LIMIT").arg(0).arg(OVERDUE_BATCH);
        let members: Vec<String> = self.query(&command).await?;
        Ok(members
            .iter()
            .filter_map(|member| member.split_once(':'))
            .map(|(tenant, id)| (tenant.into(), id.into()))
            .collect())
    }

    pub(in crate::store) async fn pending_approvals(&self) -> Result<usize> {
        Ok(self.query::<Option<usize>>(redis::cmd("GET").arg(self.key(&[PENDING_COUNT]))).await?.unwrap_or(0))
    }

    /// Wakes this replica's waiters when another one changes an approval. It never returns.
    pub async fn relay_changes(&self, waiters: &Waiters) {
        loop {
            let Err(error) = self.listen(waiters).await;
            tracing::debug!(%error, "not subscribed to approvals");
            waiters.wake_all();
            tokio::time::sleep(RESUBSCRIBE_AFTER).await;
        }
    }

    async fn listen(
        &self,
        waiters: &Waiters,
    ) -> std::result::Result<std::convert::Infallible, Box<dyn std::error::Error + Send + Sync>> {
        let connection = self.link.connection().await?;
        let (mut sink, mut stream) = timeout(TIMEOUT, connection.client.get_async_pubsub()).await??.split();
        timeout(TIMEOUT, sink.subscribe(self.key(&[CHANNEL]))).await??;
        // Changes made while there was no subscription went unheard.
        waiters.wake_all();
        loop {
            let heard = connection.lost.run_until_cancelled(timeout(PING_AFTER, stream.next())).await;
            match heard.ok_or("the primary may have moved")? {
                Ok(message) => waiters.wake(&message.ok_or("the connection closed")?.get_payload::<String>()?),
                // Only a ping tells a quiet channel from a dead connection.
                Err(_) => timeout(TIMEOUT, sink.ping::<redis::Value>()).await?.map(drop)?,
            }
        }
    }

    fn approval_script<'a>(&self, script: &'a Script, at: Address) -> ScriptInvocation<'a> {
        let mut script = script.key(self.key(&[LIVE]));
        script.key(self.key(&[PENDING_COUNT])).arg(self.stem(at.tenant)).arg(at.tenant).arg(at.id);
        script
    }

    fn stem(&self, tenant: &str) -> String {
        self.key(&["approvals", tenant, ""])
    }
}
