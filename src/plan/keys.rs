//! Ed25519 keys: the one that signs, and the public set that verifies.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::json::canonical;

/// Signs plans and journal checkpoints.
#[derive(Clone)]
pub struct Signer {
    key: SigningKey,
    public: Jwk,
}

impl Signer {
    pub fn new(key: SigningKey) -> Self {
        Self { public: Jwk::new(&key.verifying_key()), key }
    }

    pub fn key_id(&self) -> &str {
        &self.public.kid
    }

    /// The signature in base64url without padding.
    pub fn sign(&self, message: &[u8]) -> String {
        BASE64.encode(self.key.sign(message).to_bytes())
    }
}

/// A JSON Web Key Set (RFC 7517) of Ed25519 keys (RFC 8037).
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Jwks {
    keys: Vec<Jwk>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
struct Jwk {
    kty: String,
    crv: String,
    alg: String,
    r#use: String,
    /// The key's RFC 7638 thumbprint.
    kid: String,
    x: String,
}

impl Jwks {
    /// The signer's key first, then those that signed before it.
    pub fn new(signer: &Signer, retired: &[VerifyingKey]) -> Self {
        let retired = retired.iter().map(Jwk::new).filter(|key| key.kid != signer.public.kid);
        Self { keys: std::iter::once(signer.public.clone()).chain(retired).collect() }
    }

    /// On failure, says why in a sentence.
    pub fn check(&self, key_id: &str, message: &[u8], signature: &str) -> Result<(), String> {
        let key = self.keys.iter().find(|key| key.kid == key_id && key.crv == "Ed25519").and_then(Jwk::verifying_key);
        let key = key.ok_or_else(|| format!("no known key has the id `{key_id:.64}`"))?;
        let signature = BASE64.decode(signature).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
        let signature = signature.ok_or("the signature is not 64 bytes in base64url")?;
        key.verify_strict(message, &signature).map_err(|_| "the signature does not match what it covers".into())
    }
}

impl Jwk {
    fn new(key: &VerifyingKey) -> Self {
        let x = BASE64.encode(key.as_bytes());
        let kid = BASE64.encode(Sha256::digest(canonical(&json!({"crv": "Ed25519", "kty": "OKP", "x": x}))));
        Self { kty: "OKP".into(), crv: "Ed25519".into(), alg: "EdDSA".into(), r#use: "sig".into(), kid, x }
    }

    fn verifying_key(&self) -> Option<VerifyingKey> {
        VerifyingKey::try_from(BASE64.decode(&self.x).ok()?.as_slice()).ok()
    }
}
