//! Events as messages for a Slack incoming webhook.

use std::time::Duration;

use serde_json::{Value, json};

use crate::events::{Event, EventType};

/// Slack takes one post a second.
pub(super) const PACE: Duration = Duration::from_secs(1);

/// Slack advises against a longer text.
const POST_BYTES: usize = 4000;
const SEPARATOR: &str = "\n\n";

/// The fields of `data` that a person reading a channel needs, with their labels.
const SHOWN: [(&str, &str); 10] = [
    ("action", "Action"),
    ("payload_summary", "Arguments"),
    ("tool", "Tool"),
    ("customer_id", "Customer"),
    ("reason", "Reason"),
    ("rules", "Rules"),
    ("key", "Key"),
    ("decided_by", "Decided by"),
    ("comment", "Comment"),
    ("tenant_id", "Tenant"),
];

pub(super) fn message(events: &[Event], approvals_page: &str) -> Value {
    let texts: Vec<String> = events.iter().map(|event| text(event, approvals_page)).collect();
    // Without `parse`, Slack makes a link of any bare address.
    json!({"text": texts.join(SEPARATOR), "parse": "none", "unfurl_links": false, "unfurl_media": false})
}

/// How many of the first events fit in one post. At one event a second, a burst would hold up a request for approval.
pub(super) fn fitting(events: &[Event], approvals_page: &str) -> usize {
    let mut bytes = 0;
    let fits = |event: &&Event| {
        bytes += text(event, approvals_page).len() + SEPARATOR.len();
        bytes <= POST_BYTES
    };
    events.iter().take_while(fits).count()
}

fn text(event: &Event, approvals_page: &str) -> String {
    let mut lines = vec![format!("*intentgate: {}*", event.kind.name().replace('.', " "))];
    lines
        .extend(SHOWN.iter().filter_map(|(field, label)| Some(format!("{label}: {}", quote(event.data.get(*field)?)))));
    // A denied call's id is whatever its caller sent.
    let is_ours = |id: &&str| id.strip_prefix("apr_").is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_hexdigit()));
    if let Some(id) = event.data.get("approval_id").and_then(Value::as_str).filter(is_ours) {
        let label = if event.kind == EventType::ApprovalRequested { "Review and decide" } else { "Open the approval" };
        lines.push(format!("<{}/{id}|{label}>", escape(approvals_page)));
    }
    lines.join("\n")
}

/// A code span, where Slack formats nothing. A backtick or a line break would end it.
fn quote(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    // The separators of lines and paragraphs, and the marks that turn the direction of what follows.
    let moves_text =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    format!("`{}`", escape(&text).replace('`', "'").replace(moves_text, " "))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
