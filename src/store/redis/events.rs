//! The one ordered stream of all replicas' events, which `/events` reads. Each journal stays the record of its own.

use super::RedisStore;
use crate::events::{Entry, EventPage, Filter, Glance};
use crate::store::Result;

const SEQ: &str = "events-seq";
const CHUNK_EVENTS: usize = 500;

impl RedisStore {
    /// Returns the event's `seq`, which is above `floor`.
    ///
    /// A start publishes before it does anything else, so the first connection is checked against `floor` too.
    pub async fn publish(&self, entry: &Entry, tenants: &[&str], floor: u64) -> Result<u64> {
        self.link.note_seq(floor);
        let mut script = self.scripts.publish_event.key(self.key(&[SEQ]));
        for tenant in tenants {
            script.key(self.key(&["events", tenant]));
        }
        self.invoke(script.arg(entry.fields()).arg(floor).arg(self.events_per_tenant)).await
    }

    pub async fn latest_seq(&self) -> Result<u64> {
        Ok(self.query::<Option<u64>>(redis::cmd("GET").arg(self.key(&[SEQ]))).await?.unwrap_or(0))
    }

    pub async fn events(&self, tenant: &str, filter: &Filter) -> Result<EventPage> {
        let mut page = EventPage::new(filter);
        let mut after = if filter.since.is_some() { self.bisect(tenant, filter).await? } else { filter.after };
        loop {
            let lines = self.lines(tenant, after, CHUNK_EVENTS).await?;
            for event in lines.iter().filter_map(|line| Glance::of(line)) {
                if page.offer(&event, filter)?.is_break() {
                    return Ok(page);
                }
                after = event.seq;
            }
            if lines.len() < CHUNK_EVENTS {
                return Ok(page);
            }
        }
    }

    /// The last `seq` that the filter skips.
    async fn bisect(&self, tenant: &str, filter: &Filter) -> Result<u64> {
        let (mut low, mut high) = (filter.after, self.latest_seq().await?);
        while low < high {
            let middle = low.midpoint(high);
            match self.lines(tenant, middle, 1).await?.first().and_then(|line| Glance::of(line)) {
                Some(event) if filter.starts_after(&event) => low = event.seq,
                _ => high = middle,
            }
        }
        Ok(low)
    }

    async fn lines(&self, tenant: &str, after: u64, count: usize) -> Result<Vec<String>> {
        let mut command = redis::cmd("XRANGE");
        command.arg(self.key(&["events", tenant])).arg(after.saturating_add(1)).arg("+").arg("COUNT").arg(count);
        let entries: redis::streams::StreamRangeReply = self.query(&command).await?;
        Ok(entries.ids.iter().filter_map(|entry| entry.get("event")).collect())
    }
}
