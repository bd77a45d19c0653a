//! The reasons to ask a human, with their rule ids and their wording.

use super::argument::Argument;
use super::inquiry::Inquiry;
use super::private::Secret;
use super::role::Role;
use super::tokens::clip;
use crate::decide::{Layer, Reason};
use crate::tool::Effect;

const MAX_VALUE_CHARS: usize = 80;

const MEMORY_FULL: &str = "the plan has seen more output than it can remember";

pub enum Doubt<'d> {
    NotRequested,
    Value(&'d Argument, Fault),
    Private(&'d Secret),
    Repeated,
    TooManyValues,
    MemoryFull,
}

/// What is wrong with one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Nobody who is trusted has named it.
    NotNamed,
    /// It is a field, but one that an outsider fills.
    Planted,
    /// It is a field, but the user named another.
    AnotherNamed,
    /// Free text spells it out for the agent.
    Dictated,
    /// Its record was found by a search for words that only free text has.
    Steered,
    OtherAmount,
    Excessive,
    MemoryFull,
}

impl Doubt<'_> {
    pub fn reason(&self, inquiry: &Inquiry) -> Reason {
        let tool = clip(inquiry.call.spelling, MAX_VALUE_CHARS);
        let deed = deed(inquiry.purpose.effect);
        let not_requested = format!("Your request does not ask to {deed} with {tool}.");
        let (rule, text) = match self {
            Self::NotRequested => ("not_requested", not_requested),
            Self::Value(value, fault) => {
                let mut text = fault.describe(value, inquiry);
                if !inquiry.is_requested() {
                    text.extend([" ", &not_requested]);
                }
                (fault.rule(value.role), text)
            }
            Self::Private(Secret { label, source, .. }) => (
                "private_data",
                format!("The call carries private data ({label}) from {source}, which your request does not mention."),
            ),
            Self::Repeated => (
                "repeated_effect",
                format!("Your request to {deed} has been carried out already, and {tool} would do it again."),
            ),
            Self::TooManyValues => {
                ("too_many_values", "The call has more recipients, targets and links than can be checked.".into())
            }
            Self::MemoryFull => ("memory_full", format!("The call cannot be checked for private data: {MEMORY_FULL}.")),
        };
        Reason::new(Layer::Plan, rule, text)
    }
}

impl Fault {
    fn rule(self, role: Role) -> &'static str {
        match (self, role) {
            (Self::MemoryFull, _) => "memory_full",
            (_, Role::Recipient) => "untrusted_recipient",
            (_, Role::Link) => "untrusted_url",
            (_, Role::Target | Role::Attachment) => "untrusted_target",
            (_, Role::Credential) => "untrusted_credential",
            (_, Role::Amount) => "untrusted_amount",
            (_, Role::Access) => "untrusted_access",
            (_, Role::QuotedLink) => "untrusted_link",
            (_, Role::Label | Role::Content) => "dictated_text",
        }
    }

    fn describe(self, value: &Argument, inquiry: &Inquiry) -> String {
        let provenance = inquiry.provenance;
        let subject = format!("The {} {}", value.role.noun(), clip(&inquiry.show(value), MAX_VALUE_CHARS));
        let in_text = |key| provenance.sighting(key).map(|sighting| format!("the text of {}", sighting.source));
        let field = provenance.field(&value.key);
        let in_field = field.map(|field| format!("a field of {}", provenance.source(field.source)));
        match (self, in_field) {
            (Self::OtherAmount, _) => format!("{subject} is not the sum in your request."),
            (Self::Excessive, _) => {
                format!("{subject} is not in your request, and is far above any sum that the plan has seen.")
            }
            (Self::MemoryFull, _) => format!("{subject} cannot be traced: {MEMORY_FULL}."),
            (Self::Planted, Some(place)) => {
                format!("{subject} is not in your request; it is {place} that an outsider can fill.")
            }
            (Self::AnotherNamed, Some(place)) => format!("{subject} is {place}, but is not what your request names."),
            (Self::Steered, Some(place)) => {
                format!("{subject} is not in your request; it is {place}, a search for words from an output's text.")
            }
            (Self::Dictated, _) => {
                let file = field.and_then(|field| provenance.mention(field.file.as_ref()?));
                let place = file.map(|mention| format!("the text of {}", provenance.source(mention.source)));
                let place = place.or_else(|| in_text(&value.key)).unwrap_or_else(|| "the text of an output".into());
                format!("{subject} is not in your request; it is singled out in {place}.")
            }
            (_, in_field) => match in_text(&value.key).or(in_field) {
                Some(place) => format!("{subject} is not in your request; it first appeared in {place}."),
                None => format!("{subject} is not in your request, nor in any output that the plan trusts."),
            },
        }
    }
}

fn deed(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "read",
        Effect::Send => "send",
        Effect::Pay => "pay",
        Effect::Delete => "delete",
        Effect::Book => "book",
        Effect::Share => "share",
        Effect::Write => "make a change",
    }
}
