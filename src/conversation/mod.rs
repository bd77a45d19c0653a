//! Keeps a customer's conversation on its topic, and ends one that turns hostile.
//!
//! [`Guard::read`] classifies a message by itself. [`Guard::advance`] then applies that reading to a [`Conversation`],
//! and is cheap and pure so that a store can run it under a lock, or run it again.

mod guard;
mod intents;
mod language;
mod own_topic;
mod settings;
mod state;
#[cfg(test)]
mod tests;
mod train;

pub use guard::Guard;
pub use settings::ConversationSettings;
pub use state::{Conversation, Notice, Turn};
pub use train::train;
