//! Counts of events by time, decision, rule and tool, which can be carried on as events arrive.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;

use crate::events::{Event, Glance, Judged};

const PAGE_EVENTS: usize = 50;

/// Agents choose tools' names. Past this many pairs of a rule and a tool in one interval, only the rule is counted.
const MAX_STOPS: usize = 256;

/// Every so many events are marked, so that an older page is read from nearby.
const MARK_EVERY: usize = 1024;
const MAX_MARKS: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct Census {
    /// The last `seq` that has been dealt with.
    pub after: u64,
    /// The time of the oldest event that was kept when the count began.
    pub kept_from: Timestamp,
    pub latest: Latest,
    interval_seconds: i64,
    intervals: BTreeMap<i64, Counts>,
    marks: VecDeque<u64>,
    taken: usize,
}

/// The lines of the last events taken: a page of them, and one that shows whether there are more.
#[derive(Clone, Default)]
pub(super) struct Latest(VecDeque<String>);

#[derive(Clone, Default)]
pub struct Counts {
    pub events: usize,
    pub tally: Tally,
    stops: BTreeMap<Stop, usize>,
}

/// Decisions of each kind.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally(BTreeMap<Judged, usize>);

/// A rule's objection to a tool.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    pub judged: Judged,
    pub layer: String,
    pub rule: String,
    /// Empty for those that there was no room to tell apart.
    pub action: String,
}

/// The stops that have a rule or a tool in common, the most frequent first.
pub struct Group<'a> {
    pub count: usize,
    pub first: &'a Stop,
    pub stops: Vec<(&'a Stop, usize)>,
}

impl Census {
    pub fn new(interval_seconds: i64, kept_from: Timestamp) -> Self {
        let (latest, intervals, marks) = Default::default();
        Self { after: 0, kept_from, latest, interval_seconds, intervals, marks, taken: 0 }
    }

    pub fn take(&mut self, event: &Glance) -> serde_json::Result<()> {
        let counts = self.intervals.entry(event.timestamp().as_second() / self.interval_seconds).or_default();
        counts.count(Judged::at_a_glance(event), |field| event.text(field));
        self.taken += 1;
        if self.taken.is_multiple_of(MARK_EVERY) {
            self.marks.drain(..self.marks.len().saturating_sub(MAX_MARKS));
            self.marks.push_back(event.seq);
        }
        self.latest.take(event)
    }

    /// `start` must be that of an interval.
    pub fn forget_before(&mut self, start: Timestamp) {
        self.intervals = self.intervals.split_off(&(start.as_second() / self.interval_seconds));
    }

    /// A `seq` that has at least a page of events between it and this one, or else 0.
    pub fn well_before(&self, seq: u64) -> u64 {
        self.marks.iter().rev().filter(|mark| **mark < seq).nth(1).copied().unwrap_or(0)
    }

    pub fn counts(&self) -> Counts {
        let mut sum = Counts::default();
        for counts in self.intervals.values() {
            sum.events += counts.events;
            sum.tally.add(&counts.tally);
            counts.stops.iter().for_each(|(stop, count)| *sum.stops.entry(stop.clone()).or_default() += count);
        }
        sum
    }

    pub fn timeline(&self, since: Timestamp, until: Timestamp) -> Vec<(Timestamp, Tally)> {
        let length = self.interval_seconds;
        let (first, last) = (since.as_second() / length, until.as_second() / length);
        let mut tallies: BTreeMap<i64, Tally> = (first..=last).map(|interval| (interval, Tally::default())).collect();
        for (interval, counts) in &self.intervals {
            // Another replica's clock may be a little ahead or behind.
            tallies.entry((*interval).max(first).min(last)).or_default().add(&counts.tally);
        }
        let start = |interval: i64| Timestamp::from_second(interval * length).unwrap_or(since);
        tallies.into_iter().map(|(interval, tally)| (start(interval), tally)).collect()
    }
}

impl Latest {
    pub fn take(&mut self, event: &Glance) -> serde_json::Result<()> {
        let mut line = if self.0.len() > PAGE_EVENTS { self.0.pop_front() } else { None }.unwrap_or_default();
        event.line.clone_into(&mut line);
        self.0.push_back(line);
        Ok(())
    }

    pub fn time(&self) -> Option<Timestamp> {
        Some(Glance::of(self.0.back()?)?.timestamp())
    }

    /// A page, newest first, and whether there are older events.
    pub fn events_since(&self, since: Timestamp) -> serde_json::Result<(Vec<Event>, bool)> {
        let mut events = self.0.iter().rev().filter_map(|line| Glance::of(line)).filter(|it| it.timestamp() >= since);
        let page: serde_json::Result<_> = events.by_ref().take(PAGE_EVENTS).map(|event| event.parse()).collect();
        Ok((page?, events.next().is_some()))
    }
}

impl Counts {
    pub fn of(events: &[Event]) -> Self {
        let mut counts = Self::default();
        events.iter().for_each(|event| counts.count(Judged::of(event), |field| event.text(field).map(String::from)));
        counts
    }

    pub fn by_rule(&self) -> Vec<Group<'_>> {
        self.grouped(|stop| &stop.rule)
    }

    pub fn by_tool(&self) -> Vec<Group<'_>> {
        self.grouped(|stop| &stop.action)
    }

    fn grouped(&self, name: fn(&Stop) -> &String) -> Vec<Group<'_>> {
        let mut stops: Vec<_> = self.stops.iter().map(|(stop, count)| (stop, *count)).collect();
        stops.sort_by_key(|(_, count)| Reverse(*count));
        let mut groups = BTreeMap::new();
        for (stop, count) in stops {
            let new = Group { count: 0, first: stop, stops: Vec::new() };
            let group = groups.entry((name(stop), stop.judged)).or_insert(new);
            group.count += count;
            group.stops.push((stop, count));
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }

    fn count(&mut self, judged: Option<Judged>, text: impl Fn(&str) -> Option<String>) {
        self.events += 1;
        let Some(judged) = judged else { return };
        *self.tally.0.entry(judged).or_default() += 1;
        if judged != Judged::Allow {
            let [layer, rule, action] = ["layer", "rule", "action"].map(|field| text(field).unwrap_or_default());
            let mut stop = Stop { judged, layer, rule, action };
            if self.stops.len() >= MAX_STOPS && !self.stops.contains_key(&stop) {
                stop.action.clear();
            }
            *self.stops.entry(stop).or_default() += 1;
        }
    }
}

impl Tally {
    pub fn of(&self, judged: Judged) -> usize {
        self.0.get(&judged).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(judged, count)| *self.0.entry(*judged).or_default() += count);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::events::Entry;
    use crate::events::EventType::{self, *};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn census(events: impl IntoIterator<Item = (i64, EventType, Value)>) -> Census {
        let mut census = Census::new(60, at(0));
        for ((second, kind, data), seq) in events.into_iter().zip(1..) {
            let entry = Entry::new("e", kind, at(second), "acme", &data).unwrap();
            let line = format!(r#"{{"seq":{seq},{}}}"#, str::from_utf8(entry.fields()).unwrap());
            census.take(&Glance::of(&line).unwrap()).unwrap();
        }
        census
    }

    #[test]
    fn decisions_fall_into_round_intervals_and_leave_with_them() {
        let kinds = [(59, ActionAllowed), (60, ActionDenied), (61, ApprovalRequested), (62, ActionWaiting)];
        let ahead = (9999, ActionAllowed);
        let mut census = census(kinds.into_iter().chain([ahead]).map(|(second, kind)| (second, kind, json!({}))));
        let timeline = census.timeline(at(0), at(3600));
        assert_eq!(timeline.len(), 61);
        let busy = timeline.iter().map(|(start, tally)| (start.as_second(), tally.total())).filter(|bar| bar.1 > 0);
        assert_eq!(Vec::from_iter(busy), [(0, 1), (60, 2), (3600, 1)]);
        census.forget_before(at(60));
        assert_eq!((census.counts().events, census.latest.events_since(at(60)).unwrap().0.len()), (4, 4));
    }

    #[test]
    fn a_monitored_call_counts_apart_from_one_that_was_stopped() {
        let counts = census([
            (1, ActionDenied, json!({"rule": "a"})),
            (2, ActionAllowed, json!({"rule": "a", "would_decide": "deny"})),
            (99, ActionAllowed, json!({"rule": "a", "would_decide": "deny"})),
            (99, ActionAllowed, json!({"rule": "no_objection", "would_decide": "allow"})),
        ])
        .counts();
        let rules = Vec::from_iter(counts.by_rule().iter().map(|group| (group.first.judged, group.count)));
        assert_eq!(rules, [(Judged::WouldDeny, 2), (Judged::Deny, 1)]);
        assert_eq!(Judged::ALL.map(|judged| counts.tally.of(judged)), [1, 0, 0, 2, 1]);
    }

    #[test]
    fn a_rule_keeps_its_true_count_among_more_tools_than_are_told_apart() {
        let counts =
            census((0..1000).map(|n| (1, ActionDenied, json!({"rule": "a", "action": format!("t{n}")})))).counts();
        assert_eq!((counts.by_rule()[0].count, counts.by_tool().len()), (1000, MAX_STOPS + 1));
    }
}
