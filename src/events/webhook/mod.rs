//! Webhooks: each follows the journal from a saved cursor, in a task of its own.

mod courier;
mod cursor;
mod endpoint;
pub mod slack;

pub use courier::{Courier, Progress};
pub use cursor::Cursors;
pub use endpoint::Endpoint;
