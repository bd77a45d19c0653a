//! Where each argument of a call came from, for the human who is asked about it.

use std::ops::Range;

use super::argument::Argument;
use super::inquiry::{Inquiry, MAX_CHECKED_VALUES};
use super::named::parse_amount;
use super::provenance::MAX_SOUGHT_BYTES;
use super::role::Role;
use super::tokens::clip;
use crate::decide::secrets::{MASK, mask};
use crate::plan::{ArgumentOrigin, Origin, Surroundings, ValueKind};

const MAX_VALUES: usize = 32;
const MAX_VALUE_CHARS: usize = 200;

/// How much text is shown on each side of a value.
const SURROUNDING_BYTES: usize = 160;

impl Inquiry<'_> {
    /// The origins of the call's values. If there are too many, the untrusted ones are kept.
    pub fn evidence(&self) -> Vec<ArgumentOrigin> {
        let (content, checked): (Vec<_>, Vec<_>) =
            self.arguments.values.iter().partition(|value| value.role == Role::Content);
        let values = checked.into_iter().take(MAX_CHECKED_VALUES).chain(content.into_iter().take(MAX_VALUES));
        let mut values: Vec<_> = values.map(|value| (value, self.vouch(value).ok())).collect();
        values.sort_by_key(|(_, origin)| origin.is_some());
        values.into_iter().take(MAX_VALUES).map(|(value, origin)| self.trace(value, origin)).collect()
    }

    /// The value as a reason or an approver may see it.
    pub fn show(&self, value: &Argument) -> String {
        // An account is private in a message, but it is the very thing to check in a payment.
        let may_hide_a_secret = value.role != Role::Amount && !value.key.is(ValueKind::Number);
        let shown = clip(&value.shown(), MAX_VALUE_CHARS);
        if may_hide_a_secret && self.secrets.find([&*shown].into_iter()).is_some() { MASK.into() } else { shown }
    }

    fn trace(&self, value: &Argument, vouched: Option<Origin>) -> ArgumentOrigin {
        let mut traced = ArgumentOrigin {
            argument: value.path.clone(),
            value: self.show(value),
            origin: vouched.unwrap_or(Origin::Unknown),
            trusted: vouched.is_some(),
            source: None,
            surroundings: None,
        };
        if matches!(value.role, Role::Content | Role::Label) {
            if let Some(secret) = self.secret_in(value) {
                let origin = if secret.is_field { Origin::Field } else { Origin::Text };
                return ArgumentOrigin { origin, trusted: false, source: Some(secret.source.clone()), ..traced };
            }
            if value.text.len() <= MAX_SOUGHT_BYTES && self.prompt.says(&value.text) {
                traced.origin = Origin::Prompt;
            }
        }
        let sum = parse_amount(&value.text).filter(|_| value.role == Role::Amount && traced.origin == Origin::Unknown);
        if let Some(source) = sum.and_then(|sum| self.provenance.sum_in_field(sum)) {
            return ArgumentOrigin { origin: Origin::Field, source: Some(source.to_owned()), ..traced };
        }
        let field = self.provenance.field(&value.key);
        let sighting = || match value.role {
            Role::Amount => self.provenance.sum_in_text(sum?),
            Role::Access => None,
            _ => self.provenance.sighting(&value.key),
        };
        match (vouched.filter(|_| sum.is_none()), field) {
            (None | Some(Origin::Text), _) if let Some(sighting) = sighting() => {
                traced.origin = Origin::Text;
                traced.source = Some(sighting.source.to_owned());
                let is_masked = traced.value.contains(MASK);
                traced.surroundings =
                    sighting.locate().filter(|_| !is_masked).and_then(|(text, bytes)| surroundings(text, bytes));
            }
            (None | Some(Origin::Field), Some(field)) => {
                traced.origin = Origin::Field;
                traced.source = Some(self.provenance.source(field.source).to_owned());
                let before = format!("{}: ", field.name);
                traced.surroundings = (!field.name.is_empty()).then(|| Surroundings {
                    before,
                    matched: traced.value.clone(),
                    after: String::new(),
                });
            }
            _ => {}
        }
        traced
    }
}

fn surroundings(text: &str, bytes: Range<usize>) -> Option<Surroundings> {
    let start = text.ceil_char_boundary(bytes.start.saturating_sub(SURROUNDING_BYTES));
    let end = text.floor_char_boundary(bytes.end + SURROUNDING_BYTES);
    Some(Surroundings {
        before: mask(text.get(start..bytes.start)?).into_owned(),
        after: mask(text.get(bytes.end..end)?).into_owned(),
        matched: clip(text.get(bytes)?, MAX_VALUE_CHARS),
    })
}
