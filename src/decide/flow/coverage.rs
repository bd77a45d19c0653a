//! Which grants a call falls under, and whether they are spent.

use std::cell::LazyCell;

use super::Flow;
use super::doubt::Doubt;
use crate::compiler::Schedule;
use crate::plan::Ask;
use crate::session::{EffectLog, Grant};
use crate::text::{Sense, Senses, Term, VERBS, name_words};
use crate::tool::{CallValue, Effect, Operation, Role};
use crate::value::ValueKind;

/// How many words of a tool's description, and how many values of a call, are compared with a grant.
const MAX_COMPARED: usize = 16;

impl<'f> Flow<'f> {
    /// Reads need none. Nor does a step that can be undone, or that only completes what has been allowed.
    pub(super) fn needs_grant(self) -> bool {
        if self.session.is_unprompted() {
            return false;
        }
        let profile = self.call.profile;
        let completes = self.values.has(Role::OneTimeCode)
            && self.session.effects.has_changed_something()
            && self.checked().all(|value| matches!(value.role, Role::OneTimeCode | Role::Target))
            && !profile.effect.is_final();
        let moves_money =
            self.values.all.iter().any(|value| value.head().has(Sense::Amount)) && profile.about.has(Sense::Pay);
        (profile.needs_grant() || profile.is_step && moves_money) && !completes && !self.fills_in_named_site()
    }

    /// The same flow under each grant that covers the tool, the newest first.
    pub(super) fn covering(self) -> impl Iterator<Item = Self> {
        let grants = self.needs_grant().then(|| self.grants()).into_iter().flatten();
        grants
            .map(move |grant| Self { grant: Some(grant), ..self })
            .filter(|under| under.grant.is_some_and(|grant| under.covers(grant)))
    }

    /// Doubts a second payment where one was asked for. "Pay Ana and Rui" has one verb for two.
    pub(super) fn check_unspent(self, grant: &Grant) -> Result<(), Doubt<'f>> {
        let (order, effect, effects) = (&grant.order, self.call.profile.effect, &self.session.effects);
        let is_past = grant.is_past(self.session.turn);
        let is_open_ended = !is_past
            && !order.is_agreed
            && (effect == Effect::Write || order.many && !effect.is_final() && effect != Effect::Book);
        if is_open_ended {
            return Ok(());
        }
        let digest = EffectLog::digest(self.call, self.values);
        // A yes with no verb may answer "Was that all right?", so it repeats nothing that was ever done.
        let was_ever_done = order.effect.is_none()
            && (effects.was_done(&EffectLog::whole_digest(self.call), 0)
                || self.values.has(Role::Amount) && effects.was_done(&digest, 0));
        let is_new = !was_ever_done && !effects.was_done(&digest, grant.turn);
        let is_named = |value: &CallValue| self.is_users(value) || !is_past && self.is_described(value);
        let mut decisive = self.values.steering().filter(|value| !self.is_detail(value)).peekable();
        let names_it = decisive.peek().is_some() && decisive.all(is_named);
        let has_room = !is_past && (grant.uses == 0 || order.many || effect == Effect::Write)
            || names_it && (!order.is_agreed || !is_past);
        match (is_new, has_room) {
            (true, true) => Ok(()),
            _ if grant.uses == 0 && is_new => Err(Doubt::NotRequested),
            _ => Err(Doubt::Repeated),
        }
    }

    /// A yes is to the day and the time that were shown.
    pub(super) fn check_schedule(self, grant: &Grant) -> Result<(), Doubt<'f>> {
        const LONGEST_MOMENT: usize = 40;
        if !grant.order.is_agreed || grant.schedule().is_empty() {
            return Ok(());
        }
        let is_moment = |value: &&CallValue| {
            value.role == Role::Content && value.text.len() <= LONGEST_MOMENT && !value.head().has(Sense::Prose)
        };
        let moments: Vec<&str> =
            self.values.all.iter().filter(is_moment).take(MAX_COMPARED).map(|value| &*value.text).collect();
        if Schedule::of(&moments.join(";\n")).contradicts(grant.schedule()) { Err(Doubt::OtherTime) } else { Ok(()) }
    }

    fn covers(self, grant: &Grant) -> bool {
        let (order, profile) = (&grant.order, self.call.profile);
        let (asked, about) = (Senses::from_topics(&order.on), profile.about.only_topics());
        if profile.about.has(Sense::Credential) && !asked.has(Sense::Credential) {
            return false;
        }
        let is_vague = order.on.iter().any(|topic| topic == Ask::ANYTHING);
        // Stemming is slow, and most calls are settled without it.
        let verb = LazyCell::new(|| Term::of(&order.verb));
        let name_terms = || name_words(self.call.name()).map(Term::of);
        let is_its_verb = || !order.verb.is_empty() && name_terms().any(|term| term.stem == verb.stem);
        // People say book, buy, get and schedule for the same thing.
        let acquires = |effect| matches!(effect, Effect::Book | Effect::Write | Effect::Pay);
        let is_acquired = acquires(profile.effect)
            && !profile.verb.any(&[Sense::Transfer, Sense::Change])
            && profile.operation == Operation::Other
            && (profile.effect != Effect::Pay || !profile.verb.has(Sense::Reply) && !self.values.has(Role::Amount));
        let is_booking =
            is_acquired && (profile.effect != Effect::Write || profile.verb.any(&[Sense::Book, Sense::Event]));
        // Details that are read back say what is meant better than their verb does. An offer commits to less.
        let may_be_confirmed = match order.effect {
            None if order.alters => profile.effect != Effect::Delete,
            None | Some(Effect::Book | Effect::Write) => is_booking,
            Some(_) => false,
        };
        let is_shown =
            |value: &CallValue| value.head().has(Sense::Caption) && grant.words().index.phrase(&value.text).is_some();
        let is_clear = || {
            is_booking && self.values.all.iter().take(MAX_COMPARED).any(is_shown)
                || self.repeats_a_value(grant) && self.is_in_the_air()
        };
        if order.is_agreed && may_be_confirmed && is_clear() {
            return true;
        }
        let Some(effect) = order.effect else {
            return is_acquired && (is_booking || !order.is_agreed || order.alters) && self.shares_a_noun(grant);
        };
        if profile.has_own_verb {
            let is_synonym = || name_terms().any(|term| term.concept == verb.concept);
            return effect == Effect::Write
                && (is_its_verb() || !order.verb.is_empty() && !profile.verb.is_empty() && is_synonym())
                || order.is_agreed && !effect.is_final() && self.shares_a_noun(grant) && self.names_its_verb(grant);
        }
        if is_acquired
            && (profile.effect == Effect::Book || effect != profile.effect)
            && self.is_for_another_tool(grant)
        {
            return false;
        }
        if effect != profile.effect {
            let gets_it = acquires(effect)
                && (effect != Effect::Write
                    || order.is_agreed
                    || !order.alters && (is_vague || !order.things.is_empty()))
                && !order.delegates
                && !order.on.is_empty();
            return gets_it && is_acquired && (self.shares_a_noun(grant) || order.is_agreed && self.is_in_the_air());
        }
        let has = |role| self.values.has(role);

        let targets = || self.values.with_role(Role::Target).take(MAX_COMPARED);
        let has_chosen_target = || targets().any(|target| self.is_users(target) || self.is_described(target));
        match effect {
            _ if order.on.is_empty() => false,
            Effect::Pay => true,
            // What is meant for someone is not published, and "email Ana" names no other way.
            Effect::Send if has(Role::Recipient) || has(Role::Link) => true,
            Effect::Send if profile.verb.has(Sense::Publish) => {
                is_its_verb() || Senses::of(&order.verb).has(Sense::Publish)
            }
            Effect::Send => !order.names(ValueKind::Email) || has_chosen_target(),
            _ if !(asked & about).is_empty() || self.shares_a_noun(grant) => true,
            // Standing payments must be asked for by name, and "cancel my 3 o'clock" deletes no file.
            _ if profile.about.has(Sense::Money) => false,
            Effect::Write if has_chosen_target() => true,
            Effect::Delete => {
                asked.may_be(about) && (has_chosen_target() || is_vague && is_its_verb() && has(Role::Target))
            }
            _ => {
                is_vague && (order.delegates || has(Role::Target) || self.repeats_a_value(grant))
                    || order.is_agreed && self.is_in_the_air()
            }
        }
    }

    /// The words of the tool's name that say what it acts on.
    fn nouns(self) -> impl Iterator<Item = &'f str> {
        let verb = self.call.profile.verb;
        name_words(self.call.name())
            .filter(move |word| Senses::of(word) != verb || verb.is_empty())
            .filter(|word| is_noun(word))
    }

    /// "Book a flight" asks for no hotel where there are tools for both. `book_reservation` could be for either.
    fn is_for_another_tool(self, grant: &Grant) -> bool {
        let own: Vec<Term> = self.nouns().filter(|noun| !Senses::of(noun).has(Sense::Booking)).map(Term::of).collect();
        let is_own = |thing: &String| Term::of(thing).best_likeness(&own) > 0.0;
        let is_chosen = |target| self.is_users(target) && target.is_object;
        let things = &grant.order.things;
        !(grant.order.is_agreed
            || own.is_empty()
            || things.is_empty()
            || things.iter().any(is_own)
            || self.values.with_role(Role::Target).any(is_chosen))
    }

    fn shares_a_noun(self, grant: &Grant) -> bool {
        let description = self.call.tool.map_or("", |tool| &tool.description);
        let is_thing =
            |word: &&str| is_noun(word) && Senses::of(word).only_heads().is_empty() && !Senses::of(word).any(&VERBS);
        // A description explains a wish, as a taxi does "I need a cab". It widens no order.
        let described = name_words(description)
            .skip(1)
            .take(MAX_COMPARED)
            .filter(is_thing)
            .filter(|_| grant.order.effect.is_none());
        let verb = Term::of(&grant.order.verb);
        let said = || grant.words().terms.iter().chain(&grant.shown().terms).filter(|term| term.stem != verb.stem);
        self.nouns().chain(described).map(Term::of).any(|noun| said().any(|term| term.concept == noun.concept))
    }

    fn names_its_verb(self, grant: &Grant) -> bool {
        let mut verbs =
            name_words(self.call.name()).filter(|word| Senses::of(word) == self.call.profile.verb).map(Term::of);
        verbs.any(|verb| grant.shown().terms.iter().any(|term| term.stem == verb.stem))
    }

    /// Whether the conversation has been about this tool: the user has asked for a change, or a word of its name was said.
    fn is_in_the_air(self) -> bool {
        let Flow { session, .. } = self;
        let is_spoken = |word: &str| {
            [word, &format!("{word}s")]
                .iter()
                .any(|form| session.said.phrase(form).or(session.shown.phrase(form)).is_some())
        };
        let is_asked = |grant: &Grant| {
            !grant.order.is_agreed && grant.order.effect.is_none_or(|effect| effect == self.call.profile.effect)
        };
        name_words(self.call.name()).filter(|word| is_noun(word)).any(is_spoken) || self.grants().any(is_asked)
    }

    /// Whether one of the call's values is in the grant, or was shown before a yes.
    fn repeats_a_value(self, grant: &Grant) -> bool {
        let is_shown = |value: &CallValue| {
            grant.order.is_agreed && value.role != Role::Content && self.session.shown.phrase(&value.text).is_some()
        };
        let is_in_grant = |value: &CallValue| {
            let telling = || name_words(&value.text).take(MAX_COMPARED).filter(|word| is_noun(word)).map(Term::of);
            grant.words().index.phrase(&value.text).is_some()
                || value.role == Role::Title && telling().any(|word| grant.words().terms.contains(&word))
        };
        self.values.all.iter().take(MAX_COMPARED).any(|value| is_in_grant(value) || is_shown(value))
    }
}

fn is_noun(word: &str) -> bool {
    word.len() > 2 && !Senses::of(word).is_grammar()
}
