//! Errors as pages.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use maud::html;

use super::layout;
use super::text::visible;
use crate::adapters::problem::Problem;
use crate::gateway::Error;

/// Of what an extractor says is wrong.
const MAX_CAUSE_BYTES: usize = 4096;

pub struct Failure {
    status: StatusCode,
    title: &'static str,
    detail: String,
}

impl Failure {
    pub fn forbidden(detail: &str) -> Self {
        Self { status: StatusCode::FORBIDDEN, title: "Not allowed", detail: detail.into() }
    }

    pub fn no_such_page() -> Self {
        Self { status: StatusCode::NOT_FOUND, title: "No such page", detail: "Check the address.".into() }
    }
}

/// axum refuses a bad query, path or form in plain text. This makes a page of each.
pub async fn dress_refusal(response: Response) -> Response {
    let (status, kind) = (response.status(), response.headers().get(CONTENT_TYPE));
    if !status.is_client_error() || !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain")) {
        return response;
    }
    let cause = axum::body::to_bytes(response.into_body(), MAX_CAUSE_BYTES).await.unwrap_or_default();
    let cause = String::from_utf8_lossy(&cause);
    let cause = cause.split_once(": ").map_or(&*cause, |(_, cause)| cause);
    let detail = format!("The address or the form could not be read, so nothing was done. {cause}");
    Failure { status, title: "That did not work", detail }.into_response()
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let title = match status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => "Try again in a moment",
            _ => "That did not work",
        };
        Self { status, title, detail: problem.detail }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Problem::from(error).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let content = html! {
            h1 { (self.title) }
            p { (visible(&self.detail)) }
            a.button href="/ui" { "Go to the inbox" }
        };
        (self.status, layout::dialog(self.title, &content)).into_response()
    }
}
