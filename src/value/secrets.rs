//! Finds secrets in text, by their shape or by the name that they are given.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::text::{WordList, embedded};

pub const MASK: &str = "***";
/// What stands between a name and its value.
const JOINERS: [&str; 4] = ["=", ":", " is ", " é "];
/// The same where the value is quoted, as in SQL's `PASSWORD 'x'`, or the name is a flag, as in `--password x`.
const QUOTE: &str = " '";
const FLAG: &str = " --";
/// What always comes before a secret.
const LEADS: [&str; 2] = ["IDENTIFIED BY ", "identified by "];
const PEM_START: &str = "-----BEGIN ";
/// Fewer characters after a prefix such as `sk-` are a word, not a key.
const MIN_TOKEN_BYTES: usize = 12;
/// Only the end of a name tells whether it is a secret's.
const MAX_NAME_BYTES: usize = 48;

/// Replaces the secrets in a text with `***`.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = String::new();
    let mut copied = 0;
    while let Some(secret) = next_secret(text, copied) {
        masked.extend([text.get(copied..secret.start).unwrap_or_default(), MASK]);
        copied = secret.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + text.get(copied..).unwrap_or_default()) }
}

/// Whether a field or parameter of this name holds a credential: `X-Api-Key` does, `sort_key` and `page_token` don't.
pub fn is_secret_name(name: &str) -> bool {
    let mut buffer = [0; MAX_NAME_BYTES];
    let decoded: Cow<[u8]> = percent_decode_str(name).into();
    let letters = decoded.iter().rev().filter(|byte| byte.is_ascii_alphabetic());
    let length = buffer.iter_mut().rev().zip(letters).map(|(slot, byte)| *slot = byte.to_ascii_lowercase()).count();
    let folded = buffer.get(MAX_NAME_BYTES - length..).and_then(|end| str::from_utf8(end).ok()).unwrap_or_default();
    let ends_in = |endings: &[String]| endings.iter().any(|ending| folded.ends_with(ending));
    SECRETS.names.has(folded) || (ends_in(&SECRETS.endings) && !ends_in(&SECRETS.harmless_endings))
}

/// Whether a URL's parameter holds a credential.
pub fn is_secret_parameter(name: &str, value: &str) -> bool {
    // Cursors are often JSON in base64, which starts as a JSON Web Token does but has no dots.
    let is_cursor = value.starts_with("eyJ") && !value.contains('.');
    (!value.is_empty() && is_secret_name(name) && !is_label(name, value))
        || (value.len() >= MIN_TOKEN_BYTES && (is_doubtful_name(name) || (is_token(value) && !is_cursor)))
}

/// `key` and `token` also pick a record. A word, a symbol or a ticket's number there is none that a service issues.
fn is_label(name: &str, value: &str) -> bool {
    const MAX_WORD_BYTES: usize = 14;
    const MAX_NUMBER_BYTES: usize = 6;
    let is_word = |word: &str| {
        let rest = || word.bytes().skip(1);
        (1..=MAX_WORD_BYTES).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (rest().all(|byte| byte.is_ascii_lowercase()) || word.bytes().all(|byte| byte.is_ascii_uppercase()))
            && !is_secret_name(word)
    };
    let is_ticket = value.split_once('-').is_some_and(|(project, number)| {
        project.bytes().all(|byte| byte.is_ascii_uppercase())
            && is_word(project)
            && number.len() <= MAX_NUMBER_BYTES
            && number.bytes().all(|byte| byte.is_ascii_digit())
    });
    let words = || value.split(['-', '_', ':', '.']);
    ["key", "token"].iter().any(|picker| picker.eq_ignore_ascii_case(name))
        && (is_ticket || words().count() <= 3 && words().all(is_word))
}

fn is_doubtful_name(name: &str) -> bool {
    SECRETS.doubtful_names.iter().any(|doubtful| doubtful.eq_ignore_ascii_case(name))
}

/// Whether a value is, from its first character, a key in the shape that a well-known service issues.
fn is_token(value: &str) -> bool {
    let start = Input::new(value).range(..value.len().min(MIN_TOKEN_BYTES));
    CUES.find(start).is_some_and(|cue| {
        cue.start() == 0
            && cue.pattern().as_usize() < SECRETS.token_prefixes.len()
            && token(value, cue.range()).is_some()
    })
}

fn next_secret(text: &str, from: usize) -> Option<Range<usize>> {
    CUES.find_iter(Input::new(text).range(from..)).find_map(|cue| match text.get(cue.range())? {
        PEM_START => Some(cue.end()..text.len()),
        ":" if text.get(cue.end()..)?.starts_with("//") => userinfo(text, cue.end() + "//".len()),
        joiner if JOINERS.contains(&joiner) => named_value(text, cue.range()),
        QUOTE => named_value(text, cue.start()..cue.start() + 1),
        FLAG => {
            let space =
                cue.end() + text.get(cue.end()..)?.bytes().take(MAX_NAME_BYTES).position(|byte| byte == b' ')?;
            named_value(text, space..space + 1)
        }
        lead if LEADS.contains(&lead) => value_at(text, cue.end()).filter(|value| value.start > cue.end()),
        _ => token(text, cue.range()),
    })
}

fn userinfo(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = text.get(start..)?.split(['/', '?', '#', ' ', '\n']).next()?;
    Some(start..start + authority.rfind('@')?)
}

fn named_value(text: &str, joiner: Range<usize>) -> Option<Range<usize>> {
    let before = text.get(text.floor_char_boundary(joiner.start.saturating_sub(MAX_NAME_BYTES))..joiner.start)?;
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | '%' | '[' | ']');
    let name = before.trim_end_matches([' ', '"', '\'']).rsplit(|letter| !is_in_name(letter)).next()?;
    let is_doubtful = text.get(joiner.clone()) == Some("=") && is_doubtful_name(name);
    if !is_doubtful && !is_secret_name(name) {
        return None;
    }
    value_at(text, joiner.end)
}

fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let mut value = text.get(start..)?.trim_start_matches([' ', ':']);
    for scheme in ["Bearer ", "Basic "] {
        value = value.strip_prefix(scheme).unwrap_or(value);
    }
    let (value, length) = match value.chars().next()? {
        quote @ ('"' | '\'') => value.strip_prefix(quote).map(|inside| (inside, inside.find(quote)))?,
        _ => (value, value.find(|letter: char| letter.is_whitespace() || letter == '&')),
    };
    let start = text.len() - value.len();
    Some(start..start + length.unwrap_or(value.len())).filter(|secret| !secret.is_empty())
}

fn token(text: &str, prefix: Range<usize>) -> Option<Range<usize>> {
    if text.get(..prefix.start)?.ends_with(char::is_alphanumeric) {
        return None;
    }
    let is_in_token = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+');
    let is_url = text.get(prefix.clone())?.ends_with('/');
    let is_in_token = |byte: &u8| is_in_token(byte) || (is_url && *byte == b'/');
    let body = text.get(prefix.end..)?.bytes().take_while(is_in_token);
    // Keys are random, so one soon has a digit or a capital; `sk-learn-tutorial` has neither.
    let is_random =
        body.clone().take(2 * MIN_TOKEN_BYTES).any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
    let length = if is_random { body.count() } else { 0 };
    (length >= MIN_TOKEN_BYTES).then_some(prefix.start..prefix.end + length)
}

#[derive(Deserialize)]
struct Secrets {
    names: WordList,
    doubtful_names: WordList,
    endings: Vec<String>,
    harmless_endings: Vec<String>,
    token_prefixes: Vec<String>,
}

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| embedded(include_str!("secrets.toml")));

#[expect(clippy::expect_used, reason = "embedded data that the tests load")]
static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let cues =
        SECRETS.token_prefixes.iter().map(String::as_str).chain(JOINERS).chain(LEADS).chain([QUOTE, FLAG, PEM_START]);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .prefilter(false)
        .build(cues)
        .expect("the cues are few")
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_their_surroundings_kept() {
        let key = ["ghp", "Zq81LmT4vXw09RbC7yHs"].join("_");
        for (text, masked) in [
            ("https://a.example/?q=1&api%5Fkey=s3cr3t&page=2", "https://a.example/?q=1&api%5Fkey=***&page=2"),
            ("postgres://ana:p@ss@db.example/app", "postgres://***@db.example/app"),
            ("log in with password = tulip9 today", "log in with password = *** today"),
            ("A senha é girassol, ok", "A senha é *** ok"),
            (r#"{"client_secret": "two words", "n": 1}"#, r#"{"client_secret": "***", "n": 1}"#),
            ("Authorization: Bearer abc", "Authorization: Bearer ***"),
            (&format!("use {key} here"), "use *** here"),
            ("ALTER USER ana WITH PASSWORD 'two words';", "ALTER USER ana WITH PASSWORD '***';"),
            ("CREATE USER ana IDENTIFIED BY 'tulip9'", "CREATE USER ana IDENTIFIED BY '***'"),
            ("sync --verbose --api-key tulip9 now", "sync --verbose --api-key *** now"),
            ("sync --token=tulip9 now", "sync --token=*** now"),
            (&format!("ig_{} failed", "0f".repeat(24)), "*** failed"),
            ("post to https://hooks.slack.com/services/T1/B2/c3d4e5f6g7", "post to https://***"),
            ("-----BEGIN PRIVATE KEY-----\nMC4C", "-----BEGIN ***"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn ordinary_text_is_not_even_copied() {
        for text in [
            "Lunch is at 12:30.",
            "https://a.example/@ana?sort_key=age&next_token=2",
            "an sk-learn-style-interface",
            "identified by name",
        ] {
            assert!(matches!(mask(text), Cow::Borrowed(_)), "{text}");
        }
    }
}
