//! An event as a message for a Slack incoming webhook.

use serde_json::{Value, json};

use crate::events::{Event, EventType};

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

pub(super) fn message(event: &Event, approvals_page: &str) -> Value {
    let mut lines = vec![format!("*intentgate: {}*", event.kind.name().replace('.', " "))];
    lines
        .extend(SHOWN.iter().filter_map(|(field, label)| Some(format!("{label}: {}", quote(event.data.get(*field)?)))));
    if let Some(id) = event.data.get("approval_id").and_then(Value::as_str) {
        let label = if event.kind == EventType::ApprovalRequested { "Review and decide" } else { "Open the approval" };
        lines.push(format!("<{}/{}|{label}>", escape(approvals_page), escape(id)));
    }
    json!({"text": lines.join("\n"), "unfurl_links": false, "unfurl_media": false})
}

/// A code span, where Slack formats nothing. A backtick or a line break would end it.
fn quote(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    format!("`{}`", escape(&text).replace('`', "'").replace(char::is_control, " "))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
