//! What ties a request to its caller's logs and traces.

use serde::{Serialize, Serializer};

/// Serialises as the fields that it adds to an event.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Trace {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    #[serde(rename = "trace_id", skip_serializing_if = "Option::is_none")]
    pub context: Option<TraceContext>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TraceContext {
    pub(super) trace_id: u128,
    pub(super) parent: Option<Parent>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Parent {
    pub span_id: u64,
    pub is_sampled: bool,
}

impl TraceContext {
    pub fn root() -> Self {
        Self { trace_id: rand::random::<u128>().max(1), parent: None }
    }

    /// Reads a `traceparent` header of W3C Trace Context.
    pub fn parse(traceparent: &str) -> Option<Self> {
        let mut fields = traceparent.split('-');
        let mut next = |digits: usize| {
            let is_lower_hex = |field: &&str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(fields.next().filter(|field| field.len() == digits).filter(is_lower_hex)?, 16).ok()
        };
        let (version, trace_id, span_id, flags) = (next(2)?, next(32)?, next(16)?, next(2)?);
        // Only a later version may have more fields.
        let is_valid = version != 0xff && (version > 0 || fields.next().is_none()) && trace_id != 0 && span_id != 0;
        let parent = Parent { span_id: span_id.try_into().ok()?, is_sampled: flags & 1 == 1 };
        is_valid.then_some(Self { trace_id, parent: Some(parent) })
    }
}

impl Serialize for TraceContext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.trace_id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_well_formed_traceparent_is_read() {
        let (trace, span) = ("00000000000000000000000000000abc", "00000000000000de");
        let parent =
            |is_sampled| Some(TraceContext { trace_id: 0xabc, parent: Some(Parent { span_id: 0xde, is_sampled }) });
        for (header, expected) in [
            (format!("00-{trace}-{span}-01"), parent(true)),
            (format!("00-{trace}-{span}-02"), parent(false)),
            (format!("01-{trace}-{span}-01-more"), parent(true)),
            (format!("00-{trace}-{span}-01-more"), None),
            (format!("ff-{trace}-{span}-01"), None),
            (format!("00-{}-{span}-01", trace.to_uppercase()), None),
            (format!("00-{:032}-{span}-01", 0), None),
            (format!("00-{trace}-{:016}-01", 0), None),
            (format!("00-{trace}-{span}-+1"), None),
            (format!("00-{trace}-{span}"), None),
        ] {
            assert_eq!(TraceContext::parse(&header), expected, "{header}");
        }
    }
}
