//! Who is calling: API keys, and sign-ins to the pages for people.

mod keys;
mod sign_in;

pub use keys::{Caller, KeyFileError, Keyring, NewKey, retire_generated_keys, supply_keys};
pub use sign_in::{SIGN_IN_LIFETIME, SignIns};
