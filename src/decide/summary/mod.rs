//! The short forms of a payload, a reason and free text that leave the gateway in events.
//!
//! Secrets cannot be recognised, so nothing here looks for them. Text is copied only if it is a word of
//! `vocabulary.toml`, or if both its argument's name and its own form say that it is a place or an amount. All else,
//! names of arguments included, is given by its type and length.

mod forms;
mod prose;
mod reason;
mod vocabulary;

use std::fmt::{self, Write};

use serde_json::{Number, Value};

use self::vocabulary::{Role, is_known_name};
use crate::value::secrets::{MASK, is_secret_name};

const MAX_SUMMARY_BYTES: usize = 200;
/// A longer text is not read.
const MAX_TEXT_BYTES: usize = 2048;
/// The numbers of cards, accounts and identity documents are longer.
const MAX_AMOUNT_DIGITS: usize = 7;
const MAX_AMOUNT_DECIMALS: usize = 2;

/// What may leave the gateway of a payload, or of a text that a person wrote.
pub fn summarise(subject: &(impl Subject + ?Sized)) -> String {
    subject.outline()
}

pub trait Subject {
    fn outline(&self) -> String;
}

impl Subject for Value {
    fn outline(&self) -> String {
        outline_payload(self)
    }
}

impl Subject for str {
    fn outline(&self) -> String {
        prose::outline(self)
    }
}

/// Such as `{to: ana@acme.example, body: <120 chars>}`. It is for people, and is not JSON.
fn outline_payload(payload: &Value) -> String {
    // OpenAI's API gives a call's arguments as JSON inside a string.
    let encoded = payload.as_str().filter(|text| text.starts_with('{') && text.len() <= MAX_TEXT_BYTES);
    let decoded = encoded.and_then(|text| serde_json::from_str(text).ok());
    let mut summary = String::with_capacity(MAX_SUMMARY_BYTES / 2);
    // Writing to a string cannot fail.
    _ = write_value(&mut summary, decoded.as_ref().unwrap_or(payload), Role::Unnamed);
    if summary.len() > MAX_SUMMARY_BYTES {
        summary.truncate(summary.floor_char_boundary(MAX_SUMMARY_BYTES));
        summary.push('…');
    }
    summary
}

fn write_value(out: &mut String, value: &Value, role: Role) -> fmt::Result {
    match value {
        Value::Null | Value::Bool(_) => write!(out, "{value}"),
        Value::Number(number) => write_number(out, number, role),
        Value::String(text) => write_text(out, text, role),
        Value::Array(items) => write_each(out, ['[', ']'], items.iter().enumerate(), |out, (index, item)| {
            // What follows a program is its arguments, where any word may be a password.
            let is_argument = index > 0 && matches!(role, Role::Command | Role::Unnamed);
            write_value(out, item, if is_argument { Role::Other } else { role })
        }),
        Value::Object(fields) => write_each(out, ['{', '}'], fields, |out, (name, value)| {
            if is_known_name(name) { out.write_str(name) } else { write_length(out, name) }?;
            out.push_str(": ");
            if is_secret_name(name) { out.write_str(MASK) } else { write_value(out, value, Role::of(name)) }
        }),
    }
}

fn write_number(out: &mut String, number: &Number, role: Role) -> fmt::Result {
    let text = number.to_string();
    if role == Role::Amount && is_amount(&text) {
        return out.write_str(&text);
    }
    write!(out, "<{} digits>", text.bytes().filter(u8::is_ascii_digit).count())
}

fn write_text(out: &mut String, text: &str, role: Role) -> fmt::Result {
    let shown = match role {
        _ if text.len() > MAX_TEXT_BYTES => None,
        Role::Amount => is_amount(text).then(|| text.to_owned()),
        Role::Choice => forms::choice(text),
        Role::Command => forms::command(text),
        Role::Host => forms::url(text).or_else(|| forms::host(text)),
        Role::Path => forms::url(text).or_else(|| forms::path(text)),
        Role::Place => forms::place(text).or_else(|| forms::choice(text)),
        Role::Unnamed => forms::command(text).or_else(|| forms::place(text)),
        Role::Other => None,
    };
    match shown {
        Some(shown) => out.write_str(&shown),
        None => write_length(out, text),
    }
}

fn write_length(out: &mut String, text: &str) -> fmt::Result {
    write!(out, "<{} chars>", text.chars().count())
}

fn is_amount(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let has_digits = |part: &str, most| (1..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
    has_digits(whole, MAX_AMOUNT_DIGITS) && has_digits(decimals, MAX_AMOUNT_DECIMALS)
}

fn write_each<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut String, T) -> fmt::Result,
) -> fmt::Result {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if out.len() > MAX_SUMMARY_BYTES {
            break;
        }
        out.push_str(if index == 0 { "" } else { ", " });
        write_item(out, item)?;
    }
    out.write_char(close)
}

#[cfg(test)]
mod tests;
