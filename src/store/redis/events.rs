//! The one ordered stream of all replicas' events, which `/events` reads. Each journal stays the record of its own.

use super::RedisStore;
use crate::events::{Entry, Filter, Glance, Scan};
use crate::store::Result;

const SEQ: &str = "events-seq";
/// The first `seq` that the indexes by session cover. A stream may hold events from before there were any.
const INDEXED_FROM: &str = "events-indexed-from";
const INDEX: &str = "events-by-session";
const CHUNK_EVENTS: usize = 500;

impl RedisStore {
    /// Returns the event's `seq`, which is above `floor`.
    ///
    /// A start publishes before it does anything else, so the first connection is checked against `floor` too.
    pub async fn publish(&self, entry: &Entry, tenants: &[&str], floor: u64) -> Result<u64> {
        self.link.note_seq(floor);
        let mut script = self.scripts.publish_event.key(self.key(&[SEQ]));
        script.key(self.key(&[INDEXED_FROM]));
        for tenant in tenants {
            script.key(self.key(&["events", tenant])).key(self.key(&[INDEX, tenant]));
        }
        self.invoke(script.arg(entry.fields()).arg(floor).arg(self.events_per_tenant)).await
    }

    async fn latest_seq(&self) -> Result<u64> {
        Ok(self.query::<Option<u64>>(redis::cmd("GET").arg(self.key(&[SEQ]))).await?.unwrap_or(0))
    }

    pub async fn scan<T>(&self, tenant: &str, mut scan: Scan<T>) -> Result<Scan<T>> {
        let (filter, session) = (&scan.filter, scan.filter.search.session.clone());
        let mut after = if filter.since.is_some() { self.bisect(tenant, filter).await? } else { filter.after };
        let indexed_from: Option<u64> = match session {
            Some(_) => self.query(redis::cmd("GET").arg(self.key(&[INDEXED_FROM]))).await?,
            None => None,
        };
        // Enough to fill a small page and to see that there is more.
        let mut count = scan.filter.limit.saturating_add(1).min(CHUNK_EVENTS);
        loop {
            let lines = match session.as_ref().filter(|_| indexed_from.is_some_and(|first| after >= first)) {
                Some(session) => self.lines_of_session(tenant, session, after, count).await?,
                None => self.lines(tenant, after, count).await?,
            };
            for event in lines.iter().filter_map(|line| Glance::of(line)) {
                if scan.offer(&event)?.is_break() {
                    return Ok(scan);
                }
                after = event.seq;
            }
            if lines.len() < count {
                return Ok(scan);
            }
            count = CHUNK_EVENTS;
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

    async fn lines_of_session(&self, tenant: &str, session: &str, after: u64, count: usize) -> Result<Vec<String>> {
        let mut script = self.scripts.session_events.key(self.key(&["events", tenant]));
        self.invoke(script.key(self.key(&[INDEX, tenant])).arg(session).arg(format!("{after:020}")).arg(count)).await
    }

    async fn lines(&self, tenant: &str, after: u64, count: usize) -> Result<Vec<String>> {
        let mut command = redis::cmd("XRANGE");
        command.arg(self.key(&["events", tenant])).arg(after.saturating_add(1)).arg("+").arg("COUNT").arg(count);
        let entries: redis::streams::StreamRangeReply = self.query(&command).await?;
        Ok(entries.ids.iter().filter_map(|entry| entry.get("event")).collect())
    }
}
