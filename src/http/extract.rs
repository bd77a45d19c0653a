//! Extractors that refuse with a problem.

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::adapters::problem::Problem;
use crate::gateway::{Error, Gateway};
use crate::json;

/// A strict JSON body. The content type is not looked at, so `curl -d` works; a bearer key is no use to a forged form.
pub struct Body<T>(pub T);

/// As `Body`, for what a tool returned.
pub struct Returned<T>(pub T);

/// The `{id}` of the path.
pub struct Id(pub String);

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Gateway> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, gateway: &Gateway) -> Result<Self, Problem> {
        // `middleware` has read the body, within the configured limit.
        let bytes = axum::body::to_bytes(request.into_body(), usize::MAX).await.map_err(bad_request)?;
        Ok(Self(json::parse(&bytes, gateway.sealed().settings.limits.json_depth.get())?))
    }
}

impl<T: DeserializeOwned> FromRequest<Gateway> for Returned<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, gateway: &Gateway) -> Result<Self, Problem> {
        let bytes = axum::body::to_bytes(request.into_body(), usize::MAX).await.map_err(bad_request)?;
        Ok(Self(json::parse_returned(&bytes, gateway.sealed().settings.limits.json_depth.get())?))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Path::from_request_parts(parts, state).await.map(|Path(id)| Self(id)).map_err(bad_request)
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|error| bad_request(error.body_text()))
    }
}

/// A page's size.
pub fn page_limit(asked: Option<usize>) -> Result<usize, Error> {
    match asked.unwrap_or(100) {
        limit @ 1..=1000 => Ok(limit),
        _ => Err(Error::Invalid("limit: must be from 1 to 1000".into())),
    }
}

fn bad_request(cause: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, cause)
}
