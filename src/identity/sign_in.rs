//! Sign-ins to the approver's page. They are records in the store, so replicas share them.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Caller, Keyring, Oidc};
use crate::config::{MEBIBYTE, Role};
use crate::store::{Address, Bounds, Record, Store, StoreError};

/// Counted from signing in. Use does not extend it, since an open tab is in use for ever.
pub const SIGN_IN_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

/// The store cannot delete a record, so a closed sign-in is one that soon expires.
const CLOSED_LIFETIME: Duration = Duration::from_secs(1);

const SIGN_INS_PER_TENANT: Bounds = Bounds { count: 1000, bytes: MEBIBYTE };

pub struct SignIns<'s> {
    pub store: &'s Store,
    pub keyring: Arc<Keyring>,
    pub oidc: Option<Arc<Oidc>>,
}

#[derive(Default, Serialize, Deserialize)]
struct SignIn {
    is_open: bool,
    /// The name and role that the identity provider gave. A key's are in the config.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    person: Option<(String, Role)>,
}

impl Record for SignIn {
    const KIND: &str = "session-v1";
}

/// Where a token's sign-in is kept, if it has one.
struct Claim {
    tenant: String,
    /// `None` after a single sign-on.
    key_holder: Option<Arc<Caller>>,
    /// A digest of the token, with the key or `[oidc]`: the store holds nothing to sign in with, and a change signs out.
    id: String,
}

impl SignIns<'_> {
    /// Returns a new token: the key's tenant and name, then 256 random bits. `None` if the key has just been removed.
    pub async fn open(&self, caller: &Caller) -> Result<Option<String>, StoreError> {
        self.open_as(&caller.tenant, &caller.name, None).await
    }

    /// As `open`, with no key's name in the token. `None` if the config that admitted them has just been replaced.
    pub async fn open_for_person(&self, admitted_by: &Oidc, person: &Caller) -> Result<Option<String>, StoreError> {
        if self.oidc.as_ref().is_none_or(|oidc| oidc.digest != admitted_by.digest) {
            return Ok(None);
        }
        self.open_as(&person.tenant, "", Some((person.name.clone(), person.role))).await
    }

    /// Whose token this is, while its sign-in is open and what admitted them is in the config.
    pub async fn holder(&self, token: &str) -> Result<Option<Arc<Caller>>, StoreError> {
        let Some((claim, sign_in)) = self.open_claim(token).await? else { return Ok(None) };
        let person = sign_in.person.map(|(name, role)| Arc::new(Caller::person(name, claim.tenant, role)));
        Ok(claim.key_holder.or(person))
    }

    pub async fn close(&self, token: &str) -> Result<(), StoreError> {
        // A made-up token must write nothing, or it could push real sign-ins out.
        let Some((claim, _)) = self.open_claim(token).await? else { return Ok(()) };
        let close = |sign_in: &mut SignIn| sign_in.is_open = false;
        self.store.update_record(claim.address(), CLOSED_LIFETIME, SIGN_INS_PER_TENANT, close).await
    }

    async fn open_as(
        &self,
        tenant: &str,
        key_name: &str,
        person: Option<(String, Role)>,
    ) -> Result<Option<String>, StoreError> {
        let holder = BASE64_URL_SAFE_NO_PAD.encode(format!("{tenant}:{key_name}"));
        let token = format!("{holder}.{}", hex::encode(rand::random::<[u8; 32]>()));
        let Some(claim) = self.claim(&token) else { return Ok(None) };
        let open = |sign_in: &mut SignIn| *sign_in = SignIn { is_open: true, person: person.clone() };
        self.store.update_record(claim.address(), SIGN_IN_LIFETIME, SIGN_INS_PER_TENANT, open).await?;
        Ok(Some(token))
    }

    async fn open_claim(&self, token: &str) -> Result<Option<(Claim, SignIn)>, StoreError> {
        let Some(claim) = self.claim(token) else { return Ok(None) };
        let sign_in = self.store.record::<SignIn>(claim.address()).await?;
        Ok(sign_in.filter(|sign_in| sign_in.is_open).map(|sign_in| (claim, sign_in)))
    }

    /// Only a configured tenant gets as far as the store.
    fn claim(&self, token: &str) -> Option<Claim> {
        let holder = BASE64_URL_SAFE_NO_PAD.decode(token.split_once('.')?.0).ok()?;
        let (tenant, key_name) = str::from_utf8(&holder).ok()?.split_once(':')?;
        let (digest, key_holder) = match key_name {
            "" => (&self.oidc.as_ref().filter(|oidc| oidc.tenants.contains(tenant))?.digest, None),
            _ => self.keyring.named(tenant, key_name).map(|(digest, caller)| (digest, Some(caller.clone())))?,
        };
        let id = hex::encode(Sha256::new_with_prefix(digest).chain_update(token).finalize());
        Some(Claim { tenant: tenant.into(), key_holder, id })
    }
}

impl Claim {
    fn address(&self) -> Address<'_> {
        Address { tenant: &self.tenant, id: &self.id }
    }
}
