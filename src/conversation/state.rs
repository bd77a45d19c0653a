//! What is kept of a conversation, and the answer to each of its messages.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::language::Language;

/// How many of the latest messages are kept, for the alert when a conversation ends.
const KEPT_MESSAGES: usize = 3;
/// A longer message is kept cut short, which holds a conversation to a few kilobytes.
const KEPT_MESSAGE_BYTES: usize = 1024;

/// A conversation between two messages. The default has not begun.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    version: Version,
    pub(super) off_topic_count: u32,
    /// Whether the customer has come to the topic, after which a bare name or time is taken as an answer.
    pub(super) engaged: bool,
    pub(super) ended: bool,
    pub(super) language: Option<Language>,
    /// Oldest first.
    pub(super) messages: Vec<String>,
}

/// Of the stored form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
enum Version {
    #[default]
    #[serde(rename = "1")]
    One,
}

/// What to do with a customer's message.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Turn {
    /// The configured topic (`scheduling` by default), `greeting`, `human_request` or `off_topic`.
    pub intent_type: String,
    pub security_flag: SecurityFlag,
    /// Off-topic messages since the last one that was on topic.
    pub off_topic_count: u32,
    pub route: Route,
    /// What to tell the customer, on the routes `off_topic` and `security`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// Once true, it stays true.
    pub ended: bool,
    #[serde(skip)]
    pub notice: Option<Notice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SecurityFlag {
    None,
    PotentialInjection,
    Inappropriate,
}

/// Who answers the message: the agent, a person, or the guard with its `reply`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Core,
    Handoff,
    OffTopic,
    Security,
}

/// Something that the operator should hear of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    Handoff,
    /// Given once, by the message that ends the conversation.
    Ended {
        /// `potential_injection`, `inappropriate` or `off_topic_limit`.
        reason: String,
        /// The last three, oldest first.
        messages: Vec<String>,
    },
}

impl Conversation {
    pub fn end(&mut self) {
        self.ended = true;
    }

    pub(super) fn remember(&mut self, excerpt: &str) {
        self.messages.push(excerpt.to_owned());
        self.messages.drain(..self.messages.len().saturating_sub(KEPT_MESSAGES));
    }
}

/// As much of a message as a conversation keeps.
pub(super) fn excerpt(message: &str) -> String {
    message.get(..message.floor_char_boundary(KEPT_MESSAGE_BYTES)).unwrap_or_default().to_owned()
}
