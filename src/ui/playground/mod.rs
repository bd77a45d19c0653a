//! For admins: try a prompt or an action against the rules in force, with no side effects.

pub mod action;
pub mod prompt;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use super::layout::{COUNT_ONLY, Page, Section, tabs};
use super::text::visible;
use super::visitor::Visitor;
use crate::adapters::problem::Problem;
use crate::config::ANONYMOUS_BODY_BYTES;

const VIEWS: [(&str, &str); 2] = [("Prompt", prompt::ADDRESS), ("Action", action::ADDRESS)];

/// A form that posts to `address`, and under it what came of it.
fn playground(visitor: &Visitor, address: &str, fields: &Markup, result: Result<Markup, Problem>) -> Response {
    let status = if result.is_ok() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY };
    let content = html! {
        div.heading {
            h1 { "Playground" }
            (tabs("What to try", VIEWS.map(|(name, view)| (name, view.to_owned(), view == address))))
        }
        form.card.fields method="post" action={ (address) "#result" } data-max-bytes=(ANONYMOUS_BODY_BYTES) {
            (fields)
            div.submit {
                button.primary { "Try it" }
                span.hint { "Nothing is run, stored or recorded, and nobody is asked." }
            }
        }
        section #result .card aria-label="Result" {
            @match result {
                Ok(result) => (result),
                Err(problem) => p.notice.danger role="alert" { (visible(&problem.detail)) },
            }
        }
    };
    let page = Page { title: "Playground", section: Section::Playground, live: COUNT_ONLY, content };
    (status, page.render(visitor)).into_response()
}

/// HTML drops a line break that follows `<textarea>`, so one is put there for it to drop.
fn kept(text: &str) -> String {
    format!("\n{text}")
}

/// What was typed: a form sends each line break as CR LF.
fn typed(text: &str) -> String {
    text.replace("\r\n", "\n")
}
