//! A tenant's latest events, and the decisions in them counted by time and by rule.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{Caller, Gateway, Outcome, Result, fresh};
use crate::events::{Event, EventType, Filter};

/// The most events that one view holds, so that its cost does not grow with the journal.
pub const MAX_ACTIVITY_EVENTS: usize = 5000;

const MAX_INTERVALS: i64 = 60;

/// Lengths that fall on round times.
const INTERVAL_SECONDS: [i64; 8] = [1, 5, 15, 60, 300, 1800, 3 * 3600, 24 * 3600];

pub struct Activity {
    /// Oldest first.
    pub events: Vec<Event>,
    pub since: Timestamp,
    pub until: Timestamp,
    /// Whether the period held too much, so that `since` is later than was asked for.
    pub is_shortened: bool,
}

/// Decisions by outcome. In monitor mode, by what the outcome would have been.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub allowed: usize,
    pub asked: usize,
    pub denied: usize,
}

pub struct RuleCount<'a> {
    pub rule: &'a str,
    pub outcome: Outcome,
    /// Whether these calls went ahead all the same, in monitor mode.
    pub is_monitored: bool,
    pub count: usize,
}

/// The decision that an event records.
pub struct Judged {
    /// What the layers gave, also in monitor mode.
    pub outcome: Outcome,
    pub is_monitored: bool,
}

impl Gateway {
    /// The caller's tenant's events of the last `period`, or the latest of them if there are too many.
    pub async fn activity(&self, caller: &Caller, period: SignedDuration) -> Result<Activity> {
        let until = fresh::now();
        let since = until.checked_sub(period).unwrap_or(Timestamp::UNIX_EPOCH);
        let filter = Filter { since: Some(since), ..Filter::all(MAX_ACTIVITY_EVENTS) };
        let whole = self.events(caller, filter.clone()).await?;
        if !whole.more {
            return Ok(Activity { events: whole.events, since, until, is_shortened: false });
        }
        let latest = match self.store.shared() {
            Some(shared) => shared.latest_seq().await?,
            None => self.journal.written().seq,
        };
        let after = latest.saturating_sub(MAX_ACTIVITY_EVENTS as u64);
        let events = self.events(caller, Filter { after, ..filter }).await?.events;
        let since = events.first().map_or(until, |first| first.timestamp.min(until));
        Ok(Activity { events, since, until, is_shortened: true })
    }
}

impl Activity {
    /// Equal intervals that cover the window, each with its start.
    pub fn timeline(&self) -> Vec<(Timestamp, Tally)> {
        let (since, until) = (self.since.as_second(), self.until.as_second());
        let fits = |length: &i64| until - since <= length * MAX_INTERVALS;
        let length = INTERVAL_SECONDS.into_iter().find(fits).unwrap_or((until - since) / MAX_INTERVALS);
        let mut tallies: BTreeMap<i64, Tally> =
            (since / length..=until / length).map(|interval| (interval, Tally::default())).collect();
        for (event, judged) in self.decisions() {
            // Another replica's clock may be a little ahead or behind.
            let interval = event.timestamp.as_second().max(since).min(until) / length;
            tallies.entry(interval).or_default().count(judged.outcome);
        }
        let start = |interval: i64| Timestamp::from_second(interval * length).unwrap_or(self.since);
        tallies.into_iter().map(|(interval, tally)| (start(interval), tally)).collect()
    }

    pub fn totals(&self) -> Tally {
        let mut totals = Tally::default();
        self.decisions().for_each(|(_, judged)| totals.count(judged.outcome));
        totals
    }

    /// The rules that denied a call or asked for a human, the most frequent first.
    pub fn rules(&self) -> Vec<RuleCount<'_>> {
        let mut counts = BTreeMap::new();
        for (event, Judged { outcome, is_monitored }) in self.decisions() {
            if outcome == Outcome::Allow {
                continue;
            }
            let rule = field(event, "rule");
            let first = RuleCount { rule, outcome, is_monitored, count: 0 };
            counts.entry((rule, outcome == Outcome::Deny, is_monitored)).or_insert(first).count += 1;
        }
        let mut counts: Vec<RuleCount> = counts.into_values().collect();
        counts.sort_by_key(|counted| Reverse(counted.count));
        counts
    }

    fn decisions(&self) -> impl Iterator<Item = (&Event, Judged)> {
        self.events.iter().filter_map(|event| Some((event, Judged::of(event)?)))
    }
}

impl Tally {
    pub fn total(self) -> usize {
        self.allowed + self.asked + self.denied
    }

    fn count(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Allow => self.allowed += 1,
            Outcome::ApprovalRequired => self.asked += 1,
            Outcome::Deny => self.denied += 1,
        }
    }
}

impl Judged {
    /// `None` for an event that is no decision, or only repeats that a call is waiting.
    pub fn of(event: &Event) -> Option<Self> {
        let given = match event.kind {
            EventType::ActionAllowed => Outcome::Allow,
            EventType::ActionDenied => Outcome::Deny,
            EventType::ApprovalRequested => Outcome::ApprovalRequired,
            _ => return None,
        };
        let withheld = [Outcome::Deny, Outcome::ApprovalRequired]
            .into_iter()
            .find(|outcome| <&str>::from(outcome) == field(event, "would_decide"));
        Some(Self { outcome: withheld.unwrap_or(given), is_monitored: withheld.is_some() })
    }
}

fn field<'a>(event: &'a Event, name: &str) -> &'a str {
    event.data.get(name).and_then(|value| value.as_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn hour_of(events: &[(i64, &str, Value)]) -> Activity {
        let event = |(second, kind, data): &(i64, &str, Value)| {
            let event =
                json!({"seq": 1, "id": "e", "type": kind, "timestamp": at(*second), "severity": "info", "data": data});
            serde_json::from_value(event).unwrap()
        };
        Activity { events: events.iter().map(event).collect(), since: at(0), until: at(3600), is_shortened: false }
    }

    #[test]
    fn decisions_fall_into_round_intervals_even_from_a_clock_that_is_ahead() {
        let timeline = hour_of(&[
            (59, "action.allowed", json!({})),
            (60, "action.denied", json!({})),
            (61, "approval.requested", json!({})),
            (62, "action.waiting", json!({})),
            (63, "plan.compiled", json!({})),
            (9999, "action.allowed", json!({})),
        ])
        .timeline();
        assert_eq!(timeline.len(), 61);
        assert_eq!(timeline[0], (at(0), Tally { allowed: 1, asked: 0, denied: 0 }));
        assert_eq!(timeline[1], (at(60), Tally { allowed: 0, asked: 1, denied: 1 }));
        assert_eq!(timeline[60], (at(3600), Tally { allowed: 1, asked: 0, denied: 0 }));
    }

    #[test]
    fn a_monitored_call_counts_as_what_it_would_have_been() {
        let activity = hour_of(&[
            (1, "action.denied", json!({"rule": "a"})),
            (2, "action.allowed", json!({"rule": "b", "would_decide": "deny"})),
            (3, "action.allowed", json!({"rule": "b", "would_decide": "deny"})),
            (4, "action.allowed", json!({"rule": "no_objection", "would_decide": "allow"})),
        ]);
        let rules = activity.rules();
        let rules: Vec<_> = rules.iter().map(|it| (it.rule, it.count, it.is_monitored)).collect();
        assert_eq!(rules, [("b", 2, true), ("a", 1, false)]);
        assert_eq!(activity.totals(), Tally { allowed: 1, asked: 0, denied: 3 });
    }
}
