//! The words and colours of statuses, so that every page uses the same.

use maud::{Markup, html};

use crate::approval::{Approval, ApprovalStatus};
use crate::events::Judged;
use crate::gateway::Outcome;

/// A class of the stylesheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Neutral,
    Good,
    Warning,
    Danger,
}

#[derive(Clone, Copy)]
pub struct Label {
    pub tone: Tone,
    pub text: &'static str,
}

impl Label {
    pub fn new(tone: Tone, text: &'static str) -> Self {
        Self { tone, text }
    }

    pub fn of_approval(approval: &Approval) -> Self {
        match approval.status {
            ApprovalStatus::Pending => Self::new(Tone::Warning, "Waiting"),
            ApprovalStatus::Approved => Self::new(Tone::Good, "Approved"),
            ApprovalStatus::Consumed => Self::new(Tone::Good, "Approved and used"),
            ApprovalStatus::Denied => Self::new(Tone::Danger, "Denied"),
            ApprovalStatus::Expired if approval.decided_by.is_some() => {
                Self::new(Tone::Neutral, "Approved, never used")
            }
            ApprovalStatus::Expired => Self::new(Tone::Neutral, "Expired"),
        }
    }

    pub fn of_judged(judged: Judged) -> Self {
        match judged {
            Judged::Allow => Self::new(Tone::Good, "Allowed"),
            Judged::ApprovalRequired => Self::new(Tone::Warning, "Needs a human"),
            Judged::WouldAsk => Self::new(Tone::Warning, "Would ask"),
            Judged::Deny => Self::new(Tone::Danger, "Denied"),
            Judged::WouldDeny => Self::new(Tone::Danger, "Would deny"),
        }
    }

    pub fn of_outcome(outcome: Outcome, is_monitored: bool) -> Self {
        Self::of_judged(match (outcome, is_monitored) {
            (Outcome::Allow, _) => Judged::Allow,
            (Outcome::ApprovalRequired, false) => Judged::ApprovalRequired,
            (Outcome::ApprovalRequired, true) => Judged::WouldAsk,
            (Outcome::Deny, false) => Judged::Deny,
            (Outcome::Deny, true) => Judged::WouldDeny,
        })
    }

    pub fn pill(self) -> Markup {
        html! { span class={ "pill " (self.tone) } { (self.text) } }
    }
}
