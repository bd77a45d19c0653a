//! Slack: events as messages, the buttons on a request for approval, and the clicks that come back.

mod app;
mod buttons;
mod message;
mod reply;
mod whole;

pub use app::{Click, ClickError, SignedPost, SlackApp};
pub(super) use buttons::Buttons;
pub(super) use message::{Composer, PACE};
pub use reply::Reply;
pub use whole::shows_whole;
