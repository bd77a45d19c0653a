//! Strict JSON reads what serde_json reads, loses no member, and has a canonical form that is a fixed point.

use std::hint::black_box;

use serde_json::Value;

use super::depth;
use crate::json::{canonical, parse, with_exact_numbers, with_whole_characters};

const MAX_DEPTH: usize = 16;

pub fn read(input: &[u8]) {
    black_box(parse(input, MAX_DEPTH).map(|value| canonical(&value)).ok());
    black_box(with_exact_numbers(&with_whole_characters(&String::from_utf8_lossy(input))));
}

pub fn check(input: &[u8]) {
    let strict = parse::<Value>(input, MAX_DEPTH);
    let Ok(text) = str::from_utf8(input) else { return assert!(strict.is_err(), "accepted what is not UTF-8") };
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let lenient = with_exact_numbers(&with_whole_characters(text));
    let plain = serde_json::from_str::<Value>(text);
    if let Ok(value) = &strict {
        assert_eq!(Some(value), plain.as_ref().ok());
        assert!(depth(value) <= MAX_DEPTH);
        assert_eq!(members(value), colons(text), "a repeated key was accepted");
        assert_eq!(lenient, text, "rewrote a document that needs no rewriting");
    }
    if text.contains("serde_json") {
        return;
    }
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() && text.matches(['[', '{']).count() <= MAX_DEPTH {
        serde_json::from_str::<Value>(&lenient).expect("valid JSON has a value once it is rewritten");
    }
    if let Some(value) = plain.ok().filter(|value| !value.is_array() && depth(value) <= MAX_DEPTH) {
        let form = canonical(&value);
        assert_eq!(canonical(&parse(&form, MAX_DEPTH).expect("a canonical form is accepted")), form);
    }
}

fn members(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(members).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(members).sum::<usize>(),
        _ => 0,
    }
}

/// Those outside strings: one for each member as it was sent.
fn colons(json: &str) -> usize {
    let unescaped = json.replace(r"\\", "").replace(r#"\""#, "");
    unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum()
}
