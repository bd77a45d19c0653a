//! Numbers in digits and in words, with their sign, scale, currency and unit.

use super::{Extent, Form, Kind, Meaning, Span, Token, Tokens};

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
/// Words that imply a number, as in "a single room" and "compounded monthly".
const IMPLIED: [(&str, f64); 10] = [
    ("single", 1.0),
    ("once", 1.0),
    ("twice", 2.0),
    ("couple", 2.0),
    ("pair", 2.0),
    ("dozen", 12.0),
    ("half", 0.5),
    ("annually", 1.0),
    ("quarterly", 4.0),
    ("monthly", 12.0),
];
const MAX_NUMBER_WORDS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    pub notation: Notation,
    pub unit: Option<Unit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Digits,
    Words,
    Percent,
    Money,
    Ordinal,
    Implied,
}

/// A unit that converts to the others of its dimension.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// In seconds, months, metres or grams.
    pub size: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Time,
    /// Months and years, which are no fixed number of seconds.
    Calendar,
    Length,
    Mass,
}

impl Unit {
    /// The unit at `at`, unless it is part of a larger one such as `km/h` or `square feet`.
    pub fn at(tokens: &Tokens, at: usize) -> Option<Self> {
        let name: &str = &tokens.at(at).folded;
        let (dimension, size) = match name.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(name) {
            "ms" | "millisecond" => (Dimension::Time, 0.001),
            "sec" | "second" => (Dimension::Time, 1.0),
            "min" | "minute" => (Dimension::Time, 60.0),
            "hr" | "hour" => (Dimension::Time, 3600.0),
            "day" => (Dimension::Time, 86_400.0),
            "week" => (Dimension::Time, 604_800.0),
            "month" => (Dimension::Calendar, 1.0),
            "year" => (Dimension::Calendar, 12.0),
            "decade" => (Dimension::Calendar, 120.0),
            "mm" | "millimeter" | "millimetre" => (Dimension::Length, 0.001),
            "cm" | "centimeter" | "centimetre" => (Dimension::Length, 0.01),
            "meter" | "metre" => (Dimension::Length, 1.0),
            "km" | "kilometer" | "kilometre" => (Dimension::Length, 1000.0),
            "gram" => (Dimension::Mass, 1.0),
            "kg" | "kilogram" => (Dimension::Mass, 1000.0),
            _ => return None,
        };
        let is_part = tokens.at(at + 1).is_any(&["/", "per", "^", "²", "³", "squared"])
            || tokens.before(at, 1).is_any(&["/", "per", "square", "cubic"]);
        (!is_part).then_some(Self { dimension, size })
    }
}

pub fn numbers(tokens: &Tokens) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let found = in_digits(tokens, at).or_else(|| in_words(tokens, at)).or_else(|| implied(tokens, at));
        let Some((mut extent, value, mut notation)) = found.filter(|(_, value, _)| value.is_finite()) else {
            at += 1;
            continue;
        };
        let by_hundred =
            tokens.at(extent.end).is_any(&["by", "per"]) && tokens.at(extent.end + 1).is_any(&["percent", "cent"]);
        if by_hundred || tokens.at(extent.end).is_any(&["%", "percent"]) {
            extent.end += 1 + usize::from(by_hundred);
            notation = Notation::Percent;
        }
        let unit = Unit::at(tokens, extent.end + usize::from(tokens.at(extent.end).reads("-")));
        spans.push(Span::new(Kind::Number, extent, Meaning::Number(Number { value: tidy(value), notation, unit })));
        at = extent.end;
    }
    spans
}

/// Rounds away what binary arithmetic adds, as in 1.1 × 100.
pub fn tidy(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

/// The whole number that one token stands for, in digits or as a word.
pub fn whole_number(token: &Token) -> Option<i32> {
    if !token.is_alphanumeric() || token.word.is_function() {
        return None;
    }
    let position = |names: &[&str]| names.iter().zip(0..).find(|(name, _)| token.reads(name)).map(|(_, value)| value);
    token.folded.parse().ok().or_else(|| position(&SMALL)).or_else(|| position(&TENS).map(|tens| 20 + 10 * tens))
}

/// 1 for `first`, and so on.
pub fn ordinal(token: &Token) -> Option<i32> {
    ORDINALS.iter().zip(1..).find(|(name, _)| token.reads(name)).map(|(_, value)| value)
}

fn in_digits(tokens: &Tokens, at: usize) -> Option<(Extent, f64, Notation)> {
    let token = tokens.at(at);
    let previous = tokens.before(at, 1);
    let is_in_name = token.glued
        && (previous.form == Form::Word && !previous.is_any(&["x", "t", "h"])
            || previous.reads("^") && tokens.before(at, 2).form == Form::Word);
    if token.form != Form::Numeral || is_in_name {
        return None;
    }
    let digits = match tokens.is_portuguese {
        true if token.text.contains(',') || token.text.rsplit('.').next().is_some_and(|last| last.len() == 3) => {
            token.text.replace('.', "").replace(',', ".")
        }
        _ => token.text.replace(',', ""),
    };
    let (mut extent, mut value, mut notation) =
        (Extent::new(at, at + 1), digits.parse::<f64>().ok()?, Notation::Digits);
    let stands_free = |mark: usize| !tokens.at(mark).glued || !tokens.before(mark, 1).is_alphanumeric();
    if token.glued && tokens.before(at, 1).reads(".") && stands_free(at - 1) {
        (extent.start, value) = (at - 1, format!("0.{digits}").parse().ok()?);
    }
    if tokens.before(extent.start, 1).is_any(&["$", "€", "£", "¥", "₹"]) {
        (extent.start, notation) = (extent.start - 1, Notation::Money);
    }
    let sign = tokens.before(extent.start, 1);
    let is_minus = sign.is_any(&["-", "−"]) && tokens.at(extent.start).glued && stands_free(extent.start - 1);
    // In `3x^2 - 7x` the sign is the coefficient's.
    let is_term = sign.reads("-") && (2..=4).any(|back| tokens.before(extent.start, back).reads("x"));
    if is_minus
        || is_term
        || sign.is_any(&["minus", "negative"]) && tokens.before(extent.start, 2).form != Form::Numeral
    {
        (extent.start, value) = (extent.start - 1, -value);
    }
    let next = tokens.at(at + 1);
    let short_scale = match next.text {
        "k" | "K" if next.glued && (next.text == "k" || notation == Notation::Money) => Some(1e3),
        "M" | "m" if next.glued && notation == Notation::Money => Some(1e6),
        "B" | "bn" if next.glued && notation == Notation::Money => Some(1e9),
        _ => None,
    };
    if let Some(scale) = short_scale.or_else(|| scale(next)) {
        (extent.end, value) = (at + 2, value * scale);
    } else if next.glued && next.is_any(&["st", "nd", "rd", "th", "º", "ª"]) {
        (extent.end, notation) = (at + 2, Notation::Ordinal);
    } else if let Some((end, exponent)) = power_of_ten(tokens, at) {
        let mantissa = if end - at <= 4 && token.reads("10") { value.signum() } else { value };
        (extent.end, value) = (end, format!("{mantissa}e{exponent}").parse().ok()?);
    }
    Some((extent, value, notation))
}

/// The end and the exponent of `10^3` or `2 x 10^-3`, which starts at `at`.
fn power_of_ten(tokens: &Tokens, at: usize) -> Option<(usize, i32)> {
    let ten = if tokens.at(at + 1).is_any(&["x", "×", "*"]) { at + 2 } else { at };
    let is_negative = tokens.at(ten + 2).reads("-");
    let last = ten + 2 + usize::from(is_negative);
    let exponent: i32 = tokens.at(last).text.parse().ok()?;
    let is_power = tokens.at(ten).reads("10") && tokens.at(ten + 1).reads("^");
    is_power.then_some((last + 1, if is_negative { -exponent } else { exponent }))
}

fn scale(token: &Token) -> Option<f64> {
    match token.folded.as_ref() {
        "hundred" => Some(1e2),
        "thousand" => Some(1e3),
        "million" => Some(1e6),
        "billion" => Some(1e9),
        "trillion" => Some(1e12),
        _ => None,
    }
}

fn in_words(tokens: &Tokens, start: usize) -> Option<(Extent, f64, Notation)> {
    let (mut total, mut group, mut end) = (0.0, 0.0, start);
    // The next part must be smaller than this, so "two three" is two numbers and "twenty three" is one.
    let mut room = f64::INFINITY;
    for at in (start..).take(MAX_NUMBER_WORDS) {
        let token = tokens.at(at);
        let part = match token.folded.as_ref() {
            _ if token.form == Form::Numeral => None,
            // "Cento" is a hundred in "cento e dez", and "um" is one in "vinte e um".
            "percent" if tokens.is_portuguese && tokens.at(at + 1).reads("and") && at == start => Some(100),
            "an" if tokens.is_portuguese && at > end => Some(1),
            _ => whole_number(token),
        };
        match (part.map(f64::from), scale(token)) {
            (Some(part), _) if part < room => {
                group += part;
                room = if part >= 100.0 {
                    100.0
                } else if part >= 20.0 {
                    10.0
                } else {
                    0.0
                };
            }
            (_, Some(scale)) if at == end && scale < 1e3 => (group, room) = (f64::max(group, 1.0) * scale, scale),
            (_, Some(scale)) if at == end => (total, group, room) = (total + f64::max(group, 1.0) * scale, 0.0, scale),
            _ if at == end && at > start && token.reads("-") => continue,
            _ if at == end && at > start && token.reads("and") && (room >= 100.0 || tokens.is_portuguese) => continue,
            _ => break,
        }
        end = at + 1;
    }
    (end > start).then_some((Extent::new(start, end), total + group, Notation::Words))
}

fn implied(tokens: &Tokens, at: usize) -> Option<(Extent, f64, Notation)> {
    let (token, extent) = (tokens.at(at), Extent::new(at, at + 1));
    if token.reads("half") && tokens.at(at + 1).is_any(&["a", "an"]) {
        return Some((Extent::new(at, at + 2), 0.5, Notation::Implied));
    }
    let is_singular = !tokens.at(at + 1).folded.ends_with('s');
    if token.is_any(&["a", "an", "next", "last", "past"]) && is_singular && Unit::at(tokens, at + 1).is_some() {
        return Some((extent, 1.0, Notation::Implied));
    }
    let by_word =
        IMPLIED.iter().find(|(name, _)| token.reads(name)).map(|&(_, value)| (extent, value, Notation::Implied));
    by_word.or_else(|| Some((extent, f64::from(ordinal(token)?), Notation::Ordinal)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_digits_and_words() {
        for (prompt, values) in [
            ("from -4.5 to .25, or 10-20", &[-4.5, 0.25, 10.0, 20.0][..]),
            ("$1,250.75, $3M, 40k and 1.1 million", &[1250.75, 3e6, 4e4, 1.1e6]),
            ("3 x 10^-2 or 10^3 or 7e2", &[0.03, 1000.0, 700.0]),
            ("two hundred and forty-one thousand and six", &[241_006.0]),
            ("twenty and five, then two three", &[20.0, 5.0, 2.0, 3.0]),
            ("the 21st, twice, in an hour", &[21.0, 2.0, 1.0]),
            ("pague R$ 1.234,50 ou 2,5 por cento", &[1234.5, 2.5]),
            ("envie dois mil trezentos e vinte e um ou cento e dez", &[2321.0, 110.0]),
        ] {
            let found = numbers(&Tokens::of_prompt(prompt));
            let found: Vec<f64> = found.iter().map(|span| span.number().unwrap().value).collect();
            assert_eq!(found, values, "{prompt}");
        }
    }
}
