//! The requests to the identity provider.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use super::OidcError;
use super::claims::Claims;
use super::id_token::KeySet;
use crate::config::{MEBIBYTE, OidcSettings};
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = MEBIBYTE;
const METADATA_LIFETIME: Duration = Duration::from_secs(300);

/// Asks on first use, so that the gateway starts, and keys work, while the provider is down.
#[derive(Default)]
pub(super) struct Discovery(Mutex<Option<(Instant, Arc<Provider>)>>);

pub(super) struct Provider {
    client: Client,
    pub metadata: Metadata,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    issuer: String,
    pub authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
    userinfo_endpoint: Option<Url>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    pub id_token: String,
    access_token: String,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl Discovery {
    pub async fn provider(&self, issuer: &str) -> Result<Arc<Provider>, OidcError> {
        // Not locked while it asks, or sign-ins would wait out a silent provider one after another.
        let known = self.0.lock().clone();
        if let Some((_, provider)) = known.filter(|(asked, _)| asked.elapsed() < METADATA_LIFETIME) {
            return Ok(provider);
        }
        let provider = Arc::new(Provider::discover(issuer).await?);
        *self.0.lock() = Some((Instant::now(), provider.clone()));
        Ok(provider)
    }
}

impl Provider {
    async fn discover(issuer: &str) -> Result<Self, OidcError> {
        let client = outbound::client(TIMEOUT).map_err(|error| OidcError::Provider(outbound::cause(error)))?;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let metadata: Metadata = fetch("discovery", client.get(url)).await?;
        if metadata.issuer != issuer {
            return Err(OidcError::Provider(format!("oidc.issuer must be {:.200}, as it says", metadata.issuer)));
        }
        let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint, &metadata.jwks_uri];
        if !endpoints.into_iter().chain(&metadata.userinfo_endpoint).all(outbound::is_confidential) {
            return Err(OidcError::Provider("discovery: an endpoint is neither https nor on loopback".into()));
        }
        Ok(Self { client, metadata })
    }

    pub async fn redeem(
        &self,
        settings: &OidcSettings,
        code: &str,
        redirect_uri: &str,
        code_verifier: &str,
    ) -> Result<Tokens, OidcError> {
        let mut request = self.client.post(self.metadata.token_endpoint.clone());
        let mut fields = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", redirect_uri),
            ("code_verifier", code_verifier),
        ];
        let methods = self.metadata.token_endpoint_auth_methods_supported.as_ref();
        let takes_basic = methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"));
        match settings.client_secret.as_deref() {
            Some(secret) if takes_basic => {
                // RFC 6749 has both form-encoded before they are joined.
                let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                request = request.basic_auth(encode(&settings.client_id), Some(encode(secret)));
            }
            secret => {
                fields.push(("client_id", &settings.client_id));
                fields.extend(secret.map(|secret| ("client_secret", secret)));
            }
        }
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        fetch("the token endpoint", request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form)).await
    }

    /// Asked for at each sign-in, so a rotation needs no handling.
    pub async fn keys(&self) -> Result<KeySet, OidcError> {
        fetch("jwks_uri", self.client.get(self.metadata.jwks_uri.clone())).await
    }

    pub async fn user_info(&self, tokens: &Tokens) -> Result<Option<Claims>, OidcError> {
        let Some(url) = self.metadata.userinfo_endpoint.clone() else { return Ok(None) };
        fetch("the UserInfo endpoint", self.client.get(url).bearer_auth(&tokens.access_token)).await.map(Some)
    }
}

async fn fetch<T: DeserializeOwned>(what: &str, request: RequestBuilder) -> Result<T, OidcError> {
    let fault = |cause: String| OidcError::Provider(format!("{what}: {cause}"));
    let broken = |error| fault(outbound::cause(error));
    let (mut answer, mut body) = (request.header(ACCEPT, "application/json").send().await.map_err(broken)?, Vec::new());
    while let Some(chunk) = answer.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_ANSWER_BYTES {
            return Err(fault(format!("it answered more than {MAX_ANSWER_BYTES} bytes")));
        }
        body.extend_from_slice(&chunk);
    }
    if !answer.status().is_success() {
        let code = serde_json::from_slice::<Refusal>(&body).map(|refusal| refusal.error).unwrap_or_default();
        return Err(fault(format!("it answered {} {code:.100}", answer.status())));
    }
    // The parser's own message may quote a token.
    serde_json::from_slice(&body).map_err(|_| fault("its answer is not the JSON that OpenID Connect describes".into()))
}
