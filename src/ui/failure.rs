//! Errors as pages.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;

use super::layout;
use super::text::visible;
use crate::adapters::problem::Problem;
use crate::gateway::Error;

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
