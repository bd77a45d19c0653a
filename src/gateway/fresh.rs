//! New ids and the time: what the core is handed and never makes.

use std::num::NonZeroU32;

use jiff::{SignedDuration, Timestamp};

/// An unguessable id such as `aud_` and 32 hex digits.
pub fn id(prefix: &str) -> String {
    // Each request makes three, and `format!` would take several times as long.
    let mut digits = [0; 32];
    let _ = hex::encode_to_slice(rand::random::<u128>().to_le_bytes(), &mut digits);
    [prefix, "_", str::from_utf8(&digits).unwrap_or_default()].concat()
}

/// An unguessable id that sorts by the time of this call.
pub(super) fn ordered_id(prefix: &str) -> String {
    format!("{prefix}_{:014x}{:032x}", Timestamp::now().as_microsecond(), rand::random::<u128>())
}

/// Now, in whole milliseconds, which every language's date parser keeps.
pub(super) fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

pub(super) fn expiry(start: Timestamp, ttl_seconds: NonZeroU32) -> Timestamp {
    start.checked_add(SignedDuration::from_secs(ttl_seconds.get().into())).unwrap_or(Timestamp::MAX)
}
