//! Who is calling: API keys, and sign-ins to the pages for people, with a key or through OpenID Connect.

mod keys;
mod oidc;
mod sign_in;

pub use keys::{Caller, KeyFileError, Keyring, NewKey, retire_generated_keys, supply_keys};
pub use oidc::{Attempt, CALLBACK_PATH, Oidc, OidcError};
pub use sign_in::{SIGN_IN_LIFETIME, SignIns};
