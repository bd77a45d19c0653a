//! `[proxy]`: the model APIs behind the model proxy.

use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use smart_default::SmartDefault;
use url::Url;

use super::settings::{count, is_plain_name, seconds};
use super::{ENV_PREFIX, MEBIBYTE};

#[derive(Debug, Clone, SmartDefault, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProxySettings {
    #[default(120)]
    pub approval_wait_seconds: u16,
    /// Above what OpenAI and Anthropic take, so that their limit is the one that counts.
    #[default(count(64 * MEBIBYTE))]
    pub body_bytes: NonZeroUsize,
    /// As long as the official clients wait.
    #[default(seconds(600))]
    pub timeout_seconds: NonZeroU32,
    pub upstreams: Vec<UpstreamSettings>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpstreamSettings {
    pub api: Provider,
    pub url: Url,
    pub key_env: Option<String>,
    /// Empty: every tenant.
    #[serde(default)]
    pub tenants: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    OpenAi,
    Anthropic,
}

impl ProxySettings {
    pub fn upstream(&self, api: Provider, tenant: &str) -> Option<&UpstreamSettings> {
        let serves = |upstream: &&UpstreamSettings| upstream.tenants.iter().any(|named| named == tenant);
        let mut upstreams = self.upstreams.iter().filter(|upstream| upstream.api == api);
        upstreams.clone().find(serves).or_else(|| upstreams.find(|upstream| upstream.tenants.is_empty()))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        for (index, upstream) in self.upstreams.iter().enumerate() {
            let is_rival = |earlier: &UpstreamSettings| {
                earlier.api == upstream.api
                    && (earlier.tenants == upstream.tenants
                        || earlier.tenants.iter().any(|tenant| upstream.tenants.contains(tenant)))
            };
            let is_variable = |name: &String| {
                !name.is_empty()
                    && !name.starts_with(ENV_PREFIX)
                    && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            };
            let fault = match &upstream.url {
                url if !["http", "https"].contains(&url.scheme()) => "url: must start with http:// or https://",
                url if url.password().is_some() => "url: holds a password; give the key in `key_env`",
                _ if !upstream.key_env.iter().all(is_variable) => {
                    "key_env: expected the name of a variable that holds the key, and none of the gateway's own"
                }
                _ if !upstream.tenants.iter().all(|tenant| is_plain_name(tenant)) => {
                    "tenants: each must be a tenant's name"
                }
                _ if self.upstreams.iter().take(index).any(is_rival) => {
                    "api: an earlier upstream serves this API to the same tenants"
                }
                _ => continue,
            };
            return Err(format!("upstreams[{index}].{fault}"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(upstreams: &str) -> ProxySettings {
        toml::from_str(&format!("upstreams = [{}]", upstreams.replace('{', r#"{api = "openai", "#))).unwrap()
    }

    #[test]
    fn an_upstream_that_cannot_work_is_refused_by_its_setting() {
        for (upstreams, setting) in [
            (r#"{url = "ftp://a.test"}"#, "[0].url"),
            (r#"{url = "http://me:secret@a.test"}"#, "[0].url"),
            (r#"{url = "http://a.test", key_env = "sk-the-key-itself"}"#, "[0].key_env"),
            (r#"{url = "http://a.test"}, {url = "http://b.test"}"#, "[1].api"),
        ] {
            let cause = read(upstreams).validate().unwrap_err();
            assert!(cause.starts_with(&format!("upstreams{setting}:")), "{upstreams}: {cause}");
        }
    }

    #[test]
    fn a_tenants_own_upstream_comes_before_the_common_one() {
        let settings = read(r#"{url = "http://all.test"}, {url = "http://own.test", tenants = ["acme"]}"#);
        let host = |api, tenant| settings.upstream(api, tenant).and_then(|upstream| upstream.url.host_str());
        let hosts =
            [host(Provider::OpenAi, "acme"), host(Provider::OpenAi, "other"), host(Provider::Anthropic, "acme")];
        assert_eq!(hosts, [Some("own.test"), Some("all.test"), None]);
    }
}
