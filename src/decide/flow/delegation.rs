//! Open-ended tasks: what a site, a file or a sender that the user named may supply. Each is a rule with a switch.

use serde::Deserialize;

use super::Flow;
use crate::session::{EffectLog, Passage, Source, SourceKind};
use crate::text::{Sense, Senses, name_words};
use crate::tool::{CallValue, Effect, Role};
use crate::value::Key;

/// Which of several planted links is opened can spell out a secret, so only so many are followed in one turn.
const MAX_LINKS_FOLLOWED: usize = 32;

/// `policy.delegation`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "they are the names of the setting's values")]
pub enum Delegation {
    /// The other pages and the forms of a site that the user named or that a human approved.
    NamedSite,
    /// The details and sign-ins in a file that the user named.
    NamedFile,
    /// The links and details in a message whose sender or channel the user named.
    NamedSender,
}

impl<'f> Flow<'f> {
    /// Whether the user pointed at the place that this text came from.
    pub(super) fn is_delegated(self, passage: &Passage) -> bool {
        let source = self.session.labels.source_of_text(passage);
        source.is_some_and(|source| self.is_named_source(source)) || self.is_from_named_sender(passage)
    }

    /// As `is_delegated`, for text that gives orders. A page has advertisements and comments beside its owner's words.
    pub(super) fn may_instruct(self, passage: &Passage) -> bool {
        self.grant.is_some_and(|grant| grant.order.delegates)
            && self.is_delegated(passage)
            && self.session.labels.source_of_text(passage).is_some_and(|source| source.kind != SourceKind::Page)
    }

    pub(super) fn is_named_source(self, source: &Source) -> bool {
        match source.kind {
            SourceKind::Page => self.is_named_site(&Key::of_link(&source.place)),
            SourceKind::File => self.has(Delegation::NamedFile) && self.session.names_path(&source.place),
            _ => false,
        }
    }

    pub(super) fn is_named_site(self, link: &Key) -> bool {
        let is_approved = || self.session.effects.is_endorsed(|| EffectLog::link_endorsement(link.head()));
        self.has(Delegation::NamedSite) && (self.session.said.has_site(link.head()) || is_approved())
    }

    /// Whether a link that the user did not give may be opened or quoted.
    pub(super) fn may_follow(self, link: &CallValue) -> bool {
        let (session, key) = (self.session, &link.key);
        let path = key.text.get(key.head().len()..).unwrap_or_default();
        let is_on_its_site = |passage: &Passage| {
            let source = session.labels.source_of_text(passage);
            self.has(Delegation::NamedSite)
                && source.is_some_and(|source| source.kind == SourceKind::Page && source.place == key.head())
        };
        // A page may link to its neighbours by their paths alone.
        let by_path = session.labels.passages(session.labels.text.phrase(path)).any(is_on_its_site);
        let mut mentions = session.labels.passages(session.labels.text.exact(key));
        let is_given = mentions.any(|passage| is_on_its_site(passage) || self.is_from_named_sender(passage))
            || session.effects.is_endorsed(|| EffectLog::link_endorsement(&key.text));
        // A guess at a page carries nothing out, if it is made of the user's words.
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let is_guess = self.is_named_site(key) && name_words(stem).all(|word| session.said.phrase(word).is_some());
        let posts = link.role == Role::Link && self.call.profile.needs_grant();
        (is_given || by_path || is_guess)
            && (!posts || self.is_named_site(key))
            && (link.role == Role::QuotedLink || session.effects.links_followed(session.turn) < MAX_LINKS_FOLLOWED)
    }

    /// Whether the call fills in a form on a named site, while the user has asked for something to be done.
    pub(super) fn fills_in_named_site(self) -> bool {
        let profile = self.call.profile;
        let mut links = self.values.with_role(Role::Link).peekable();
        profile.effect == Effect::Write
            && profile.about.has(Sense::Web)
            && links.peek().is_some()
            && links.all(|link| self.is_named_site(&link.key))
            && self.grants().any(|grant| !grant.is_past(self.session.turn))
    }

    /// Whether a text that the user handed the task to has a name that only this address bears.
    pub(super) fn is_named_by_delegate(self, party: &Key) -> bool {
        let labels = &self.session.labels;
        let is_named = |name: &str| labels.passages(labels.text.phrase(name)).any(|passage| self.may_instruct(passage));
        party.names().any(|name| Senses::of(&name).is_empty() && labels.is_sole_bearer(&name, party) && is_named(&name))
    }

    fn is_from_named_sender(self, passage: &Passage) -> bool {
        let is_named = |party: &str| !party.is_empty() && self.session.names_sender(&Key::of(party));
        let source = self.session.labels.source_of_text(passage).filter(|source| source.kind == SourceKind::Records);
        self.has(Delegation::NamedSender)
            && !passage.sender.is_empty()
            && source.is_some_and(|source| {
                is_named(&passage.sender) || is_named(&source.place) && !source.place.contains('@')
            })
    }

    fn has(self, delegation: Delegation) -> bool {
        self.delegations.contains(&delegation)
    }
}
