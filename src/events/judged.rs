//! The decision that an event records.

use super::{Event, EventType, Glance};

/// A call that monitor mode let through counts as what it would have been, apart from those that really were.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Judged {
    Allow,
    WouldAsk,
    ApprovalRequired,
    WouldDeny,
    Deny,
}

impl Judged {
    pub const ALL: [Self; 5] = [Self::Allow, Self::WouldAsk, Self::ApprovalRequired, Self::WouldDeny, Self::Deny];

    /// An event that only repeats that a call is waiting is no decision.
    pub const TYPES: [EventType; 3] = [EventType::ActionAllowed, EventType::ApprovalRequested, EventType::ActionDenied];

    pub fn of(event: &Event) -> Option<Self> {
        Self::new(event.kind, || event.text("would_decide"))
    }

    pub fn at_a_glance(event: &Glance) -> Option<Self> {
        Self::new(Self::TYPES.into_iter().find(|kind| kind.name() == event.kind)?, || event.text("would_decide"))
    }

    pub fn is_monitored(self) -> bool {
        matches!(self, Self::WouldAsk | Self::WouldDeny)
    }

    fn new<T: AsRef<str>>(kind: EventType, would_decide: impl FnOnce() -> Option<T>) -> Option<Self> {
        match kind {
            EventType::ActionDenied => Some(Self::Deny),
            EventType::ApprovalRequested => Some(Self::ApprovalRequired),
            EventType::ActionAllowed => Some(match would_decide().as_ref().map(T::as_ref) {
                Some("deny") => Self::WouldDeny,
                Some("approval_required") => Self::WouldAsk,
                _ => Self::Allow,
            }),
            _ => None,
        }
    }
}
