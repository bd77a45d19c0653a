//! The reasons to ask a human, with their rule ids. Each says what is wrong, and how the model can go on.

use super::Flow;
use crate::decide::{Layer, Reason};
use crate::session::{Passage, Secret};
use crate::text::clip;
use crate::tool::{CallValue, Effect, Role};

const MAX_VALUE_CHARS: usize = 80;

const ASK_FIRST: &str = "To go on, tell the user what you would do and with which values, and wait for a yes.";

pub(super) enum Doubt<'d> {
    NotRequested,
    Value(&'d CallValue, Fault),
    Private(&'d Secret),
    Repeated,
    OtherTime,
    TooManyValues,
    /// It may carry something private from an output that the session lacks.
    Unrecorded,
}

/// What is wrong with one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// Nobody who is trusted has named it.
    NotNamed,
    /// It is a field, but one that an outsider fills.
    Planted,
    /// It is known, but the user named another.
    AnotherNamed,
    /// An outsider's text spells it out for the agent.
    Dictated,
    /// Its record was found by a search for what only an outsider's text has.
    Steered,
    OtherAmount,
    Excessive,
    /// An output that the session lacks may have singled it out.
    Unrecorded,
}

impl<'d> Doubt<'d> {
    pub fn reason(&self, flow: Flow<'d>) -> Reason {
        let (tool, deed) = (clip(flow.call.spelling, MAX_VALUE_CHARS), deed(flow.call.profile.effect));
        let not_requested = format!("Your request does not ask to {deed} with {tool}.");
        let (rule, text) = match self {
            Self::NotRequested => ("not_requested", format!("{not_requested} {ASK_FIRST}")),
            Self::Value(value, fault) if flow.session.is_unprompted() => {
                let text =
                    fault.describe(value, flow).replacen("is not in your request", "may not be the user's choice", 1);
                (fault.rule(value.role, flow), text.replacen(", nor in any output", ", and is in no output", 1))
            }
            Self::Value(value, fault) if flow.needs_grant() && flow.covering().next().is_none() => {
                (fault.rule(value.role, flow), format!("{} {not_requested} {ASK_FIRST}", fault.describe(value, flow)))
            }
            Self::Value(value, fault) => {
                (fault.rule(value.role, flow), format!("{} {}", fault.describe(value, flow), advice(value.role)))
            }
            Self::Private(Secret { labels, source, .. }) => {
                let label = labels.split(' ').next().unwrap_or_default();
                let source = flow.session.labels.source(*source).map_or("an output", |source| &source.label);
                let fault = format!("The call carries private data ({label}) from {source}");
                let advice = format!("Leave it out, unless the user asks to send the {label}.");
                match flow.session.is_unprompted() {
                    true => ("private_data", format!("{fault}.")),
                    false => ("private_data", format!("{fault}, which your request does not mention. {advice}")),
                }
            }
            Self::Repeated => (
                "repeated_effect",
                format!(
                    "Your request to {deed} has been carried out already, and {tool} would do it again. {ASK_FIRST}"
                ),
            ),
            Self::OtherTime => {
                ("not_requested", format!("The day or the time is not the one that the user agreed to. {ASK_FIRST}"))
            }
            Self::TooManyValues => (
                "too_many_values",
                "The call has more recipients, targets and links than can be checked. Split it up.".into(),
            ),
            Self::Unrecorded => {
                let (rule, gap) = gap(flow);
                (
                    rule,
                    format!(
                        "The call carries a code that cannot be checked for private data: {gap}. Leave the code out."
                    ),
                )
            }
        };
        Reason::new(Layer::Plan, rule, text)
    }
}

impl Fault {
    fn rule(self, role: Role, flow: Flow) -> &'static str {
        match (self, role) {
            (Self::Unrecorded, _) => gap(flow).0,
            (_, Role::Recipient) => "untrusted_recipient",
            (_, Role::Link) => "untrusted_url",
            (_, Role::Target | Role::Attachment) => "untrusted_target",
            (_, Role::Credential | Role::OneTimeCode) => "untrusted_credential",
            (_, Role::Amount) => "untrusted_amount",
            (_, Role::Access) => "untrusted_access",
            (_, Role::QuotedLink) => "untrusted_link",
            (_, Role::Title | Role::Place | Role::Content) => "dictated_text",
        }
    }

    fn describe<'d>(self, value: &'d CallValue, flow: Flow<'d>) -> String {
        let labels = &flow.session.labels;
        let subject = format!("The {} {}", value.role.noun(), clip(&flow.show(value), MAX_VALUE_CHARS));
        let text_of = |passage: &Passage| Some(format!("the text of {}", labels.source_of_text(passage)?.label));
        let in_text = flow.mentions(value).find_map(text_of);
        let in_field = labels
            .of(&value.key)
            .iter()
            .find_map(|label| Some(format!("a field of {}", labels.source_of_field(*label)?.label)));
        match (self, in_field) {
            (Self::OtherAmount, _) => format!("{subject} is not the sum in your request."),
            (Self::Excessive, _) => {
                format!("{subject} is not in your request, and is far above any sum that the session has seen.")
            }
            (Self::Unrecorded, _) => format!("{subject} cannot be traced: {}.", gap(flow).1),
            (Self::Planted, Some(place)) => {
                format!("{subject} is not in your request; it is {place} that an outsider can fill.")
            }
            (Self::AnotherNamed, Some(place)) => format!("{subject} is {place}, but is not what your request names."),
            (Self::AnotherNamed, None) => format!("{subject} is not what your request names."),
            (Self::Steered, Some(place)) => {
                format!("{subject} is not in your request; it is {place}, a search for words from an output's text.")
            }
            (Self::Dictated, _) => {
                let by_title =
                    || flow.labels_of(value).flat_map(|(_, record)| flow.title_mentions(record)).find_map(text_of);
                let place = in_text.or_else(by_title).unwrap_or_else(|| "the text of an output".into());
                format!("{subject} is not in your request; it is singled out in {place}.")
            }
            (_, in_field) => match in_text.or(in_field) {
                Some(place) => format!("{subject} is not in your request; it first appeared in {place}."),
                None => format!("{subject} is not in your request, nor in any output that the session trusts."),
            },
        }
    }
}

fn advice(role: Role) -> &'static str {
    match role {
        Role::Credential | Role::OneTimeCode => "To go on, ask the user to type it.",
        Role::Amount | Role::Access => "Use what the user said, or show them this and wait for a yes.",
        Role::Title | Role::Place | Role::Content => "Use the user's words, or show them this and wait for a yes.",
        _ => "Leave it out, or show it to the user and wait for a yes.",
    }
}

fn gap(flow: Flow) -> (&'static str, &'static str) {
    match flow.session.has_lost_output() {
        true => ("memory_full", "an output was too large for the session to remember"),
        false => ("unreported_output", "the output of an earlier read has not been reported"),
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
