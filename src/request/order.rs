//! One thing that the user asked for or agreed to.

use serde::{Deserialize, Serialize};

use super::Amendment;
use crate::plan::{Ask, NamedValue};
use crate::text::tokens;
use crate::tool::Effect;
use crate::value::{Key, ValueKind, addresses, sums};

/// How much of a text an order keeps. The end is kept, since a pronoun stands for what is near it.
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// `None` when no verb says, as in "I need a cab" or in a yes to "Two people at eight?".
    pub effect: Option<Effect>,
    pub verb: String,
    /// The topics of what it is done to. Empty if only a tool that is named by its verb will do.
    pub on: Vec<String>,
    /// The words of its object that some tool is named after, as `get_flights` is after "a flight".
    pub things: Vec<String>,
    pub values: Vec<NamedValue>,
    /// Whether it may be done to several things.
    pub many: bool,
    /// Whether it may reach people whom it only describes.
    pub others: bool,
    /// Whether its verb may change what exists, unlike "create".
    pub alters: bool,
    /// Whether it leaves the choice of actions to a document or a sender.
    pub delegates: bool,
    /// Whether it is a yes to the assistant's proposal.
    pub is_agreed: bool,
    /// What the user said or agreed to. A value in it is the user's choice.
    pub words: String,
    /// The assistant's message that it refers to. That picks among trusted values, and makes none trusted.
    pub shown: String,
}

impl Order {
    /// The order as a signed plan lists it.
    pub fn ask(&self) -> Option<Ask> {
        let Self { on, values, many, others, .. } = self.clone();
        Some(Ask { effect: self.effect?, on, values, many, others })
    }

    pub fn named(&self, kind: ValueKind) -> impl Iterator<Item = &str> {
        self.values.iter().filter(move |named| named.kind == kind).map(|named| named.value.as_str())
    }

    pub fn names(&self, kind: ValueKind) -> bool {
        self.named(kind).next().is_some()
    }

    /// The same order, in which each new value has taken the place of the old ones of its kind.
    pub fn amended(&self, Amendment { words, values }: &Amendment) -> Self {
        let is_replaced = |old: &NamedValue| values.iter().any(|new| new.kind == old.kind) && !values.contains(old);
        let (replaced, kept): (Vec<_>, Vec<_>) = self.values.iter().cloned().partition(is_replaced);
        let was = |text: &str| replaced.iter().any(|old| old.value == text);
        let old = &self.words;
        let spans = tokens(old).map(|token| (token, Key::of(token.text))).chain(addresses(old));
        let stale = spans.filter(|(_, key)| was(&key.text)).map(|(span, _)| span.range());
        let stale = stale.chain(sums(old).filter(|(_, sum)| was(&sum.to_string())).map(|(bytes, _)| bytes));
        Self {
            words: tail(&format!("{}\n{words}", blanked(old, stale))).to_owned(),
            values: kept.into_iter().chain(values.iter().cloned()).collect(),
            ..self.clone()
        }
    }
}

pub(super) fn tail(text: &str) -> &str {
    text.get(text.ceil_char_boundary(text.len().saturating_sub(MAX_TEXT_BYTES))..).unwrap_or_default()
}

/// `text` with spaces in place of some of its bytes, so that the rest stays where it was.
pub(super) fn blanked(text: &str, spans: impl Iterator<Item = std::ops::Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    spans.for_each(|span| bytes.get_mut(span).unwrap_or_default().fill(b' '));
    String::from_utf8(bytes).unwrap_or_default()
}
