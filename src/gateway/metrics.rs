//! Prometheus metrics. They are served without a key, so no label holds a tenant or anything from a request.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use super::{Decision, Gateway};
use crate::events::webhook::Progress;

pub(super) struct Metrics {
    decisions: Family<DecisionLabels, Counter>,
    latency: Family<DecisionLabels, Histogram, fn() -> Histogram>,
    webhooks: Mutex<Vec<(String, Arc<Progress>)>>,
}

/// Rule ids are built in or come from the config, which bounds them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct DecisionLabels {
    decision: &'static str,
    layer: &'static str,
    rule: Cow<'static, str>,
}

impl Default for Metrics {
    fn default() -> Self {
        // 10 µs to 2.6 s.
        let latency =
            Family::new_with_constructor((|| Histogram::new(exponential_buckets(1e-5, 4.0, 10))) as fn() -> _);
        Self { decisions: Family::default(), latency, webhooks: Mutex::default() }
    }
}

impl Metrics {
    pub fn observe(&self, decision: &Decision, took: Duration) {
        // The encoder escapes nothing, and an operator's rule id may hold anything.
        let is_special = |letter| matches!(letter, '"' | '\\' | '\n');
        let rule = if decision.rule.contains(is_special) {
            decision.rule.replace(is_special, "_").into()
        } else {
            decision.rule.clone()
        };
        let labels = DecisionLabels { decision: decision.judged().into(), layer: decision.layer.name(), rule };
        self.decisions.get_or_create(&labels).inc();
        self.latency.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub fn watch_webhooks(&self, webhooks: Vec<(String, Arc<Progress>)>) {
        *self.webhooks.lock() = webhooks;
    }
}

impl Gateway {
    /// The OpenMetrics text. It works while the store is down, which is when it is needed.
    pub async fn metrics(&self) -> Result<String, std::fmt::Error> {
        let (metrics, written) = (&self.metrics, self.journal.written().record);
        let gauge = |value: u64| {
            let gauge: Gauge = Gauge::default();
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            gauge
        };
        let mut registry = Registry::with_prefix("intentgate");
        registry.register("decisions", "Audited calls, by what enforcing gives", metrics.decisions.clone());
        registry.register_with_unit(
            "decision_duration",
            "Time to judge and record a call",
            Unit::Seconds,
            metrics.latency.clone(),
        );
        registry.register("ready", "Whether a call could be allowed", gauge(self.ready().await.is_ok().into()));
        registry.register("journal_records", "Records that this replica has written", gauge(written));
        if let Ok(pending) = self.store.pending_approvals().await {
            registry.register("approvals_pending", "Approvals that wait for a human", gauge(pending as u64));
        }
        let (lag, dropped) = (Family::<_, Gauge>::default(), Family::<_, Counter>::default());
        for (name, progress) in metrics.webhooks.lock().iter() {
            let labels = [("webhook", name.clone())];
            let behind = written.saturating_sub(progress.done.load(Ordering::Relaxed));
            lag.get_or_create(&labels).set(behind.try_into().unwrap_or(i64::MAX));
            dropped.get_or_create(&labels).inc_by(progress.dropped.load(Ordering::Relaxed));
        }
        registry.register("webhook_lag_records", "Journal records that a webhook has yet to deal with", lag);
        registry.register("webhook_dropped", "Events given up on, and records that retention deleted first", dropped);

        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
    }
}
