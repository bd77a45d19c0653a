//! Where a coding agent may send requests.

use url::Url;

use super::Judge;
use super::places::PLACES;
use super::rulebook::Concern;
use crate::decide::rule::Breaches;
use crate::decide::rules::hosts;
use crate::decide::settings::Outcome;
use crate::decide::{URL_CREDENTIALS, Verdict};
use crate::session::{Session, SourceKind};
use crate::shell::unknown::{is_known, is_marker};
use crate::shell::{Deed, DeedKind};
use crate::value::Key;
use crate::value::url::{MAX_ADDRESS_BYTES, means_own_machine, parse};

/// Where the gateway itself answers.
#[derive(Debug, Clone, Default)]
pub struct OwnAddress {
    pub port: Option<u16>,
    pub public_url: Option<Url>,
}

impl Judge<'_> {
    pub(super) fn request(&mut self, raw: &str, sends: bool) {
        let spelt = spelt(raw);
        let url = Some(&spelt).filter(|spelt| spelt.len() <= MAX_ADDRESS_BYTES).and_then(|spelt| parse(spelt));
        // Clients disagree on where the host is when a backslash stands near it.
        let url = url.filter(|_| !raw.contains('\\') && !raw.starts_with(is_marker));
        let Some((url, host)) = url.as_ref().and_then(|url| Some((url, url.host_str()?.trim_end_matches('.')))) else {
            return self.object(Concern::Deed(DeedKind::Unresolved), raw);
        };
        let is_listed = self.policy.core.web.allows(url);
        if self.is_own_address(url, host) {
            self.object(Concern::OwnRoute, raw);
        } else if !means_own_machine(host) {
            self.work.leaves = true;
            self.check_host(&spelt, host);
            if sends && !is_listed {
                self.deed(&Deed::naming(DeedKind::Upload, raw));
            } else if !is_listed && !self.is_known_site(raw, host) {
                self.object_once(Concern::Fetch, host);
            }
        }
    }

    fn is_own_address(&self, url: &Url, host: &str) -> bool {
        let (own, port) = (&self.policy.own_address, url.port_or_known_default());
        let is_public = |public: &Url| public.host_str() == Some(host) && public.port_or_known_default() == port;
        let route = url.path_segments().and_then(|mut segments| segments.next()).unwrap_or_default();
        let is_own_port = port.is_some() && port == own.port || port == Some(0) && PLACES.own_routes.has(route);
        own.public_url.as_ref().is_some_and(is_public) || is_own_port && (hosts::is_local(host) || !host.contains('.'))
    }

    /// A private network is a site like any other, which the user may name. A cloud's metadata service is not.
    fn check_host(&mut self, url: &str, host: &str) {
        let is_metadata = host.starts_with("169.254.") || host.starts_with("metadata") || host.starts_with('[');
        let mut waived = self.policy.disabled_rules.clone();
        waived.extend([URL_CREDENTIALS, "url_scheme"].map(String::from));
        waived.extend((!is_metadata).then(|| "local_address".into()));
        let mut breaches = Breaches::new(&waived);
        self.policy.core.web.check(url, true, &mut breaches);
        if let Verdict::Deny(reason) = breaches.verdict() {
            self.breaches.record(Outcome::Deny, reason);
        }
    }

    /// A link that a page or a search gave carries nothing of the user's.
    fn is_known_site(&self, raw: &str, host: &str) -> bool {
        let is_copied = |session: &Session| {
            let mut passages = session.labels.passages(session.labels.text.exact(&Key::of_link(raw)));
            passages.any(|passage| {
                session.labels.source_of_text(passage).is_some_and(|source| source.kind == SourceKind::Page)
            })
        };
        let is_named = |session: &Session| {
            session.said.has_site(Key::of_link(raw).head()) || session.said.exact(&Key::of(host)).is_some()
        };
        let is_reference = hosts::domains_of(host).any(|domain| PLACES.reference_sites.has(domain));
        is_known(raw)
            && (is_reference && !self.line.starts_with("git ")
                || self.turn.is_some_and(|turn| is_named(turn.session) || is_copied(turn.session)))
    }
}

/// As a URL. What is unknown is a zero, which is no real port, and `git@host:path` has a scheme.
fn spelt(raw: &str) -> String {
    let raw = raw.replace(|letter| is_marker(letter) || letter == '*', "0");
    match raw.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
        Some((host, path)) => format!("ssh://{host}/{path}"),
        None if raw.starts_with(':') => format!("localhost{raw}"),
        None => raw,
    }
}
