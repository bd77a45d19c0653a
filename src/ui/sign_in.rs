//! Exchanges a key for a session cookie, and ends the session.

use std::time::Duration;

use axum::Form;
use axum::extract::State;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::html;
use serde::Deserialize;

use super::failure::Failure;
use super::layout;
use crate::config::Role;
use crate::gateway::{Error, Gateway};
use crate::identity::SIGN_IN_LIFETIME;

const COOKIE_NAME: &str = "intentgate_session";
const HOME: &str = "/ui";

#[derive(Deserialize)]
pub struct Credentials {
    key: String,
    /// The page to go on to.
    #[serde(default)]
    next: String,
}

pub async fn page() -> Html<String> {
    form(HOME, None)
}

pub async fn submit(State(gateway): State<Gateway>, Form(sent): Form<Credentials>) -> Result<Response, Failure> {
    let Some(caller) = gateway.identify(sent.key.trim()) else {
        return Ok(refuse(&sent.next, "This gateway does not know that key."));
    };
    if !is_for_people(caller.role) {
        return Ok(refuse(&sent.next, "That is an agent's key. Sign in with an approver or admin key."));
    }
    gateway.admit_request(&caller).await?;
    let token = gateway.sign_ins().open(&caller).await.map_err(Error::from)?;
    let token = token.ok_or_else(|| Error::NotFound("key: it has just been removed".into()))?;
    Ok(redirect_with_cookie(&gateway, own_page(&sent.next), &token, SIGN_IN_LIFETIME))
}

pub async fn sign_out(State(gateway): State<Gateway>, headers: HeaderMap) -> Result<Response, Failure> {
    if let Some(token) = token(&headers) {
        gateway.sign_ins().close(token).await.map_err(Error::from)?;
    }
    Ok(redirect_with_cookie(&gateway, HOME, "", Duration::ZERO))
}

pub fn is_for_people(role: Role) -> bool {
    matches!(role, Role::Approver | Role::Admin)
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    // As bytes, since another application's cookie on this host need not be ASCII.
    let cookies = headers.get_all(COOKIE).iter().flat_map(|header| header.as_bytes().split(|&byte| byte == b';'));
    cookies
        .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
        .find_map(|(name, value)| (name == COOKIE_NAME).then_some(value))
}

pub fn refuse(next: &str, cause: &str) -> Response {
    (StatusCode::FORBIDDEN, form(next, Some(cause))).into_response()
}

pub fn form(next: &str, error: Option<&str>) -> Html<String> {
    let content = html! {
        h1 { "Sign in" }
        p.muted { "Review what your agents want to do, before they do it." }
        @if let Some(error) = error { p.notice.danger role="alert" { (error) } }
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

/// `Lax` and not `Strict`, so that a link from a chat message opens signed in. No GET changes anything.
fn redirect_with_cookie(gateway: &Gateway, to: &str, token: &str, lifetime: Duration) -> Response {
    let is_https = gateway.sealed().settings.server.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
    let (seconds, secure) = (lifetime.as_secs(), if is_https { "; Secure" } else { "" });
    let cookie = format!("{COOKIE_NAME}={token}; Path={HOME}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(SET_COOKIE, cookie)], Redirect::to(to)).into_response()
}

/// `address` if it is under `/ui`, and otherwise the inbox. With no dot or escape in it, a path cannot climb out.
fn own_page(address: &str) -> &str {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let is_own = path.starts_with("/ui/")
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte))
        && query.bytes().all(|byte| byte.is_ascii_graphic());
    if is_own { address } else { HOME }
}
