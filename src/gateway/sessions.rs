//! Sign-ins to the approver's page. They are records in the store, so replicas share them.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Caller, Error, Gateway, Result};
use crate::config::MEBIBYTE;
use crate::store::{Address, Bounds, Record};

/// Counted from signing in. Use does not extend it, since an open tab is in use for ever.
pub const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

/// The store cannot delete a record, so a closed session is one that soon expires.
const CLOSED_LIFETIME: Duration = Duration::from_secs(1);

const SESSIONS_PER_TENANT: Bounds = Bounds { count: 1000, bytes: MEBIBYTE };

#[derive(Default, Serialize, Deserialize)]
struct Session {
    is_open: bool,
}

impl Record for Session {
    const KIND: &str = "session-v1";
}

/// Where a token's session is kept, if it has one.
struct Claim {
    caller: Arc<Caller>,
    /// A digest of the token and the key: the store holds nothing to sign in with, and a new key ends the session.
    id: String,
}

impl Gateway {
    /// Returns the new session's token: the key's tenant and name, then 256 random bits.
    pub async fn sign_in(&self, caller: &Caller) -> Result<String> {
        let holder = BASE64_URL_SAFE_NO_PAD.encode(format!("{}:{}", caller.tenant, caller.name));
        let token = format!("{holder}.{}", hex::encode(rand::random::<[u8; 32]>()));
        let claim = self.claim(&token).ok_or_else(|| Error::NotFound("key: it has just been removed".into()))?;
        let open = |session: &mut Session| session.is_open = true;
        self.store.update_record(claim.address(), SESSION_LIFETIME, SESSIONS_PER_TENANT, open).await?;
        Ok(token)
    }

    /// Whose session this is, while it is open and its key is in the config.
    pub async fn session(&self, token: &str) -> Result<Option<Arc<Caller>>> {
        Ok(self.open_claim(token).await?.map(|claim| claim.caller))
    }

    pub async fn sign_out(&self, token: &str) -> Result<()> {
        // A made-up token must write nothing, or it could push real sessions out.
        let Some(claim) = self.open_claim(token).await? else { return Ok(()) };
        let close = |session: &mut Session| session.is_open = false;
        Ok(self.store.update_record(claim.address(), CLOSED_LIFETIME, SESSIONS_PER_TENANT, close).await?)
    }

    async fn open_claim(&self, token: &str) -> Result<Option<Claim>> {
        let Some(claim) = self.claim(token) else { return Ok(None) };
        let session = self.store.record::<Session>(claim.address()).await?;
        Ok(session.is_some_and(|session| session.is_open).then_some(claim))
    }

    /// Only a configured tenant gets as far as the store.
    fn claim(&self, token: &str) -> Option<Claim> {
        let holder = BASE64_URL_SAFE_NO_PAD.decode(token.split_once('.')?.0).ok()?;
        let (tenant, name) = str::from_utf8(&holder).ok()?.split_once(':')?;
        let sealed = self.sealed();
        let (key_digest, caller) =
            sealed.keyring.iter().find(|(_, caller)| caller.tenant == tenant && caller.name == name)?;
        let id = hex::encode(Sha256::new_with_prefix(key_digest).chain_update(token).finalize());
        Some(Claim { caller: caller.clone(), id })
    }
}

impl Claim {
    fn address(&self) -> Address<'_> {
        Address { tenant: &self.caller.tenant, id: &self.id }
    }
}
