//! The one parser of values: addresses, URLs, paths, amounts, ids and secrets, and the records that a text may spell.

mod amount;
mod encoded;
mod id;
mod key;
pub mod path;
mod records;
pub mod secrets;
pub mod url;

pub use amount::{parse_amount, sums};
pub use encoded::{decodings, embedded_json};
pub use id::{cited_ids, is_code, is_serial};
pub use key::{Key, ValueKind, addresses, addresses_among, is_date, lower, recipients};
pub use records::parse_records;
