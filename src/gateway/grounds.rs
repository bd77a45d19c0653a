//! Why a call in a session was stopped when no approval holds that: it was denied, or monitor mode let it through.
//!
//! This quotes values, so it is kept in the store for about as long as the session, and never in the journal.

use serde::{Deserialize, Serialize};

use super::{Gateway, Sealed};
use crate::plan::ArgumentOrigin;
use crate::store::{Address, Bounds, Record};

const BOUNDS: Bounds = Bounds { count: 10_000, bytes: 16 << 20 };

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Grounds {
    pub reason: String,
    /// The values that nothing vouches for.
    pub untrusted: Vec<ArgumentOrigin>,
}

impl Record for Grounds {
    const KIND: &str = "grounds";
}

impl Grounds {
    pub(super) fn new(reason: &str, mut evidence: Vec<ArgumentOrigin>) -> Self {
        evidence.retain(|value| !value.trusted);
        Self { reason: reason.to_owned(), untrusted: evidence }
    }
}

impl Gateway {
    /// `at` is the call's audit id. The decision stands whether or not this works.
    pub(super) async fn keep_grounds(&self, sealed: &Sealed, at: Address<'_>, grounds: &Grounds) {
        let kept = self.store.update_record(at, sealed.session_keeping().idle, BOUNDS, |kept| grounds.clone_into(kept));
        if let Err(error) = kept.await {
            tracing::warn!(%error, "the grounds of a decision could not be kept");
        }
    }
}
