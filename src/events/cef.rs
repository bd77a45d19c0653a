//! An event as one line of ArcSight's Common Event Format.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::{Event, Severity};

/// Fields of `data` that CEF has a key of its own for, with the most characters that its dictionary gives that key.
const STANDARD_KEYS: [(&str, &str, usize); 4] =
    [("action", "act", 63), ("key", "suser", 1023), ("decision", "outcome", 63), ("reason", "reason", 1023)];
const CUSTOM_STRING_CHARS: usize = 4000;
const MESSAGE_CHARS: usize = 1023;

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
    for (field, key, limit) in STANDARD_KEYS {
        move_field(&mut line, &mut event.data, field, key, limit);
    }
    for (field, number) in CUSTOM_STRINGS.into_iter().zip(1..) {
        let key = format!("cs{number}Label={field} cs{number}");
        move_field(&mut line, &mut event.data, field, &key, CUSTOM_STRING_CHARS);
    }
    if !event.data.is_empty() {
        extend(&mut line, "msg", &message(event.data.into()));
    }
    line + "\n"
}

/// A field that had to be cut stays in `data` as well, so that `msg` tells two long names apart.
fn move_field(line: &mut String, data: &mut Map<String, Value>, field: &str, key: &str, limit: usize) {
    let Some(value) = data.get(field) else { return };
    let mut text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if !cut(&mut text, limit) {
        data.shift_remove(field);
    }
    extend(line, key, &text);
}

/// Shortens the longest texts and lists until the whole fits, so that it is still JSON.
fn message(mut data: Value) -> String {
    let (mut text, mut limit) = (data.to_string(), MESSAGE_CHARS);
    while text.chars().count() > MESSAGE_CHARS && limit > 1 {
        limit = limit * 3 / 4;
        shorten(&mut data, limit);
        text = data.to_string();
    }
    text
}

fn shorten(value: &mut Value, limit: usize) {
    match value {
        Value::String(text) => _ = cut(text, limit),
        Value::Array(items) => {
            items.truncate(limit);
            items.iter_mut().for_each(|item| shorten(item, limit));
        }
        Value::Object(members) => members.values_mut().for_each(|member| shorten(member, limit)),
        _ => {}
    }
}

/// Whether the text was longer than `limit` characters, and so now ends in an ellipsis.
fn cut(text: &mut String, limit: usize) -> bool {
    let is_long = text.chars().nth(limit).is_some();
    if is_long {
        *text = text.chars().take(limit.saturating_sub(1)).chain(['…']).collect();
    }
    is_long
}

fn extend(line: &mut String, key: &str, text: &str) {
    let _ = write!(line, " {key}=");
    for letter in text.chars() {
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

    #[test]
    fn no_value_passes_the_length_of_its_key_and_the_message_stays_json() {
        let (action, long) = ("é".repeat(100), "x".repeat(5000));
        let event = json!({
            "seq": 3, "id": "evt_1", "type": "action.denied", "timestamp": "2026-01-01T00:00:00Z", "severity": "warning",
            "data": {"action": action, "reason": long, "payload_summary": long, "messages": [long, long, long]},
        });
        let line = super::line(serde_json::from_value(event).unwrap());
        let value = |key: &str| line.split_whitespace().find_map(|pair| pair.strip_prefix(key)).unwrap();
        assert_eq!(["act=", "reason=", "cs6="].map(|key| value(key).chars().count()), [63, 1023, 4000]);
        assert!(value("msg=").chars().count() <= 1023);
        assert_eq!(serde_json::from_str::<serde_json::Value>(value("msg=")).unwrap()["action"], action);
    }
}
