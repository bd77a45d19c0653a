//! Signing keys on disk, as PEM.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, KeypairBytes};
use ed25519_dalek::{SigningKey, VerifyingKey};

use super::lifecycle::StartError;
use crate::config::Settings;
use crate::plan::{Jwks, Signer};

/// The key that signs, and every key that verifies.
pub fn load(settings: &Settings) -> Result<(Signer, Jwks), StartError> {
    let path = settings.signing_key_file();
    let key = SigningKey::from_pkcs8_pem(&read(&path)?);
    let signer =
        Signer::new(key.map_err(|_| StartError::file(&path, "expected an Ed25519 private key in PKCS#8 PEM"))?);
    let previous: Result<Vec<_>, _> = settings.signing.previous_key_files.iter().map(|path| public_key(path)).collect();
    let keys = Jwks::new(&signer, &previous?);
    Ok((signer, keys))
}

/// Writes a new key that only its owner can read. Fails with `AlreadyExists` rather than replace one.
pub fn create(path: &Path) -> io::Result<()> {
    // Without the public half this is PKCS#8 version 1, the only one that OpenSSL 3.0 reads.
    let pem = KeypairBytes { secret_key: rand::random(), public_key: None }.to_pkcs8_pem(LineEnding::LF);
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    // It appears whole or not at all, so replicas that start together agree on one key.
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(pem.map_err(io::Error::other)?.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist_noclobber(path).map(drop)?)
}

fn public_key(path: &Path) -> Result<VerifyingKey, StartError> {
    let pem = read(path)?;
    VerifyingKey::from_public_key_pem(&pem)
        .or_else(|_| SigningKey::from_pkcs8_pem(&pem).map(|key| key.verifying_key()))
        .map_err(|_| StartError::file(path, "expected an Ed25519 public or private key in PEM"))
}

fn read(path: &Path) -> Result<String, StartError> {
    fs::read_to_string(path).map_err(|cause| StartError::file(path, cause))
}
