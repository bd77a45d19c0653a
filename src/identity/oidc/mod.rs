//! Single sign-on: OpenID Connect's authorization code flow, with PKCE.

mod attempt;
mod claims;
mod id_token;
mod provider;

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use url::Url;

pub use self::attempt::Attempt;
use self::id_token::Expected;
use self::provider::Discovery;
use super::Caller;
use crate::config::{OidcSettings, Settings};

pub const CALLBACK_PATH: &str = "/ui/sign-in/callback";

/// Anyone can start a sign-in, and each may wait for the provider.
const SIGN_INS_AT_ONCE: usize = 64;

pub struct Oidc {
    settings: OidcSettings,
    redirect_uri: String,
    /// Those that have keys. A claim can name no other.
    pub(super) tenants: BTreeSet<String>,
    /// Of the settings, so that changing who may sign in ends the sign-ins that were made before.
    pub(super) digest: [u8; 32],
    discovery: Discovery,
    places: Semaphore,
}

#[derive(Debug, thiserror::Error)]
pub enum OidcError {
    /// For the operator's log.
    #[error("{0}")]
    Provider(String),
    /// For the person.
    #[error("{0}")]
    NoAccess(&'static str),
}

impl Oidc {
    pub fn new(settings: &Settings) -> Option<Arc<Self>> {
        let oidc = settings.oidc.clone()?;
        Some(Arc::new(Self {
            redirect_uri: settings.server.base_url() + CALLBACK_PATH,
            tenants: settings.tenants().into_iter().map(str::to_owned).collect(),
            digest: Sha256::digest(serde_json::json!(oidc).to_string()).into(),
            settings: oidc,
            discovery: Discovery::default(),
            places: Semaphore::new(SIGN_INS_AT_ONCE),
        }))
    }

    /// Where the browser goes to sign in.
    pub async fn authorization_url(&self, attempt: &Attempt) -> Result<Url, OidcError> {
        let _place = self.places.try_acquire().map_err(|_| busy())?;
        let mut url = self.discovery.provider(&self.settings.issuer).await?.metadata.authorization_endpoint.clone();
        let more = self.settings.scopes.iter().map(String::as_str).filter(|scope| *scope != "openid");
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &self.settings.client_id)
            .append_pair("redirect_uri", &self.redirect_uri)
            .append_pair("scope", &Vec::from_iter(std::iter::once("openid").chain(more)).join(" "))
            .append_pair("state", &attempt.state())
            .append_pair("nonce", &attempt.nonce())
            .append_pair("code_challenge", &attempt.code_challenge())
            .append_pair("code_challenge_method", "S256");
        Ok(url)
    }

    /// Who the provider says has come back with `code`.
    pub async fn person(&self, attempt: &Attempt, code: &str) -> Result<Caller, OidcError> {
        let _place = self.places.try_acquire().map_err(|_| busy())?;
        let OidcSettings { issuer, client_id, .. } = &self.settings;
        let provider = self.discovery.provider(issuer).await?;
        let tokens = provider.redeem(&self.settings, code, &self.redirect_uri, &attempt.code_verifier()).await?;
        let expected = Expected { issuer, client_id, nonce: &attempt.nonce(), now: Timestamp::now() };
        let mut claims = id_token::verify(&tokens.id_token, &provider.keys().await?, &expected)
            .map_err(|fault| OidcError::Provider(format!("the ID token {fault}")))?;
        // In this flow, a provider may keep the claims of a scope out of the token.
        if claims.lack_any(&self.settings)
            && let Some(more) = provider.user_info(&tokens).await?
        {
            claims.complete(more)?;
        }
        claims.person(&self.settings, &self.tenants)
    }
}

fn busy() -> OidcError {
    OidcError::Provider(format!("{SIGN_INS_AT_ONCE} sign-ins are waiting for it already"))
}
