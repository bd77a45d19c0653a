//! Guards a customer's conversation, one message at a time.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{Caller, Error, Gateway, Result};
use crate::conversation::{Conversation, ConversationSettings, Notice, Turn};
use crate::decide::summarise;
use crate::events::EventType;
use crate::store::{Address, Bounds, Record};

const MAX_ID_BYTES: usize = 256;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub text: String,
    #[schema(min_length = 1, max_length = 256)]
    pub customer_id: String,
}

impl Record for Conversation {
    const KIND: &str = "conversation";
}

impl Gateway {
    pub async fn converse(&self, caller: &Caller, id: &str, message: &Message) -> Result<Turn> {
        Error::check_text("id", id, MAX_ID_BYTES)?;
        Error::check_text("customer_id", &message.customer_id, MAX_ID_BYTES)?;
        self.journal.ready()?;
        let sealed = self.sealed();
        let (guard, settings) = (&sealed.guard, &sealed.settings.conversations);
        let reading = guard.read(&message.text, &sealed.settings.screening);
        let (ttl, bounds) = (Duration::from_secs(settings.ttl_seconds), bounds(settings));
        let at = Address { tenant: &caller.tenant, id };
        let turn =
            self.store.update_record(at, ttl, bounds, |conversation| guard.advance(conversation, &reading)).await?;

        let customer_id = &message.customer_id;
        let (kind, data) = match &turn.notice {
            None => return Ok(turn),
            Some(Notice::Handoff) => {
                (EventType::ConversationHandoff, json!({"conversation_id": id, "customer_id": customer_id}))
            }
            Some(Notice::Ended { reason, messages }) => {
                let messages: Vec<_> = messages.iter().map(|text| summarise(text.as_str())).collect();
                let data =
                    json!({"conversation_id": id, "customer_id": customer_id, "reason": reason, "messages": messages});
                (EventType::ConversationEnded, data)
            }
        };
        self.record_for(kind, caller, &data).await?;
        Ok(turn)
    }

    /// Ends again a conversation that was ended before this start, for what is left of its time.
    pub(super) async fn restore_ending(&self, tenant: &str, id: &str, ended_at: Timestamp) -> Result<()> {
        let settings = &self.sealed().settings.conversations;
        let age = Timestamp::now().duration_since(ended_at).try_into().unwrap_or_default();
        let ttl = Duration::from_secs(settings.ttl_seconds).saturating_sub(age);
        Ok(self.store.update_record(Address { tenant, id }, ttl, bounds(settings), Conversation::end).await?)
    }
}

/// A conversation bounds its own size, so their number bounds the bytes.
fn bounds(settings: &ConversationSettings) -> Bounds {
    Bounds { count: settings.max_per_tenant, bytes: usize::MAX }
}
