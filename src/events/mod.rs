//! Security events. The journal is the single record; `/events` and webhooks read it.

mod cef;
mod event;
mod filter;
pub mod journal;
mod judged;
mod search;
pub mod webhook;

pub use event::{EVERY_TENANT, Entry, Event, EventType, Glance, Severity};
pub use filter::{EventPage, Filter, Scan};
pub use judged::Judged;
pub use search::{Search, Terms};
