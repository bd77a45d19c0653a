//! What goes wrong with a server, as the model is told it and as the operator is.

use std::error::Error;
use std::time::Duration;

use super::wire::RpcError;

/// Why a request has no result. The model reads this, so it shows no address and no text of a transport's.
#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("is not available, and the call was not made. Try again later.")]
    Unavailable(Cause),
    #[error("has ended its session, and the call was not made. Try again.")]
    Stale(Cause),
    #[error("gave no answer within {} ms. The call may have taken effect.", .0.as_millis())]
    Timeout(Duration),
    #[error("failed before it answered. The call may have taken effect.")]
    Broken(Cause),
    #[error("answered that it is out of order. The call may have taken effect.")]
    Failing(Cause),
    #[error("sent more than the limit of {0} bytes. The call may have taken effect. Ask for less at a time.")]
    TooLarge(usize),
    #[error("sent an answer that is not JSON with one reading. The call may have taken effect.")]
    Unreadable,
    #[error("answered with an error: {}", .0.message)]
    Refused(RpcError),
    #[error("was told that the client has cancelled. The call may have taken effect.")]
    Cancelled,
    #[error("asked for input and did not get it: {0}")]
    NoInput(String),
    #[error("began a task, which the gateway does not pass on.")]
    Unsupported,
}

/// For the log only.
pub(super) type Cause = std::borrow::Cow<'static, str>;

/// Why there is no connection. This goes to the log.
#[derive(Debug, thiserror::Error)]
pub(super) enum Outage {
    #[error("its command cannot be run: {0}")]
    Spawn(#[from] std::io::Error),
    #[error("{0}")]
    Setup(String),
    #[error("the handshake failed: {}", .0.cause())]
    Handshake(CallError),
    #[error("it cannot list what it has: {}", .0.cause())]
    Listing(CallError),
    #[error("it lists more tools than limits.tools, or lists in too many pages or bytes")]
    TooMuch,
    #[error("it does not answer")]
    Hung(#[from] tokio::time::error::Elapsed),
    #[error("it exited or ended the session")]
    Closed,
}

impl CallError {
    /// Whether the same call could go better a moment later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Stale(_) | Self::Timeout(_) | Self::Broken(_) | Self::Failing(_))
    }

    /// For the log.
    pub fn cause(&self) -> String {
        match self {
            Self::Unavailable(cause) | Self::Stale(cause) | Self::Broken(cause) | Self::Failing(cause) => {
                cause.to_string()
            }
            other => format!("it {other}"),
        }
    }
}

/// Keeps "Connection refused", and not the URL, which may hold a token.
impl From<reqwest::Error> for CallError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default().into();
        if error.is_connect() { Self::Unavailable(cause) } else { Self::Broken(cause) }
    }
}
