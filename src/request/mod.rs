//! The one reader of what a user said: which effects a turn asks for, agrees to, corrects or takes back.
//!
//! `words` cuts a text up, `verb` finds the verbs that give orders, and `clause` makes an [`Order`] of each. The same
//! reader finds the `proposal` in what the assistant said. What a `reply` does with it is learned, not listed.

mod authorship;
mod chores;
mod clause;
mod named;
mod order;
mod proposal;
mod reply;
#[cfg(test)]
mod tests;
mod train;
mod turn;
mod verb;
mod words;

pub use authorship::{is_summary, split_authors};
pub use chores::Chore;
pub use order::Order;
pub use train::train;
pub use turn::{Amendment, Reading, read_turn};
