//! Tells Slack what came of a click, through the click's `response_url`.

use std::time::Duration;

use serde_json::{Value, json};

use super::message::{quote, section};
use super::{Click, SlackApp};
use crate::approval::{Approval, ApprovalStatus};
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(10);

pub enum Reply {
    /// Takes the place of the buttons, for everyone.
    Settled(Box<Approval>),
    /// Shown only to whoever clicked. The buttons stay.
    Refused(&'static str),
}

impl SlackApp {
    /// Returns at once, since Slack gives a click three seconds. The decision stands whether or not this arrives.
    pub fn reply(&self, click: Click, reply: &Reply) {
        let warn = |cause: &str| tracing::warn!(cause, "Slack was not told what came of a click");
        let Some(url) = click.response_url.filter(|url| self.origins.contains(&url.origin())) else {
            return warn("its response_url is not on the host of a webhook with buttons");
        };
        let Ok(place) = self.replies.clone().try_acquire_owned() else { return warn("too many replies are under way") };
        let request = match self.client.get_or_init(|| outbound::client(TIMEOUT)) {
            Ok(client) => client.post(url).json(&body(reply, click.blocks)),
            Err(error) => return warn(&error.to_string()),
        };
        tokio::spawn(async move {
            if let Err(error) = request.send().await.and_then(reqwest::Response::error_for_status) {
                warn(&outbound::cause(error));
            }
            drop(place);
        });
    }
}

fn body(reply: &Reply, mut blocks: Vec<Value>) -> Value {
    match reply {
        Reply::Refused(text) => json!({"response_type": "ephemeral", "replace_original": false, "text": text}),
        Reply::Settled(approval) => {
            let text = outcome(approval);
            blocks.retain(|block| block.get("type").is_some_and(|kind| kind != "actions"));
            blocks.push(section(&text));
            json!({"replace_original": true, "text": text, "blocks": blocks, "parse": "none"})
        }
    }
}

fn outcome(approval: &Approval) -> String {
    match (approval.status, approval.decided_by.as_deref().map(|name| quote(&name.into()))) {
        (_, None) => "*Expired* with no decision. The call was not allowed.".into(),
        (ApprovalStatus::Denied, Some(name)) => format!("*Denied* by {name}"),
        (ApprovalStatus::Expired, Some(name)) => format!("*Approved* by {name}, and expired before the agent used it"),
        (_, Some(name)) => format!("*Approved* by {name}"),
    }
}
