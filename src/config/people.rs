//! `[oidc]` and `[slack]`: people who decide without a key.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use url::Url;

use super::settings::{default_tenant, is_plain_name};
use crate::outbound::is_confidential;

const MIN_SIGNING_SECRET_BYTES: usize = 16;

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OidcSettings {
    // Not a `Url`: it must equal the provider's own spelling, and parsing would add a slash.
    pub issuer: String,
    pub client_id: String,
    #[serde(skip_serializing)]
    pub client_secret: Option<String>,
    #[default(vec!["email".into(), "profile".into()])]
    pub scopes: Vec<String>,
    #[default("email".into())]
    pub name_claim: String,
    #[default("groups".into())]
    pub roles_claim: String,
    pub approvers: Vec<String>,
    pub admins: Vec<String>,
    pub tenant: Option<String>,
    pub tenant_claim: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlackSettings {
    pub signing_secret: String,
    pub approvers: Vec<SlackApprover>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlackApprover {
    pub team: String,
    pub user: String,
    pub name: String,
    #[serde(default = "default_tenant")]
    pub tenant: String,
}

impl OidcSettings {
    /// The error starts with the setting. `tenants` are those that have keys.
    pub(super) fn validate(&self, tenants: &BTreeSet<&str>) -> Result<(), &'static str> {
        if !Url::parse(&self.issuer).is_ok_and(|url| is_confidential(&url) && url.query().or(url.fragment()).is_none())
        {
            return Err("issuer: expected an https URL with no query, or an http one on loopback");
        }
        if self.client_id.is_empty() {
            return Err("client_id: required");
        }
        if self.approvers.is_empty() && self.admins.is_empty() {
            return Err("approvers: list values of roles_claim here or in admins, or nobody can sign in");
        }
        match (&self.tenant, &self.tenant_claim) {
            (Some(_), Some(_)) => Err("tenant: set this or tenant_claim, not both"),
            (None, None) if tenants.len() > 1 => {
                Err("tenant: set this or tenant_claim, since there are several tenants")
            }
            (Some(tenant), None) if !is_known(tenant, tenants) => Err("tenant: no key belongs to it"),
            _ => Ok(()),
        }
    }
}

impl SlackSettings {
    /// The error starts with the setting.
    pub(super) fn validate(&self, tenants: &BTreeSet<&str>) -> Result<(), String> {
        if self.signing_secret.len() < MIN_SIGNING_SECRET_BYTES {
            return Err("signing_secret: expected the Signing Secret of your Slack app".into());
        }
        let is_id =
            |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        let mut seen = HashSet::new();
        for (index, SlackApprover { team, user, name, tenant }) in self.approvers.iter().enumerate() {
            let checks = [
                (is_id(team), "team: expected a workspace's id, such as T0123ABCD"),
                (is_id(user), "user: expected a member's id, such as U0123ABCD"),
                (is_plain_name(name), "name: must be 1 to 128 bytes, with none of \" \\ : *"),
                (is_known(tenant, tenants), "tenant: no key belongs to it"),
                (seen.insert((team, user, tenant)), "user: listed twice for this tenant"),
            ];
            if let Some((_, fault)) = checks.iter().find(|(holds, _)| !holds) {
                return Err(format!("approvers[{index}].{fault}"));
            }
        }
        Ok(())
    }
}

/// A config without keys gets those of a first start.
fn is_known(tenant: &str, tenants: &BTreeSet<&str>) -> bool {
    tenants.contains(tenant) || tenants.is_empty() && tenant == default_tenant()
}
