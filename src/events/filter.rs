//! Picks one page of events out of a stream.

use std::ops::ControlFlow;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;

use super::{EVERY_TENANT, Event, EventType, Glance};

/// One request reads at most this much, so that its time does not grow with the stream.
const MAX_SCANNED_BYTES: usize = 64 << 20;

/// Events are stamped before they are numbered, and replicas' clocks differ, so times are only roughly in order.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(5);

/// Which events a reader wants.
#[derive(Debug, Clone)]
pub struct Filter {
    /// `None` for all tenants.
    pub tenant: Option<String>,
    pub types: Vec<EventType>,
    pub after: u64,
    /// Inclusive.
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    pub limit: usize,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct EventPage {
    pub events: Vec<Event>,
    /// Pass this as `after` to go on, now or later.
    pub next: u64,
    /// Whether there is more to read right now. A page can be empty and still have more behind it.
    pub more: bool,
    #[serde(skip)]
    scanned_bytes: usize,
}

impl Filter {
    /// A filter that passes everything.
    pub fn all(limit: usize) -> Self {
        Self { tenant: None, types: EventType::ALL.into(), after: 0, since: None, until: None, limit }
    }

    /// Whether this event and all before it can be skipped unread.
    pub fn starts_after(&self, event: &Glance) -> bool {
        event.seq <= self.after || self.since.is_some_and(|since| since.duration_since(event.timestamp()) > CLOCK_SLACK)
    }

    pub fn admits(&self, event: &Glance) -> bool {
        event.seq > self.after
            && self.tenant.as_ref().is_none_or(|tenant| event.tenant == tenant || event.tenant == EVERY_TENANT)
            && self.types.iter().any(|kind| kind.name() == event.kind)
            && self.since.is_none_or(|since| event.timestamp() >= since)
            && self.until.is_none_or(|until| event.timestamp() < until)
    }
}

impl EventPage {
    pub fn new(filter: &Filter) -> Self {
        Self { next: filter.after, ..Self::default() }
    }

    /// Takes the stream's next event, and says whether the page wants another.
    pub fn offer(&mut self, event: &Glance, filter: &Filter) -> serde_json::Result<ControlFlow<()>> {
        if filter.until.is_some_and(|until| event.timestamp().duration_since(until) > CLOCK_SLACK) {
            return Ok(ControlFlow::Break(()));
        }
        let admitted = filter.admits(event);
        if (admitted && self.events.len() >= filter.limit) || self.scanned_bytes > MAX_SCANNED_BYTES {
            self.more = true;
            return Ok(ControlFlow::Break(()));
        }
        if admitted {
            self.events.push(event.parse()?);
        }
        self.next = self.next.max(event.seq);
        self.scanned_bytes += event.line.len();
        Ok(ControlFlow::Continue(()))
    }
}
