//! Extractors that let only someone who is signed in reach a page.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::failure::Failure;
use super::{inbox, sign_in};
use crate::config::Role;
use crate::decide::Mode;
use crate::gateway::{ApprovalPage, Caller, Error, Gateway};

/// An approver or an admin, with what every page shows them.
pub struct Visitor {
    pub caller: Arc<Caller>,
    /// The oldest pending approvals.
    pub inbox: ApprovalPage,
    pub is_monitoring: bool,
}

pub struct Admin(pub Visitor);

impl FromRequestParts<Gateway> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Response> {
        let visitor = Self::find(parts, gateway).await.map_err(|error| Failure::from(error).into_response())?;
        visitor.ok_or_else(|| ask_to_sign_in(parts, gateway))
    }
}

impl FromRequestParts<Gateway> for Admin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Response> {
        let visitor = Visitor::from_request_parts(parts, gateway).await?;
        match visitor.caller.role {
            Role::Admin => Ok(Self(visitor)),
            _ => Err(Failure::forbidden("This page needs an admin key.").into_response()),
        }
    }
}

impl Visitor {
    async fn find(parts: &Parts, gateway: &Gateway) -> Result<Option<Self>, Error> {
        let Some(token) = sign_in::SESSION.read(&parts.headers) else { return Ok(None) };
        // A reload may have given the key another role since it signed in.
        let Some(caller) =
            gateway.sign_ins().holder(&token).await?.filter(|caller| sign_in::is_for_people(caller.role))
        else {
            return Ok(None);
        };
        let caller = caller.in_request(gateway.trace(&parts.headers));
        gateway.admit_request(&caller).await?;
        let inbox = gateway.approvals(&caller, inbox::waiting(None)).await?;
        Ok(Some(Self { caller, inbox, is_monitoring: gateway.sealed().settings.policy.mode == Mode::Monitor }))
    }
}

/// The form stands in for the page that was asked for, and leads back to it.
fn ask_to_sign_in(parts: &Parts, gateway: &Gateway) -> Response {
    let wanted = parts.uri.path_and_query().map_or("", |wanted| wanted.as_str());
    if wanted.starts_with("/ui/live/") {
        return StatusCode::FORBIDDEN.into_response();
    }
    match parts.method.is_safe() {
        true => sign_in::form(gateway, wanted, None).into_response(),
        false => sign_in::refuse(gateway, wanted, "You were signed out, so nothing was done. Sign in and try again."),
    }
}
