//! The standard `OTEL_` variables. As their specification asks, a wrong one is logged and does not stop the start.

use std::collections::BTreeMap;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::TraceContext;

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const SERVICE_NAME: &str = "service.name";

pub(super) struct Variables {
    pub url: Url,
    pub headers: HeaderMap,
    pub timeout: Duration,
    /// How long a span waits for others to share its post.
    pub delay: Duration,
    pub resource: Vec<(String, String)>,
    pub sampler: Sampler,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sampler {
    follows_parent: bool,
    ratio: f64,
}

impl Variables {
    /// `None` if they ask for no export. `variable` is given a name without `OTEL_`.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let otlp = |name: &str| {
            variable(&format!("EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("EXPORTER_OTLP_{name}")))
        };
        let is_wanted = match variable("TRACES_EXPORTER") {
            Some(names) => names.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp")),
            None => otlp("ENDPOINT").is_some(),
        };
        if !is_wanted || variable("SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return None;
        }
        match otlp("PROTOCOL").map(|name| name.to_ascii_lowercase()).as_deref() {
            None | Some("http/json") => {}
            Some("grpc") => return refuse("OTLP over gRPC is not supported; use the collector's HTTP port"),
            Some(_) => tracing::warn!("spans are sent as http/json, whatever OTEL_EXPORTER_OTLP_PROTOCOL says"),
        }
        let url = variable("EXPORTER_OTLP_TRACES_ENDPOINT").unwrap_or_else(|| {
            format!("{}/v1/traces", otlp("ENDPOINT").as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/'))
        });
        let Some(url) = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return refuse("the OTLP endpoint is no http or https URL");
        };
        let header = |(name, value): (String, String)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        };
        let Some(headers) = pairs(otlp("HEADERS")).into_iter().map(header).collect() else {
            return refuse("OTEL_EXPORTER_OTLP_HEADERS holds something that is no header");
        };
        let mut resource = pairs(variable("RESOURCE_ATTRIBUTES"));
        resource.extend(variable("SERVICE_NAME").map(|name| (SERVICE_NAME.into(), name)));
        resource.entry(SERVICE_NAME.into()).or_insert(env!("CARGO_PKG_NAME").into());
        let milliseconds = |value: Option<String>, default: u32| {
            let value = value.and_then(|value| value.parse::<u32>().ok()).filter(|&value| value > 0);
            Duration::from_millis(value.unwrap_or(default).into())
        };
        Some(Self {
            url,
            headers,
            timeout: milliseconds(otlp("TIMEOUT"), 10_000),
            delay: milliseconds(variable("BSP_SCHEDULE_DELAY"), 5000),
            resource: resource.into_iter().collect(),
            sampler: Sampler::new(variable("TRACES_SAMPLER"), variable("TRACES_SAMPLER_ARG")),
        })
    }
}

impl Sampler {
    fn new(name: Option<String>, argument: Option<String>) -> Self {
        let name = name.map_or("parentbased_always_on".into(), |name| name.to_ascii_lowercase());
        let root = name.strip_prefix("parentbased_");
        let ratio = match root.unwrap_or(&name) {
            "always_on" => 1.0,
            "always_off" => 0.0,
            "traceidratio" => {
                argument.and_then(|ratio| ratio.parse().ok()).filter(|ratio| (0.0..=1.0).contains(ratio)).unwrap_or(1.0)
            }
            _ => {
                tracing::warn!("OTEL_TRACES_SAMPLER names no sampler that is known here, so the default is used");
                return Self::new(None, None);
            }
        };
        Self { follows_parent: root.is_some(), ratio }
    }

    pub fn keeps(self, context: TraceContext) -> bool {
        // The last seven bytes are those of a trace id that are random.
        const RANGE: u128 = 1 << 56;
        match context.parent.filter(|_| self.follows_parent) {
            Some(parent) => parent.is_sampled,
            None => context.trace_id % RANGE < (self.ratio * RANGE as f64) as u128,
        }
    }
}

fn refuse(cause: &str) -> Option<Variables> {
    tracing::warn!(cause, "no spans are exported");
    None
}

/// `key=value,key=value`, with percent-encoded values.
fn pairs(list: Option<String>) -> BTreeMap<String, String> {
    let pairs = list.iter().flat_map(|list| list.split(',')).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.trim().into(), percent_decode_str(value.trim()).decode_utf8_lossy().into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_go_where_the_variables_say_and_nowhere_without_them() {
        let general = ("EXPORTER_OTLP_ENDPOINT", "https://otel.example/base/");
        for (set, expected) in [
            (vec![], None),
            (vec![("SERVICE_NAME", "gate"), ("EXPORTER_OTLP_ENDPOINT", "")], None),
            (vec![general], Some("https://otel.example/base/v1/traces")),
            (vec![general, ("EXPORTER_OTLP_TRACES_ENDPOINT", "https://own.example/t")], Some("https://own.example/t")),
            (vec![("TRACES_EXPORTER", "otlp")], Some("http://localhost:4318/v1/traces")),
            (vec![general, ("TRACES_EXPORTER", "none")], None),
            (vec![general, ("SDK_DISABLED", "TRUE")], None),
            (vec![general, ("EXPORTER_OTLP_PROTOCOL", "grpc")], None),
            (vec![("EXPORTER_OTLP_ENDPOINT", "otel.example:4318")], None),
        ] {
            let read =
                Variables::read(|name| set.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).into()));
            assert_eq!(read.as_ref().map(|variables| variables.url.as_str()), expected, "{set:?}");
        }
    }

    #[test]
    fn a_ratio_is_taken_of_the_trace_id() {
        let quarter = Sampler::new(Some("traceidratio".into()), Some("0.25".into()));
        let keeps = |trace_id| quarter.keeps(TraceContext { trace_id, parent: None });
        assert_eq!([keeps((1 << 54) - 1), keeps(1 << 54), keeps(1 << 100)], [true, false, true]);
    }
}
