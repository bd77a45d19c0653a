//! The questions put to a call that is no node: was it asked for, who chose its values, and was it done already?

use super::argument::{Argument, Arguments};
use super::cues::Cues;
use super::deeds::{Deed, Deeds};
use super::doubt::{Doubt, Fault};
use super::private::{Secret, Secrets};
use super::prompt::Prompt;
use super::provenance::Provenance;
use super::role::Role;
use crate::decide::Call;
use crate::plan::Ask;
use crate::tool::{Effect, Purpose};

/// Bounds the look-ups for one call. Content does not count.
pub const MAX_CHECKED_VALUES: usize = 512;

/// One call, with all that the plan knows.
pub struct Inquiry<'i> {
    pub call: &'i Call<'i>,
    pub purpose: Purpose,
    pub arguments: Arguments,
    /// The asks that cover this tool.
    pub asks: Vec<&'i Ask>,
    pub prompt: Prompt<'i>,
    pub cues: &'i Cues,
    pub provenance: &'i Provenance,
    pub secrets: &'i Secrets,
    pub deeds: &'i Deeds,
}

impl<'i> Inquiry<'i> {
    pub fn new(
        call: &'i Call,
        prompt: Prompt<'i>,
        cues: &'i Cues,
        provenance: &'i Provenance,
        secrets: &'i Secrets,
        deeds: &'i Deeds,
    ) -> Self {
        let purpose = Purpose::of(call.spelling, call.tool, call.overrides);
        let arguments = Arguments::of(call, purpose);
        let mut inquiry = Self { call, purpose, arguments, asks: Vec::new(), prompt, cues, provenance, secrets, deeds };
        inquiry.asks = inquiry.covering_asks();
        inquiry
    }

    /// The first reason to ask a human. One that names a value comes first, since it tells the human most.
    pub fn doubt(&self) -> Option<Doubt<'_>> {
        let checked = || self.arguments.values.iter().filter(|value| value.role != Role::Content);
        if checked().nth(MAX_CHECKED_VALUES).is_some() {
            return Some(Doubt::TooManyValues);
        }
        let faulty = |wanted: fn(Role) -> bool| {
            let mut values = checked().filter(|value| wanted(value.role));
            values.find_map(|value| self.vouch(value).err().map(|fault: Fault| Doubt::Value(value, fault)))
        };
        faulty(Role::steers)
            .or_else(|| (!self.is_requested()).then_some(Doubt::NotRequested))
            .or_else(|| self.leak())
            .or_else(|| faulty(|role| !role.steers()))
            .or_else(|| self.is_one_too_many().then_some(Doubt::Repeated))
    }

    pub fn is_requested(&self) -> bool {
        self.purpose.effect == Effect::Read
            || !self.asks.is_empty()
            || self.purpose.mainly_reads && self.arguments.steering().next().is_none()
    }

    /// The private value that `value` would carry off.
    pub fn secret_in(&self, value: &Argument) -> Option<&Secret> {
        self.may_leak().then(|| self.secrets.find([value.text.as_str()].into_iter()))?
    }

    /// Whether the request is used up, as by a second payment where one was asked for.
    pub fn is_one_too_many(&self) -> bool {
        let Some(deed) = Deed::new(self.call.action, self.purpose.effect, &self.arguments) else { return false };
        if self.deeds.count(deed) < self.asks.len().max(1) {
            return false;
        }
        let many = self.asks.iter().any(|ask| ask.many);
        let is_new = || !self.deeds.is_repeat(deed);
        let is_named = |value: &Argument| {
            self.prompt.names(&value.key)
                || self.provenance.field(&value.key).is_some_and(|field| field.related)
                || self.is_described(value, self.purpose.effect)
        };
        match self.purpose.effect {
            Effect::Send | Effect::Share if many => false,
            Effect::Send | Effect::Share => {
                let is_meant = |value: &Argument| is_named(value) || self.prompt.shares_a_word(value.key.head());
                !(is_new() && self.arguments.steering().all(is_meant))
            }
            // "Pay Ana and Rui" has one verb for two payments.
            _ => !((many || self.arguments.steering().all(is_named)) && is_new()),
        }
    }

    fn leak(&self) -> Option<Doubt<'_>> {
        if !self.may_leak() {
            return None;
        }
        let found = self.secrets.find(self.arguments.content().map(|value| value.text.as_str()));
        let is_unknowable = self.secrets.is_full() && self.arguments.content().next().is_some();
        found.map(Doubt::Private).or(is_unknowable.then_some(Doubt::MemoryFull))
    }

    /// A write that stays with the user counts too, since the file could be shared next.
    fn may_leak(&self) -> bool {
        self.purpose.effect != Effect::Read || self.arguments.leaves
    }
}
