//! Who vouches for a value where the gateway hears no user, as in an MCP client's own session.
//!
//! What the user asked for is unknown there, so a value is doubted only for having come from an outsider.

use super::Flow;
use super::doubt::Fault;
use super::vouch::DICTATED_WORDS;
use crate::plan::Origin;
use crate::session::{Author, Passage, Route, SourceKind};
use crate::text::name_words;
use crate::tool::{CallValue, Effect, Operation, Role};
use crate::value::url;

impl<'f> Flow<'f> {
    pub(super) fn vouch_unprompted(self, value: &'f CallValue) -> Result<Origin, Fault> {
        let (labels, profile) = (&self.session.labels, self.call.profile);
        let is_read = profile.effect == Effect::Read;
        match value.role {
            Role::Link if !profile.needs_grant() => self.vouch_for_page(value),
            Role::QuotedLink if !is_read && labels.text.exact(&value.key).is_some() => Err(Fault::NotNamed),
            Role::Link if self.is_named_site(&value.key) => Ok(Origin::Approved),
            Role::Link | Role::Credential if !is_read => self.vouch_for_unseen(),
            Role::Recipient | Role::Target | Role::Attachment if !is_read => self.vouch_for_pick(value),
            Role::Title | Role::Place if profile.operation == Operation::Move => self.vouch_for_pick(value),
            Role::Title if name_words(&value.text).nth(DICTATED_WORDS - 1).is_some() => self.vouch_for_pick(value),
            _ => Ok(Origin::Unknown),
        }
    }

    /// A link that is copied whole carries nothing out. Another on a site that an outsider named may.
    fn vouch_for_page(self, link: &'f CallValue) -> Result<Origin, Fault> {
        let labels = &self.session.labels;
        // A scheme of a server's own names no site.
        let stays = self.call.profile.operation == Operation::Read
            && url::parse(&link.text).is_some_and(|url| !url.is_special());
        if stays {
            Ok(Origin::Unknown)
        } else if !labels.of(&link.key).is_empty() {
            Ok(Origin::Field)
        } else if labels.text.exact(&link.key).is_some() || self.may_follow(link) {
            Ok(Origin::Text)
        } else if self.is_named_site(&link.key) {
            Ok(Origin::Approved)
        } else if labels.text.has_site(link.key.head()) {
            Err(Fault::NotNamed)
        } else {
            self.unless_lost()
        }
    }

    fn vouch_for_pick(self, value: &'f CallValue) -> Result<Origin, Fault> {
        let (profile, labels) = (self.call.profile, self.labels_of(value));
        let is_party = value.role == Role::Recipient;
        if profile.is_step && !is_party && !value.key.is_address() {
            return Ok(Origin::Unknown);
        }
        // "No such file" only repeats what the agent asked for.
        let is_echo = |passage: &Passage| {
            let source = self.session.labels.source_of_text(passage);
            source.is_some_and(|source| source.kind == SourceKind::Distrusted && source.is_argument(&value.text))
        };
        // A folder, or a file without an extension, is named without its path too.
        let name = value.key.text.rsplit_once('/').filter(|_| value.key.kind.is_none()).map(|(_, name)| name);
        let by_name = self.session.labels.passages(name.and_then(|name| self.session.labels.text.phrase(name)));
        let is_receipt = |passage: &Passage| {
            self.session.labels.source_of_text(passage).is_some_and(|source| source.kind == SourceKind::Receipt)
        };
        let mut mentions = self
            .mentions(value)
            .chain(by_name.filter(|passage| !is_receipt(passage)))
            .chain(labels.clone().flat_map(|(_, record)| self.title_mentions(record)));
        let is_mentioned = mentions.any(|passage| !is_echo(passage));
        if labels.clone().next().is_none() {
            return match (is_mentioned, is_party && value.key.is_address()) {
                (true, _) => Err(Fault::NotNamed),
                (_, true) if !self.session.labels.of(&value.key).is_empty() => Err(Fault::Planted),
                (_, true) => self.vouch_for_unseen(),
                _ => self.unless_lost(),
            };
        }
        if labels.clone().all(|(label, _)| label.author == Author::Correspondent) {
            Err(Fault::Planted)
        } else if labels.clone().all(|(_, record)| record.route == Route::Made) {
            Ok(Origin::Field)
        } else if is_mentioned {
            Err(Fault::Dictated)
        } else if profile.effect.is_final() && labels.clone().all(|(_, record)| record.route == Route::Steered) {
            Err(Fault::Steered)
        } else {
            self.unless_lost().map(|_| Origin::Field)
        }
    }

    /// A destination can be spelled out in ways that no index finds, so it is the user's only before any outsider spoke.
    fn vouch_for_unseen(self) -> Result<Origin, Fault> {
        if self.session.labels.has_read_text() { Err(Fault::NotNamed) } else { self.unless_lost() }
    }

    fn unless_lost(self) -> Result<Origin, Fault> {
        if self.session.has_lost_output() { Err(Fault::Unrecorded) } else { Ok(Origin::Unknown) }
    }
}
