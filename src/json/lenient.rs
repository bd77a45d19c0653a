//! Rewrites what is valid JSON and yet has no `Value`, so that it can be judged while its own text is passed on.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

use super::strict::{JsonError, is_exact, parse};

#[expect(clippy::expect_used, reason = "a constant that a test compiles")]
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\u(?i-u:d[89ab][0-9a-f]{2})\\u(?i-u:d[c-f][0-9a-f]{2})|(\\u(?i-u:d[89a-f][0-9a-f]{2}))|\\.")
        .expect("the pattern is valid")
});

#[expect(clippy::expect_used, reason = "a constant that a test compiles")]
static STRING_OR_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("the pattern is valid"));

/// As [`parse`], for what a tool returned. It is never hashed, so a long number or half a character is no reason to
/// refuse it.
pub fn parse_returned<T: DeserializeOwned>(bytes: &[u8], max_depth: usize) -> Result<T, JsonError> {
    parse(bytes, max_depth).or_else(|error| {
        let text = with_whole_characters(str::from_utf8(bytes).map_err(|_| error)?);
        parse(with_exact_numbers(&text).as_bytes(), max_depth)
    })
}

/// Half of a surrogate pair becomes U+FFFD.
pub fn with_whole_characters(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures| match escape.get(1) {
        Some(_) => "\\ufffd".to_owned(),
        None => escape.get_match().as_str().to_owned(),
    })
}

/// A number that would be rounded becomes a string of its digits.
pub fn with_exact_numbers(json: &str) -> String {
    let (mut exact, mut end) = (String::with_capacity(json.len()), 0);
    let tokens = STRING_OR_NUMBER.find_iter(json);
    for number in tokens.filter(|token| !token.as_str().starts_with('"') && !is_exact(token.as_str())) {
        exact.extend([json.get(end..number.start()).unwrap_or_default(), "\"", number.as_str(), "\""]);
        end = number.end();
    }
    exact + json.get(end..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        assert_eq!(
            with_whole_characters(r#"["\ud83d", "\uD83D\uDE00", "\\ud83d", "\ude00\ud83d\ud83d\ude00"]"#),
            r#"["\ufffd", "\uD83D\uDE00", "\\ud83d", "\ufffd\ufffd\ud83d\ude00"]"#
        );
    }

    #[test]
    fn only_a_number_that_would_be_rounded_is_quoted() {
        assert_eq!(
            with_exact_numbers(r#"[1.50, 1e20, -1234567890123456789012, 1e999, "\" 1e999"]"#),
            r#"[1.50, 1e20, "-1234567890123456789012", "1e999", "\" 1e999"]"#
        );
    }
}
