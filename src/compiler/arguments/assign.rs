//! The best assignment of values to parameters, in which no words serve twice.

use std::ops::Range;

use super::Candidate;
use crate::compiler::model::share;
use crate::compiler::toolbox::{Parameter, Profile};

const BEAM_WIDTH: usize = 8;
const OPTIONS_PER_PARAMETER: usize = 6;
/// A call needs its required arguments, so a doubtful value for one is worth this much more than its log odds.
const REQUIRED_BONUS: f32 = 3.0;
/// Words that fit an optional parameter were more likely written for it than by chance.
const OPTIONAL_BONUS: f32 = 0.3;
/// For a value that is written before that of an earlier parameter of its type, or of its twin such as `side1`.
const ORDER_COST: f32 = 0.4;
const TWIN_ORDER_COST: f32 = 2.0;
/// For a value that is clauses away from all the others.
const DISTANCE_COST: f32 = 0.5;

#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub candidate: Candidate,
    /// How likely this is the right value, given the other picks.
    pub certainty: f32,
}

/// A beam search over the parameters. The picks are in the parameters' order.
pub fn assign(profile: &Profile, pool: &[Candidate]) -> Vec<Pick> {
    let option_gain = |option: &Candidate| {
        let is_required = profile.parameters.get(option.parameter).is_some_and(|parameter| parameter.is_required);
        option.score + if is_required { REQUIRED_BONUS } else { OPTIONAL_BONUS }
    };
    let mut sorted: Vec<Candidate> = Vec::with_capacity(pool.len());
    sorted.extend(pool.iter().filter(|option| option.score > -REQUIRED_BONUS));
    sorted.sort_by(|one, other| one.parameter.cmp(&other.parameter).then(other.score.total_cmp(&one.score)));
    let groups = sorted.chunk_by(|one, other| one.parameter == other.parameter);
    let groups = groups.map(|options| options.split_at(options.partition_point(|option| option_gain(option) > 0.0)).0);

    // Each partial assignment is a score and a run of `chosen`.
    let mut chosen: Vec<&Candidate> = Vec::with_capacity(BEAM_WIDTH * profile.parameters.len());
    let mut beam: Vec<(f32, Range<usize>)> = Vec::with_capacity(BEAM_WIDTH);
    beam.push((0.0, 0..0));
    let mut steps: Vec<(f32, Range<usize>, Option<&Candidate>)> = Vec::with_capacity(4 * BEAM_WIDTH);
    for options in groups.filter(|options| !options.is_empty()) {
        for (total, run) in beam.drain(..) {
            let before = chosen.get(run.clone()).unwrap_or_default();
            let free = options.iter().filter(|option| !before.iter().any(|other| other.collides(option)));
            let gain = |option| option_gain(option) - disorder(profile, before, option);
            steps.push((total, run.clone(), None));
            steps.extend(
                free.take(OPTIONS_PER_PARAMETER).map(|option| (total + gain(option), run.clone(), Some(option))),
            );
        }
        steps.sort_by(|one, other| other.0.total_cmp(&one.0));
        for (total, run, next) in steps.drain(..).take(BEAM_WIDTH) {
            let first = chosen.len();
            chosen.extend_from_within(run);
            chosen.extend(next);
            beam.push((total, first..chosen.len()));
        }
    }

    let best = beam.first().and_then(|(_, run)| chosen.get(run.clone())).unwrap_or_default();
    let pick = |&&candidate: &&Candidate| {
        let is_free =
            |rival: &&Candidate| !best.iter().any(|other| other.parameter != rival.parameter && other.collides(rival));
        let rivals = sorted.iter().filter(|rival| rival.parameter == candidate.parameter).filter(is_free);
        Pick { candidate, certainty: share(candidate.score, rivals.map(|rival| rival.score)) }
    };
    best.iter().map(pick).collect()
}

/// What a value loses for where it stands, given the values of the parameters before its own.
fn disorder(profile: &Profile, before: &[&Candidate], option: &Candidate) -> f32 {
    let Some(own) = profile.parameters.get(option.parameter) else { return 0.0 };
    let stands_later = |is_peer: &dyn Fn(&Parameter) -> bool| {
        let peer = before.iter().rfind(|other| profile.parameters.get(other.parameter).is_some_and(is_peer));
        peer.is_some_and(|peer| peer.extent.start > option.extent.start)
    };
    let is_apart = !before.is_empty() && before.iter().all(|other| other.clause.abs_diff(option.clause) > 1);
    let order = match stands_later(&|other| other.family == own.family) {
        true => TWIN_ORDER_COST,
        false => ORDER_COST * f32::from(stands_later(&|other| other.kind == own.kind)),
    };
    order + DISTANCE_COST * f32::from(is_apart)
}
