//! What can go wrong in an exchange, and each API's shape for an error.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::adapters::problem::Problem;
use crate::config::Provider;
use crate::gateway;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The message starts with the field.
    #[error("{0}")]
    Request(String),
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("the upstream {0}")]
    Upstream(String),
    #[error("the upstream sent nothing for proxy.timeout_seconds")]
    Silent,
    #[error("the client closed its connection")]
    Gone,
    #[error(transparent)]
    Gateway(#[from] gateway::Error),
}

impl Fault {
    /// For a fault that was met in reading the client's body.
    pub fn in_request(self) -> Self {
        if let Self::Json(error) = self { Self::Request(format!("body: {error}")) } else { self }
    }

    pub fn cut_off() -> Self {
        Self::Upstream("was cut off before its answer was complete".into())
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Request(_) | Fault::Gone => Self::new(StatusCode::BAD_REQUEST, fault),
            Fault::Json(_) => Self::new(
                StatusCode::BAD_GATEWAY,
                format!("the upstream's answer is not in this API's format: {fault}"),
            ),
            Fault::Upstream(_) => Self::new(StatusCode::BAD_GATEWAY, fault),
            Fault::Silent => Self::new(StatusCode::GATEWAY_TIMEOUT, fault),
            Fault::Gateway(error) => error.into(),
        }
    }
}

/// The problem's status and headers, with the body that the provider's clients read.
pub fn error_response(provider: Provider, problem: Problem) -> Response {
    let body = error_body(provider, &problem);
    let (mut head, _) = problem.into_response().into_parts();
    for stale in [CONTENT_TYPE, CONTENT_LENGTH] {
        head.headers.remove(stale);
    }
    (head, Json(body)).into_response()
}

pub fn error_body(provider: Provider, problem: &Problem) -> Value {
    let message = format!("intentgate: {}", problem.detail);
    let kind = match (problem.status, provider) {
        (401, _) => "authentication_error",
        (403, _) => "permission_error",
        (404, _) => "not_found_error",
        (413, Provider::Anthropic) => "request_too_large",
        (429, _) => "rate_limit_error",
        (..500, _) => "invalid_request_error",
        (504, Provider::Anthropic) => "timeout_error",
        (_, Provider::Anthropic) => "api_error",
        (_, Provider::OpenAi) => "server_error",
    };
    match provider {
        Provider::OpenAi => json!({"error": {"message": message, "type": kind, "param": null, "code": null}}),
        Provider::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
    }
}
