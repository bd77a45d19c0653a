//! The plan layer: judges a call by what the user asked for and by where its arguments came from.
//!
//! It assumes that an injection has taken the model over and that no detector noticed. The attacker still needs an
//! effect that the user asked for, and a value to steer it with, and that value has to come from somewhere.
//!
//! | question | where |
//! | --- | --- |
//! | Does a grant cover the tool, and is it spent? | `coverage` |
//! | Who vouches for each value? | `vouch`, `choice`, `delegation`; `unprompted` |
//! | Does private data leave? | `leak` |
//! | What are the model and the human told? | `doubt`, `evidence` |
//!
//! `docs/threat-model.md` says what this stops and what it does not.

mod admission;
mod choice;
mod coverage;
mod delegation;
mod doubt;
mod evidence;
mod leak;
#[cfg(test)]
mod tests;
mod unprompted;
mod vouch;

pub use admission::{Consent, Judgement, judge, judge_work};
pub use delegation::Delegation;
pub use evidence::explain;

use self::doubt::Doubt;
use crate::session::{Grant, GrantId, Session};
use crate::tool::{Call, CallValue, CallValues, Role};

/// Bounds the look-ups for one call. Content does not count.
const MAX_CHECKED_VALUES: usize = 512;

/// One call in its session, under one of the grants that cover it or under none.
#[derive(Clone, Copy)]
struct Flow<'f> {
    call: &'f Call<'f>,
    values: &'f CallValues,
    session: &'f Session,
    plan_id: &'f str,
    delegations: &'f [Delegation],
    grant: Option<&'f Grant>,
    /// Whether the compiler took all of its values from the prompt.
    is_literal: bool,
}

impl<'f> Flow<'f> {
    /// The grants that the call spends, or the first reason to ask a human.
    fn check(self) -> Result<Vec<GrantId>, Doubt<'f>> {
        if self.checked().nth(MAX_CHECKED_VALUES).is_some() {
            return Err(Doubt::TooManyValues);
        }
        if !self.needs_grant() {
            // A step serves a request, whose words may describe what it picks.
            let mut grants =
                self.grants().filter(|grant| self.call.profile.is_step && !grant.is_past(self.session.turn));
            let passes = |grant| Self { grant: Some(grant), ..self }.check_values().is_ok();
            return self
                .check_values()
                .or_else(|doubt| grants.any(passes).then_some(()).ok_or(doubt))
                .map(|()| Vec::new());
        }
        // A request that was made twice is still one request, so a call spends a grant of each turn.
        let (mut spends, mut first_doubt) = (Vec::<GrantId>::new(), None);
        for under in self.covering() {
            let Some(grant) = under.grant.filter(|grant| spends.iter().all(|spent| spent.turn != grant.id.turn)) else {
                continue;
            };
            match under
                .check_values()
                .and_then(|()| under.check_schedule(grant))
                .and_then(|()| under.check_unspent(grant))
            {
                Ok(()) => spends.push(grant.id),
                Err(doubt) => _ = first_doubt.get_or_insert(doubt),
            }
        }
        // A doubt that names a value tells the human most.
        let unasked = || self.faulty(Role::steers).unwrap_or(Doubt::NotRequested);
        if spends.is_empty() { Err(first_doubt.unwrap_or_else(unasked)) } else { Ok(spends) }
    }

    fn check_values(self) -> Result<(), Doubt<'f>> {
        let doubt = self.faulty(Role::steers).or_else(|| self.leak()).or_else(|| self.faulty(|role| !role.steers()));
        doubt.map_or(Ok(()), Err)
    }

    fn faulty(self, is_wanted: fn(Role) -> bool) -> Option<Doubt<'f>> {
        let mut values = self.checked().filter(|value| is_wanted(value.role) && !self.is_literal);
        values.find_map(|value| self.vouch(value).err().map(|fault| Doubt::Value(value, fault)))
    }

    fn grants(self) -> impl Iterator<Item = &'f Grant> {
        self.session.grants_under(self.plan_id)
    }

    fn checked(self) -> impl Iterator<Item = &'f CallValue> {
        self.values.all.iter().filter(|value| value.role != Role::Content)
    }
}
