//! An event as one line of ArcSight's Common Event Format.

use std::fmt::Write;

use serde_json::Value;

use super::{Event, Severity};

/// Fields of `data` that CEF has a key of its own for.
const STANDARD_KEYS: [(&str, &str); 4] =
    [("action", "act"), ("key", "suser"), ("decision", "outcome"), ("reason", "reason")];

/// Fields of `data` that take CEF's six labelled custom strings, in order.
const CUSTOM_STRINGS: [&str; 6] = ["tenant_id", "rule", "audit_id", "plan_id", "approval_id", "payload_summary"];

/// The line, with its line break. What has no key of its own goes into `msg` as JSON.
pub(super) fn line(mut event: Event) -> String {
    let severity = match event.severity {
        Severity::Info => 1,
        Severity::Notice => 4,
        Severity::Warning => 7,
        Severity::Critical => 10,
    };
    // The header holds only our own words, none of which needs an escape.
    let (class, version) = (event.kind.name(), env!("CARGO_PKG_VERSION"));
    let mut line = format!("CEF:0|intentgate|intentgate|{version}|{class}|{}|{severity}|", class.replace('.', " "));
    let _ =
        write!(line, "rt={} externalId={} cn1Label=seq cn1={}", event.timestamp.as_millisecond(), event.id, event.seq);
    for (field, key) in STANDARD_KEYS {
        if let Some(value) = event.data.shift_remove(field) {
            extend(&mut line, key, &value);
        }
    }
    for (field, number) in CUSTOM_STRINGS.into_iter().zip(1..) {
        if let Some(value) = event.data.shift_remove(field) {
            extend(&mut line, &format!("cs{number}Label={field} cs{number}"), &value);
        }
    }
    if !event.data.is_empty() {
        extend(&mut line, "msg", &event.data.into());
    }
    line + "\n"
}

fn extend(line: &mut String, key: &str, value: &Value) {
    let _ = write!(line, " {key}=");
    for letter in value.as_str().map_or_else(|| value.to_string(), str::to_owned).chars() {
        match letter {
            '\\' | '=' => line.extend(['\\', letter]),
            '\n' => line.push_str("\\n"),
            '\r' => line.push_str("\\r"),
            // CEF has no escape for these, and some readers end a line at them.
            _ if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') => {
                line.push(char::REPLACEMENT_CHARACTER)
            }
            _ => line.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn text_from_a_request_forges_no_field_and_no_line() {
        let event = json!({
            "seq": 3, "id": "evt_1", "type": "action.denied", "timestamp": "2026-01-01T00:00:00Z", "severity": "warning",
            "data": {"tenant_id": "acme", "action": "a\\ suser=root\r\nCEF:0|x\u{2028}", "layer": "core"},
        });
        let line = super::line(serde_json::from_value(event).unwrap());
        let expected = "|action.denied|action denied|7|rt=1767225600000 externalId=evt_1 cn1Label=seq cn1=3 \
            act=a\\\\ suser\\=root\\r\\nCEF:0|x\u{fffd} cs1Label=tenant_id cs1=acme msg={\"layer\":\"core\"}\n";
        assert!(line.starts_with("CEF:0|intentgate|intentgate|") && line.ends_with(expected), "{line}");
    }
}
