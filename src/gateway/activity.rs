//! The events of a period that pass a filter: all of them counted, and a page of them.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::census::{Census, Counts, Latest, Tally};
use super::events::MAX_SCANS;
use super::{Caller, Gateway, Result, fresh};
use crate::events::{Event, Filter, Scan};

const MAX_INTERVALS: i64 = 60;
const DAY_SECONDS: i64 = 24 * 3600;

/// Lengths that fall on round times.
const INTERVAL_SECONDS: [i64; 9] = [1, 5, 15, 60, 300, 1800, 3 * 3600, 12 * 3600, DAY_SECONDS];

const MAX_CENSUSES: u64 = 32;
const CENSUS_IDLE: Duration = Duration::from_secs(600);

pub struct Activity {
    /// What the counts are true for.
    pub since: Timestamp,
    pub until: Timestamp,
    /// Whether `since` is the oldest event that is kept, and later than was asked for.
    pub is_shortened: bool,
    /// Whether there was too much for one request, so that `until` is as far as the count has got.
    pub is_counting: bool,
    /// Whether `until` is now.
    pub is_open: bool,
    pub counts: Counts,
    /// Equal intervals that cover the period, each with its start.
    pub timeline: Vec<(Timestamp, Tally)>,
    /// Newest first.
    pub events: Vec<Event>,
    pub has_older: bool,
}

/// The counts of recent views by tenant and filter, so that a page which refreshes reads only what is new.
pub(super) struct Censuses(Cache<String, Arc<Census>>);

impl Default for Censuses {
    fn default() -> Self {
        // The default policy could refuse a new view, which would then be counted at every refresh.
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(cache.max_capacity(MAX_CENSUSES).time_to_idle(CENSUS_IDLE).build())
    }
}

impl Gateway {
    /// `last` is a period that ends now, and starts on a round time. `filter.before` picks the page, and no count.
    pub async fn activity(&self, caller: &Caller, filter: Filter, last: Option<SignedDuration>) -> Result<Activity> {
        let (now, before) = (fresh::now(), filter.before);
        let oldest = self.oldest_event(caller).await?.unwrap_or(now);
        let until = filter.until.map_or(now, |until| until.min(now));
        let asked = last.and_then(|last| now.checked_sub(last).ok()).or(filter.since);
        let start = if last.is_some() { asked } else { asked.max(Some(oldest)) }.unwrap_or(oldest).min(until);
        let length = interval_seconds(until.as_second() - start.as_second());
        let round_start = Timestamp::from_second(start.as_second() / length * length).unwrap_or(start);

        let filter = Filter { before: None, limit: usize::MAX, ..filter };
        let view = format!("{} {last:?} {length} {filter:?}", caller.tenant);
        let filter = Filter { since: filter.since.filter(|_| last.is_none()).or(Some(round_start)), ..filter };
        let mut census = self.censuses.0.get(&view).map_or_else(|| Census::new(length, oldest), Arc::unwrap_or_clone);
        census.forget_before(round_start);
        let mut scan = Scan::new(Filter { after: census.after, ..filter.clone() }, census, Census::take);
        for _ in 0..MAX_SCANS {
            scan = self.scan(caller, scan.resume()).await?;
            scan.found.after = scan.next;
            // After each pass, so that a request which is given up has not worked for nothing.
            self.censuses.0.insert(view.clone(), Arc::new(scan.found.clone()));
            if !scan.more {
                break;
            }
        }
        let (census, is_counting) = (scan.found, scan.more);

        let since = filter.since.unwrap_or(start).max(round_start).max(census.kept_from).min(until);
        let until = if is_counting { census.latest.time().unwrap_or(since).max(since) } else { until };
        let page = match before {
            Some(before) => {
                let earlier = Filter { after: census.well_before(before), before: Some(before), ..filter };
                self.scan_far(caller, Scan::new(earlier, Latest::default(), Latest::take)).await?.found
            }
            None => census.latest.clone(),
        };
        let (events, has_older) = page.events_since(since)?;
        let (counts, timeline) = (census.counts(), census.timeline(round_start, until));
        let is_shortened = asked.is_some_and(|asked| asked < census.kept_from);
        Ok(Activity {
            since,
            until,
            is_open: until == now,
            is_shortened,
            is_counting,
            counts,
            timeline,
            events,
            has_older,
        })
    }
}

fn interval_seconds(period: i64) -> i64 {
    let whole_days = (period / MAX_INTERVALS / DAY_SECONDS + 1) * DAY_SECONDS;
    INTERVAL_SECONDS.into_iter().find(|length| period <= length * MAX_INTERVALS).unwrap_or(whole_days)
}
