//! Limits per key. They are counters in the store, so replicas share them.

use std::time::Duration;

use jiff::Timestamp;

use super::{Caller, Error, Gateway, Result};
use crate::config::LimitSettings;
use crate::decide::{Layer, Reason};

const DAY_SECONDS: i64 = 86_400;

/// One action of a key's daily budget, held while the call is judged so that racing calls cannot overspend.
pub(super) struct Reservation {
    counter: Option<String>,
}

impl Gateway {
    /// Counts a request against the key's rate.
    pub async fn admit_request(&self, caller: &Caller) -> Result<()> {
        let limit = self.sealed.load().settings.limits.requests_per_second;
        if limit == 0 || self.store.count(&caller.rate_counter, 1, Duration::from_secs(1)).await? <= limit.into() {
            return Ok(());
        }
        let detail = format!("this key is past limits.requests_per_second, which is {limit}");
        Err(Error::TooMany { detail, retry_after_seconds: 1 })
    }

    /// Counts an audited action, or gives the limit that it breaks.
    pub(super) async fn reserve_action(
        &self,
        caller: &Caller,
        limits: &LimitSettings,
    ) -> Result<std::result::Result<Reservation, Reason>> {
        let Caller { tenant, name, .. } = caller;
        let interval = Duration::from_millis(limits.min_interval_ms.into());
        if !interval.is_zero() && self.store.count(&format!("interval:{tenant}:{name}"), 1, interval).await? > 1 {
            let text = format!(
                "This key's actions must be at least {} ms apart. Wait, then try again.",
                limits.min_interval_ms
            );
            return Ok(Err(Reason::new(Layer::Limits, "min_interval", text)));
        }
        if limits.actions_per_day == 0 {
            return Ok(Ok(Reservation { counter: None }));
        }
        let reservation = Reservation::on(day_of(Timestamp::now()), tenant, name);
        if self.spend(&reservation, 1).await? <= limits.actions_per_day.into() {
            return Ok(Ok(reservation));
        }
        self.release(reservation).await?;
        let text = format!(
            "This key has used its {} actions for today. The budget renews at 00:00 UTC.",
            limits.actions_per_day
        );
        Ok(Err(Reason::new(Layer::Limits, "daily_budget", text)))
    }

    /// Gives back what a call that was not allowed had held.
    pub(super) async fn release(&self, reservation: Reservation) -> Result<()> {
        self.spend(&reservation, -1).await.map(drop)
    }

    /// Counts the actions that a key was allowed before this start.
    pub(super) async fn restore_spending(&self, tenant: &str, key: &str, day: i64, actions: i64) -> Result<()> {
        self.spend(&Reservation::on(day, tenant, key), actions).await.map(drop)
    }

    async fn spend(&self, reservation: &Reservation, amount: i64) -> Result<i64> {
        let Some(counter) = &reservation.counter else { return Ok(0) };
        Ok(self.store.count(counter, amount, Duration::from_secs(DAY_SECONDS.unsigned_abs())).await?)
    }
}

impl Reservation {
    fn on(day: i64, tenant: &str, key: &str) -> Self {
        Self { counter: Some(format!("day:{tenant}:{key}:{day}")) }
    }
}

pub(super) fn day_of(time: Timestamp) -> i64 {
    time.as_second() / DAY_SECONDS
}
