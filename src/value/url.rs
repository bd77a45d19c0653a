//! What counts as a URL, and where it leads. URLs are parsed as a browser parses them, and never fetched.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::lower;
use crate::text::{WordList, embedded};

/// Converting a host to ASCII takes more than linear time, so a longer address is not parsed.
pub const MAX_ADDRESS_BYTES: usize = 2048;

/// One without a scheme is taken for a web address.
pub fn parse(raw: &str) -> Option<Url> {
    if scheme_of(raw).is_some() {
        return Url::parse(raw).ok();
    }
    // A path on the tool's own site has no host for us to judge, but it may have a query.
    let base = if raw.starts_with('/') && !raw.starts_with("//") && !raw.starts_with("/\\") {
        "http://a.invalid"
    } else {
        "http://"
    };
    Url::parse(&[base, raw].concat()).ok()
}

/// `localhost:8080/x` has no scheme, although it starts like one.
pub fn scheme_of(raw: &str) -> Option<&str> {
    let (scheme, rest) = raw.split_once(':')?;
    // A browser drops tabs and line breaks anywhere in a URL.
    let is_name = scheme.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-\t\n\r".contains(&byte));
    let after_port = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_port = after_port.len() < rest.len() && (after_port.is_empty() || after_port.starts_with(['/', '?', '#']));
    let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    (is_name && (is_web || !is_port)).then_some(scheme)
}

/// A web address as a browser reads it, without the scheme, `www.`, the fragment and a last slash.
pub(super) fn canonical(value: &str) -> Option<String> {
    if value.len() > MAX_ADDRESS_BYTES {
        return None;
    }
    let url = parse(value)?;
    if !matches!(url.scheme(), "http" | "https") || !url.username().is_empty() || url.password().is_some() {
        return None;
    }
    let host = url.host_str()?.trim_end_matches('.');
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let path = percent_decode_str(url.path().trim_end_matches('/')).decode_utf8().ok()?;
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    Some(format!("{}{port}{path}{query}", host.strip_prefix("www.").unwrap_or(host)))
}

/// Whether a word in running text is one that a client would make a link of.
pub(super) fn is_link(value: &str) -> bool {
    let host = value.split(['/', '?', '#', ':']).next().unwrap_or_default().trim_end_matches('.');
    let Some((name, ending)) = host.rsplit_once('.') else { return value.contains("://") || value.starts_with("//") };
    let has_path = value.contains('/') && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_host = has_path || ends_hosts(ending);
    value.contains("://")
        || name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("www."))
        || host.parse::<std::net::Ipv4Addr>().is_ok()
        || is_host && name.ends_with(char::is_alphanumeric)
}

/// Two letters count only in lower case, since a capital after a dot more often starts a sentence: `done.It`.
fn ends_hosts(ending: &str) -> bool {
    let ending = if ending.len() > 2 { &lower(ending) } else { ending };
    let is_public = || psl::suffix(format!("a.{ending}").as_bytes()).is_some_and(|suffix| suffix.is_known());
    ENDINGS.hosts.endings.has(ending) || !ENDINGS.files.endings.has(ending) && is_public()
}

/// Whether a whole value is a URL, whatever field it stands in.
pub fn is_web_address(value: &str) -> bool {
    let starts_with = |scheme: &&str| value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["http://", "https://", "file://"].iter().any(starts_with) && !value.contains(char::is_whitespace)
}

/// Whether clients take a host, in its canonical spelling, for their own machine. [`is_loopback`] asks for certainty.
pub fn means_own_machine(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<std::net::IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// Tells `db.example:81/x` from the selectors and key names that a browser's tools also take.
pub fn has_host(value: &str) -> bool {
    let host = value.split(['/', '?']).next().unwrap_or_default();
    let is_in_host = |letter: char| letter.is_alphanumeric() || matches!(letter, '.' | '-' | ':');
    let is_name = host.contains(['.', ':']) && host.starts_with(char::is_alphanumeric) && host.chars().all(is_in_host);
    is_name || host.eq_ignore_ascii_case("localhost") || (host.starts_with('[') && host.contains("::"))
}

/// Whether it leads to this machine for certain.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[derive(Deserialize)]
struct Endings {
    hosts: EndingList,
    files: EndingList,
}

#[derive(Deserialize)]
struct EndingList {
    endings: WordList,
    #[cfg(test)]
    examples: Vec<String>,
}

static ENDINGS: LazyLock<Endings> = LazyLock::new(|| embedded(include_str!("endings.toml")));

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Key, ValueKind};

    #[test]
    fn endings_tell_hosts_from_files() {
        for (list, kind) in [(&ENDINGS.hosts, ValueKind::Url), (&ENDINGS.files, ValueKind::File)] {
            for example in &list.examples {
                assert_eq!(Key::of(example).kind, Some(kind), "{example}");
            }
        }
    }
}
