//! Judges one call. Each layer gives a verdict, and a deny from any of them wins.

pub mod binding;
mod condition;
mod conscience;
mod operator;
mod policy;
mod rule;
mod rules;
mod secrets;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

pub use policy::Policy;
pub use secrets::mask;
pub use settings::{Mode, OnTamper, PolicyError, PolicySettings};
pub use summary::summarise;
pub use verdict::{Call, Layer, Reason, Verdict};
