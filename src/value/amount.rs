//! Sums of money, in text and in arguments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{Sense, Senses};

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
    text.parse().ok().filter(|sum: &f64| sum.is_finite()).or_else(figure)
}

/// The number that `1,250.50` or `1.250,50` is, and whether it has cents.
fn parse_figure(figure: &str) -> Option<(f64, bool)> {
    const THOUSANDS: usize = 3;
    let (whole, fraction) =
        figure.rsplit_once(['.', ',']).filter(|(_, end)| end.len() != THOUSANDS).unwrap_or((figure, ""));
    let number: f64 = format!("{}.{fraction}0", whole.replace(['.', ','], "")).parse().ok()?;
    number.is_finite().then_some((number, fraction.len() == 2))
}

#[expect(clippy::expect_used, reason = "a fixed pattern that the tests run")]
static FIGURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b\d{1,12}(?:[.,]\d{3}){0,4}(?:[.,]\d{1,2})?\b").expect("the pattern is valid"));
