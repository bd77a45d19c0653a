//! The parts of an approval's page that change with its status.

use maud::{Markup, html};

use super::address;
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::MAX_COMMENT_CHARS;
use crate::ui::labels::Label;
use crate::ui::text::visible;
use crate::ui::time::{moment, time_left};
use crate::ui::visitor::Visitor;

pub fn status(approval: &Approval) -> Markup {
    html! {
        p #status data-version=(approval.status) {
            @if approval.status == ApprovalStatus::Pending { (time_left(approval.expires_at)) }
            (Label::of_approval(approval).pill())
        }
    }
}

/// The form while the approval is pending, and then what became of it.
pub fn bar(approval: &Approval, visitor: &Visitor) -> Markup {
    let next = visitor.inbox.approvals.iter().find(|other| other.id != approval.id);
    // While the version stays, the script leaves the bar alone, and with it a comment that is being typed.
    let (version, content) = match approval.status {
        ApprovalStatus::Pending => (approval.status.to_string(), form(approval)),
        status => (format!("{status} {}", next.map_or("", |next| &next.id)), outcome(approval, next)),
    };
    html! { section #decision aria-label="Decision" aria-live="polite" data-version=(version) { (content) } }
}

fn form(approval: &Approval) -> Markup {
    html! {
        form method="post" action=(address(&approval.id)) {
            label.unseen for="comment" { "Comment" }
            // In an `input`, Enter would press the first button.
            textarea #comment name="comment" rows="1" maxlength=(MAX_COMMENT_CHARS) data-key="c"
                placeholder="Add a comment (optional)" {}
            (button("deny", "Deny", "X"))
            (button("approve", "Approve", "Enter"))
        }
    }
}

/// The script lets no key press it but Ctrl or ⌘ with Shift and `key`.
fn button(decision: &str, label: &str, key: &str) -> Markup {
    html! {
        button class=(decision) name="decision" value=(decision) data-chord=(key.to_lowercase())
            aria-keyshortcuts={ "Control+Shift+" (key) } { (label) kbd aria-hidden="true" { "Ctrl+Shift+" (key) } }
    }
}

fn outcome(approval: &Approval, next: Option<&Approval>) -> Markup {
    let verb = if approval.status == ApprovalStatus::Denied { "Denied" } else { "Approved" };
    let consequence = match approval.status {
        ApprovalStatus::Approved => "The agent may now make this call, once.",
        ApprovalStatus::Consumed => "The agent was let through.",
        ApprovalStatus::Expired if approval.decided_by.is_some() => "It expired before the agent used it.",
        _ => "The call was not allowed.",
    };
    let (onward, onward_label) = match next {
        Some(next) => (address(&next.id), "Next request"),
        None => ("/ui".to_owned(), "Back to the inbox"),
    };
    html! {
        div class={ "outcome " (Label::of_approval(approval).tone) } {
            // Far from where Approve was, so that clicking on cannot open and approve the next one.
            a.button href=(onward) data-key="n" { (onward_label) kbd aria-hidden="true" { "n" } }
            p {
                @if let (Some(name), Some(at)) = (&approval.decided_by, approval.decided_at) {
                    strong { (verb) " by " (visible(name)) } " · " (moment(at))
                } @else {
                    strong { "Expired with no decision" } " · " (moment(approval.expires_at))
                }
                br;
                (consequence)
                @if let Some(comment) = &approval.comment { br; q { (visible(comment)) } }
            }
        }
    }
}
