//! What goes wrong with a server, as the model is told it and as the operator is.

use std::error::Error;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::ErrorData;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

type HttpError = StreamableHttpError<reqwest::Error>;

/// Why a call has no result. The model reads this, so it holds no address and no text of a transport's.
#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("is not available, and the call was not made. Try again later.")]
    Unavailable,
    #[error("gave no answer within {} ms. The call may have taken effect.", .0.as_millis())]
    Timeout(Duration),
    #[error("failed before it answered. The call may have taken effect.")]
    Broken,
    #[error("sent more than the limit of {0} bytes. Ask for less at a time.")]
    TooLarge(usize),
    #[error("answered with an error: {}", .0.message)]
    Refused(Box<ErrorData>),
    #[error("asked for input or began a task, and the gateway passes on neither.")]
    Unsupported,
}

/// Why there is no connection. This goes to the log.
#[derive(Debug, thiserror::Error)]
pub(super) enum Outage {
    #[error("its command cannot be run: {0}")]
    Spawn(#[from] std::io::Error),
    #[error("{0}")]
    Setup(String),
    #[error("the handshake failed: {0}")]
    Handshake(String),
    #[error("its tools cannot be listed: {0}")]
    Listing(String),
    #[error("it lists more tools than limits.tools, or in too many pages or bytes")]
    TooManyTools,
    #[error("it does not answer")]
    Hung(#[from] tokio::time::error::Elapsed),
    #[error("it exited or closed the connection")]
    Closed,
}

impl CallError {
    /// Whether the same call could go better a moment later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable | Self::Timeout(_) | Self::Broken)
    }
}

impl From<&ServiceError> for CallError {
    fn from(error: &ServiceError) -> Self {
        match error {
            ServiceError::ResponseTooLarge { max_line_length } => Self::TooLarge(*max_line_length),
            ServiceError::TransportSend(sending) => match sending.error.downcast_ref() {
                Some(HttpError::ResponseBodyTooLarge { max_size }) => Self::TooLarge(*max_size),
                Some(HttpError::Client(request)) if request.is_connect() => Self::Unavailable,
                _ => Self::Broken,
            },
            _ => Self::Broken,
        }
    }
}

impl From<ClientInitializeError> for Outage {
    fn from(error: ClientInitializeError) -> Self {
        Self::Handshake(match &error {
            ClientInitializeError::TransportError { error, .. } => root_cause(error),
            other => other.to_string(),
        })
    }
}

/// For the log.
pub(super) fn explain(error: &ServiceError) -> String {
    match error {
        ServiceError::TransportSend(sending) => root_cause(sending),
        other => other.to_string(),
    }
}

/// "Connection refused", in place of the SDK's type names around a message that leaves that out.
fn root_cause(sending: &DynamicTransportError) -> String {
    let mut cause: &(dyn Error + 'static) = match sending.error.downcast_ref() {
        Some(HttpError::Client(request)) => request,
        _ => sending.error.as_ref(),
    };
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}
