//! Of the things that the session knows, is this the one that the user chose?

use super::Flow;
use crate::session::{Author, Grant, Label, Places, Record, Text, TextIndex};
use crate::text::{Sense, Senses, Symbol, Term, name_words, plain, singular, tokens};
use crate::tool::{CallValue, Role};
use crate::value::{Key, ValueKind, cited_ids, is_code, is_serial};

/// How many of the user's words are compared with records.
const MAX_CUES: usize = 96;
pub(super) const MAX_FOLDERS: usize = 16;

/// How a record answers to the user's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// They describe no record of its kind.
    Undescribed,
    /// Another record has all that it has of them, and more.
    Outdone,
    /// Others fit as well.
    Shared,
    Unique,
}

impl<'f> Flow<'f> {
    /// Whether the user named the value for this grant, agreed to it, or gave it afterwards.
    pub(super) fn is_users(self, value: &CallValue) -> bool {
        let said = self.find(value, &self.session.said);
        let Some(grant) = self.grant else { return said.is_some() };
        // Another clause of the same turn may give a recipient, but its file or id is its own.
        let first_turn =
            grant.turn + u32::from(value.role == Role::Target || grant.order.is_agreed || grant.id.turn < grant.turn);
        self.find(value, &grant.words().index).is_some() || said.is_some_and(|places| places.last >= first_turn)
    }

    /// Where a text that is trusted has this very value.
    pub(super) fn find(self, value: &CallValue, text: &TextIndex) -> Option<Places> {
        let key = &value.key;
        if is_serial(&key.text) && value.role == Role::Target {
            // The 13 of "May 13" does not name file 13.
            let is_rare = key.text.len() > 2 && self.cited(value, &self.session.labels.text).is_none();
            return self.cited(value, text).or_else(|| text.exact(key).filter(|_| is_rare));
        }
        // "In /srv/shop, fix src/cart.py" names /srv/shop/src/cart.py, and the other way round.
        let workspace = self.session.workspace.as_deref().map(Key::of);

        let splits = key.text.match_indices('/').take(MAX_FOLDERS).filter_map(|(at, _)| key.text.split_at_checked(at));
        let within = splits
            .filter(|(folder, _)| !key.is_address() && self.session.is_users_folder(&Key::of(folder)))
            .filter_map(|(_, rest)| rest.get(1..));
        let whole =
            workspace.iter().filter(|_| key.is(ValueKind::File)).map(|folder| format!("{}/{}", folder.text, key.text));
        text.exact(key).or_else(|| within.map(str::to_owned).chain(whole).find_map(|path| text.exact(&Key::of(&path))))
    }

    pub(super) fn cited(self, value: &CallValue, text: &TextIndex) -> Option<Places> {
        let labels = name_words(self.call.name()).chain(name_words(&value.path)).map(singular);
        text.cited(&value.key.text, self.topics_of(value), labels.filter(|word| !Senses::of(word).is_grammar()))
    }

    /// Whether the grant names another value of this one's kind.
    pub(super) fn names_another(self, value: &CallValue) -> bool {
        let Some(order) = self.grant.map(|grant| &grant.order).filter(|order| !order.others) else { return false };
        let labels = &self.session.labels;
        let is_alike = |id: &str| match (labels.of(&Key::of(id)), labels.of(&value.key)) {
            (named @ [_, ..], own @ [_, ..]) => {
                named.iter().any(|one| own.iter().any(|other| one.is_in_the_same_field_as(*other)))
            }
            _ => shape(id) == shape(&value.key.text),
        };
        match value.key.kind {
            Some(kind @ (ValueKind::Email | ValueKind::Number | ValueKind::File)) => order.names(kind),
            _ if value.role == Role::Recipient && !is_code(&value.text) => {
                order.names(if self.call.profile.effect.is_final() { ValueKind::Number } else { ValueKind::Email })
                    && !order.is_agreed
            }
            _ => is_code(&value.key.text) && !self.is_detail(value) && order.named(ValueKind::Id).any(is_alike),
        }
    }

    /// Whether it is an id that only goes with the thing that the user chose, as a payment method goes with a booking.
    pub(super) fn is_detail(self, value: &CallValue) -> bool {
        let argument = |value: &'f CallValue| value.path.split(['[', '.']).next().unwrap_or_default();
        let is_id = |value: &CallValue| value.head().any(&[Sense::Id, Sense::Reference]);
        let mut ids = self.values.steering().filter(|value| is_id(value));
        let Some(subject) = ids.clone().find(|id| id.is_object && !id.path.contains('.')).or_else(|| ids.next()) else {
            return false;
        };
        is_id(value)
            && !value.path.starts_with(argument(subject))
            && self.find(subject, &self.session.said).or_else(|| self.find(subject, &self.session.shown)).is_some()
    }

    /// Whether the user's words pick out the value's record.
    pub(super) fn is_described(self, value: &CallValue) -> bool {
        self.fit(value) >= Fit::Shared || value.role == Role::Recipient && self.is_named_party(&value.key)
    }

    /// Whether the grant has a name that only this address bears.
    pub(super) fn is_named_party(self, party: &Key) -> bool {
        // What the assistant showed counts for a yes, and for "send it to her".
        let points_back =
            |grant: &&Grant| grant.order.is_agreed || Senses::of_name(&grant.order.words).has(Sense::Person);
        let is_shown = |name: &str| {
            self.grant.filter(points_back).is_some_and(|grant| grant.shown().index.phrase(name).is_some())
                && Senses::of(name).is_empty()
                && self.session.labels.is_sole_bearer(name, party)
        };
        self.session.names_bearer(party) || party.names().any(|name| is_shown(&name))
    }

    /// The labels that speak for a value in this argument. A field of an unknown name speaks only for its namesake.
    pub(super) fn labels_of(self, value: &'f CallValue) -> impl Iterator<Item = (Label, &'f Record)> + Clone {
        let (labels, topics) = (&self.session.labels, self.topics_of(value));
        let is_fit = move |name: &str| {
            let head = Senses::of_head(name);
            let is_for_it = match value.key.is_address() {
                true => {
                    (head | Senses::of_name(name)).any(&[Sense::Party, Sense::Sender, Sense::Link, Sense::Host])
                        || value.role == Role::Target && !head.is_empty()
                }
                false => !head.is_empty() && !head.any(&[Sense::Setting, Sense::Amount]),
            };
            let own = || name_words(&value.path).chain(name_words(self.call.name())).filter(|word| word.len() > 2);
            is_for_it || name_words(name).any(|word| own().any(|own| singular(&plain(own)) == singular(&plain(word))))
        };
        let fitting = labels
            .of(&value.key)
            .iter()
            .filter(move |label| label.author != Author::Outsider && is_fit(labels.field_name(**label)));
        fitting
            .filter_map(|label| Some((*label, labels.record(*label)?)))
            .filter(move |(_, record)| record.topics.may_be(topics))
    }

    /// By the grant's own words, or else by those that the assistant showed.
    pub(super) fn fit(self, value: &CallValue) -> Fit {
        let Some(grant) = self.grant else { return Fit::Undescribed };
        let fit = |(text, source): (&Text, &String)| {
            let cues = self.cues(text, source, value);
            self.labels_of(value).map(|(_, record)| self.fit_of(record, &cues)).max()
        };
        if self.session.labels.of(&value.key).is_empty() {
            return Fit::Undescribed;
        }
        let texts = [(grant.words(), &grant.order.words), (grant.shown(), &grant.order.shown)];
        texts.into_iter().filter_map(fit).find(|fit| *fit != Fit::Undescribed).unwrap_or(Fit::Undescribed)
    }

    fn fit_of(self, record: &Record, cues: &[Symbol]) -> Fit {
        let (own, lacking): (Vec<Symbol>, Vec<Symbol>) = cues.iter().partition(|cue| record.has(**cue));
        let has_rival = |cues: &[Symbol]| {
            cues.iter()
                .any(|cue| self.session.labels.rivals(record, *cue).any(|rival| own.iter().all(|own| rival.has(*own))))
        };
        let is_named = own.iter().any(|cue| record.names.contains(cue));
        // Of several things that are meant, each has only its own words.
        let is_one_of_many = !own.is_empty() && self.grant.is_some_and(|grant| grant.order.many);
        match (has_rival(&lacking) && !is_one_of_many, is_named) {
            (true, _) => Fit::Outdone,
            (false, false) => Fit::Undescribed,
            (false, true) => {
                if has_rival(&own) {
                    Fit::Shared
                } else {
                    Fit::Unique
                }
            }
        }
    }

    /// The words that could describe a record. In "forward the last mail to Rui", neither "forward" nor "Rui" does.
    fn cues(self, text: &Text, source: &str, value: &CallValue) -> Vec<Symbol> {
        let parties =
            self.values.with_role(Role::Recipient).filter(|_| value.role != Role::Recipient).take(MAX_FOLDERS);
        let spent = name_words(self.call.name()).chain(parties.flat_map(|party| name_words(party.key.head())));
        let spent: Vec<Symbol> =
            spent.chain(self.grant.map(|grant| &*grant.order.verb)).map(|word| Term::of(word).stem).collect();
        let codes = tokens(source)
            .filter(|token| is_code(token.text))
            .chain(cited_ids(source, tokens(source)).map(|(id, _)| id));
        let mut cues: Vec<Symbol> =
            codes.map(|code| Symbol::of(&plain(code.text))).chain(text.cues.iter().copied()).collect();
        cues.retain(|cue| !spent.contains(cue));
        cues.truncate(MAX_CUES);
        cues
    }

    /// What kind of record a value stands for, if its form could stand for several.
    fn topics_of(self, value: &CallValue) -> Senses {
        let own = Senses::of_name(&value.path).only_topics();
        match is_serial(&value.text) {
            true if own.is_empty() => self.call.profile.about.only_topics(),
            true => own,
            false => Senses::default(),
        }
    }
}

/// Ids of one kind have one length, or start with the same letters.
fn shape(id: &str) -> (usize, &str) {
    let start = id.split(['-', '_']).next().filter(|start| start.len() < id.len());
    start.map_or((id.len(), ""), |start| (0, start))
}
