//! Judges one call. Each layer gives a verdict, and a deny from any of them wins.

pub mod binding;
mod verdict;

pub use verdict::{Call, Layer, Reason, Verdict};
