//! Exchanges a key, or the identity provider's word, for a session cookie, and ends the session.

mod cookies;
mod single;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use maud::html;
use serde::Deserialize;

pub use self::cookies::SESSION;
use super::failure::Failure;
use super::layout;
use crate::config::Role;
use crate::gateway::{Error, Gateway};
use crate::identity::CALLBACK_PATH;
use crate::store::StoreError;

const HOME: &str = "/ui";

#[derive(Deserialize)]
struct Credentials {
    key: String,
    /// The page to go on to.
    #[serde(default)]
    next: String,
}

pub fn routes() -> Router<Gateway> {
    Router::new()
        .route("/ui/sign-in", get(page).post(submit))
        .route(single::START_PATH, get(single::start))
        .route(CALLBACK_PATH, get(single::finish))
        .route("/ui/sign-out", post(sign_out))
}

async fn page(State(gateway): State<Gateway>) -> Html<String> {
    form(&gateway, HOME, None)
}

async fn submit(State(gateway): State<Gateway>, Form(sent): Form<Credentials>) -> Result<Response, Failure> {
    let Some(caller) = gateway.identify(sent.key.trim()) else {
        return Ok(refuse(&gateway, &sent.next, "This gateway does not know that key."));
    };
    if !is_for_people(caller.role) {
        return Ok(refuse(&gateway, &sent.next, "That is an agent's key. Sign in with an approver or admin key."));
    }
    gateway.admit_request(&caller).await?;
    open_session(&gateway, gateway.sign_ins().open(&caller).await, &sent.next)
}

async fn sign_out(State(gateway): State<Gateway>, headers: HeaderMap) -> Result<Response, Failure> {
    if let Some(token) = SESSION.read(&headers) {
        gateway.sign_ins().close(&token).await.map_err(Error::from)?;
    }
    Ok((SESSION.clear(&gateway), Redirect::to(HOME)).into_response())
}

fn open_session(gateway: &Gateway, token: Result<Option<String>, StoreError>, next: &str) -> Result<Response, Failure> {
    let token = token.map_err(Error::from)?;
    let token = token.ok_or_else(|| Failure::forbidden("The gateway's config has just changed. Sign in again."))?;
    Ok((SESSION.set(gateway, &token), Redirect::to(own_page(next))).into_response())
}

pub fn is_for_people(role: Role) -> bool {
    matches!(role, Role::Approver | Role::Admin)
}

pub fn refuse(gateway: &Gateway, next: &str, cause: &str) -> Response {
    (StatusCode::FORBIDDEN, form(gateway, next, Some(cause))).into_response()
}

pub fn form(gateway: &Gateway, next: &str, error: Option<&str>) -> Html<String> {
    let settings = &gateway.sealed().settings;
    // Absolute, because the provider comes back to that host, and the attempt's cookie must be there.
    let single_sign_on = settings.oidc.as_ref().map(|_| {
        let next: String = url::form_urlencoded::byte_serialize(own_page(next).as_bytes()).collect();
        format!("{}{}?next={next}", settings.server.base_url(), single::START_PATH)
    });
    let content = html! {
        h1 { "Sign in" }
        p.muted { "Review what your agents want to do, before they do it." }
        @if let Some(error) = error { p.notice.danger role="alert" { (error) } }
        @if let Some(address) = single_sign_on { p { a.button href=(address) { "Use single sign-on" } } }
        form.fields method="post" action="/ui/sign-in" {
            input type="hidden" name="next" value=(own_page(next));
            label for="key" { "Approver or admin key" }
            input #key type="password" name="key" autocomplete="current-password" required autofocus;
            button.primary { "Sign in" }
        }
        p.hint {
            "A new gateway prints its keys once, at its first start. " code { "intentgate keygen" } " makes another."
        }
    };
    layout::dialog("Sign in", &content)
}

/// `address` if it is under `/ui`, and otherwise the inbox. With no dot or escape in it, a path cannot climb out.
fn own_page(address: &str) -> &str {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let is_own = path.starts_with("/ui/")
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte))
        && query.bytes().all(|byte| byte.is_ascii_graphic());
    if is_own { address } else { HOME }
}
