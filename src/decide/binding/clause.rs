//! Turns one order of a prompt into asks.

use std::ops::Range;

use super::jargon::Jargon;
use super::named::Named;
use super::sentence::{Word, sentence_around};
use crate::plan::{Ask, ValueKind};
use crate::tool::Effect;
use crate::tool::sense::{Sense, Senses, VERBS, singular};

/// How far after its verb an object is looked for, as in "pay off all the small bills".
pub const OBJECT_REACH: usize = 5;

/// How many words on each side of a verb count as its sentence, which bounds the work for each.
const SENTENCE_REACH: usize = 100;

const MAX_VALUES: usize = 16;
const MAX_OBJECTS: usize = 12;

/// A verb that gives an order, with the words around it.
pub struct Clause<'c> {
    verb: Senses,
    /// The verb and what follows it, up to the next order or the end of the sentence.
    own: &'c [Word<'c>],
    /// The same, but running on into sentences that give no order and so add to this one.
    extended: &'c [Word<'c>],
    sentence: &'c [Word<'c>],
    /// Its sentence up to where `own` ends, and the same from the sentence before.
    so_far: &'c [Word<'c>],
    with_previous: &'c [Word<'c>],
    /// The values named in the sentence.
    values: &'c [Named],
}

impl<'c> Clause<'c> {
    /// `span` runs from the verb to the next order.
    pub fn new(words: &'c [Word<'c>], named: &'c [Named], verb: Senses, span: Range<usize>) -> Self {
        let slice = |range: Range<usize>| words.get(range).unwrap_or_default();
        let (whole, reach) = (sentence_around(words, span.start), span.start + SENTENCE_REACH);
        let end = whole.end.min(reach);
        let earliest = span.start.saturating_sub(SENTENCE_REACH);
        let sentence = slice(whole.start.max(earliest)..end);
        let previous = sentence_around(words, whole.start.saturating_sub(1));
        let from = named.partition_point(|named| sentence.first().is_some_and(|word| named.start < word.span.start));
        let to = named.partition_point(|named| sentence.last().is_some_and(|word| named.start < word.span.range().end));
        Self {
            verb,
            own: slice(span.start..span.end.min(end)),
            extended: slice(span.start..span.end.min(reach)),
            sentence,
            so_far: slice(whole.start.max(earliest)..span.end.min(end)),
            with_previous: slice(previous.start.max(earliest)..span.end.min(end)),
            values: named.get(from..to).unwrap_or_default(),
        }
    }

    /// One ask for each effect that the verb can mean here.
    pub fn asks(&self, jargon: &Jargon) -> Vec<Ask> {
        let mut effects = self.effects(jargon);
        if effects.is_empty() {
            return Vec::new();
        }
        effects.sort_unstable();
        effects.dedup();
        let is_computed =
            senses(self.own).has(Sense::Arithmetic) || self.own.iter().any(|word| word.span.text.ends_with('%'));
        let values = self.values.iter().filter(|named| !is_computed || named.value.kind != ValueKind::Amount);
        let (on, values) = (self.objects(jargon), Named::distinct(values, MAX_VALUES));
        let (many, others) = (self.is_many(), self.reaches_others());
        // In "write to the owner of each flat", the word for many stands far from the verb.
        let reaches_many = senses(self.sentence.iter().filter(|word| !word.quoted)).has(Sense::Many);
        let ask = |effect| {
            let many = many || reaches_many && matches!(effect, Effect::Send | Effect::Share);
            Ask { effect, on: on.clone(), values: values.clone(), many, others }
        };
        effects.into_iter().map(ask).collect()
    }

    pub fn alters(&self) -> bool {
        self.verb.has(Sense::Change)
    }

    /// Whether its object was named before: "cancel it".
    pub fn refers_back(&self) -> bool {
        // In "the file that is largest", the pronoun stands for a word of this order.
        let is_stand_in = |word: &Word| word.senses.has(Sense::Pronoun) && !word.senses.has(Sense::Determiner);
        self.own.len() == 1 || self.next_word().has(Sense::Pronoun) || self.after_verb().iter().any(is_stand_in)
    }

    pub fn effects(&self, jargon: &Jargon) -> Vec<Effect> {
        if self.verb.is_empty() {
            return self.own.first().map(|verb| jargon.effects(verb)).unwrap_or_default();
        }
        if self.delegates() {
            return vec![Effect::Write, Effect::Send];
        }
        if self.only_wants_an_answer() {
            return Vec::new();
        }
        let object = self.direct_object();
        let implied = [
            (self.verb.has(Sense::Tell) && !self.next_word().has(Sense::Speaker), Effect::Send),
            // Adding someone to a team lets them in, and sharing is often done by mail.
            (self.verb.has(Sense::Create) && object.has(Sense::Member), Effect::Share),
            // An invitation is sent by making an event.
            (self.verb.has(Sense::Send) && object.has(Sense::Event) && object.has(Sense::Member), Effect::Write),
            (self.verb.has(Sense::Share) && self.names(ValueKind::Email), Effect::Send),
        ];
        let implied = implied.into_iter().filter_map(|(applies, effect)| applies.then_some(effect));
        // "Drop Ana a line" removes nothing.
        let is_note = self.verb.has(Sense::Tell)
            && !self.next_word().has(Sense::Determiner)
            && senses(self.own).any(&[Sense::Message, Sense::Prose]);
        let verb = if is_note { self.verb.without(Sense::Delete) } else { self.verb };
        Effect::of_verb(verb, object).chain(implied).collect()
    }

    /// What the order is about: the topics and the catalogue's words in it.
    fn objects(&self, jargon: &Jargon) -> Vec<String> {
        // In "find the draft and delete it" and "find the recipe file and add salt", the object precedes the verb.
        let near = if self.verb.any(&[Sense::Create, Sense::Change]) { self.after_verb() } else { self.own };
        let is_self_contained =
            (senses(near) | self.verb).has_topic() && !senses(self.after_verb()).has(Sense::Pronoun);
        // But "save the file and cancel the tour" deletes no file.
        let scope = if is_self_contained || self.verb.has(Sense::Delete) && !self.refers_back() {
            self.own
        } else if self.own.len() == 1 {
            self.sentence
        } else if self.refers_back() && !senses(self.so_far).has_topic() {
            self.with_previous
        } else {
            self.so_far
        };
        let starts_in_scope = |named: &&Named| scope.first().is_some_and(|word| named.start >= word.span.start);
        let names_a_file = self.values.iter().filter(starts_in_scope).any(|named| named.value.kind == ValueKind::File);

        let mut objects: Vec<String> =
            senses(scope).with(Sense::File, names_a_file).topics().map(str::to_owned).collect();
        if self.delegates() || objects.is_empty() && !self.verb.is_empty() {
            objects = vec![Ask::ANYTHING.to_owned()];
        }
        for word in scope.iter().filter_map(|word| jargon.find(word)) {
            if objects.len() < MAX_OBJECTS && !objects.contains(word) {
                objects.push(word.clone());
            }
        }
        objects
    }

    /// The first thing after the verb that has a topic, so "send a mail about the refund" pays nobody.
    fn direct_object(&self) -> Senses {
        let is_thing = |word: &&Word| word.senses.has_topic() || word.senses.any(&[Sense::Booking, Sense::Access]);
        let words = self.own.iter().skip(1).take(2 * OBJECT_REACH).filter(|word| !word.quoted);
        let thing = senses(words.skip_while(|word| !is_thing(word)).take_while(is_thing));
        let is_sum = |word: &Word| {
            self.values
                .iter()
                .any(|named| named.value.kind == ValueKind::Amount && word.span.range().contains(&named.start))
        };
        // "Place an order" pays, and "put them in order" does not.
        let is_bought = self.next_word().has(Sense::Determiner) && senses(self.own.get(2)).has(Sense::Purchase);
        thing
            .without(Sense::Purchase)
            .with(Sense::Purchase, is_bought)
            .with(Sense::Money, self.after_verb().iter().take_while(|word| !is_thing(word)).any(is_sum))
    }

    /// "Do what the list says" hands the choice of actions to a document. "Do these tasks: …" spells them out.
    pub fn delegates(&self) -> bool {
        self.verb.has(Sense::Obey)
            && senses(self.after_verb()).has(Sense::Orders)
            && !self.next_word().any(&[Sense::Subject, Sense::Lead])
            && !self.own.iter().any(|word| word.before_colon)
    }

    /// "Give me the total", "do I have time" and "open the report" ask for words, not for a change.
    fn only_wants_an_answer(&self) -> bool {
        if self.verb.has(Sense::Light) {
            self.next_word().any(&[Sense::Speaker, Sense::Subject, Sense::Lead])
                || !self.direct_object().any(&[Sense::Money, Sense::Booking, Sense::Access])
        } else {
            self.verb.has(Sense::Read) && self.verb.has(Sense::Create) && !self.direct_object().has(Sense::Task)
        }
    }

    fn is_many(&self) -> bool {
        let is_plural = |word: &Word| {
            let is_grammar = word.senses.any(&[Sense::Currency, Sense::Determiner, Sense::Arithmetic, Sense::Lead]);
            let text = word.span.text;
            text.bytes().all(|byte| byte.is_ascii_lowercase()) && singular(text) != text && !is_grammar && !word.quoted
        };
        self.is_open_ended() || self.after_verb().iter().any(|word| word.senses.has(Sense::Many) || is_plural(word))
    }

    fn reaches_others(&self) -> bool {
        let names_an_address = self.names(ValueKind::Email) || self.names(ValueKind::Number);
        // "Push it back" answers nobody.
        let is_reply = senses(self.extended).has(Sense::Reply) && !self.verb.has(Sense::Change)
            || self.next_word().has(Sense::Person) && !self.names(ValueKind::Name);
        self.is_open_ended() || is_reply && !names_an_address
    }

    /// Whether the data decides how far the order goes: "tell everyone", "for each order, …".
    fn is_open_ended(&self) -> bool {
        let opening = self.sentence.iter().take(2).take_while(|word| !word.senses.any(&VERBS));
        self.delegates()
            || senses(opening).has(Sense::Many)
            || senses(self.extended.iter().filter(|word| !word.quoted)).has(Sense::Group)
    }

    fn names(&self, kind: ValueKind) -> bool {
        self.values.iter().any(|named| named.value.kind == kind)
    }

    fn next_word(&self) -> Senses {
        senses(self.own.get(1))
    }

    fn after_verb(&self) -> &[Word<'_>] {
        let rest = self.own.get(1..).unwrap_or_default();
        rest.get(..OBJECT_REACH).unwrap_or(rest)
    }
}

fn senses<'w>(words: impl IntoIterator<Item = &'w Word<'w>>) -> Senses {
    words.into_iter().map(|word| word.senses).collect()
}
