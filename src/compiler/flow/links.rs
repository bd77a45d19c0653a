//! Links between calls that the prompt asks for: "save the result", "translate it", "the converted amount".

use super::pair::Pair;
use super::{SAME_NAME, name_match};
use crate::compiler::call::{Argument, Call, ValueOrigin};
use crate::compiler::lexicon::Class;
use crate::compiler::model::{Features, capped, probability};
use crate::compiler::prompt::{Extent, Prompt};
use crate::text::Symbol;

/// How many requests back a call may reach.
const REACH: usize = 6;

/// Links calls, which are in the order of their steps. `judge` gives the log odds that the second call takes an
/// argument from the first.
///
/// A call that refers to several results of one request with "each" becomes one call for each of them.
pub fn link<'a>(
    prompt: &Prompt,
    calls: Vec<Call<'a>>,
    max_calls: usize,
    mut judge: impl FnMut(&Call, &Call, &Features) -> f32,
) -> Option<Vec<Call<'a>>> {
    let mut linked: Vec<Call> = Vec::with_capacity(calls.len());
    for mut call in calls {
        let mut spread: Option<(Link, Vec<usize>)> = None;
        let mut sources = sources(&linked, &call);
        while let Some((at, link, score)) = best_link(prompt, &linked, &call, &sources, &mut judge) {
            let group = sources.remove(at);
            let Some((&first, source)) = group.first().and_then(|first| Some((first, linked.get(*first)?))) else {
                break;
            };
            let link = Link { score, ..link };
            if group.len() > 1 {
                spread = Some((link, group));
                break;
            }
            link.apply(&mut call, first, source);
        }
        match spread {
            // Two readings of the words that a link has replaced are one call.
            None if linked.last().is_some_and(|last| last.is_same(&call)) => {}
            None => linked.push(call),
            Some((link, group))
                if prompt.has(call.clause, Class::Distributive) || !call.entry.profile.makes_changes() =>
            {
                for index in group {
                    let mut copy = call.clone();
                    link.apply(&mut copy, index, linked.get(index)?);
                    linked.push(copy);
                }
            }
            // One write cannot take several results, and picking one of them would be a guess.
            Some((link, _)) => {
                call.arguments.retain(|argument| argument.parameter != link.parameter);
                linked.push(call);
            }
        }
        if linked.len() > max_calls {
            return None;
        }
    }
    Some(linked)
}

/// The earlier calls that `call` could refer to, the nearest first. Calls that one clause asks of one tool go together.
fn sources(earlier: &[Call], call: &Call) -> Vec<Vec<usize>> {
    let indices: Vec<(usize, &Call)> =
        earlier.iter().enumerate().filter(|(_, other)| other.request != call.request).collect();
    let groups = indices.chunk_by(|(_, one), (_, other)| (one.request, one.clause) == (other.request, other.clause));
    groups.rev().take(REACH).map(|group| group.iter().map(|&(index, _)| index).collect()).collect()
}

fn best_link(
    prompt: &Prompt,
    linked: &[Call],
    call: &Call,
    sources: &[Vec<usize>],
    judge: &mut impl FnMut(&Call, &Call, &Features) -> f32,
) -> Option<(usize, Link, f32)> {
    let earlier: Vec<&Call> = sources.iter().filter_map(|group| linked.get(*group.first()?)).collect();
    let pairs: Vec<Pair> = earlier.iter().map(|source| Pair::new(prompt, source, call)).collect();
    let best_echo = pairs.iter().map(|pair| pair.echo).fold(0.0, f32::max);
    let scored = pairs.iter().enumerate().filter_map(|(distance, pair)| {
        let (link, mut features) = pair.propose()?;
        features.case("distance", capped(distance, 2));
        features.add(Symbol::of("pronoun at").with(capped(distance, 1)), f32::from(pair.anaphor.is_some()));
        features.value("another is echoed", (best_echo - pair.echo).min(2.0));
        features.flag("most echoed", best_echo > 0.0 && pair.echo == best_echo);
        Some((distance, link, judge(pair.source, call, &features)))
    });
    scored.filter(|(.., score)| *score > 0.0).reduce(|best, other| if other.2 > best.2 { other } else { best })
}

#[derive(Debug, Clone)]
pub struct Link {
    pub parameter: usize,
    /// Into the earlier call's output.
    pub pointer: String,
    /// The words that refer to that output.
    pub extent: Option<Extent>,
    pub score: f32,
}

impl Link {
    /// Also takes from `source` each absent required argument that it returns by name.
    fn apply(&self, call: &mut Call, index: usize, source: &Call) {
        let argument = |parameter, pointer: &str| Argument {
            parameter,
            source: ValueOrigin::Output { call: index, pointer: pointer.to_owned() },
            extent: self.extent,
            score: self.score,
            certainty: probability(self.score),
        };
        call.set(argument(self.parameter, &self.pointer));
        let profile = source.entry.profile;
        for (other, parameter) in call.parameters().filter(|(_, parameter)| parameter.is_required) {
            let is_open = call.argument(other).is_none();
            let output = profile.outputs.iter().find(|output| name_match(parameter, profile, output) >= SAME_NAME);
            if let Some(output) = output.filter(|_| is_open) {
                call.set(argument(other, &output.pointer));
            }
        }
    }
}
