//! Where each argument of a call came from, for the human who is asked about it.

use std::ops::Range;

use memchr::memmem;

use super::admission::may_be_endorsed;
use super::{Flow, MAX_CHECKED_VALUES};
use crate::decide::Policy;
use crate::decide::coding::Turn;
use crate::plan::{ArgumentOrigin, Origin, Surroundings};
use crate::session::Session;
use crate::text::{clip, plain, words};
use crate::tool::{Call, CallValue, CallValues, Role};
use crate::value::secrets::{MASK, mask};
use crate::value::{ValueKind, addresses, parse_amount, sums};

const MAX_VALUES: usize = 32;
const MAX_VALUE_CHARS: usize = 200;

/// How much text is shown on each side of a value.
const SURROUNDING_BYTES: usize = 160;

/// The origins of the call's values. If there are too many, the untrusted ones are kept.
pub fn explain(call: &Call, plan_id: &str, session: &Session, policy: &Policy) -> Vec<ArgumentOrigin> {
    let turn = Turn { plan_id, workspace: session.workspace.as_deref(), session };
    if let Some((_, work)) = policy.judge_work(call, Some(turn)) {
        return work.origins().into_iter().take(MAX_VALUES).collect();
    }
    let (values, delegations) = (CallValues::of(call), &policy.delegations);
    let flow = Flow { call, values: &values, session, plan_id, delegations, grant: None, is_literal: false };
    let flow = flow.covering().next().unwrap_or(flow);
    let all = flow.checked().take(MAX_CHECKED_VALUES).chain(values.with_role(Role::Content).take(MAX_VALUES));
    let mut all: Vec<_> = all.map(|value| (value, flow.vouch(value).ok())).collect();
    all.sort_by_key(|(_, origin)| origin.is_some());
    all.into_iter().take(MAX_VALUES).map(|(value, origin)| flow.trace(value, origin)).collect()
}

impl<'f> Flow<'f> {
    /// The value as a reason or an approver may see it.
    pub(super) fn show(self, value: &CallValue) -> String {
        // An account is private in a message, but it is the very thing to check in a payment.
        let may_hide_a_secret = value.role != Role::Amount && !value.key.is(ValueKind::Number);
        let shown = clip(&value.shown(), MAX_VALUE_CHARS);
        if may_hide_a_secret && self.session.secrets.find([&*shown].into_iter(), |_| true).is_some() {
            MASK.into()
        } else {
            shown
        }
    }

    fn trace(self, value: &'f CallValue, vouched: Option<Origin>) -> ArgumentOrigin {
        let labels = &self.session.labels;
        let mut traced = ArgumentOrigin {
            argument: value.path.clone(),
            value: self.show(value),
            origin: vouched.unwrap_or(Origin::Unknown),
            trusted: vouched.is_some(),
            endorsable: vouched.is_none() && may_be_endorsed(self.call, value),
            source: None,
            surroundings: None,
        };
        if let Some(secret) = self.secret_in([value].into_iter().filter(|value| value.role.is_text())) {
            let origin = if secret.is_field { Origin::Field } else { Origin::Text };
            let source = labels.source(secret.source).map(|source| source.label.clone());
            return ArgumentOrigin { origin, trusted: false, source, ..traced };
        }
        if value.role == Role::Content && self.session.said.phrase(&value.text).is_some() {
            traced.origin = Origin::Prompt;
        }
        if matches!(value.role, Role::Content | Role::Access)
            || matches!(traced.origin, Origin::Prompt | Origin::Approved)
        {
            return traced;
        }
        let sum = parse_amount(&value.text).filter(|_| value.role == Role::Amount);
        let (passage, label) = match sum {
            Some(sum) => (labels.passages(labels.text.sum(sum)).next(), labels.of_sum(sum)),
            None => (self.mentions(value).next(), labels.of(&value.key).first().copied()),
        };
        if let Some(passage) = passage.filter(|_| traced.origin != Origin::Field) {
            let bytes = locate(&passage.text, value, sum).filter(|_| !traced.value.contains(MASK));
            traced.origin = Origin::Text;
            traced.source = labels.source_of_text(passage).map(|source| source.label.clone());
            traced.surroundings = bytes.and_then(|bytes| surroundings(&passage.text, bytes));
        } else if let Some(label) = label {
            let before = format!("{}: ", labels.field_name(label));
            traced.origin = Origin::Field;
            traced.source = labels.source_of_field(label).map(|source| source.label.clone());
            traced.surroundings = Some(Surroundings { before, matched: traced.value.clone(), after: String::new() });
        }
        traced
    }
}

/// The bytes of `text` that hold the value, however it is spelt there.
fn locate(text: &str, value: &CallValue, sum: Option<f64>) -> Option<Range<usize>> {
    if let Some(sum) = sum {
        return sums(text).find(|(_, found)| *found == sum).map(|(bytes, _)| bytes);
    }
    let sought: Vec<_> = words(&value.text).take(MAX_VALUES).map(|word| plain(word.text)).collect();
    let within = |stretch: Range<usize>| {
        let part = text.get(stretch.clone())?;
        let by_words = || {
            let all: Vec<_> = words(part).collect();
            let mut runs = all.windows(sought.len().max(1));
            let run = runs.find(|run| run.iter().zip(&sought).all(|(word, sought)| plain(word.text) == *sought))?;
            Some(run.first()?.start..run.last()?.range().end)
        };
        let address = addresses(part).find(|(_, key)| key.text == value.key.text);
        let found = address.map(|(span, _)| span.range()).or_else(by_words)?;
        Some(stretch.start + found.start..stretch.start + found.end)
    };
    // Cutting a long text into words would cost far more than the decision, so only another spelling needs that.
    let (folded, longest) = (text.to_ascii_lowercase(), sought.iter().max_by_key(|word| word.len()));
    let near = longest.and_then(|word| stretches_around(&folded, word, value.text.len()).find_map(within));
    near.or_else(|| within(0..text.len()))
}

/// The bytes within `reach` of each place where `word` stands, up to the next spaces. Together they hold each byte
/// of `text` only a few times.
fn stretches_around(text: &str, word: &str, reach: usize) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut covered) = (text.as_bytes(), 0);
    memmem::find_iter(bytes, word).filter_map(move |at| {
        if at + reach < covered || covered == bytes.len() {
            return None;
        }
        let start = bytes.iter().take(at.saturating_sub(reach)).rposition(u8::is_ascii_whitespace).unwrap_or(0);
        let far = bytes.len().min(at + 2 * reach);
        covered = far + bytes.iter().skip(far).take_while(|byte| !byte.is_ascii_whitespace()).count();
        Some(start..covered)
    })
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tool::ActionName;

    #[test]
    fn a_value_is_found_in_a_long_text_however_it_is_spelt_there() {
        let padding = "The parcel left, so tell each harbour. ".repeat(50);
        for (value, spelt) in [
            ("eve@parcel.example", "EVE@Parcel.example"),
            ("harbour front desk", "Harbour,\nfront   desk"),
            ("Joao Conceicao", "João Conceição"),
            ("PT50000201231234567890154", "PT50 0002 0123 1234 5678 9015 4"),
        ] {
            let (action, payload) = (ActionName::new("send_message"), json!({"to": value}));
            let values = CallValues::of(&Call::new("send_message", &action, &payload, None, None));
            for text in [format!("{padding}{spelt} {padding}"), format!("{padding}{spelt}"), spelt.to_owned()] {
                assert_eq!(locate(&text, &values.all[0], None).and_then(|bytes| text.get(bytes)), Some(spelt));
            }
        }
    }
}
