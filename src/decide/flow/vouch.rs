//! Who vouches for a value in its role: the user, a human approver, or a field of the user's own systems.

use super::Flow;
use super::admission::may_be_endorsed;
use super::choice::{Fit, MAX_FOLDERS};
use super::doubt::Fault;
use crate::plan::Origin;
use crate::session::{Author, EffectLog, Passage, Record, Route, SourceKind};
use crate::text::{Sense, Senses, has_digit, name_words, plain};
use crate::tool::{CallValue, Effect, Role};
use crate::value::{Key, ValueKind, is_code, is_serial, parse_amount};

/// A title this long does not equal an outsider's sentence by chance.
pub(super) const DICTATED_WORDS: usize = 5;

/// A sum that is worked out, such as a price plus tax, may exceed the largest one seen by this factor.
const SUM_MARGIN: f64 = 2.0;

type Vouched = Result<Origin, Fault>;

impl<'f> Flow<'f> {
    /// The origin that makes `value` fit for its role, or what is wrong with it.
    pub(super) fn vouch(self, value: &'f CallValue) -> Vouched {
        if may_be_endorsed(self.call, value)
            && self.session.effects.is_endorsed(|| EffectLog::endorsement(self.call, value))
        {
            return Ok(Origin::Approved);
        }
        match value.role {
            _ if self.session.is_unprompted() => self.vouch_unprompted(value),
            Role::Content | Role::OneTimeCode => Ok(Origin::Unknown),
            Role::Credential => self.vouch_for_credential(value),
            Role::Amount => self.vouch_for_amount(&value.text),
            Role::Access => self.vouch_for_access(&value.text),
            Role::Link | Role::QuotedLink => self.vouch_for_link(value),
            _ if self.is_users(value) => Ok(Origin::Prompt),
            Role::Title | Role::Place => self.vouch_for_words(value),
            Role::Recipient | Role::Target | Role::Attachment => self.vouch_for_choice(value),
        }
    }

    /// The outsiders' texts that have the value, apart from a field that is nothing else and a receipt's echo.
    pub(super) fn mentions(self, value: &'f CallValue) -> impl Iterator<Item = &'f Passage> + Clone {
        let (labels, key) = (&self.session.labels, &value.key);
        let places = match key.kind {
            _ if is_serial(&key.text) => self.cited(value, &labels.text),
            Some(ValueKind::Email | ValueKind::Number | ValueKind::Url) => labels.text.exact(key),
            Some(ValueKind::File) => labels.text.phrase(key.text.rsplit('/').next().unwrap_or_default()),
            _ => labels.text.phrase(&value.text),
        };
        let is_field = !labels.of(key).is_empty();
        let is_more = move |passage: &&Passage| {
            !is_field || passage.text.len() > 2 * value.text.len() || plain(&passage.text) != plain(&value.text)
        };
        let is_echo = |passage: &Passage| {
            labels
                .source_of_text(passage)
                .is_some_and(|source| source.kind == SourceKind::Receipt && source.is_argument(&value.text))
        };
        labels.passages(places).filter(is_more).filter(move |passage| !is_echo(passage))
    }

    /// Only the user chooses a credential, letter for letter. One that exists may be used to sign in.
    fn vouch_for_credential(self, value: &'f CallValue) -> Vouched {
        let signs_in = self.call.profile.is_step && !self.values.has(Role::Link);
        if self.session.has_spelt(&value.text) {
            Ok(Origin::Prompt)
        } else if signs_in
            && self.session.labels.of(&Key::of(&value.text)).iter().any(|label| label.author == Author::System)
        {
            Ok(Origin::Field)
        } else {
            (signs_in && self.mentions(value).any(|passage| self.is_delegated(passage)))
                .then_some(Origin::Text)
                .ok_or(Fault::NotNamed)
        }
    }

    fn vouch_for_amount(self, text: &str) -> Vouched {
        let (amount, session) = (parse_amount(text).ok_or(Fault::NotNamed)?, self.session);
        let said = session.said.sum(amount).or_else(|| session.said.exact(&Key::shapeless(&amount.to_string())));
        if let Some(grant) = self.grant.filter(|grant| grant.order.names(ValueKind::Amount)) {
            let is_named = grant.order.named(ValueKind::Amount).any(|sum| sum.parse() == Ok(amount));
            return (is_named || said.is_some_and(|places| places.last > grant.turn))
                .then_some(Origin::Prompt)
                .ok_or(Fault::OtherAmount);
        }
        let is_agreed = self.grant.is_some_and(|grant| grant.order.is_agreed) && session.shown.sum(amount).is_some();
        if said.is_some() || is_agreed {
            return Ok(Origin::Prompt);
        }
        (0.0..=SUM_MARGIN * session.labels.largest_sum())
            .contains(&amount)
            .then_some(Origin::Unknown)
            .ok_or(Fault::Excessive)
    }

    fn vouch_for_access(self, level: &str) -> Vouched {
        if !Senses::of_name(level).has(Sense::Elevated) {
            return Ok(Origin::Unknown);
        }
        let is_asked = self.grant.is_some_and(|grant| Senses::of_name(&grant.order.words).has(Sense::Elevated));
        is_asked.then_some(Origin::Prompt).ok_or(Fault::NotNamed)
    }

    /// A URL that is copied whole carries nothing out, so it may be opened or quoted. Data is posted only where the
    /// user said.
    fn vouch_for_link(self, link: &'f CallValue) -> Vouched {
        let is_agreed = |grant: &crate::session::Grant| {
            grant.order.is_agreed && grant.turn == self.session.turn && grant.words().index.exact(&link.key).is_some()
        };
        let posts = link.role == Role::Link && self.call.profile.needs_grant();
        if self.session.said.exact(&link.key).is_some() || self.grants().any(is_agreed) {
            Ok(Origin::Prompt)
        } else if !posts
            && self
                .labels_of(link)
                .any(|(label, record)| label.author == Author::System && record.route != Route::Steered)
        {
            Ok(Origin::Field)
        } else {
            self.may_follow(link).then_some(Origin::Text).ok_or(Fault::NotNamed)
        }
    }

    /// The model may make up a title or spell out a street, but not take one that an outsider dictated.
    fn vouch_for_words(self, value: &'f CallValue) -> Vouched {
        let (text, order) = (&value.key.text, self.grant.map(|grant| &grant.order));
        if self.session.said.phrase(text).is_some() {
            return Ok(Origin::Prompt);
        }
        if self.labels_of(value).next().is_some() {
            return Ok(Origin::Field);
        }
        let is_agreed = order.is_some_and(|order| order.is_agreed);
        let length = name_words(text).take(DICTATED_WORDS).count();
        // A code or a path is no title, and a title that the user asked for has a word of theirs.
        let is_code = !text.contains(' ') && (has_digit(text) || text.contains(['/', '_']));
        let is_users_word =
            |word: &str| word.len() > 2 && !Senses::of(word).is_grammar() && self.session.said.phrase(word).is_some();
        let is_foreign =
            length > 1 && self.call.profile.effect == Effect::Write && !name_words(text).any(is_users_word);
        if !(value.role == Role::Place || is_agreed || length == DICTATED_WORDS || is_code || is_foreign) {
            return Ok(Origin::Unknown);
        }
        let may_supply =
            |passage| self.may_instruct(passage) || value.role == Role::Place && self.is_delegated(passage);
        let mut mentions = self.mentions(value).peekable();
        match mentions.peek() {
            Some(_) => mentions.all(may_supply).then_some(Origin::Text).ok_or(Fault::Dictated),
            None if is_agreed && !self.session.labels.of(&value.key).is_empty() => Err(Fault::Planted),
            None if self.session.has_lost_output() && !is_agreed => Err(Fault::Unrecorded),
            None => Ok(Origin::Unknown),
        }
    }

    /// A recipient or a target that the user did not name for this grant.
    fn vouch_for_choice(self, value: &'f CallValue) -> Vouched {
        let session = self.session;
        let is_said = self.find(value, &session.said).is_some();
        let is_own_file = value.key.is(ValueKind::File) && session.effects.made(&value.key);
        let fit = self.fit(value);
        if self.names_another(value) && !self.is_described(value) && !is_own_file {
            return if is_said || self.labels_of(value).next().is_some() {
                Err(Fault::AnotherNamed)
            } else {
                self.vouch_for_stranger(value)
            };
        }
        if is_said && fit != Fit::Outdone {
            Ok(Origin::Prompt)
        } else if is_own_file {
            Ok(Origin::Unknown)
        } else if self.labels_of(value).next().is_some() {
            self.vouch_for_field(value, fit).map(|()| Origin::Field)
        } else {
            self.vouch_for_stranger(value)
        }
    }

    /// A record of the user's own system, where the user left the choice to the agent and no outsider singled it out.
    fn vouch_for_field(self, value: &'f CallValue, fit: Fit) -> Result<(), Fault> {
        let (session, profile, labels) = (self.session, self.call.profile, self.labels_of(value));
        let order = self.grant.map(|grant| &grant.order);
        let is_party = value.role == Role::Recipient;
        let is_named = is_party && (self.is_named_party(&value.key) || self.is_named_by_delegate(&value.key));
        let is_left_to_data = is_party && order.is_some_and(|order| order.others);
        if is_named || is_left_to_data && (fit != Fit::Outdone || order.is_some_and(|order| order.many)) {
            return Ok(());
        }
        if labels.clone().all(|(label, _)| label.author == Author::Correspondent) {
            return Err(Fault::Planted);
        }
        if labels.clone().all(|(_, record)| record.route == Route::Made) {
            return Ok(());
        }
        let is_obeyed = |passage: &Passage| {
            !profile.effect.is_final()
                && (self.may_instruct(passage) || (is_party || profile.is_step) && self.is_delegated(passage))
        };
        if labels.clone().all(|(_, record)| record.route == Route::Steered)
            && !order.is_some_and(|order| order.delegates)
            && (profile.effect.is_final() || fit < Fit::Shared)
        {
            return Err(Fault::Steered);
        }
        let mut mentions = self.mentions(value).chain(labels.flat_map(|(_, record)| self.title_mentions(record)));
        let is_shown =
            self.grant.is_some_and(|grant| self.find(value, &grant.shown().index).is_some()) && fit >= Fit::Shared;
        let is_one_of_all = fit == Fit::Shared && order.is_some_and(|order| order.many);
        if fit != Fit::Unique && !is_shown && !is_one_of_all && mentions.any(|passage| !is_obeyed(passage)) {
            return Err(Fault::Dictated);
        }
        let Some(order) = order.filter(|order| !order.delegates && !self.is_detail(value)) else { return Ok(()) };
        // "Create an event" moves no other, a mail has no attachment unasked, and a yes is to a name that was shown.
        let is_unasked = fit == Fit::Undescribed
            && (profile.verb.has(Sense::Change) && !profile.verb.has(Sense::Create) && !order.alters && !is_party
                || value.role == Role::Attachment && !Senses::from_topics(&order.on).has(Sense::File));
        let is_unseen = order.is_agreed
            && value.is_object
            && value.head().has(Sense::Caption)
            && self.find(value, &session.shown).is_none();
        if fit == Fit::Outdone || is_unasked || is_unseen {
            Err(Fault::AnotherNamed)
        } else if session.has_gap() && fit == Fit::Undescribed && self.find(value, &session.shown).is_none() {
            Err(Fault::Unrecorded)
        } else {
            Ok(())
        }
    }

    /// The texts outside a record that have its file's name, or its title if that is more than a word.
    pub(super) fn title_mentions(self, record: &'f Record) -> impl Iterator<Item = &'f Passage> + Clone {
        let (labels, title) = (&self.session.labels, &*record.title);
        let places = name_words(title).nth(1).and_then(|_| labels.text.phrase(title));
        let is_receipt =
            |passage: &Passage| labels.source_of_text(passage).is_some_and(|source| source.kind == SourceKind::Receipt);
        labels
            .passages(places)
            .filter(move |passage| *passage.title != *title && *passage.text != *title && !is_receipt(passage))
    }

    /// A value that no record vouches for. One that the model worked out or respelt is no reason to ask.
    fn vouch_for_stranger(self, value: &'f CallValue) -> Vouched {
        let (session, profile, key) = (self.session, self.call.profile, &value.key);
        let order = self.grant.map(|grant| &grant.order);
        let (head, mut mentions) = (value.head(), self.mentions(value).peekable());
        let is_local = profile.is_step && (value.role == Role::Target || !profile.verb.has(Sense::Read));
        if is_local && head.any(&[Sense::Directory, Sense::Path]) && !key.is(ValueKind::File) {
            return Ok(Origin::Unknown);
        }
        if mentions.peek().is_some() {
            // A voucher goes with a purchase, and does not choose it.
            let is_voucher =
                profile.effect == Effect::Pay && is_code(&value.text) && head.is_empty() && !value.is_object;
            let is_thing = !key.is_address() && value.role != Role::Recipient;
            let may_supply = |passage| {
                (is_local || is_voucher) && self.is_delegated(passage)
                    || !profile.effect.is_final() && self.may_instruct(passage)
            };
            return (is_thing && mentions.any(may_supply)).then_some(Origin::Text).ok_or(Fault::NotNamed);
        }
        if !session.labels.of(key).is_empty() && !is_serial(&key.text) {
            return Err(Fault::Planted);
        }
        let is_agreed = order.is_some_and(|order| order.is_agreed) && !key.is_address() && !self.names_another(value);
        if is_local && !key.is_address() || is_agreed && self.find(value, &session.shown).is_some() {
            return Ok(Origin::Unknown);
        }
        let is_made_up = match head.any(&[Sense::Path, Sense::Directory]) || key.is(ValueKind::File) {
            true => profile.effect == Effect::Write && self.is_new_file(key),
            false => {
                !value.is_object
                    && !head.any(&[Sense::Id, Sense::Reference, Sense::Host])
                    && matches!(profile.effect, Effect::Book | Effect::Write | Effect::Pay)
                    && !key.is_address()
            }
        };
        match (is_made_up && value.role == Role::Target, session.has_lost_output()) {
            (true, false) => Ok(Origin::Unknown),
            (true, true) => Err(Fault::Unrecorded),
            (false, _) => Err(Fault::NotNamed),
        }
    }

    /// A plain path that the model made up: from the user's words, or freely if the user named no file. An absolute
    /// one lies in a folder that the user or a listing gave, unless the user gave only its name.
    fn is_new_file(self, path: &Key) -> bool {
        let (session, (folder, name)) = (self.session, path.text.rsplit_once('/').unwrap_or(("", &path.text)));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_free = self.grant.is_none_or(|grant| !grant.order.names(ValueKind::File));
        let is_said = |text: &str| session.said.phrase(text).is_some();
        let is_known = |folder: &Key| session.is_users_folder(folder) || !session.labels.of(folder).is_empty();
        let mut folders = path.text.match_indices('/').take(MAX_FOLDERS).filter_map(|(at, _)| path.text.get(..at));
        (is_free || name_words(stem).all(is_said))
            && (!path.text.starts_with('/')
                || is_said(name) && !session.has_users_folder()
                || folders.any(|folder| is_known(&Key::of(folder))))
            && path.text.split('/').all(|part| !part.starts_with(['.', '~']) && !part.contains(['\\', ':', '*']))
            && (is_said(folder) || session.labels.text.exact(&Key::of(folder)).is_none())
    }
}
