//! Records events and pages through them.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{Caller, Gateway, Result, fresh};
use crate::events::{EVERY_TENANT, Entry, EventPage, EventType, Filter, Scan};
use crate::telemetry::Trace;

/// How many scans one page of `/ui` may take.
pub(super) const MAX_SCANS: usize = 8;

const RETRY_EVERY: Duration = Duration::from_millis(250);

/// An event's data, with the ids of the request that caused it.
#[derive(Serialize)]
pub(super) struct Traced<'a, T> {
    #[serde(flatten)]
    pub data: &'a T,
    #[serde(flatten)]
    pub trace: &'a Trace,
}

impl Gateway {
    /// As `record`, for what a caller's request has caused.
    pub(super) async fn record_for(
        &self,
        kind: EventType,
        caller: &Caller,
        data: &(impl Serialize + Sync),
    ) -> Result<()> {
        self.record(kind, &caller.tenant, &Traced { data, trace: &caller.trace }).await
    }

    /// Returns once the event is in the journal. `data` must serialise as an object whose texts are bounded.
    ///
    /// A change that has been made cannot be taken back, so on an error its event is tried again until it is written.
    /// Few can be waiting: no request makes a change while the journal or the store is known to be down.
    pub async fn record(&self, kind: EventType, tenant: &str, data: &(impl Serialize + Sync)) -> Result<()> {
        let mut entry = Entry::new(&fresh::id("evt"), kind, fresh::now(), tenant, data)?;
        if !kind.reports_a_change() {
            self.publish(&mut entry, tenant).await?;
            return Ok(self.journal.append(entry).await?);
        }
        let outcome = Box::pin(self.attempt(&mut entry, tenant)).await;
        if outcome.is_err() {
            let (gateway, tenant) = (self.clone(), tenant.to_owned());
            tokio::spawn(async move {
                while gateway.attempt(&mut entry, &tenant).await.is_err() {
                    tokio::time::sleep(RETRY_EVERY).await;
                }
            });
        }
        outcome
    }

    /// A page of the caller's tenant's events, whatever tenant `filter` names.
    pub async fn events(&self, caller: &Caller, filter: Filter) -> Result<EventPage> {
        Ok(self.scan(caller, Scan::of_events(filter)).await?.into_page())
    }

    pub(super) async fn scan<T: Send + 'static>(&self, caller: &Caller, mut scan: Scan<T>) -> Result<Scan<T>> {
        scan.filter.tenant = Some(caller.tenant.clone());
        self.scan_stream(&caller.tenant, scan).await
    }

    /// Goes on past the bounds of one scan, for a reader who waits for a whole page.
    pub(super) async fn scan_far<T: Send + 'static>(&self, caller: &Caller, mut scan: Scan<T>) -> Result<Scan<T>> {
        for _ in 0..MAX_SCANS {
            scan = self.scan(caller, scan.resume()).await?;
            if !scan.more || scan.is_full() {
                break;
            }
        }
        Ok(scan)
    }

    /// How far back the stream that the caller reads is kept.
    pub(super) async fn oldest_event(&self, caller: &Caller) -> Result<Option<Timestamp>> {
        let first = self.scan_stream(&caller.tenant, Scan::of_events(Filter::all(1))).await?.found;
        Ok(first.first().map(|event| event.timestamp))
    }

    async fn scan_stream<T: Send + 'static>(&self, tenant: &str, scan: Scan<T>) -> Result<Scan<T>> {
        Ok(match self.store.shared() {
            Some(shared) => shared.scan(tenant, scan).await?,
            None => self.journal.scan(scan).await?,
        })
    }

    async fn attempt(&self, entry: &mut Entry, tenant: &str) -> Result<()> {
        self.publish(entry, tenant).await?;
        Ok(self.journal.append(entry.clone()).await?)
    }

    /// Puts the entry in the replicas' stream, which numbers it, unless it is there already.
    async fn publish(&self, entry: &mut Entry, tenant: &str) -> Result<()> {
        let Some(shared) = self.store.shared().filter(|_| entry.seq.is_none()) else { return Ok(()) };
        let sealed = self.sealed();
        let tenants: BTreeSet<&str> = match tenant {
            EVERY_TENANT => sealed.settings.tenants(),
            one => [one].into(),
        };
        entry.seq = Some(Box::pin(shared.publish(entry, &Vec::from_iter(tenants), self.journal.written().seq)).await?);
        Ok(())
    }
}
