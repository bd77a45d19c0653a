//! The plan layer: judges a call by what the prompt asks for and by where its arguments came from.
//!
//! It assumes that an injection has taken the model over and that no detector noticed. The attacker still needs an
//! effect that the user asked for, and a value to steer it with, and that value has to come from somewhere.
//!
//! | when | what | where |
//! | --- | --- | --- |
//! | a prompt is compiled | its asks and values go into the signed plan | `request`, `clause`, `named` |
//! | an output is reported | it is sorted into fields and free text | `intake`, `provenance`, `private` |
//! | | its records are matched with the prompt's words | `cues`, `records` |
//! | a call is judged | it is a node, or it faces an inquiry | `nodes`, `inquiry`, `coverage`, `argument`, `role`, `vouch`, `choice` |
//! | a human is asked | the doubt is worded, and each value traced | `doubt`, `evidence` |
//! | a call is let through | it is counted, and awaits its output | `deeds`, `source` |
//!
//! [`Ledger`] holds the state of one plan. Words get their meaning from `tool::sense`, and values their one
//! spelling from `value`. `docs/threat-model.md` says what this stops and what it does not.

mod argument;
mod choice;
mod cited;
mod clause;
mod coverage;
mod cues;
mod deeds;
mod doubt;
mod encoded;
mod evidence;
mod inquiry;
mod intake;
mod jargon;
mod ledger;
mod named;
mod nodes;
mod pairs;
mod private;
mod prompt;
mod provenance;
mod records;
mod request;
mod role;
mod sentence;
mod size;
mod source;
#[cfg(test)]
mod tests;
mod tokens;
mod value;
mod vouch;

pub use ledger::{Ledger, RecordError};
pub use request::read_request;
