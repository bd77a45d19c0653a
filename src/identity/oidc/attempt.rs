//! One try at signing in. Only its browser keeps it, so a stranger fills no store and any replica can finish it.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

/// Every secret of the flow is derived from one seed, and gives none of the others away.
pub struct Attempt {
    seed: [u8; 32],
    /// The page to go on to.
    pub next: String,
}

impl Attempt {
    pub fn new(next: &str) -> Self {
        Self { seed: rand::random(), next: next.into() }
    }

    pub fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode([self.seed.as_slice(), self.next.as_bytes()].concat())
    }

    /// `None` unless `state` is this attempt's, which shows that the browser which comes back is the one that left.
    pub fn resume(encoded: &str, state: &str) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?;
        let (seed, next) = bytes.split_first_chunk()?;
        Some(Self { seed: *seed, next: str::from_utf8(next).ok()?.into() }).filter(|attempt| attempt.state() == state)
    }

    pub(super) fn state(&self) -> String {
        self.derive("state")
    }

    pub(super) fn nonce(&self) -> String {
        self.derive("nonce")
    }

    pub(super) fn code_verifier(&self) -> String {
        self.derive("verifier")
    }

    pub(super) fn code_challenge(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(self.code_verifier()))
    }

    fn derive(&self, purpose: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::new_with_prefix(purpose).chain_update(self.seed).finalize())
    }
}
