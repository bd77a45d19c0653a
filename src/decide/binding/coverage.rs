//! Which asks of the prompt a call falls under.

use std::cell::LazyCell;

use super::inquiry::Inquiry;
use super::role::Role;
use crate::plan::Ask;
use crate::tool::sense::{Sense, Senses, plain, singular};
use crate::tool::{Effect, words};

/// How many values of a call are compared with the prompt.
const MAX_COMPARED_VALUES: usize = 16;

impl<'i> Inquiry<'i> {
    /// The asks for the tool's effect, on the kind of thing that the tool is named after or on the call's very target.
    pub fn covering_asks(&self) -> Vec<&'i Ask> {
        let (purpose, name) = (self.purpose, self.call.tool.map_or(self.call.spelling, |tool| &tool.name));
        // Passwords, standing payments and tools that nothing explains must be asked for by name.
        let is_ordinary = purpose.understood && !purpose.about.any(&[Sense::Credential, Sense::Money]);
        let is_about = |thing: &String| {
            purpose.about.topics().any(|topic| topic == thing)
                || words(name).any(|word| singular(&plain(word)) == thing)
        };
        let has_described_target = LazyCell::new(|| self.has_described_target());
        let is_tied = LazyCell::new(|| self.uses_the_prompts_words() || self.has_undescribed_target());
        let covers = |ask: &&Ask| {
            if ask.effect != purpose.effect {
                return (ask.effect, purpose.effect) == (Effect::Pay, Effect::Write) && purpose.about.has(Sense::Cart);
            }
            if purpose.about.has(Sense::Credential) {
                return ask.on.iter().any(|thing| thing == "credential");
            }
            let is_vague = ask.on.iter().any(|thing| thing == Ask::ANYTHING);
            matches!(ask.effect, Effect::Send | Effect::Pay)
                || ask.on.iter().any(is_about)
                || is_ordinary && (is_vague || ask.effect == Effect::Write) && *has_described_target
                || is_ordinary && is_vague && (ask.many && ask.others || *is_tied)
        };
        self.prompt.plan.request.asks.iter().filter(covers).collect()
    }

    fn has_described_target(&self) -> bool {
        let targets = self.arguments.values.iter().filter(|value| value.role == Role::Target);
        self.cues.has_order(self.purpose.effect)
            && targets.take(MAX_COMPARED_VALUES).any(|target| self.is_described(target, self.purpose.effect))
    }

    /// "Cancel my 3 o'clock" describes no record by name, so any may be the one. But it deletes no file.
    fn has_undescribed_target(&self) -> bool {
        let is_users_verb = |word| Senses::of(word).has(Sense::Delete) && self.prompt.says(word);
        (self.purpose.effect != Effect::Delete || words(self.call.spelling).any(is_users_verb))
            && self.arguments.values.iter().any(|value| value.role == Role::Target)
            && self.cues.scopes(self.purpose.effect).any(|scope| !self.provenance.rivals().any(scope.near))
    }

    fn uses_the_prompts_words(&self) -> bool {
        self.arguments.values.iter().take(MAX_COMPARED_VALUES).any(|value| match value.role {
            Role::Label => self.prompt.shares_a_word(&value.text),
            Role::Recipient => self.prompt.shares_a_word(value.key.head()),
            _ => self.prompt.shares_most_words(&value.text),
        })
    }
}
