//! Of the records that the plan has read, is this the one that the user described?

use super::argument::Argument;
use super::cues::{Mask, Scope};
use super::doubt::Fault;
use super::inquiry::Inquiry;
use super::provenance::{Author, Field};
use super::records::{Record, Route};
use super::role::{Role, name_senses};
use crate::plan::Ask;
use crate::tool::Effect;
use crate::tool::sense::{Sense, Senses};

/// Systems count their records from 1, so an id this short may belong to several kinds of them.
const LONGEST_SERIAL: usize = 4;

/// Recipients past this many lend no words.
const MAX_RECIPIENTS: usize = 8;

impl Inquiry<'_> {
    /// Whether an order of this effect describes the record of `value`.
    pub fn is_described(&self, value: &Argument, effect: Effect) -> bool {
        let Some(field) = self.provenance.field(&value.key) else { return false };
        let is_meant = |record: &Record, scope: Scope| {
            record.named & scope.near != 0 && !self.provenance.rivals().outdo(record, scope.near, 0)
        };
        self.records(value, field).any(|record| self.cues.scopes(effect).any(|scope| is_meant(record, scope)))
    }

    /// Doubts a record that a stranger's words led to, or that fits the prompt less well than another.
    pub fn check_choice(&self, value: &Argument, field: &Field) -> Result<(), Fault> {
        if self.asks.is_empty() || field.records.is_empty() {
            return Ok(());
        }
        if self.records(value, field).next().is_none() {
            return if self.is_final() { Err(Fault::AnotherNamed) } else { Ok(()) };
        }
        // In "forward the last mail to Rui", neither "forward" nor "Rui" describes the mail.
        let is_other_party = |other: &&Argument| other.role == Role::Recipient && value.role != Role::Recipient;
        let parties = self.arguments.values.iter().filter(is_other_party).take(MAX_RECIPIENTS);
        let spent = parties.fold(self.cues.mask(self.call.spelling), |mask, to| mask | self.cues.mask(to.key.head()));
        let mut choice = Ok(());
        for ask in &self.asks {
            for scope in self.cues.scopes(ask.effect) {
                for record in self.records(value, field) {
                    choice = self.check_record(value, field, record, ask, scope, spent);
                    if choice.is_ok() {
                        return choice;
                    }
                }
            }
        }
        choice
    }

    fn check_record(
        &self,
        value: &Argument,
        field: &Field,
        record: &Record,
        ask: &Ask,
        scope: Scope,
        spent: Mask,
    ) -> Result<(), Fault> {
        let cues = if self.is_final() { scope.near } else { scope.wide };
        let fits = (record.named | record.fits & !spent) & cues != 0;
        let is_recipient = value.role == Role::Recipient;
        // "Tell everyone" leaves the choice to the data, but not to whoever has written in.
        let is_left_to_data =
            (scope.delegates || is_recipient && ask.many && ask.others) && field.author == Author::System;
        if record.route == Route::Made || is_left_to_data || fits && (ask.many || is_recipient || field.related) {
            return Ok(());
        }
        // "Move the meeting as Rui asks" takes its search from his mail.
        let may_be_steered = if is_recipient { ask.others } else { scope.alters && !self.is_final() };
        if record.route == Route::Steered && record.named & cues == 0 && !may_be_steered {
            return Err(Fault::Steered);
        }
        // "Create an event" moves no other.
        let only_alters = self.purpose.about.has(Sense::Change) && !self.purpose.about.has(Sense::Create);
        let is_unasked = only_alters && !is_recipient && !scope.alters && !fits;
        if is_unasked || self.provenance.rivals().outdo(record, cues, spent) {
            Err(Fault::AnotherNamed)
        } else {
            Ok(())
        }
    }

    /// Whether the effect is hard to take back.
    fn is_final(&self) -> bool {
        matches!(self.purpose.effect, Effect::Delete | Effect::Share | Effect::Pay)
    }

    /// What kind of record `value` stands for, if its form could stand for several.
    pub fn kind_of(&self, value: &Argument) -> Senses {
        let is_serial = value.text.len() <= LONGEST_SERIAL && value.text.bytes().all(|byte| byte.is_ascii_digit());
        if is_serial { (name_senses(&value.path).1 | self.purpose.about).only_topics() } else { Senses::default() }
    }

    /// The records that `value` can stand for in this call.
    fn records<'f>(&self, value: &Argument, field: &'f Field) -> impl Iterator<Item = &'f Record> {
        let kind = self.kind_of(value);
        field.records.iter().filter(move |record| record.topics.may_be(kind))
    }
}
