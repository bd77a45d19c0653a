//! Keeps other sites from posting to these pages, framing them or running script in them.

use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tower_http::set_header::SetResponseHeaderLayer;
use url::Url;

use super::failure::Failure;
use crate::gateway::Gateway;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Header = SetResponseHeaderLayer<HeaderValue>;

pub fn headers() -> (Header, Header, Header, Header, Header) {
    let set = |name: HeaderName, value| Header::overriding(name, HeaderValue::from_static(value));
    (
        set(CONTENT_SECURITY_POLICY, POLICY),
        set(X_FRAME_OPTIONS, "DENY"),
        set(X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With `no-referrer`, a browser would send our own forms with `Origin: null`.
        set(REFERRER_POLICY, "same-origin"),
        set(CACHE_CONTROL, "no-store"),
    )
}

pub async fn protect(State(gateway): State<Gateway>, request: Request, next: Next) -> Response {
    let is_admitted = request.method().is_safe()
        || is_from_our_page(request.headers(), gateway.sealed().settings.server.public_url.as_ref());
    match is_admitted {
        true => next.run(request).await,
        false => Failure::forbidden("This form was not sent from the gateway's own page, so nothing was done.")
            .into_response(),
    }
}

/// Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost, and `Origin` with every post.
fn is_from_our_page(headers: &HeaderMap, public_url: Option<&Url>) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site == "same-origin";
    }
    let Some(origin) = headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()) else { return false };
    let is_this_host = origin.split_once("://").zip(headers.get(HOST)).is_some_and(|((_, from), to)| to == from);
    is_this_host || public_url.is_some_and(|url| url.origin().ascii_serialization() == origin)
}
