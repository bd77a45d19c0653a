//! Deals the values of one request out to calls.

use std::collections::{BTreeMap, BTreeSet};

use super::Pick;
use crate::compiler::prompt::{Kind, Prompt};
use crate::compiler::toolbox::{Profile, Segment};

/// The value of one parameter in one call: one pick, or the items of a list.
type Items = Vec<Pick>;
/// One stretch of the prompt: for each parameter, the values that are listed side by side.
type Stretch = BTreeMap<usize, Vec<Items>>;

/// The picks of each call, or `None` if there would be more than `max_calls`.
///
/// A new stretch begins where a parameter gets another value, and takes what it does not state from the stretches
/// around it. Within a stretch, lists pair up if the prompt says `respectively` or their lengths tell, and otherwise
/// every combination is a call.
pub fn fan_out(prompt: &Prompt, profile: &Profile, mut picks: Vec<Pick>, max_calls: usize) -> Option<Vec<Vec<Pick>>> {
    picks.sort_by_key(|pick| pick.candidate.extent);
    deal_to_twins(prompt, profile, &mut picks);
    drop_several_items(profile, &mut picks);
    let mut stretches = stretches(prompt, profile, &picks);
    share_values(prompt, profile, &mut stretches);
    let says_respectively = prompt.tokens.iter().any(|token| token.reads("respectively"));
    let mut calls = Vec::new();
    for stretch in &stretches {
        calls.extend(combinations(stretch, says_respectively, max_calls.checked_sub(calls.len())?)?);
    }
    Some(calls)
}

/// `side1` and `side2` differ only by position, so the values of several calls go to them in turn.
fn deal_to_twins(prompt: &Prompt, profile: &Profile, picks: &mut [Pick]) {
    let family = |pick: &Pick| {
        profile
            .parameters
            .get(pick.candidate.parameter)
            .filter(|parameter| {
                (!parameter.is_list || pick.candidate.kind(prompt) == Some(Kind::Json)) && !parameter.is_closed
            })
            .map(|parameter| parameter.family)
    };
    let mut families: BTreeMap<_, Vec<&mut Pick>> = BTreeMap::new();
    for pick in picks {
        families.entry(family(pick)).or_default().push(pick);
    }
    for members in families.into_iter().filter(|(family, _)| family.is_some()).map(|(_, members)| members) {
        let mut twins: Vec<usize> = members.iter().map(|pick| pick.candidate.parameter).collect();
        twins.sort_unstable();
        twins.dedup();
        if members.len() > twins.len() && members.len().is_multiple_of(twins.len()) {
            members.into_iter().zip(twins.iter().cycle()).for_each(|(pick, &twin)| pick.candidate.parameter = twin);
        }
    }
}

/// A list of objects is filled with one item at most. Several would become several calls, so they are left missing.
fn drop_several_items(profile: &Profile, picks: &mut Vec<Pick>) {
    let is_in_item = |pick: &Pick| {
        profile
            .parameters
            .get(pick.candidate.parameter)
            .is_some_and(|parameter| parameter.path.contains(&Segment::Item))
    };
    let mut seen = BTreeSet::new();
    if !picks.iter().filter(|pick| is_in_item(pick)).all(|pick| seen.insert(pick.candidate.parameter)) {
        picks.retain(|pick| !is_in_item(pick));
    }
}

fn stretches(prompt: &Prompt, profile: &Profile, picks: &[Pick]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut current = Stretch::new();
    let mut previous: Option<&Pick> = None;
    let is_one_call = only_lists_repeat(profile, picks);
    for pick in picks {
        let candidate = &pick.candidate;
        let is_item = |pick: &Pick| pick.candidate.kind(prompt) != Some(Kind::Json);
        let is_list =
            profile.parameters.get(candidate.parameter).is_some_and(|parameter| parameter.is_list) && is_item(pick);
        let neighbour = previous.filter(|previous| previous.candidate.parameter == candidate.parameter);
        let is_listed =
            neighbour.is_some_and(|neighbour| prompt.are_listed(neighbour.candidate.extent, candidate.extent));
        let values = current.get_mut(&candidate.parameter);
        let is_same_clause =
            |items: &Items| items.last().is_some_and(|last| last.candidate.clause == candidate.clause && is_item(last));
        match values {
            Some(values)
                if is_list && values.last().is_some_and(is_same_clause) && (neighbour.is_some() || is_one_call) =>
            {
                values.last_mut().into_iter().for_each(|items| items.push(*pick));
            }
            Some(values) if is_listed => values.push(vec![*pick]),
            Some(values) => {
                // What this clause has said so far belongs with its value, not with that of an earlier clause.
                let clause_of = |values: &Vec<Items>| {
                    values.first().and_then(|items| items.first()).map(|first| first.candidate.clause)
                };
                let is_new_clause = clause_of(values) != Some(candidate.clause);
                let moved = current
                    .extract_if(.., |_, values| is_new_clause && clause_of(values) == Some(candidate.clause))
                    .collect();
                stretches.push(std::mem::replace(&mut current, moved));
                current.insert(candidate.parameter, vec![vec![*pick]]);
            }
            None => current.entry(candidate.parameter).or_default().push(vec![*pick]),
        }
        previous = Some(pick);
    }
    stretches.push(current);
    stretches
}

/// Whether every parameter that is no list has one value, as in "2 pears and 3 figs from the market".
fn only_lists_repeat(profile: &Profile, picks: &[Pick]) -> bool {
    let mut scalars = profile.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_list);
    scalars.all(|(index, _)| picks.iter().filter(|pick| pick.candidate.parameter == index).nth(1).is_none())
}

/// A value holds until another replaces it. One that is stated late also holds before, if it is required or follows
/// them all.
fn share_values(prompt: &Prompt, profile: &Profile, stretches: &mut [Stretch]) {
    let mut known = Stretch::new();
    let last = stretches.len().saturating_sub(1);
    let clause = |values: &Vec<Items>| Some(values.first()?.first()?.candidate.clause);
    let previous = stretches.iter().rev().nth(1);
    // A sentence that starts a call of its own keeps what it says to itself.
    let own_clause = stretches.last().zip(previous).and_then(|(own, previous)| {
        let own = own
            .iter()
            .filter(|(index, _)| previous.contains_key(index))
            .filter_map(|(_, values)| clause(values))
            .max()?;
        let between = prompt.clauses.get(previous.values().filter_map(clause).max()? + 1..=own)?;
        between.iter().any(|clause| clause.opens_sentence).then_some(own)
    });
    for (at, stretch) in stretches.iter().enumerate().rev() {
        for (&index, values) in stretch {
            let is_apart = |own: usize| {
                prompt
                    .clauses
                    .get(own + 1..=clause(values).unwrap_or(own))
                    .is_some_and(|between| between.iter().any(|clause| clause.opens_sentence))
            };
            if at == last && own_clause.is_none_or(is_apart)
                || profile.parameters.get(index).is_some_and(|parameter| parameter.is_required)
            {
                known.insert(index, values.clone());
            } else {
                known.remove(&index);
            }
        }
    }
    for stretch in stretches {
        known.append(stretch);
        stretch.clone_from(&known);
    }
}

fn combinations(stretch: &Stretch, says_respectively: bool, max_calls: usize) -> Option<Vec<Vec<Pick>>> {
    let mut lengths = stretch.values().map(Vec::len).filter(|&length| length > 1);
    let length = lengths.next().unwrap_or(1);
    let pairs_up = lengths.all(|other| other == length) && (says_respectively || length > 2);
    let count = if pairs_up {
        length
    } else {
        stretch.values().try_fold(1_usize, |count, values| count.checked_mul(values.len()))?
    };
    let call = |number: usize| {
        let mut rest = number;
        let chosen = stretch.values().rev().filter_map(|values| {
            let index = if pairs_up { number } else { rest } % values.len();
            rest /= values.len();
            values.get(index)
        });
        chosen.flatten().copied().collect()
    };
    (count <= max_calls).then(|| (0..count).map(call).collect())
}
