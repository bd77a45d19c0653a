//! Sign-ins to the approver's page. They are records in the store, so replicas share them.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Caller, Keyring};
use crate::config::MEBIBYTE;
use crate::store::{Address, Bounds, Record, Store, StoreError};

/// Counted from signing in. Use does not extend it, since an open tab is in use for ever.
pub const SIGN_IN_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

/// The store cannot delete a record, so a closed sign-in is one that soon expires.
const CLOSED_LIFETIME: Duration = Duration::from_secs(1);

const SIGN_INS_PER_TENANT: Bounds = Bounds { count: 1000, bytes: MEBIBYTE };

pub struct SignIns<'s> {
    pub store: &'s Store,
    pub keyring: Arc<Keyring>,
}

#[derive(Default, Serialize, Deserialize)]
struct SignIn {
    is_open: bool,
}

impl Record for SignIn {
    const KIND: &str = "session-v1";
}

/// Where a token's sign-in is kept, if it has one.
struct Claim {
    caller: Arc<Caller>,
    /// A digest of the token and the key: the store holds nothing to sign in with, and a new key signs out.
    id: String,
}

impl SignIns<'_> {
    /// Returns a new token: the key's tenant and name, then 256 random bits. `None` if the key has just been removed.
    pub async fn open(&self, caller: &Caller) -> Result<Option<String>, StoreError> {
        let holder = BASE64_URL_SAFE_NO_PAD.encode(format!("{}:{}", caller.tenant, caller.name));
        let token = format!("{holder}.{}", hex::encode(rand::random::<[u8; 32]>()));
        let Some(claim) = self.claim(&token) else { return Ok(None) };
        let open = |sign_in: &mut SignIn| sign_in.is_open = true;
        self.store.update_record(claim.address(), SIGN_IN_LIFETIME, SIGN_INS_PER_TENANT, open).await?;
        Ok(Some(token))
    }

    /// Whose token this is, while its sign-in is open and its key is in the config.
    pub async fn holder(&self, token: &str) -> Result<Option<Arc<Caller>>, StoreError> {
        Ok(self.open_claim(token).await?.map(|claim| claim.caller))
    }

    pub async fn close(&self, token: &str) -> Result<(), StoreError> {
        // A made-up token must write nothing, or it could push real sign-ins out.
        let Some(claim) = self.open_claim(token).await? else { return Ok(()) };
        let close = |sign_in: &mut SignIn| sign_in.is_open = false;
        self.store.update_record(claim.address(), CLOSED_LIFETIME, SIGN_INS_PER_TENANT, close).await
    }

    async fn open_claim(&self, token: &str) -> Result<Option<Claim>, StoreError> {
        let Some(claim) = self.claim(token) else { return Ok(None) };
        let sign_in = self.store.record::<SignIn>(claim.address()).await?;
        Ok(sign_in.is_some_and(|sign_in| sign_in.is_open).then_some(claim))
    }

    /// Only a configured tenant gets as far as the store.
    fn claim(&self, token: &str) -> Option<Claim> {
        let holder = BASE64_URL_SAFE_NO_PAD.decode(token.split_once('.')?.0).ok()?;
        let (tenant, name) = str::from_utf8(&holder).ok()?.split_once(':')?;
        let (key_digest, caller) = self.keyring.named(tenant, name)?;
        let id = hex::encode(Sha256::new_with_prefix(key_digest).chain_update(token).finalize());
        Some(Claim { caller: caller.clone(), id })
    }
}

impl Claim {
    fn address(&self) -> Address<'_> {
        Address { tenant: &self.caller.tenant, id: &self.id }
    }
}
