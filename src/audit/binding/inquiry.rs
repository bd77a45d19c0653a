//! The questions put to a call that is no node: was it asked for, who chose its values, and was it done already?

use super::argument::{Argument, Arguments};
use super::deeds::{Deed, Deeds};
use super::doubt::{Doubt, Fault};
use super::private::{Secret, Secrets};
use super::prompt::Prompt;
use super::provenance::Provenance;
use super::role::Role;
use crate::audit::Call;
use crate::plan::Ask;
use crate::tool::sense::{Sense, plain, singular};
use crate::tool::{Effect, Purpose, words};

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
    pub provenance: &'i Provenance,
    pub secrets: &'i Secrets,
    pub deeds: &'i Deeds,
}

impl<'i> Inquiry<'i> {
    pub fn new(
        call: &'i Call,
        prompt: Prompt<'i>,
        provenance: &'i Provenance,
        secrets: &'i Secrets,
        deeds: &'i Deeds,
    ) -> Self {
        let purpose = Purpose::of(call.spelling, call.tool, call.overrides);
        let name = call.tool.map_or(call.spelling, |tool| &tool.name);
        let asks = prompt.plan.request.asks.iter().filter(|ask| covers(ask, purpose, name)).collect();
        Self { call, purpose, arguments: Arguments::of(call, purpose), asks, prompt, provenance, secrets, deeds }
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
        self.purpose.effect == Effect::Read || !self.asks.is_empty()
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
            self.prompt.names(&value.key) || self.provenance.field(&value.key).is_some_and(|field| field.related)
        };
        match self.purpose.effect {
            Effect::Send | Effect::Share => !many && !is_new(),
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

/// Whether an ask is for the tool's effect, on the kind of thing that the tool is named after.
fn covers(ask: &Ask, purpose: Purpose, tool_name: &str) -> bool {
    if ask.effect != purpose.effect {
        return false;
    }
    // Passwords, standing payments and tools that nothing explains must be asked for by name.
    let is_ordinary = purpose.understood && !purpose.about.any(&[Sense::Credential, Sense::Money]);
    let is_about = |thing: &String| {
        thing == Ask::ANYTHING && is_ordinary
            || purpose.about.topics().any(|topic| topic == thing)
            || words(tool_name).any(|word| singular(&plain(word)) == thing)
    };
    if purpose.about.has(Sense::Credential) {
        return ask.on.iter().any(|thing| thing == "credential");
    }
    matches!(ask.effect, Effect::Send | Effect::Pay) || ask.on.iter().any(is_about)
}
