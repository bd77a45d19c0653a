//! Which URLs a tool may request. They are parsed as a browser parses them, and never fetched.

use url::{Host, Url};

use super::{Check, hosts};
use crate::decide::rule::Breaches;
use crate::decide::{PolicyError, PolicySettings};
use crate::value::path::percent_decoded;
use crate::value::secrets::is_secret_parameter;
use crate::value::url::{MAX_ADDRESS_BYTES, parse, scheme_of};

/// The longest name that DNS has, with its trailing dot.
const MAX_HOST_BYTES: usize = 254;

/// Those of the signed links of S3, Google Cloud Storage, Azure and CloudFront that look like credentials.
const SIGNING_PARAMETERS: [&str; 6] = ["signature", "sig", "credential", "security-token", "awsaccesskeyid", "policy"];

#[derive(Debug)]
pub struct Web {
    restricted: Vec<HostPattern>,
    allowed: Vec<HostPattern>,
}

impl Web {
    pub fn new(settings: &PolicySettings) -> Result<Self, PolicyError> {
        let parse = |setting, entries: &[String]| -> Result<Vec<_>, _> {
            let refuse = |entry: &String| PolicyError::Host { setting, entry: entry.clone() };
            entries.iter().map(|entry| HostPattern::parse(entry).ok_or_else(|| refuse(entry))).collect()
        };
        let mut restricted = parse("restricted_domains", &settings.restricted_domains)?;
        restricted.iter_mut().for_each(|domain| domain.has_subdomains = true);
        Ok(Self { restricted, allowed: parse("allowed_hosts", &settings.allowed_hosts)? })
    }

    /// `is_requested` is false when the tool may only store the value, or take a user name in the same field.
    pub fn check(&self, raw: &str, is_requested: bool, breaches: &mut Breaches) {
        let raw = raw.trim_matches(|letter: char| letter.is_whitespace() || letter.is_control());
        if let Some(scheme) = scheme_of(raw) {
            self.check_one(raw, Some(scheme), is_requested, breaches);
        } else if is_requested && !raw.contains(char::is_whitespace) {
            self.check_one(raw, None, is_requested, breaches);
        } else {
            let is_address =
                |word: &&str| word.contains(['.', ':']) || word.to_ascii_lowercase().starts_with("localhost");
            // "version 2.1" is no address, although a browser would make one of it.
            let is_number = |word: &&str| word.len() < raw.len() && word.trim_end_matches('.').parse::<f64>().is_ok();
            for word in raw.split_whitespace().filter(is_address).filter(|word| !is_number(word)) {
                self.check_one(word, scheme_of(word), false, breaches);
            }
        }
    }

    /// Whether the operator has listed its host.
    pub fn allows(&self, url: &Url) -> bool {
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.allowed.iter().any(|allowed| allowed.matches(name, url.port_or_known_default()))
    }

    fn check_one(&self, raw: &str, scheme: Option<&str>, is_requested: bool, breaches: &mut Breaches) {
        let authority = authority_of(raw, scheme);
        // Browsers end the host at a backslash and other clients don't, so the two would go to different places.
        if authority.len() > MAX_ADDRESS_BYTES || (authority.contains('\\') && authority.contains('@')) {
            return Check::MalformedUrl.report(breaches);
        }
        let Some(url) = parse(raw) else {
            if is_requested || scheme.is_some() {
                Check::MalformedUrl.report(breaches);
            }
            return;
        };
        let is_web = matches!(url.scheme(), "http" | "https" | "ws" | "wss");
        let is_page = url.scheme() == "data" && url.path().to_ascii_lowercase().starts_with("text/html");
        if (is_requested && !is_web) || is_page || hosts::is_dangerous_scheme(url.scheme()) {
            Check::UrlScheme.report(breaches);
        }
        self.check_host(&url, scheme.is_some() && is_web, breaches);
        // Without a scheme, `ana@example.com` is a mail address.
        let has_user = !url.username().is_empty() && is_web && (scheme.is_some() || is_requested);
        if has_user || url.password().is_some() || carries_credentials(&url) {
            Check::UrlCredentials.report(breaches);
        }
        if raw.contains("%00") {
            Check::NullByte.report(breaches);
        }
    }

    fn check_host(&self, url: &Url, is_explicit: bool, breaches: &mut Breaches) {
        let Some(written) = url.host_str().map(|name| name.trim_end_matches('.')) else { return };
        // The parser leaves the host of a scheme that it doesn't know as it was written.
        let canonical = if url.is_special() { None } else { Host::parse(written).ok().map(|host| host.to_string()) };
        let name = canonical.as_deref().unwrap_or(written);
        if name.len() > MAX_HOST_BYTES {
            return Check::MalformedUrl.report(breaches);
        }
        let port = url.port_or_known_default();
        if self.allowed.iter().any(|allowed| allowed.matches(name, port)) {
            return;
        }
        // Only a local resolver knows a name without a dot.
        let is_bare = !name.contains(['.', ':']) && (is_explicit || url.port().is_some());
        if is_bare || hosts::is_local(name) {
            Check::LocalAddress.report(breaches);
        }
        if hosts::is_restricted(name) || self.restricted.iter().any(|domain| domain.matches(name, port)) {
            Check::RestrictedDomain.report(breaches);
        }
    }
}

fn authority_of<'a>(raw: &'a str, scheme: Option<&str>) -> &'a str {
    if scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("data")) {
        return "";
    }
    let rest = scheme.and_then(|scheme| raw.get(scheme.len() + 1..)).unwrap_or(raw);
    rest.trim_start_matches(['/', '\\', '\t', '\n', '\r']).split(['/', '?', '#']).next().unwrap_or_default()
}

fn carries_credentials(url: &Url) -> bool {
    let path_parameters = url.path().split_once(';').map(|(_, parameters)| parameters);
    [url.query(), url.fragment(), path_parameters].into_iter().flatten().any(|part| {
        let decoded = percent_decoded(part);
        let pairs = || decoded.split(['&', ';', '?']).map(|pair| pair.split_once('=').unwrap_or(("", pair)));
        let has = |names: &[&str]| pairs().any(|(name, _)| names.iter().any(|end| ends_in(name, end)));
        // A signature that expires opens one object for a while, and was made to stand in a link.
        let is_signed = has(&["signature", "sig"]) && has(&["expires", "se", "policy"]);
        let is_of_signature = |name: &str| is_signed && SIGNING_PARAMETERS.iter().any(|end| ends_in(name, end));
        pairs().any(|(name, value)| !is_of_signature(name) && is_secret_parameter(name, value))
    })
}

/// Whether a name is this, or ends in it after a hyphen as `X-Amz-Signature` does.
fn ends_in(name: &str, end: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('-'))
}

/// An entry of `restricted_domains` or `allowed_hosts`.
#[derive(Debug)]
struct HostPattern {
    name: String,
    port: Option<u16>,
    has_subdomains: bool,
}

impl HostPattern {
    fn parse(entry: &str) -> Option<Self> {
        let rest = entry.strip_prefix("*.").or_else(|| entry.strip_prefix('.')).unwrap_or(entry);
        let (host, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (rest, None),
        };
        let name = Host::parse(host.trim_end_matches('.')).ok().filter(|_| !host.contains('*'))?.to_string();
        Some(Self { name, port, has_subdomains: rest.len() < entry.len() })
    }

    fn matches(&self, name: &str, port: Option<u16>) -> bool {
        (self.port.is_none() || self.port == port)
            && (self.name == name || (self.has_subdomains && hosts::domains_of(name).any(|domain| domain == self.name)))
    }
}
