//! Recognises addresses, and gives each value the one spelling by which it is compared.
//!
//! Spellings that reach the same place share a key. Lookalikes do not: a Cyrillic `а` makes another address.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::path::CleanPath;
use super::url::{MAX_ADDRESS_BYTES, canonical, is_link};
use crate::text::{Span, plain, tokens, words};

const MAX_EXTENSION_BYTES: usize = 5;

/// The fewest digits in an account number.
const FEWEST_DIGITS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    Email,
    /// An account, card or phone number.
    Number,
    Url,
    File,
    /// A capitalised word.
    Name,
    /// Words in quotation marks.
    Phrase,
    /// A sum of money.
    Amount,
    /// A code that picks a record, such as `A-1234`.
    Id,
}

/// A value as it is compared. `kind` is `None` for one that has no telling shape, such as a name or an id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub kind: Option<ValueKind>,
    pub text: String,
}

impl Key {
    /// The key of a whole value.
    pub fn of(value: &str) -> Self {
        let value = value.trim();
        Self::shaped(value).unwrap_or_else(|| Self::shapeless(value))
    }

    /// The key of a value that a tool will open as a URL, whatever it looks like.
    pub fn of_link(value: &str) -> Self {
        Self { kind: Some(ValueKind::Url), text: canonical(value.trim()).unwrap_or_else(|| value.to_owned()) }
    }

    pub fn shapeless(value: &str) -> Self {
        let words: Vec<&str> = value.trim_start_matches(['#', '@']).trim_end_matches('/').split_whitespace().collect();
        Self { kind: None, text: lower(&words.join(" ")) }
    }

    /// Whether anyone in the world could own it.
    pub fn is_address(&self) -> bool {
        matches!(self.kind, Some(ValueKind::Email | ValueKind::Number | ValueKind::Url))
    }

    pub fn is(&self, kind: ValueKind) -> bool {
        self.kind == Some(kind)
    }

    /// The host of a link, or the part of a mail address before the `@`.
    pub fn head(&self) -> &str {
        self.text.split(['/', '?', '@']).next().unwrap_or_default()
    }

    /// The names that a mail address bears: `ana` and `lima` in `ana.lima@…`.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let local = if self.is(ValueKind::Email) { self.head() } else { "" };
        words(local).map(|word| plain(word.text))
    }

    fn shaped(value: &str) -> Option<Self> {
        if value.len() > MAX_ADDRESS_BYTES {
            return None;
        }
        let (kind, text) = if is_long_number(value) {
            (ValueKind::Number, value.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase())
        } else if value.contains(char::is_whitespace) {
            return has_extension(value).then(|| Self { kind: Some(ValueKind::File), ..Self::shapeless(value) });
        } else if is_email(value) {
            (ValueKind::Email, lower(value.strip_prefix("mailto:").unwrap_or(value)))
        } else if is_link(value) {
            return Some(Self::of_link(value));
        } else if has_extension(value) {
            (ValueKind::File, CleanPath::new(value).as_str().to_owned())
        } else {
            return None;
        };
        Some(Self { kind: Some(kind), text })
    }
}

/// The addresses and file names in running text.
pub fn addresses(text: &str) -> impl Iterator<Item = (Span<'_>, Key)> {
    addresses_among(text, tokens(text))
}

/// The same, for a text that is already cut into `tokens`. A number may span several.
pub fn addresses_among<'t>(
    text: &'t str,
    tokens: impl Iterator<Item = Span<'t>>,
) -> impl Iterator<Item = (Span<'t>, Key)> {
    let numbers = LONG_NUMBER.find_iter(text).map(|found| found.as_str());
    let dotted = tokens.filter_map(|token| unlabelled(token.text));
    dotted.chain(numbers).filter_map(move |found| Some((Span::within(text, found), Key::shaped(found)?)))
}

/// The recipients in one value, which may be a list and may give display names: `Ana <ana@x.example>, rui@x.example`.
pub fn recipients(value: &str) -> Vec<&str> {
    if !value.contains('@') {
        return vec![value];
    }
    let mut found = Vec::new();
    // Part of a display name such as `Lima, Ana <…>`, unless no bracketed address follows.
    let mut name = None;
    for part in value.split([',', ';']).map(str::trim).filter(|part| !part.is_empty()) {
        let bracketed = part.strip_suffix('>').and_then(|part| part.split_once('<'));
        match bracketed.filter(|(display, _)| !display.contains('@')) {
            Some((_, address)) => {
                found.extend(name.take().filter(|name: &&str| !name.starts_with('"')).into_iter().chain([address]))
            }
            None if part.contains('@') => found.extend(name.take().into_iter().chain([part])),
            None => found.extend(name.replace(part)),
        }
    }
    found.extend(name);
    found
}

/// Lower case, except for signs such as the Kelvin sign, which would turn into the letter that they look like.
pub fn lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let fold = |letter: char| letter.to_lowercase().next().filter(|small| small.is_ascii() == letter.is_ascii());
    text.chars().map(|letter| fold(letter).unwrap_or(letter)).collect()
}

/// Whether it starts as `2027-03-09` does.
pub fn is_date(value: &str) -> bool {
    let [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = value.as_bytes() else { return false };
    rest.first().is_none_or(|next| matches!(next, b' ' | b'T'))
}

/// An IBAN, or nine digits and more, in groups or not.
#[expect(clippy::expect_used, reason = "a fixed pattern that the tests run")]
static LONG_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let iban = [
        r"[A-Za-z]{2}\d{2}[A-Za-z\d]{11,30}",
        r"[A-Z]{2}\d{2}(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?",
        // In lower case, a later group of letters is more likely the next word.
        r"[a-z]{2}\d{2} [a-z\d]{4}(?: \d{4}){1,6}(?: \d{1,3})?",
    ]
    .join("|");
    Regex::new(&format!(r"(?-u)\b(?:{iban}|\d(?:[ .-]?\d){{8,33}})\b")).expect("the pattern is valid")
});

fn is_long_number(value: &str) -> bool {
    let value = value.strip_prefix('+').unwrap_or(value);
    let is_ip_address = || value.parse::<std::net::Ipv4Addr>().is_ok();
    value.bytes().filter(u8::is_ascii_digit).nth(FEWEST_DIGITS - 1).is_some()
        && !is_date(value)
        && LONG_NUMBER.find(value).is_some_and(|found| found.len() == value.len())
        && !is_ip_address()
}

fn is_email(value: &str) -> bool {
    value.split_once('@').is_some_and(|(local, host)| !local.is_empty() && host.contains('.')) && !value.contains('/')
}

fn has_extension(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(_, extension)| {
        (2..=MAX_EXTENSION_BYTES).contains(&extension.len())
            && extension.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// A token with a dot or a slash, without the label that is stuck to it, as in `href=https://…` or `email:ana@…`.
fn unlabelled(token: &str) -> Option<&str> {
    let first_mark = token.bytes().position(|byte| matches!(byte, b'.' | b'/'))?;
    let label_end = token.find("://").unwrap_or(first_mark);
    let start = token.get(..label_end)?.rfind([':', '=']).map_or(0, |at| at + 1);
    token.get(start..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_address_share_a_key() {
        for (one, other) in [
            ("Ana@Firm.example", "mailto:ana@firm.example"),
            ("PT50 0002 0123 1234 5678 9015 4", "pt50000201231234567890154"),
            ("+351 912-345-678", "351912345678"),
            ("HTTP://WWW.Firm.example:80/a%20b/#top", "firm.example/x/../a%20b"),
            ("./Notes.txt", "notes.txt"),
            ("#Ops", "ops"),
        ] {
            assert_eq!(Key::of(one), Key::of(other));
        }
    }

    #[test]
    fn addresses_that_only_look_alike_do_not() {
        for (one, other) in [
            ("ana@firm.example", "аna@firm.example"),
            ("kim@firm.example", "\u{212a}im@firm.example"),
            ("ana@firm.example", "ana\u{200b}@firm.example"),
            ("a.na@firm.example", "a_na@firm.example"),
            ("firm.example", "https://firm.example@evil.example"),
            ("firm.example", "https://secret@firm.example"),
            ("firm.example/a", "firm.example/a?x=1"),
            ("firm.example/a", "ftp://firm.example/a"),
            ("notes.txt", "../notes.txt"),
        ] {
            assert_ne!(Key::of(one).text, Key::of(other).text);
        }
    }

    #[test]
    fn addresses_are_found_in_running_text() {
        let text = "See [this](https://a.example/x), href=b.example or mail:c@d.example. On 2027-03-09 10:00 call 912 345 678, e.g. now.";
        let found: Vec<_> = addresses(text).map(|(_, key)| key.text).collect();
        assert_eq!(found, ["a.example/x", "b.example", "c@d.example", "912345678"]);
    }

    #[test]
    fn every_recipient_of_a_list_is_seen() {
        for (value, expected) in [
            ("Ana <a@x.example>; b@x.example", vec!["a@x.example", "b@x.example"]),
            ("\"Lima, Ana\" <a@x.example>", vec!["a@x.example"]),
            ("root, Ana <a@x.example>", vec!["root", "a@x.example"]),
            ("e@evil.example <a@x.example>", vec!["e@evil.example <a@x.example>"]),
        ] {
            assert_eq!(recipients(value), expected);
        }
    }
}
