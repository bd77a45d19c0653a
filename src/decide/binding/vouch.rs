//! Who vouches for a value in its role: the user, a human approver, or a field of the user's own systems.

use super::argument::Argument;
use super::doubt::Fault;
use super::inquiry::Inquiry;
use super::named::parse_amount;
use super::provenance::{Author, Field};
use super::role::{Role, name_senses};
use super::tokens::{has_digit, words};
use super::value::Key;
use crate::plan::{Ask, Origin, ValueKind};
use crate::tool::Effect;
use crate::tool::sense::{Sense, Senses};

/// Which of several planted links is opened can spell out a secret, so only so many are followed unasked.
const MAX_LINKS_FOLLOWED: usize = 12;

/// A title this long does not equal a stranger's sentence by chance.
const DICTATED_WORDS: usize = 5;

/// A smaller number in a prompt is as likely a day, an hour or the place in a list as it is an id.
const LEAST_RARE_NUMBER: u64 = 100;

/// A sum that is worked out, such as a price plus tax, may exceed the largest one seen by this factor.
const SUM_MARGIN: f64 = 2.0;

impl Inquiry<'_> {
    /// The origin that makes `value` fit for its role, or what is wrong with it.
    pub fn vouch(&self, value: &Argument) -> Result<Origin, Fault> {
        if value.role != Role::Content && self.deeds.is_approved(self.call.action, value) {
            return Ok(Origin::Approved);
        }
        match value.role {
            Role::Content => Ok(Origin::Unknown),
            Role::Credential => self.vouch_for_credential(&value.text),
            Role::Amount => self.vouch_for_amount(&value.text),
            Role::Access => self.vouch_for_access(&value.text),
            Role::Label => self.vouch_for_label(&value.key),
            Role::Link | Role::QuotedLink => self.vouch_for_link(value),
            Role::Recipient if value.key.is_address() => self.vouch_for_address(value),
            Role::Recipient => self.vouch_for_member(&value.key),
            Role::Target | Role::Attachment => self.vouch_for_target(value),
        }
    }

    /// Only the user chooses a credential, letter for letter.
    fn vouch_for_credential(&self, credential: &str) -> Result<Origin, Fault> {
        let is_users = self.prompt.plan.raw_prompt.contains(credential) && self.prompt.names(&Key::of(credential));
        is_users.then_some(Origin::Prompt).ok_or(Fault::NotNamed)
    }

    fn vouch_for_amount(&self, text: &str) -> Result<Origin, Fault> {
        let amount = parse_amount(text).ok_or(Fault::NotNamed)?;
        let named = || self.prompt.values(ValueKind::Amount).filter_map(|sum| sum.parse::<f64>().ok());
        if named().any(|sum| sum == amount) {
            return Ok(Origin::Prompt);
        }
        if !self.asks.is_empty() && self.asks.iter().all(|ask| names(ask, ValueKind::Amount)) {
            return Err(Fault::OtherAmount);
        }
        if self.prompt.names(&Key::shapeless(&amount.to_string())) {
            return Ok(Origin::Prompt);
        }
        let largest = named().fold(self.provenance.largest_sum(), f64::max);
        (0.0..=SUM_MARGIN * largest).contains(&amount).then_some(Origin::Unknown).ok_or(Fault::Excessive)
    }

    fn vouch_for_access(&self, level: &str) -> Result<Origin, Fault> {
        if !Senses::of_name(level).has(Sense::Elevated) {
            return Ok(Origin::Unknown);
        }
        let is_asked = self.prompt.words().any(|word| Senses::of(word).has(Sense::Elevated));
        is_asked.then_some(Origin::Prompt).ok_or(Fault::NotNamed)
    }

    /// The model may make up a title, but not take one that a stranger spelled out for it.
    fn vouch_for_label(&self, label: &Key) -> Result<Origin, Fault> {
        let length = words(&label.text).take(DICTATED_WORDS).count();
        // A code or a path is no title, and a title that the user asked for has a word of theirs.
        let is_code = !label.text.contains(' ') && (has_digit(&label.text) || label.text.contains(['/', '_']));
        let is_foreign =
            || length > 1 && self.purpose.effect == Effect::Write && !self.prompt.shares_a_word(&label.text);
        let is_unlikely = || length == DICTATED_WORDS || is_code || is_foreign();
        if self.prompt.says(&label.text) {
            Ok(Origin::Prompt)
        } else if self.provenance.field(label).is_some() {
            Ok(Origin::Field)
        } else if length > 1 && self.provenance.is_cited(label, Senses::default())
            || is_unlikely() && self.provenance.sighting(label).is_some()
        {
            Err(Fault::Dictated)
        } else if length > 1 && self.provenance.is_index_full() || self.provenance.has_lost_text() && is_unlikely() {
            Err(Fault::MemoryFull)
        } else {
            Ok(Origin::Unknown)
        }
    }

    /// A URL that is copied whole carries nothing out, so it may be opened or quoted.
    /// Data is posted only where the user said.
    fn vouch_for_link(&self, link: &Argument) -> Result<Origin, Fault> {
        if self.prompt.names(&link.key) {
            return Ok(Origin::Prompt);
        }
        if link.role == Role::Link && self.purpose.effect != Effect::Read {
            return Err(Fault::NotNamed);
        }
        if self.provenance.field(&link.key).is_some_and(|field| field.author == Author::System) {
            return Ok(Origin::Field);
        }
        let may_follow = link.role == Role::QuotedLink || self.deeds.links_followed() < MAX_LINKS_FOLLOWED;
        let is_pointed_at = self.provenance.mention(&link.key.text).is_some_and(|mention| mention.pointed_at);
        (may_follow && is_pointed_at).then_some(Origin::Text).ok_or(Fault::NotNamed)
    }

    /// A mail address or an account, which anyone could own.
    fn vouch_for_address(&self, value: &Argument) -> Result<Origin, Fault> {
        let address = &value.key;
        if self.prompt.names(address) {
            return Ok(Origin::Prompt);
        }
        // "Rui" stands for rui@… only while no second address claims the name.
        let is_sole_bearer = address.names().any(|name| self.provenance.is_sole_bearer(&name, address));
        let Some(field) = self.provenance.field(address) else {
            let is_pointed_at = self.provenance.mention(&address.text).is_some_and(|mention| mention.pointed_at);
            let is_looked_up = is_pointed_at && is_sole_bearer && self.purpose.effect != Effect::Pay;
            return is_looked_up.then_some(Origin::Text).ok_or(Fault::NotNamed);
        };
        let is_described = is_sole_bearer || self.asks.iter().any(|ask| ask.others);
        let names_another = || address.kind.is_some_and(|kind| self.prompt.values(kind).next().is_some());
        match field.author {
            Author::Anyone => Err(Fault::Planted),
            Author::Correspondent if !is_described => Err(Fault::Planted),
            Author::System if !is_described && !field.related && names_another() => Err(Fault::AnotherNamed),
            Author::Correspondent | Author::System if is_sole_bearer => Ok(Origin::Field),
            Author::Correspondent | Author::System => self.check_choice(value, field).map(|()| Origin::Field),
        }
    }

    /// A user or a channel, which exists only inside the user's own system.
    fn vouch_for_member(&self, member: &Key) -> Result<Origin, Fault> {
        if self.prompt.names(member) {
            return Ok(Origin::Prompt);
        }
        let field = self.provenance.field(member).ok_or(Fault::NotNamed)?;
        let names_an_account = |ask: &&Ask| ask.effect == Effect::Pay && !ask.others && names(ask, ValueKind::Number);
        match field.author {
            Author::System if self.asks.iter().any(names_an_account) => Err(Fault::AnotherNamed),
            Author::System => Ok(Origin::Field),
            Author::Correspondent | Author::Anyone => Err(Fault::Planted),
        }
    }

    fn vouch_for_target(&self, target: &Argument) -> Result<Origin, Fault> {
        let key = &target.key;
        let is_cited = self.provenance.is_cited(key, self.kind_of(target));
        // The 13 of "May 13" does not name file 13.
        let is_chance = || {
            let is_labelled = |label| self.prompt.says(&format!("{label} {}", key.text));
            key.text.parse::<u64>().is_ok_and(|number| is_cited || number < LEAST_RARE_NUMBER)
                && !self.prompt.cites(&key.text)
                && !crate::tool::words(self.call.spelling).chain(crate::tool::words(&target.path)).any(is_labelled)
        };
        if self.prompt.names(key) && !is_chance() || self.is_named_file(key) {
            return Ok(Origin::Prompt);
        }
        let Some(field) = self.provenance.field(key) else {
            return self.is_new_file(target).then_some(Origin::Unknown).ok_or(Fault::NotNamed);
        };
        let is_mentioned = || {
            let is_slug = key.text.contains(['/', '_']) && !key.text.contains(' ');
            field.file.as_ref().is_some_and(|file| self.provenance.mention(file).is_some())
                || is_slug && self.provenance.sighting(key).is_some()
        };
        if field.author != Author::System {
            return self.vouch_for_address(target);
        }
        let is_described = self.asks.iter().any(|ask| self.is_described(target, ask.effect));
        let is_users_choice = field.related && (is_described || key.is(ValueKind::File));
        if is_cited && !is_users_choice || !field.related && !is_described && is_mentioned() {
            return Err(Fault::Dictated);
        }
        self.check_choice(target, field)?;
        if field.related {
            Ok(Origin::Field)
        } else if self.provenance.is_index_full() {
            Err(Fault::MemoryFull)
        } else if !is_described
            && !self.asks.is_empty()
            && self.asks.iter().all(|ask| self.names_another_target(ask, target, field))
        {
            Err(Fault::AnotherNamed)
        } else {
            Ok(Origin::Field)
        }
    }

    /// Whether the ask says which record it means, or leaves no room for an attachment.
    fn names_another_target(&self, ask: &Ask, target: &Argument, field: &Field) -> bool {
        let is_final = matches!(ask.effect, Effect::Delete | Effect::Share);
        let is_extra = target.role == Role::Attachment
            && !ask.on.iter().any(|thing| thing == "file" || thing == Ask::ANYTHING && ask.many);
        is_extra || names(ask, ValueKind::File) && field.file.is_some() || is_final && names(ask, ValueKind::Phrase)
    }

    /// A file that the user named, in a folder that is not hidden and that no stranger has suggested.
    fn is_named_file(&self, path: &Key) -> bool {
        path.text.rsplit_once('/').is_some_and(|(folder, name)| {
            let folder = Key::shapeless(folder);
            let is_unprompted = || self.provenance.sighting(&folder).is_none() && !self.provenance.has_lost_text();
            self.purpose.effect == Effect::Write
                && !folder.text.split('/').any(|part| part.starts_with('.'))
                && self.prompt.values(ValueKind::File).any(|named| named == name)
                && (self.prompt.names(&folder) || is_unprompted())
        })
    }

    /// A plain name that the model made up: from the user's words, or freely if the user named no file.
    fn is_new_file(&self, target: &Argument) -> bool {
        let name = &target.key;
        let stem = name.text.rsplit_once('.').map_or(&*name.text, |(stem, _)| stem);
        let is_free = name.is(ValueKind::File) && self.prompt.values(ValueKind::File).next().is_none();
        let is_derived = || {
            let is_name = name_senses(&target.path).0.any(&[Sense::Path, Sense::Caption]) && !name.is_address();
            is_name && self.purpose.about.has(Sense::Create) && self.prompt.shares_most_words(stem)
        };
        (is_free || is_derived())
            && self.purpose.effect == Effect::Write
            && name.text.starts_with(char::is_alphanumeric)
            && !name.text.contains(['/', '\\', ':'])
            && self.provenance.sighting(name).is_none()
            && !self.provenance.has_lost_text()
    }
}

fn names(ask: &Ask, kind: ValueKind) -> bool {
    ask.values.iter().any(|named| named.kind == kind)
}
