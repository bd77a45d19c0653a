//! Checks an ID token's signature and claims, as OpenID Connect Core 3.1.3.7 lists them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use ring::signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::claims::Claims;

/// For clocks that differ.
const LEEWAY_SECONDS: f64 = 60.0;

pub(super) struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
    pub now: Timestamp,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum TokenFault {
    #[error("is no signed JWT")]
    Malformed,
    #[error("is not signed by a key of the provider, with RS256, RS384, RS512, PS256, ES256, ES384 or EdDSA")]
    Signature,
    #[error("has a missing or wrong `{0}`")]
    Claim(&'static str),
}

#[derive(Deserialize)]
pub(super) struct KeySet {
    keys: Vec<Key>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Key {
    kid: Option<String>,
    alg: Option<String>,
    r#use: Option<String>,
    kty: String,
    crv: String,
    n: String,
    e: String,
    x: String,
    y: String,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
    crit: Option<Value>,
}

pub(super) fn verify(token: &str, keys: &KeySet, expected: &Expected) -> Result<Claims, TokenFault> {
    let (signed, signature) = token.rsplit_once('.').ok_or(TokenFault::Malformed)?;
    let (header, payload) = signed.split_once('.').ok_or(TokenFault::Malformed)?;
    let header = parse::<Header>(header).filter(|header| header.crit.is_none()).ok_or(TokenFault::Malformed)?;
    let signature = decode(signature).ok_or(TokenFault::Malformed)?;
    let mut candidates = keys.keys.iter().filter(|key| key.is_for(&header));
    candidates.find_map(|key| key.verify(&header.alg, signed.as_bytes(), &signature)).ok_or(TokenFault::Signature)?;

    let claims: Claims = parse(payload).ok_or(TokenFault::Malformed)?;
    let (now, time) = (expected.now.as_second() as f64, |name| claims.get(name).and_then(Value::as_f64));
    let (audiences, party) = (claims.texts("aud"), claims.text("azp"));
    let checks = [
        ("iss", claims.text("iss") == Some(expected.issuer)),
        ("aud", audiences.contains(&expected.client_id)),
        ("azp", party.map_or(audiences.len() == 1, |party| party == expected.client_id)),
        ("exp", time("exp").is_some_and(|end| now < end + LEEWAY_SECONDS)),
        ("nbf", time("nbf").is_none_or(|start| start - LEEWAY_SECONDS <= now)),
        ("nonce", claims.text("nonce") == Some(expected.nonce)),
        ("sub", claims.text("sub").is_some_and(|subject| !subject.is_empty())),
    ];
    match checks.into_iter().find(|(_, holds)| !holds) {
        Some((claim, _)) => Err(TokenFault::Claim(claim)),
        None => Ok(claims),
    }
}

impl Key {
    fn is_for(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.kid)
            && self.alg.as_ref().is_none_or(|alg| *alg == header.alg)
            && self.r#use.as_ref().is_none_or(|purpose| purpose == "sig")
    }

    /// Only algorithms with a public key: never `none`, and never a MAC.
    fn verify(&self, algorithm: &str, message: &[u8], signature: &[u8]) -> Option<()> {
        let rsa = |parameters: &RsaParameters| {
            // Some providers pad the modulus with a zero, as a signed integer.
            let n: Vec<u8> = decode(&self.n)?.into_iter().skip_while(|&byte| byte == 0).collect();
            RsaPublicKeyComponents { n, e: decode(&self.e)? }.verify(parameters, message, signature).ok()
        };
        let curve = |algorithm: &'static dyn VerificationAlgorithm, key: Vec<u8>| {
            UnparsedPublicKey::new(algorithm, key).verify(message, signature).ok()
        };
        let uncompressed_point = || Some([vec![4], decode(&self.x)?, decode(&self.y)?].concat());
        match (algorithm, self.kty.as_str(), self.crv.as_str()) {
            ("RS256", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            ("RS384", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            ("RS512", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            ("PS256", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
            ("ES256", "EC", "P-256") => curve(&signature::ECDSA_P256_SHA256_FIXED, uncompressed_point()?),
            ("ES384", "EC", "P-384") => curve(&signature::ECDSA_P384_SHA384_FIXED, uncompressed_point()?),
            ("EdDSA" | "Ed25519", "OKP", "Ed25519") => curve(&signature::ED25519, decode(&self.x)?),
            _ => None,
        }
    }
}

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

fn parse<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&decode(part)?).ok()
}

#[cfg(test)]
mod tests {
    use ring::signature::{Ed25519KeyPair, KeyPair};
    use serde_json::json;

    use super::*;

    fn check(header: Value, changes: &Value, signer: u8) -> Result<(), TokenFault> {
        let pair = |seed: u8| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap();
        let x = BASE64_URL_SAFE_NO_PAD.encode(pair(1).public_key());
        let keys = json!({"keys": [{"kty": "new"}, {"kid": "one", "kty": "OKP", "crv": "Ed25519", "x": x}]});
        let mut claims = json!({"iss": "https://id.example", "aud": "gate", "exp": 1000, "nonce": "n", "sub": "7"});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let token = format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(pair(signer).sign(signed.as_bytes())));
        let now = Timestamp::from_second(900).unwrap();
        let expected = Expected { issuer: "https://id.example", client_id: "gate", nonce: "n", now };
        verify(&token, &serde_json::from_value(keys).unwrap(), &expected).map(drop)
    }

    #[test]
    fn a_token_must_be_signed_by_the_provider() {
        for (header, signer, expected) in [
            (json!({"alg": "EdDSA", "kid": "one"}), 1, Ok(())),
            (json!({"alg": "EdDSA"}), 2, Err(TokenFault::Signature)),
            (json!({"alg": "EdDSA", "kid": "two"}), 1, Err(TokenFault::Signature)),
            (json!({"alg": "none"}), 1, Err(TokenFault::Signature)),
            (json!({"alg": "HS256"}), 1, Err(TokenFault::Signature)),
            (json!({"alg": "EdDSA", "crit": ["b64"]}), 1, Err(TokenFault::Malformed)),
        ] {
            assert_eq!(check(header.clone(), &json!({}), signer), expected, "{header}");
        }
    }

    #[test]
    fn a_token_must_be_for_this_client_and_attempt_and_still_valid() {
        for (changes, wrong) in [
            (json!({"aud": ["other", "gate"], "azp": "gate"}), None),
            (json!({"iss": "https://id.example/"}), Some("iss")),
            (json!({"aud": "other"}), Some("aud")),
            (json!({"aud": ["other", "gate"]}), Some("azp")),
            (json!({"azp": "other"}), Some("azp")),
            (json!({"exp": 840}), Some("exp")),
            (json!({"exp": null}), Some("exp")),
            (json!({"nbf": 961}), Some("nbf")),
            (json!({"nonce": "other"}), Some("nonce")),
            (json!({"sub": ""}), Some("sub")),
        ] {
            assert_eq!(check(json!({"alg": "EdDSA"}), &changes, 1).err(), wrong.map(TokenFault::Claim), "{changes}");
        }
    }
}
