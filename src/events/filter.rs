//! Picks events out of a stream, a bounded stretch at a time.

use std::ops::ControlFlow;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;

use super::{EVERY_TENANT, Event, EventType, Glance, Judged, Search};

/// One scan looks at this much and passes over this many events at most, so its time does not grow with the stream.
const MAX_SCANNED_BYTES: usize = 128 << 20;
const MAX_PASSED_EVENTS: u64 = 4_000_000;

/// Events are stamped before they are numbered, and replicas' clocks differ, so times are only roughly in order.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(5);

/// Which events a reader wants.
#[derive(Debug, Clone)]
pub struct Filter {
    /// `None` for all tenants.
    pub tenant: Option<String>,
    pub types: Vec<EventType>,
    pub decision: Option<Judged>,
    pub search: Search,
    pub after: u64,
    /// Exclusive.
    pub before: Option<u64>,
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
}

/// Adds an event that a filter admits to what was found.
pub type Take<T> = fn(&mut T, &Glance) -> serde_json::Result<()>;

/// One pass over a stream.
pub struct Scan<T> {
    pub filter: Filter,
    pub found: T,
    /// The last `seq` that has been dealt with.
    pub next: u64,
    /// Whether it stopped at a bound, and not at the end.
    pub more: bool,
    take: Take<T>,
    taken: usize,
    first_seq: Option<u64>,
    scanned_bytes: usize,
}

impl Filter {
    /// A filter that passes everything.
    pub fn all(limit: usize) -> Self {
        let (types, search) = (EventType::ALL.into(), Search::default());
        Self { tenant: None, types, decision: None, search, after: 0, before: None, since: None, until: None, limit }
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
            && self.search.passes(event.line)
            && self.decision.is_none_or(|decision| Judged::at_a_glance(event) == Some(decision))
    }

    fn ends_before(&self, event: &Glance) -> bool {
        self.before.is_some_and(|before| event.seq >= before)
            || self.until.is_some_and(|until| event.timestamp().duration_since(until) > CLOCK_SLACK)
    }
}

impl<T> Scan<T> {
    pub fn new(filter: Filter, found: T, take: Take<T>) -> Self {
        Self { next: filter.after, filter, found, more: false, take, taken: 0, first_seq: None, scanned_bytes: 0 }
    }

    /// Takes the stream's next event, and says whether it wants another.
    pub fn offer(&mut self, event: &Glance) -> serde_json::Result<ControlFlow<()>> {
        if self.filter.ends_before(event) {
            return Ok(ControlFlow::Break(()));
        }
        let passed = event.seq.saturating_sub(*self.first_seq.get_or_insert(event.seq));
        let admitted = self.filter.admits(event);
        if (admitted && self.taken >= self.filter.limit)
            || self.scanned_bytes > MAX_SCANNED_BYTES
            || passed > MAX_PASSED_EVENTS
        {
            self.more = true;
            return Ok(ControlFlow::Break(()));
        }
        if admitted {
            (self.take)(&mut self.found, event)?;
            self.taken += 1;
        }
        self.next = self.next.max(event.seq);
        self.scanned_bytes += event.line.len();
        Ok(ControlFlow::Continue(()))
    }

    /// Whether it has taken all that its filter's limit allows.
    pub fn is_full(&self) -> bool {
        self.taken >= self.filter.limit
    }

    /// The pass that goes on from where this one stopped.
    pub fn resume(mut self) -> Self {
        self.filter.after = self.next;
        Self { taken: self.taken, ..Self::new(self.filter, self.found, self.take) }
    }
}

impl Scan<Vec<Event>> {
    pub fn of_events(filter: Filter) -> Self {
        Self::new(filter, Vec::new(), |events, event| event.parse().map(|event| events.push(event)))
    }

    pub fn into_page(self) -> EventPage {
        EventPage { events: self.found, next: self.next, more: self.more }
    }
}
