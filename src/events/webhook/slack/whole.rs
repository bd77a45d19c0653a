//! Whether an event's outline of a call is the call itself, so that a person can approve by it alone.

use serde_json::Value;

/// `action` and `outline` are as the event has them.
pub fn shows_whole(action: &str, payload: &Value, outline: &str) -> bool {
    is_plain(action) && after(payload, outline) == Some("")
}

/// What is left of `outline` once it has spelled out all of `value`.
fn after<'a>(value: &Value, outline: &'a str) -> Option<&'a str> {
    let text = |text: &str, rest: &'a str| rest.strip_prefix(text).filter(|_| is_plain(text));
    let comma = |index: usize, rest: &'a str| if index == 0 { Some(rest) } else { rest.strip_prefix(", ") };
    match value {
        Value::String(string) => text(string, outline),
        Value::Array(items) => (items.iter().enumerate())
            .try_fold(outline.strip_prefix('[')?, |rest, (index, item)| after(item, comma(index, rest)?))?
            .strip_prefix(']'),
        Value::Object(fields) => (fields.iter().enumerate())
            .try_fold(outline.strip_prefix('{')?, |rest, (index, (name, item))| {
                after(item, text(name, comma(index, rest)?)?.strip_prefix(": ")?)
            })?
            .strip_prefix('}'),
        scalar => outline.strip_prefix(&scalar.to_string()),
    }
}

/// Nothing that looks like another letter, like the outline's own signs, or like nothing.
fn is_plain(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/@:~".contains(&byte))
    };
    text.split(' ').all(is_word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::decide::summarise;

    #[test]
    fn an_outline_is_whole_only_if_it_hides_and_disguises_nothing() {
        for (payload, expected) in [
            (json!({}), true),
            (json!({"target": "production", "force": true}), true),
            (json!({"to": ["ana@acme.example", "bo@acme.example"], "amount": 84.2}), true),
            (json!({"to": "ana@acme.example", "body": "Hello"}), false),
            (json!({"to": "an\u{430}@acme.example"}), false),
            (json!({"to": "ana1@acme.example"}), false),
            (json!({"to": vec!["ana@acme.example"; 20]}), false),
            (json!({"url": "https://acme.example/reset"}), false),
            (json!({"body": "<9 chars>"}), false),
            (json!({"command": "rm -rf build"}), false),
            (json!(r#"{"target": "production"}"#), false),
        ] {
            assert_eq!(shows_whole("DEPLOY", &payload, &summarise(&payload)), expected, "{payload}");
        }
        assert!(!shows_whole("DEPL\u{41e}Y", &json!({}), "{}"));
    }
}
