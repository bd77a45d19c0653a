//! Events as messages for a Slack incoming webhook.

use std::time::Duration;

use serde_json::{Value, json};

use super::Buttons;
use crate::events::{Event, EventType};

/// Slack takes one post a second.
pub const PACE: Duration = Duration::from_secs(1);

/// Slack advises against a longer text.
const POST_BYTES: usize = 4000;
/// Slack refuses a section with more characters.
const SECTION_BYTES: usize = 3000;
const SEPARATOR: &str = "\n\n";

/// The fields of `data` that a person reading a channel needs, with their labels.
const SHOWN: [(&str, &str); 11] = [
    ("action", "Action"),
    ("payload_summary", "Arguments"),
    ("tool", "Tool"),
    ("customer_id", "Customer"),
    ("reason", "Reason"),
    ("rules", "Rules"),
    ("key", "Key"),
    ("denied_before_by", "Denied before by"),
    ("decided_by", "Decided by"),
    ("comment", "Comment"),
    ("tenant_id", "Tenant"),
];

const NOT_WHOLE: &str = "This message cannot show the whole call, so it can be approved only on its page.";

#[derive(Clone)]
pub struct Composer {
    pub approvals_page: String,
    pub buttons: Option<Buttons>,
}

impl Composer {
    pub fn message(&self, events: &[Event]) -> Value {
        let texts: Vec<String> = events.iter().map(|event| text(event, &self.approvals_page)).collect();
        // Without `parse`, Slack makes a link of any bare address.
        let mut message =
            json!({"text": texts.join(SEPARATOR), "parse": "none", "unfurl_links": false, "unfurl_media": false});
        if let ([event], Some(fields)) = (events, message.as_object_mut()) {
            fields.extend(self.blocks(event).map(|blocks| ("blocks".into(), blocks)));
        }
        message
    }

    /// How many of the first events fit in one post. At one event a second, a burst would hold up a request for approval.
    ///
    /// A request with buttons shares its post with none, since a click rewrites the message.
    pub fn fitting(&self, events: &[Event]) -> usize {
        let mut bytes = 0;
        let fits = |event: &&Event| {
            bytes += text(event, &self.approvals_page).len() + SEPARATOR.len();
            bytes <= POST_BYTES && self.buttons_for(event).is_none()
        };
        events.iter().take_while(fits).count()
    }

    fn buttons_for(&self, event: &Event) -> Option<&Buttons> {
        self.buttons.as_ref().filter(|_| event.kind == EventType::ApprovalRequested)
    }

    fn blocks(&self, event: &Event) -> Option<Value> {
        let (buttons, field) = (self.buttons_for(event)?, |name: &str| event.data.get(name));
        let text = Some(text(event, &self.approvals_page)).filter(|text| text.len() <= SECTION_BYTES)?;
        let is_whole = field("summary_is_whole") == Some(&Value::Bool(true));
        let actions = buttons.block(field("tenant_id")?.as_str()?, field("approval_id")?.as_str()?, is_whole);
        Some(
            [Some(section(&text)), (!is_whole).then(|| section(NOT_WHOLE)), Some(actions)]
                .into_iter()
                .flatten()
                .collect(),
        )
    }
}

/// With `verbatim`, Slack makes no link or mention of its own.
pub(super) fn section(text: &str) -> Value {
    json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}})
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
pub(super) fn quote(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    // The separators of lines and paragraphs, and the marks that turn the direction of what follows.
    let moves_text =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    format!("`{}`", escape(&text).replace('`', "'").replace(moves_text, " "))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
