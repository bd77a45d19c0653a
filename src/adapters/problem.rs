//! Errors as RFC 9457 problems. This is the one place where an error gets its status.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::gateway::Error;
use crate::json::JsonError;

pub const PROBLEM_JSON: &str = "application/problem+json";

/// Parsers quote what they refuse, and that can be a megabyte.
const MAX_DETAIL_CHARS: usize = 1000;

#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: the status says what kind of problem it is.
    r#type: &'static str,
    title: &'static str,
    pub status: u16,
    /// The field and the cause.
    pub detail: String,
    #[serde(skip)]
    retry_after_seconds: Option<u32>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl std::fmt::Display) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.to_string().chars().take(MAX_DETAIL_CHARS).collect(),
            retry_after_seconds: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1),
        }
    }

    pub fn fault() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "a fault in the gateway; nothing was allowed")
    }

    pub fn unauthorized() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "Authorization: send `Bearer KEY` with a key that this gateway knows")
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match &error {
            Error::Invalid(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            Error::Conflict(_) => Self::new(StatusCode::CONFLICT, error),
            &Error::TooMany { retry_after_seconds, .. } => Self {
                retry_after_seconds: Some(retry_after_seconds),
                ..Self::new(StatusCode::TOO_MANY_REQUESTS, error)
            },
            Error::Store(_) | Error::Journal(_) | Error::Encoding(_) => {
                tracing::error!(%error, "no decision could be made");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
            }
        }
    }
}

impl From<JsonError> for Problem {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::Syntax(_) => Self::new(StatusCode::BAD_REQUEST, format!("body: {error}")),
            JsonError::Field { .. } => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], Json(&self)).into_response();
        response.headers_mut().extend(self.retry_after_seconds.map(|seconds| (RETRY_AFTER, seconds.into())));
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
