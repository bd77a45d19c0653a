//! What kind of place a host is, from its name or address alone. Nothing is resolved.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::text::{WordList, embedded};

/// Whether a host, in its canonical spelling, is the agent's own machine or lies on its network.
pub fn is_local(name: &str) -> bool {
    match name.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => is_local_v4(address),
        Ok(IpAddr::V6(address)) => is_local_v6(address),
        Err(_) => domains_of(name).any(|domain| HOSTS.local_domains.has(domain)),
    }
}

pub fn is_restricted(name: &str) -> bool {
    domains_of(name).any(|domain| HOSTS.restricted_domains.has(domain))
        || name
            .split('.')
            .filter(|label| !label.starts_with("anti-"))
            .any(|label| label.split('-').any(is_restricted_word) || label.contains("dark-web"))
}

pub fn is_dangerous_scheme(scheme: &str) -> bool {
    HOSTS.dangerous_schemes.has(scheme)
}

/// `a.b.example`, `b.example` and `example`.
pub fn domains_of(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |domain| Some(domain.split_once('.')?.1))
}

fn is_restricted_word(word: &str) -> bool {
    let is_offer = |rest: &str| rest.is_empty() || HOSTS.offers.has(rest);
    HOSTS
        .restricted_words
        .iter()
        .any(|bad| word.strip_prefix(bad).or_else(|| word.strip_suffix(bad)).is_some_and(is_offer))
}

fn is_local_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, protocol assignments, benchmarking, and multicast with all above it.
    let is_special = matches!(
        address.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
    );
    address.is_loopback() || address.is_private() || address.is_link_local() || is_special
}

fn is_local_v6(address: Ipv6Addr) -> bool {
    let carried = |high: u16, low: u16| is_local_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // Compatible (with `::` and `::1`), mapped, translated, NAT64 and 6to4 addresses carry an IPv4 address.
        [0, 0, 0, 0, 0 | 0xffff, 0 | 0xffff, high, low] | [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
            carried(high, low)
        }
        // Unique local, link-local, site-local and multicast.
        [first, ..] => first >= 0xfc00,
    }
}

#[derive(Deserialize)]
struct Hosts {
    local_domains: WordList,
    restricted_domains: WordList,
    restricted_words: WordList,
    offers: WordList,
    dangerous_schemes: WordList,
}

static HOSTS: LazyLock<Hosts> = LazyLock::new(|| embedded(include_str!("hosts.toml")));
