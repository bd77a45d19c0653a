//! What the gateway remembers of an agent's conversation between two hooks.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::json::digest;
use crate::store::Record;

/// For each list. The oldest item leaves first.
pub(super) const MAX_ITEMS: usize = 128;

/// A yes answers the end of what was said.
const MAX_REPLY_BYTES: usize = 16 << 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    /// Of the user's last turn.
    pub plan_id: Option<String>,
    /// What the assistant has said since.
    pub reply: String,
    pub open: VecDeque<OpenCall>,
    pub questions: VecDeque<Question>,
    /// The digests of the prompts that the model has scheduled.
    later_prompts: VecDeque<String>,
}

/// A call whose output has not come.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenCall {
    /// The digest of the agent's id, which may have any length.
    pub id: String,
    pub state: CallState,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CallState {
    Allowed {
        audit_id: String,
    },
    /// It was put to the user in their terminal, so an output means that they said yes.
    Asked {
        approval_id: String,
    },
}

/// A call that waits for a human. Its approval holds only under the plan that it was opened in.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Question {
    /// The digest of the tool and its input.
    pub call: String,
    pub approval_id: String,
    pub plan_id: String,
    /// The plan of the turn in which the call was last made.
    pub last_turn: String,
}

impl Record for Note {
    const KIND: &str = "hooks-v1";
}

impl Note {
    pub fn add_reply(&mut self, text: &str) {
        self.reply.extend([text, "\n"]);
        self.reply.drain(..self.reply.ceil_char_boundary(self.reply.len().saturating_sub(MAX_REPLY_BYTES)));
    }

    /// Gives the call that had to make room.
    pub fn open_call(&mut self, id: &str, state: CallState) -> Option<OpenCall> {
        push(&mut self.open, OpenCall { id: digest_of(id), state })
    }

    /// The latest with this id: where a call is its own id, an earlier one may never have run.
    pub fn take_call(&mut self, id: &str) -> Option<OpenCall> {
        let id = digest_of(id);
        self.open.remove(self.open.iter().rposition(|call| call.id == id)?)
    }

    pub fn is_open(&self, id: &str) -> bool {
        let id = digest_of(id);
        self.open.iter().any(|call| call.id == id)
    }

    pub fn add_question(&mut self, question: Question) {
        push(&mut self.questions, question);
    }

    pub fn add_later_prompt(&mut self, prompt: &str) {
        if !self.is_later_prompt(prompt) {
            push(&mut self.later_prompts, digest_of(prompt));
        }
    }

    pub fn is_later_prompt(&self, prompt: &str) -> bool {
        !self.later_prompts.is_empty() && self.later_prompts.contains(&digest_of(prompt))
    }
}

fn push<T>(list: &mut VecDeque<T>, item: T) -> Option<T> {
    list.push_back(item);
    (list.len() > MAX_ITEMS).then(|| list.pop_front()).flatten()
}

fn digest_of(text: &str) -> String {
    digest(&text.trim().into())
}
