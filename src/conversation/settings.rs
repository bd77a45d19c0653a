//! The `[conversations]` table.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::language::Language;

/// The topic that the built-in classifiers know.
pub(super) const SCHEDULING: &str = "scheduling";
const MAX_EXAMPLES: usize = 1000;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConversationSettings {
    /// A conversation ends when its count of off-topic messages passes this.
    pub off_topic_threshold: u32,
    /// The `intent_type` of a message that is on topic.
    pub topic: String,
    /// What customers say about the topic. Needed for any topic but `scheduling`, which they widen.
    pub examples: Vec<String>,
    /// The language of replies until a customer's own is known.
    pub default_language: Language,
    /// Replaces the built-in replies.
    pub replies: BTreeMap<Language, Replies>,
    /// How long a conversation is kept after its last message.
    pub ttl_seconds: u64,
    pub max_per_tenant: usize,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replies {
    pub off_topic: Option<String>,
    pub security: Option<String>,
}

impl Default for ConversationSettings {
    fn default() -> Self {
        Self {
            off_topic_threshold: 3,
            topic: SCHEDULING.to_owned(),
            examples: Vec::new(),
            default_language: Language::En,
            replies: BTreeMap::new(),
            ttl_seconds: 24 * 60 * 60,
            max_per_tenant: 100_000,
        }
    }
}

impl ConversationSettings {
    /// The error starts with the name of the setting that is wrong.
    pub(super) fn validate(&self) -> Result<(), String> {
        let problem = if ["", "greeting", "human_request", "off_topic"].contains(&self.topic.trim()) {
            "topic must be a name that no other intent has".to_owned()
        } else if self.topic != SCHEDULING && self.examples.is_empty() {
            format!("examples must hold sentences about the topic {:?}", self.topic)
        } else if self.examples.len() > MAX_EXAMPLES {
            format!("examples must hold at most {MAX_EXAMPLES} sentences")
        } else if self.ttl_seconds == 0 {
            "ttl_seconds must be above 0".to_owned()
        } else if self.max_per_tenant == 0 {
            "max_per_tenant must be above 0".to_owned()
        } else {
            return Ok(());
        };
        Err(problem)
    }
}
