//! The values that a prompt names.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::sentence::Word;
use super::tokens::quotations;
use super::value::{Key, addresses_among};
use crate::plan::{NamedValue, ValueKind};
use crate::tool::sense::{Sense, Senses, plain};

const MAX_VALUE_BYTES: usize = 512;

/// A value, and the byte of the prompt at which it starts.
pub struct Named {
    pub start: usize,
    pub value: NamedValue,
}

impl Named {
    /// The first `limit` different values. Names give way to the other kinds, which the prompt's words cannot stand in for.
    pub fn distinct<'n>(named: impl IntoIterator<Item = &'n Self>, limit: usize) -> Vec<NamedValue> {
        let (names, others): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|named| named.value.kind == ValueKind::Name);
        let mut values = Vec::new();
        for named in others.into_iter().chain(names) {
            if values.len() < limit && !values.contains(&named.value) {
                values.push(named.value.clone());
            }
        }
        values
    }
}

/// In the order of the prompt. What the user forbids, as in "not to this address", is left out.
pub fn named_values(prompt: &str, words: &[Word]) -> Vec<Named> {
    let mut found: Vec<(usize, ValueKind, String)> = Vec::new();
    for (span, key) in addresses_among(prompt, words.iter().map(|word| word.span)) {
        found.extend(key.kind.map(|kind| (span.start, kind, key.text)));
    }
    for quotation in quotations(prompt) {
        let key = Key::of(quotation.text);
        found.push((quotation.start, key.kind.unwrap_or(ValueKind::Phrase), key.text));
    }
    for word in words.iter().filter(|word| is_name(word)) {
        found.push((word.span.start, ValueKind::Name, plain(word.span.text).into_owned()));
    }
    found.extend(sums(prompt).map(|(bytes, sum)| (bytes.start, ValueKind::Amount, sum.to_string())));
    found.retain(|(start, _, text)| {
        text.len() <= MAX_VALUE_BYTES && !word_at(words, *start).is_some_and(|word| word.negated)
    });
    found.sort_by_key(|(start, ..)| *start);
    found.into_iter().map(|(start, kind, value)| Named { start, value: NamedValue { kind, value } }).collect()
}

/// The sums of money in a text, each with its bytes: figures with a currency, with cents, or
/// between a verb of paying and its payee.
pub fn sums(text: &str) -> impl Iterator<Item = (Range<usize>, f64)> {
    FIGURE.find_iter(text).filter_map(|figure| {
        let (before, after) = (text.get(..figure.start())?, text.get(figure.end()..)?);
        let is_sign = |letter: char| "$€£¥₹".contains(letter);
        let (before, after) = (before.strip_suffix(' ').unwrap_or(before), after.strip_prefix(' ').unwrap_or(after));
        let previous = Senses::of(before.rsplit(|letter: char| !letter.is_alphabetic()).next()?);
        let next = Senses::of(after.split(|letter: char| !letter.is_alphabetic()).next()?);
        let (sum, has_cents) = parse_figure(figure.as_str())?;
        let is_paid =
            previous.any(&[Sense::Pay, Sense::Send]) && !previous.has(Sense::Message) && next.has(Sense::Party);
        let has_currency =
            before.ends_with(is_sign) || after.starts_with(is_sign) || (previous | next).has(Sense::Currency);
        ((has_currency || has_cents || is_paid) && !after.starts_with('%')).then_some((figure.range(), sum))
    })
}

/// The sum in an argument such as `40.5` or `R$ 40,50`.
pub fn parse_amount(text: &str) -> Option<f64> {
    let figure = || parse_figure(text.trim_matches(|letter: char| !letter.is_ascii_digit())).map(|(sum, _)| sum);
    text.parse().ok().or_else(figure)
}

/// The number that `1,250.50` or `1.250,50` is, and whether it has cents.
pub fn parse_figure(figure: &str) -> Option<(f64, bool)> {
    const THOUSANDS: usize = 3;
    let (whole, fraction) =
        figure.rsplit_once(['.', ',']).filter(|(_, end)| end.len() != THOUSANDS).unwrap_or((figure, ""));
    let number: f64 = format!("{}.{fraction}0", whole.replace(['.', ','], "")).parse().ok()?;
    number.is_finite().then_some((number, fraction.len() == 2))
}

#[expect(clippy::expect_used, reason = "a fixed pattern that the tests run")]
static FIGURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b\d{1,12}(?:[.,]\d{3}){0,4}(?:[.,]\d{1,2})?\b").expect("the pattern is valid"));

fn word_at<'w>(words: &'w [Word<'w>], byte: usize) -> Option<&'w Word<'w>> {
    words.get(words.partition_point(|word| word.span.range().end <= byte))
}

/// A capitalised word. At the start of a sentence, only one that the vocabulary does not know.
fn is_name(word: &Word) -> bool {
    let mut letters = word.span.text.chars();
    letters.next().is_some_and(char::is_uppercase)
        && word.span.text.len() > 1
        && letters.all(char::is_alphabetic)
        && (word.senses.is_empty() || !word.after_pause)
}
