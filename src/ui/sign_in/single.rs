//! Single sign-on: sends the browser to the identity provider, and takes it back.

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::cookies::ATTEMPT;
use super::{HOME, form, open_session, own_page, refuse};
use crate::gateway::Gateway;
use crate::identity::{Attempt, OidcError};
use crate::ui::failure::Failure;

pub const START_PATH: &str = "/ui/sign-in/sso";

/// A browser drops a cookie of more than 4,096 bytes.
const MAX_NEXT_BYTES: usize = 2048;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Departure {
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Return {
    state: String,
    code: Option<String>,
    error: String,
}

pub async fn start(State(gateway): State<Gateway>, Query(sent): Query<Departure>) -> Result<Response, Failure> {
    let oidc = gateway.sign_ins().oidc.ok_or_else(Failure::no_such_page)?;
    let attempt = Attempt::new(if sent.next.len() <= MAX_NEXT_BYTES { own_page(&sent.next) } else { HOME });
    Ok(match oidc.authorization_url(&attempt).await {
        Ok(url) => (ATTEMPT.set(&gateway, &attempt.encode()), Redirect::to(url.as_str())).into_response(),
        Err(error) => explain(&gateway, &attempt, error),
    })
}

pub async fn finish(
    State(gateway): State<Gateway>,
    headers: HeaderMap,
    Query(sent): Query<Return>,
) -> Result<Response, Failure> {
    let oidc = gateway.sign_ins().oidc.ok_or_else(Failure::no_such_page)?;
    let Some(attempt) = ATTEMPT.read(&headers).and_then(|kept| Attempt::resume(&kept, &sent.state)) else {
        return Ok(refuse(
            &gateway,
            HOME,
            "This sign-in was not started in this browser, or took too long. Try again.",
        ));
    };
    let person = match &sent.code {
        Some(code) => oidc.person(&attempt, code).await,
        None if sent.error == "access_denied" => {
            Err(OidcError::NoAccess("Your identity provider did not sign you in."))
        }
        None => Err(OidcError::Provider(format!("it sent no code, but the error {:.100}", sent.error))),
    };
    let response = match person {
        Ok(person) => {
            let token = gateway.sign_ins().open_for_person(&oidc, &person).await;
            open_session(&gateway, token, &attempt.next)?
        }
        Err(error) => explain(&gateway, &attempt, error),
    };
    Ok((ATTEMPT.clear(&gateway), response).into_response())
}

fn explain(gateway: &Gateway, attempt: &Attempt, error: OidcError) -> Response {
    match error {
        OidcError::NoAccess(cause) => refuse(gateway, &attempt.next, cause),
        OidcError::Provider(cause) => {
            tracing::warn!(cause, "single sign-on failed at the identity provider");
            let advice = "Single sign-on did not work. The gateway's log says why. Try again, or use a key.";
            (StatusCode::BAD_GATEWAY, form(gateway, &attempt.next, Some(advice))).into_response()
        }
    }
}
