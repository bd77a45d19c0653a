//! The short form of a payload that goes into the journal.

use std::fmt::Write;

use serde_json::Value;

use super::secrets::{MASK, is_secret_name, mask};

const MAX_SUMMARY_BYTES: usize = 200;

/// The start of a payload, with secrets masked. It is for people to read, and is not JSON.
pub fn summarise(payload: &Value) -> String {
    let mut summary = String::with_capacity(MAX_SUMMARY_BYTES / 2);
    append(&mut summary, payload);
    if summary.len() > MAX_SUMMARY_BYTES {
        summary.truncate(summary.floor_char_boundary(MAX_SUMMARY_BYTES));
        summary.push('…');
    }
    summary
}

fn append(summary: &mut String, value: &Value) {
    match value {
        Value::String(text) => append_text(summary, text),
        Value::Array(items) => append_each(summary, ['[', ']'], items, append),
        Value::Object(fields) => append_each(summary, ['{', '}'], fields, |summary, (name, value)| {
            append_text(summary, name);
            summary.push_str(": ");
            // Headers and variables often come as `{"name": "DB_PASSWORD", "value": …}`.
            let label = || fields.get("name").or_else(|| fields.get("key"))?.as_str();
            let is_secret = is_secret_name(name) || (name == "value" && label().is_some_and(is_secret_name));
            if is_secret { summary.push_str(MASK) } else { append(summary, value) }
        }),
        // Writing to a string cannot fail.
        scalar => _ = write!(summary, "{scalar}"),
    }
}

/// Masks before it cuts, since half of a secret is no longer recognised.
fn append_text(summary: &mut String, text: &str) {
    let masked = mask(text);
    summary.push_str(masked.get(..masked.ceil_char_boundary(MAX_SUMMARY_BYTES + 1)).unwrap_or_default());
}

fn append_each<T>(
    summary: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    append_item: impl Fn(&mut String, T),
) {
    summary.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if summary.len() > MAX_SUMMARY_BYTES {
            break;
        }
        summary.push_str(if index == 0 { "" } else { ", " });
        append_item(summary, item);
    }
    summary.push(close);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_masked_by_field_and_inside_text() {
        let payload = json!({"user": "ana", "newPassword": 1234, "steps": ["token=abc", true], "auth": {"a": "b"}});
        assert_eq!(summarise(&payload), "{user: ana, newPassword: ***, steps: [token=***, true], auth: ***}");
        assert_eq!(summarise(&json!([{"name": "DB_PASSWORD", "value": 1}])), "[{name: DB_PASSWORD, value: ***}]");
    }

    #[test]
    fn a_long_payload_is_cut_between_characters() {
        for payload in [json!("ç".repeat(5000)), json!(vec!["ação"; 5000])] {
            let summary = summarise(&payload);
            assert!(summary.ends_with('…') && summary.len() <= MAX_SUMMARY_BYTES + '…'.len_utf8(), "{summary}");
        }
    }

    #[test]
    fn a_secret_that_straddles_the_cut_is_still_masked() {
        let summary = summarise(&json!(format!("{} https://ana:{}@a.example", "x".repeat(170), "tulip".repeat(40))));
        assert!(!summary.contains("tulip"), "{summary}");
    }
}
