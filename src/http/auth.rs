//! Extractors that let only some roles reach a handler.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;

use crate::adapters::problem::Problem;
use crate::config::Role;
use crate::gateway::{Caller, Gateway};

macro_rules! role_extractors {
    ($($name:ident: $($role:ident)|+;)*) => {$(
        pub struct $name(pub Arc<Caller>);

        impl FromRequestParts<Gateway> for $name {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Problem> {
                authorise(parts.extensions.get(), gateway, &[$(Role::$role),+]).await.map(Self)
            }
        }
    )*};
}

role_extractors! {
    Agent: Agent;
    Approver: Approver | Admin;
    Admin: Admin;
    AnyRole: Agent | Approver | Admin;
}

/// `middleware` has identified the caller.
pub(super) async fn authorise(
    caller: Option<&Arc<Caller>>,
    gateway: &Gateway,
    roles: &[Role],
) -> Result<Arc<Caller>, Problem> {
    let caller = caller.ok_or_else(Problem::unauthorized)?;
    if !roles.contains(&caller.role) {
        let roles: Vec<String> = roles.iter().map(Role::to_string).collect();
        let detail = format!(
            "Authorization: this route needs the role {}, and this key has {}",
            roles.join(" or "),
            caller.role
        );
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    gateway.admit_request(caller).await?;
    Ok(caller.clone())
}
