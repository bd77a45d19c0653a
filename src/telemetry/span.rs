//! Spans, and OTLP's JSON encoding of them.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::TraceContext;

const KIND_INTERNAL: u8 = 1;

/// Work that has just ended.
pub struct Span {
    pub context: TraceContext,
    pub name: String,
    pub ended: Timestamp,
    pub took: Duration,
    pub attributes: Vec<(&'static str, String)>,
}

/// An `ExportTraceServiceRequest`.
pub(super) fn encode(resource: &[(String, String)], spans: &[Span]) -> Value {
    let scope = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
    let spans: Vec<Value> = spans.iter().map(Span::encode).collect();
    json!({"resourceSpans": [{
        "resource": {"attributes": attributes(resource)},
        "scopeSpans": [{"scope": scope, "spans": spans}],
    }]})
}

impl Span {
    /// Ids are hex and 64-bit numbers are strings.
    fn encode(&self) -> Value {
        let started = self.ended.saturating_sub(self.took).unwrap_or(self.ended);
        json!({
            "traceId": self.context,
            "spanId": format!("{:016x}", rand::random::<u64>().max(1)),
            "parentSpanId": self.context.parent.map(|parent| format!("{:016x}", parent.span_id)).unwrap_or_default(),
            "name": self.name,
            "kind": KIND_INTERNAL,
            "startTimeUnixNano": started.as_nanosecond().to_string(),
            "endTimeUnixNano": self.ended.as_nanosecond().to_string(),
            "attributes": attributes(&self.attributes),
        })
    }
}

fn attributes(pairs: &[(impl AsRef<str>, String)]) -> Value {
    pairs.iter().map(|(key, value)| json!({"key": key.as_ref(), "value": {"stringValue": value}})).collect()
}
