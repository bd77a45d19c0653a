//! JSON that has one reading: strict parsing on the way in, canonical bytes for hashes on the way out.

mod canonical;
mod lenient;
mod strict;
#[cfg(test)]
mod tests;
mod weight;

pub use canonical::{canonical, digest, same};
pub use lenient::{parse_returned, with_exact_numbers, with_whole_characters};
pub use strict::{JsonError, parse};
pub use weight::heap_bytes;
