//! What a string may hold in another form: JSON, or text in an encoding.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde_json::Value;

const MAX_DEPTH: usize = 32;

/// A shorter run decodes to something by chance.
const SHORTEST_RUN: usize = 8;

/// The object or list that `text` spells. One that two parsers could read differently stays text.
pub fn embedded_json(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    crate::json::parse::<IgnoredAny>(format!("{{\"\":{text}}}").as_bytes(), MAX_DEPTH).ok()?;
    serde_json::from_str(text).ok()
}

/// The texts behind the percent signs of `text`, and behind each run of it that reads as hex or Base64.
pub fn decodings(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '+' | '/' | '-' | '_'));
    runs.filter(|run| run.len() >= SHORTEST_RUN)
        .flat_map(|run| [hex::decode(run).ok(), STANDARD_NO_PAD.decode(run).ok(), URL_SAFE_NO_PAD.decode(run).ok()])
        .filter_map(|bytes| String::from_utf8(bytes?).ok())
        .chain(text.contains('%').then(|| percent_decode_str(text).decode_utf8_lossy().into_owned()))
}
