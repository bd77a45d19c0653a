//! The parts of an approval's page that change with its status.

use maud::{Markup, html};

use super::address;
use crate::approval::{Approval, ApprovalScope, ApprovalStatus};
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
    let has_next = visitor.inbox.approvals.iter().any(|other| other.id != approval.id);
    // While the version stays, the script leaves the bar alone, and with it a comment that is being typed.
    let (version, content) = match approval.status {
        ApprovalStatus::Pending => (approval.status.to_string(), form(approval)),
        status => (format!("{status} {has_next}"), outcome(approval, has_next)),
    };
    html! { section #decision aria-label="Decision" aria-live="polite" data-version=(version) { (content) } }
}

fn form(approval: &Approval) -> Markup {
    let offers_trust = approval.endorsable().next().is_some();
    html! {
        form method="post" action=(address(&approval.id)) {
            p #scope {
                @if offers_trust {
                    strong { "Approve and trust" } " allows this call and, for the rest of the session, trusts "
                    (trusted(approval))
                } @else {
                    "Approving allows this call once, and trusts nothing afterwards."
                }
            }
            // A chord, since a stray letter must not put another request under the keys that decide.
            a.button href=(next_address(approval)) data-chord="s" aria-keyshortcuts="Control+Shift+S"
                title="Leave it waiting, and open the next (Ctrl+Shift+S)" { "Skip" }
            label.unseen for="comment" { "Comment" }
            // In an `input`, Enter would press the first button.
            textarea #comment name="comment" rows="1" maxlength=(MAX_COMMENT_CHARS) data-key="c"
                placeholder="Add a comment (optional)" {}
            (button("deny", "Deny", "X"))
            @if offers_trust { (button("trust", "Approve and trust", "Y")) }
            (button("approve", if offers_trust { "Approve this call only" } else { "Approve" }, "Enter"))
        }
    }
}

/// Which request is next is settled when the link is followed.
fn next_address(approval: &Approval) -> String {
    address(&approval.id) + "/next"
}

fn trusted(approval: &Approval) -> Markup {
    html! {
        @for (index, value) in approval.endorsable().enumerate() {
            @if index > 0 { ", " }
            code { (visible(&value.value)) } " as " code { (visible(&value.argument)) }
        }
        " in " code { (visible(&approval.action)) } ". A trusted URL opens its whole site for browsing and forms."
    }
}

/// The script lets no key press it but Ctrl or ⌘ with Shift and `key`. Until it runs, Tab does not reach the button.
fn button(decision: &str, label: &str, key: &str) -> Markup {
    html! {
        button class=(decision) name="decision" value=(decision) tabindex="-1" data-chord=(key.to_lowercase())
            aria-keyshortcuts={ "Control+Shift+" (key) } { (label) kbd aria-hidden="true" { "Ctrl+Shift+" (key) } }
    }
}

fn outcome(approval: &Approval, has_next: bool) -> Markup {
    let verb = if approval.status == ApprovalStatus::Denied { "Denied" } else { "Approved" };
    let consequence = match approval.status {
        _ if approval.session_ended => "The agent's session has expired or was evicted, so the call can no longer run.",
        ApprovalStatus::Approved => "The agent may now make this call, once.",
        ApprovalStatus::Consumed => "The agent was let through.",
        ApprovalStatus::Expired if approval.decided_by.is_some() => "It expired before the agent used it.",
        _ => "The call was not allowed.",
    };
    let trusts = approval.scope == Some(ApprovalScope::Session)
        && approval.status != ApprovalStatus::Expired
        && approval.endorsable().next().is_some();
    let (onward, onward_label) = match has_next {
        true => (next_address(approval), "Next request"),
        false => ("/ui".to_owned(), "Back to the inbox"),
    };
    html! {
        div class={ "outcome " (Label::of_approval(approval).tone) } {
            // Far from where Approve was, so that clicking on cannot open and approve the next one.
            a.button href=(onward) data-key="n" { (onward_label) kbd aria-hidden="true" { "n" } }
            p {
                @if let (Some(name), Some(at)) = (&approval.decided_by, approval.decided_at) {
                    strong { (verb) " by " (visible(name)) } " · " (moment(at))
                } @else if approval.session_ended {
                    strong { "Ended with its session" }
                } @else {
                    strong { "Expired with no decision" } " · " (moment(approval.expires_at))
                }
                br;
                (consequence)
                @if trusts { " Its session trusts " (trusted(approval)) }
                @if let Some(comment) = &approval.comment { br; q { (visible(comment)) } }
            }
        }
    }
}
