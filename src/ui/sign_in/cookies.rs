//! The cookies of a session, and of a single sign-on that is under way.

use std::time::Duration;

use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};
use axum::response::AppendHeaders;
use cookie::{Cookie, SameSite};

use crate::gateway::Gateway;
use crate::identity::SIGN_IN_LIFETIME;

pub const SESSION: Kind = Kind { name: "intentgate_session", path: "/ui", lifetime: SIGN_IN_LIFETIME };
pub const ATTEMPT: Kind = Kind { name: "intentgate_attempt", path: "/ui/sign-in", lifetime: Duration::from_secs(600) };

pub type SetCookie = AppendHeaders<[(HeaderName, String); 1]>;

pub struct Kind {
    name: &'static str,
    path: &'static str,
    lifetime: Duration,
}

impl Kind {
    pub fn read(&self, headers: &HeaderMap) -> Option<String> {
        // Another application's cookie on this host need not be UTF-8.
        let lists = headers.get_all(COOKIE).iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
        let ours = lists.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == self.name);
        ours.map(|cookie| cookie.value().to_owned())
    }

    pub fn set(&self, gateway: &Gateway, value: &str) -> SetCookie {
        self.header(gateway, value, self.lifetime)
    }

    pub fn clear(&self, gateway: &Gateway) -> SetCookie {
        self.header(gateway, "", Duration::ZERO)
    }

    /// `Lax` and not `Strict`, so that it comes with a link from a chat message and with the provider's redirect.
    fn header(&self, gateway: &Gateway, value: &str, lifetime: Duration) -> SetCookie {
        let is_https = gateway.sealed().settings.server.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
        let cookie = Cookie::build((self.name, value)).path(self.path).max_age(lifetime.try_into().unwrap_or_default());
        AppendHeaders([(SET_COOKIE, cookie.http_only(true).same_site(SameSite::Lax).secure(is_https).to_string())])
    }
}
