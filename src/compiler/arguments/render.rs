//! Turns the words that were chosen into the JSON that the schema asks for.

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::{Candidate, Reading};
use crate::compiler::lexicon::{Known, NameKind, Topic};
use crate::compiler::prompt::{Kind, Meaning, Moment, Notation, Number, Prompt, Span, tidy};
use crate::compiler::toolbox::{Parameter, Spelling, Type};

/// Up to here a double holds every integer.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// Whether a span is of a type that the parameter can take.
pub fn fits(parameter: &Parameter, span: &Span) -> bool {
    let names_something = parameter.topics.has(Topic::Place) || parameter.topics.has(Topic::Person);
    match (&span.meaning, parameter.kind) {
        _ if parameter.is_flag || span.kind == Kind::Free && !takes_free_text(parameter) => false,
        _ if parameter
            .demands
            .is_some_and(|kind| kind != span.kind && !(kind == Kind::Url && span.kind <= Kind::Path)) =>
        {
            false
        }
        (Meaning::Json(value), kind) => {
            kind == Type::Any || if value.is_array() { parameter.is_list } else { kind == Type::Object }
        }
        (Meaning::Number(number), Type::Integer | Type::Number) => {
            let value = converted(number, &parameter.spelling);
            let is_allowed =
                !parameter.is_closed || parameter.choices.iter().any(|choice| choice.value.as_f64() == Some(value));
            let is_within =
                (parameter.minimum..=parameter.maximum).contains(&value) || number.notation == Notation::Percent;
            is_allowed && is_within && (parameter.kind == Type::Number || value.fract() == 0.0)
        }
        (_, Type::Text | Type::Any) if parameter.is_closed => false,
        (_, Type::Text | Type::Any) if !parameter.spelling.formats.is_empty() => {
            format_for(span, &parameter.spelling).is_some()
        }
        (Meaning::Moment(_), _) if !parameter.is_temporal() && names_something => false,
        (Meaning::Number(number), Type::Text) => {
            matches!(number.notation, Notation::Digits | Notation::Money | Notation::Percent)
        }
        (_, kind) => matches!(kind, Type::Text | Type::Any),
    }
}

/// The value of a candidate. For a list it is one item, unless the prompt writes the whole list in brackets.
pub fn render(prompt: &Prompt, parameter: &Parameter, candidate: &Candidate) -> Option<Value> {
    let span = match candidate.reading {
        Reading::Choice(index) => return Some(parameter.choices.get(index)?.value.clone()),
        Reading::Flag(on) => return Some(flag(parameter, on)),
        Reading::Fraction(_) => return number(tidy(candidate.span(prompt)?.number()?.value / 100.0), ""),
        Reading::Span(_) => candidate.span(prompt)?,
    };
    let text = prompt.tokens.text(span.extent);
    match &span.meaning {
        Meaning::Json(value) => Some(value.clone()),
        Meaning::Number(found) if parameter.kind != Type::Text => number(converted(found, &parameter.spelling), text),
        Meaning::Moment(moment) => match format_for(span, &parameter.spelling) {
            Some(format) => formatted(moment, format, &prompt.time_zone).map(Value::from),
            None if span.kind == Kind::Date && moment.is_definite && parameter.is_temporal() => {
                Some(moment.date.to_string().into())
            }
            None => Some(text.into()),
        },
        _ => Some(respelt(text, span, parameter).unwrap_or_else(|| text.to_owned()).into()),
    }
}

fn takes_free_text(parameter: &Parameter) -> bool {
    let is_about = |topics: &[Topic]| topics.iter().any(|&topic| parameter.topics.has(topic));
    is_about(&[Topic::Text, Topic::Query, Topic::Name, Topic::Work])
        || !is_about(&[
            Topic::Place,
            Topic::Person,
            Topic::Kind,
            Topic::Unit,
            Topic::Date,
            Topic::Currency,
            Topic::Identifier,
        ])
}

fn flag(parameter: &Parameter, on: bool) -> Value {
    let is_spelling = |value: &&Value| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(&on.to_string()));
    let spelt = parameter
        .choices
        .iter()
        .map(|choice| &choice.value)
        .find(is_spelling)
        .filter(|_| parameter.kind != Type::Boolean);
    spelt.cloned().unwrap_or(Value::Bool(on))
}

fn converted(number: &Number, spelling: &Spelling) -> f64 {
    match (number.unit, spelling.unit) {
        (Some(given), Some(wanted)) if given.dimension == wanted.dimension && given != wanted => {
            tidy(number.value * given.size / wanted.size)
        }
        _ => number.value,
    }
}

/// `digits` keep an integer exact that a double would round.
fn number(value: f64, digits: &str) -> Option<Value> {
    let is_plain = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit() || b"-,".contains(&byte));
    match value {
        _ if value.abs() > MAX_EXACT && is_plain => digits.replace(',', "").parse::<i64>().ok().map(Value::from),
        _ if value.abs() <= MAX_EXACT && value.fract() == 0.0 => Some((value as i64).into()),
        _ => serde_json::Number::from_f64(value).map(Value::Number),
    }
}

/// The format that has just the parts which the span states. A time alone may fill a timestamp: it has a date.
fn format_for<'a>(span: &Span, spelling: &'a Spelling) -> Option<&'a str> {
    let parts =
        |format: &str| (format.contains("%m") || format.contains("%b"), format.contains("%d"), format.contains("%M"));
    let having = |wanted| {
        let formats = spelling.formats.iter().map(String::as_str).filter(|format| parts(format) == wanted);
        formats.min_by_key(|format| {
            format.contains("%S") != span.moment().and_then(|moment| moment.time).is_some_and(|time| time.second() != 0)
        })
    };
    match span.kind {
        Kind::Date => having((true, true, false)).or_else(|| having((true, false, false))),
        Kind::Month => having((true, false, false)),
        Kind::DateTime => having((true, true, true)),
        Kind::Time => having((false, false, true)).or_else(|| having((true, true, true))),
        _ => None,
    }
}

fn formatted(moment: &Moment, format: &str, time_zone: &TimeZone) -> Option<String> {
    let time_zone = moment.offset.map_or_else(|| time_zone.clone(), TimeZone::fixed);
    let local = moment.date.to_datetime(moment.time.unwrap_or_default()).to_zoned_datetime(time_zone).ok()?;
    strtime::format(format, &if format.ends_with('Z') { local.with_time_zone(TimeZone::UTC) } else { local }).ok()
}

/// Another spelling of the same thing, where the schema asks for one.
fn respelt(text: &str, span: &Span, parameter: &Parameter) -> Option<String> {
    let (spelling, topics) = (&parameter.spelling, parameter.topics);
    let is_adjective = span.known.is_none_or(|known| known.kind == NameKind::Language);
    let country = (is_adjective && topics.has(Topic::Country) && !topics.has(Topic::Language))
        .then(|| Known::country_of(text))
        .flatten();
    if let Some(country) = country {
        return Some(if spelling.wants_code { &country.code } else { &country.name }.clone());
    }
    let Some(known) = span.known else {
        let (city, region) = text.rsplit_once(", ").filter(|_| spelling.wants_region && spelling.abbreviates_state)?;
        let state = Known::find(region).filter(|region| region.kind == NameKind::State || region.name == "New York")?;
        return Some(format!("{city}, {}", state.code));
    };
    let name = if text.starts_with(&known.name) { text } else { &known.name };
    match (known.kind, &known.region) {
        (NameKind::Currency, _) if topics.has(Topic::Currency) => Some(known.code.clone()),
        (NameKind::Company, _) if spelling.wants_code && topics.has(Topic::Ticker) => Some(known.code.clone()),
        (NameKind::Country | NameKind::Language | NameKind::State, _)
            if spelling.wants_code && !spelling.wants_region =>
        {
            Some(known.code.clone())
        }
        (_, Some((NameKind::State, _))) if spelling.wants_region => Some(format!("{name}, {}", known.code)),
        (_, Some((_, country))) if spelling.wants_region => Some(format!("{name}, {country}")),
        _ => None,
    }
}
