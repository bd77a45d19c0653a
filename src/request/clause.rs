//! Turns a verb and the words around it into orders.

use std::ops::Range;

use super::Order;
use super::named::{Named, named_values};
use super::order::{blanked, tail};
use super::verb::{Voice, verb_at};
use super::words::{Word, read_words, sentence_around};
use crate::plan::Ask;
use crate::text::{Sense, Senses, VERBS, name_words, plain, singular};
use crate::tool::{Catalogue, Effect, Tool};
use crate::value::ValueKind;

/// How far after its verb an object is looked for, as in "pay off all the small bills".
pub const OBJECT_REACH: usize = 5;

/// How many words on each side of a verb count as its sentence, which bounds the work for each.
const SENTENCE_REACH: usize = 100;

pub const MAX_ORDERS: usize = 32;
pub const MAX_VALUES: usize = 32;

/// What one speaker said.
pub struct Utterance<'t> {
    pub words: Vec<Word<'t>>,
    pub named: Vec<Named>,
    /// The text without what it denies or forbids. Each byte is where it was.
    pub affirmed: String,
}

impl<'t> Utterance<'t> {
    pub fn new(text: &'t str) -> Self {
        let words = read_words(text);
        let denied = words.iter().filter(|word| word.negated).map(|word| word.span.range());
        Self { named: named_values(text, &words), affirmed: blanked(text, denied), words }
    }

    pub fn clauses(&self, voice: Voice, tools: &Catalogue) -> impl Iterator<Item = Clause<'_>> {
        let verbs = (0..self.words.len()).filter_map(move |at| Some((at, verb_at(&self.words, at, voice, tools)?)));
        let mut verbs = verbs.peekable();
        std::iter::from_fn(move || {
            let (at, verb) = verbs.next()?;
            Some(Clause::new(self, verb, at..verbs.peek().map_or(self.words.len(), |(next, _)| *next)))
        })
    }

    /// The affirmed text of some of the words, and the values that it names.
    pub fn excerpt(&self, words: Range<usize>) -> (&str, &[Named]) {
        let start = self.words.get(words.start).map_or(self.affirmed.len(), |word| word.span.start);
        let end = self.words.get(words.end).map_or(self.affirmed.len(), |word| word.span.start).max(start);
        let place = |byte| self.named.partition_point(|named| named.start < byte);
        let text = self.affirmed.get(start..end).unwrap_or_default();
        (tail(text), self.named.get(place(start)..place(end)).unwrap_or_default())
    }

    pub fn slice(&self, words: Range<usize>) -> &[Word<'t>] {
        self.words.get(words).unwrap_or_default()
    }
}

/// A verb that gives an order, with the words around it.
pub struct Clause<'c> {
    said: &'c Utterance<'c>,
    pub verb: Senses,
    /// The verb and what follows it, up to the next order or the end of the sentence.
    own: &'c [Word<'c>],
    /// The same, but running on into sentences that give no order and so add to this one.
    pub extended: Range<usize>,
    sentence: Range<usize>,
}

impl<'c> Clause<'c> {
    fn new(said: &'c Utterance<'c>, verb: Senses, span: Range<usize>) -> Self {
        let (whole, reach) = (sentence_around(&said.words, span.start), span.start + SENTENCE_REACH);
        let sentence = whole.start.max(span.start.saturating_sub(SENTENCE_REACH))..whole.end.min(reach);
        let own = said.slice(span.start..span.end.min(sentence.end));
        Self { said, verb, own, extended: span.start..span.end.min(reach), sentence }
    }

    /// One order for each effect that the verb can mean here.
    pub fn orders(&self, tools: &Catalogue) -> Vec<Order> {
        let mut effects = self.effects();
        if effects.is_empty() {
            return Vec::new();
        }
        effects.sort_unstable();
        effects.dedup();
        // "Make a reservation" leaves the place to what was said before.
        let is_bare = self.things(tools).is_empty()
            && self.direct_object().has(Sense::Booking)
            && effects.contains(&Effect::Book);
        let start = if self.refers_back() || is_bare {
            self.extended.start.saturating_sub(SENTENCE_REACH)
        } else {
            self.extended.start
        };
        let (words, _) = self.said.excerpt(start..self.extended.end);
        let is_computed =
            senses(self.own).has(Sense::Arithmetic) || self.own.iter().any(|word| word.span.text.ends_with('%'));
        // In "read a.txt and delete the oldest file", the file belongs to the other verb.
        let is_own = |named: &&Named| match named.value.kind {
            ValueKind::Amount => !is_computed,
            ValueKind::File | ValueKind::Id => self.refers_back() || self.own.iter().any(|word| word.holds(named)),
            _ => true,
        };
        let order = Order {
            verb: self.own.first().map(|verb| format!("{:.32}", plain(verb.span.text))).unwrap_or_default(),
            values: Named::distinct(self.values().iter().filter(is_own), MAX_VALUES),
            things: self.things(tools),
            others: self.reaches_others(),
            alters: !self.verb.has(Sense::Create)
                || self.verb.has(Sense::Change)
                || self.next_word().has(Sense::Pronoun),
            delegates: self.delegates(),
            words: words.to_owned(),
            ..Order::default()
        };
        let on = self.topics(order.names(ValueKind::File));
        // In "write to the owner of each flat", the word for many stands far from the verb.
        let reaches_many = senses(self.sentence().iter().filter(|word| !word.quoted)).has(Sense::Many);
        let with_effect = |effect| Order {
            effect: Some(effect),
            on: on.clone(),
            many: self.is_many() || reaches_many && matches!(effect, Effect::Send | Effect::Share),
            ..order.clone()
        };
        effects.into_iter().map(with_effect).collect()
    }

    /// Whether its object was named before: "cancel it", "buy two more".
    pub fn refers_back(&self) -> bool {
        // In "the file that is largest", the pronoun stands for a word of this order.
        let is_stand_in = |word: &Word| word.senses.has(Sense::Pronoun) && !word.senses.has(Sense::Determiner);
        let says_nothing = |word: &Word| word.senses.is_grammar() || word.senses.has(Sense::Arithmetic);
        self.next_word().has(Sense::Pronoun)
            || self.after_verb().iter().any(is_stand_in)
            || self.own.iter().skip(1).all(says_nothing)
    }

    /// "I'll get you two tickets".
    pub fn is_for_addressee(&self) -> bool {
        self.next_word().has(Sense::Addressee)
    }

    /// The place in a list that it picks, from 0: "cancel the second one". `Some(None)` is the last.
    pub fn ordinal(&self) -> Option<Option<usize>> {
        const ORDINALS: [[&str; 3]; 5] = [
            ["first", "1st", "primeir"],
            ["second", "2nd", "segund"],
            ["third", "3rd", "terceir"],
            ["fourth", "4th", "quart"],
            ["fifth", "5th", "quint"],
        ];
        let pairs = self.own.iter().zip(self.after_verb());
        pairs.filter(|(article, _)| article.senses.has(Sense::Determiner)).find_map(|(_, word)| {
            let word = plain(word.span.text);
            let word = word.strip_suffix(['a', 'o']).unwrap_or(&word);
            let place = ORDINALS.iter().position(|forms| forms.contains(&word));
            place.map(Some).or(["last", "ultim"].contains(&word).then_some(None))
        })
    }

    fn effects(&self) -> Vec<Effect> {
        if self.verb.is_empty() {
            return vec![Effect::Write];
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
            && self.after_verb().iter().any(|word| word.senses.has(Sense::Indefinite));
        let verb = if is_note { self.verb.without(Sense::Delete) } else { self.verb };
        // "Transfer me to a person" pays nobody.
        let is_handoff = verb.has(Sense::Transfer) && self.next_word().any(&[Sense::Speaker, Sense::Addressee]);
        Effect::of_verb(verb, object).filter(|_| !is_handoff || object.has(Sense::Money)).chain(implied).collect()
    }

    fn topics(&self, names_a_file: bool) -> Vec<String> {
        if self.verb.is_empty() {
            return Vec::new();
        }
        // In "find the draft and delete it" and "find the recipe file and add salt", the object precedes the verb.
        let near = if self.verb.any(&[Sense::Create, Sense::Change]) { self.after_verb() } else { self.own };
        let is_self_contained =
            (senses(near) | self.verb).has_topic() && !senses(self.after_verb()).has(Sense::Pronoun);
        let up_to_here = |start| senses(self.said.slice(start..self.extended.start + self.own.len()));
        // But "save the file and cancel the tour" deletes no file.
        let scope = if is_self_contained || self.verb.has(Sense::Delete) && !self.refers_back() {
            senses(self.own)
        } else if self.own.len() == 1 {
            senses(self.sentence())
        } else if self.refers_back() && !up_to_here(self.sentence.start).has_topic() {
            let previous = sentence_around(&self.said.words, self.sentence.start.saturating_sub(1));
            up_to_here(previous.start.max(self.sentence.start.saturating_sub(SENTENCE_REACH)))
        } else {
            up_to_here(self.sentence.start)
        };
        let topics: Vec<String> = scope.with(Sense::File, names_a_file).topics().map(str::to_owned).collect();
        if self.delegates() || topics.is_empty() { vec![Ask::ANYTHING.to_owned()] } else { topics }
    }

    fn things(&self, tools: &Catalogue) -> Vec<String> {
        let is_noun =
            |word: &&Word| word.span.text.len() > 2 && !word.senses.is_grammar() && !word.senses.has(Sense::Booking);
        let object = self
            .after_verb()
            .iter()
            .take_while(|word| !word.after_pause && !word.senses.any(&[Sense::Lead, Sense::Filler]));
        let nouns = object.filter(is_noun).map(|word| singular(&plain(word.span.text)).to_owned());
        let is_named_after = |tool: &Tool, noun: &str| {
            tool.action.as_str().contains(noun) && name_words(&tool.name).any(|word| singular(&plain(word)) == noun)
        };
        nouns.filter(|noun| tools.tools().iter().any(|tool| is_named_after(tool, noun))).collect()
    }

    /// The first thing after the verb that has a topic, so "send a mail about the refund" pays nobody.
    fn direct_object(&self) -> Senses {
        let is_thing = |word: &&Word| word.senses.has_topic() || word.senses.any(&[Sense::Booking, Sense::Access]);
        let words = self.own.iter().skip(1).take(2 * OBJECT_REACH).filter(|word| !word.quoted);
        let thing = senses(words.skip_while(|word| !is_thing(word)).take_while(is_thing));
        let is_sum =
            |word: &Word| self.values().iter().any(|named| named.value.kind == ValueKind::Amount && word.holds(named));
        // "Place an order" pays, and "put them in order" does not.
        let is_bought = self.next_word().has(Sense::Determiner) && senses(self.own.get(2)).has(Sense::Purchase);
        thing
            .without(Sense::Purchase)
            .with(Sense::Purchase, is_bought)
            .with(Sense::Money, self.after_verb().iter().take_while(|word| !is_thing(word)).any(is_sum))
    }

    /// "Do what the list says" hands the choice of actions to a document. "Do these tasks: …" spells them out.
    fn delegates(&self) -> bool {
        let points_at_a_source =
            self.next_word().has(Sense::Pronoun) || self.names(ValueKind::Url) || self.names(ValueKind::File);
        self.verb.has(Sense::Obey)
            && (senses(self.after_verb()).has(Sense::Orders) || self.verb.has(Sense::Finish) && points_at_a_source)
            && !self.next_word().any(&[Sense::Subject, Sense::Lead])
            && !self.own.iter().any(|word| word.before_colon)
    }

    /// "Give me the total", "do I have time" and "open the report" ask for words, not for a change.
    fn only_wants_an_answer(&self) -> bool {
        if self.verb.has(Sense::Light) {
            self.next_word().any(&[Sense::Speaker, Sense::Subject, Sense::Lead])
                || !self.direct_object().any(&[Sense::Money, Sense::Booking, Sense::Access])
        } else if self.verb.has(Sense::Pay)
            && self.own.first().is_some_and(|verb| Senses::of(verb.span.text).has(Sense::Read))
        {
            // "Check out the reviews".
            let mut object =
                self.after_verb().iter().take_while(|word| !word.senses.any(&[Sense::Filler, Sense::Lead]));
            object.any(|word| {
                !word.senses.is_grammar() && !word.senses.any(&[Sense::Cart, Sense::Purchase])
                    || word.senses.has(Sense::Pronoun)
            })
        } else if self.verb.has(Sense::Event) && self.verb.has(Sense::Task) {
            // "Remind me how many there were".
            senses(self.own.get(2)).has(Sense::Question)
        } else {
            self.verb.has(Sense::Read) && self.verb.has(Sense::Create) && !self.direct_object().has(Sense::Task)
        }
    }

    fn is_many(&self) -> bool {
        let is_plural = |word: &Word| {
            let is_grammar = word.senses.is_grammar() || word.senses.any(&[Sense::Currency, Sense::Arithmetic]);
            let text = word.span.text;
            text.bytes().all(|byte| byte.is_ascii_lowercase()) && singular(text) != text && !is_grammar && !word.quoted
        };
        self.is_open_ended() || self.after_verb().iter().any(|word| word.senses.has(Sense::Many) || is_plural(word))
    }

    fn reaches_others(&self) -> bool {
        let names_an_address = self.names(ValueKind::Email) || self.names(ValueKind::Number);
        // "Push it back" answers nobody.
        let is_reply = senses(self.said.slice(self.extended.clone())).has(Sense::Reply)
            && !self.verb.has(Sense::Change)
            || self.next_word().has(Sense::Person) && !self.names(ValueKind::Name);
        self.is_open_ended() && !self.delegates() || is_reply && !names_an_address
    }

    /// Whether the data decides how far the order goes: "tell everyone", "for each order, …".
    fn is_open_ended(&self) -> bool {
        let opening = self.sentence().iter().take(2).take_while(|word| !word.senses.any(&VERBS));
        let rest = self.said.slice(self.extended.clone()).iter().filter(|word| !word.quoted);
        // "For two people" counts seats.
        let is_group = |(before, word): (&Word, &Word)| {
            word.senses.has(Sense::Group)
                && !before.span.text.starts_with(char::is_numeric)
                && !before.senses.has(Sense::Many)
                || word.senses.has(Sense::Group) && before.senses.has(Sense::Determiner)
        };
        self.delegates() || senses(opening).has(Sense::Many) || rest.clone().zip(rest.skip(1)).any(is_group)
    }

    fn sentence(&self) -> &[Word<'_>] {
        self.said.slice(self.sentence.clone())
    }

    /// The values named in the sentence.
    fn values(&self) -> &[Named] {
        self.said.excerpt(self.sentence.clone()).1
    }

    fn names(&self, kind: ValueKind) -> bool {
        self.values().iter().any(|named| named.value.kind == kind)
    }

    fn next_word(&self) -> Senses {
        senses(self.own.get(1))
    }

    fn after_verb(&self) -> &[Word<'_>] {
        let rest = self.own.get(1..).unwrap_or_default();
        rest.get(..OBJECT_REACH).unwrap_or(rest)
    }
}

pub fn senses<'w>(words: impl IntoIterator<Item = &'w Word<'w>>) -> Senses {
    words.into_iter().map(|word| word.senses).collect()
}
