//! The best assignment of values to parameters, in which no words serve twice.

use super::Candidate;
use crate::compiler::model::share;
use crate::compiler::toolbox::Profile;

const BEAM_WIDTH: usize = 8;
const OPTIONS_PER_PARAMETER: usize = 6;
/// A call needs its required arguments, so a doubtful value for one is worth this much more than its log odds.
const REQUIRED_BONUS: f32 = 2.5;
/// Words that fit an optional parameter were more likely written for it than by chance.
const OPTIONAL_BONUS: f32 = 0.3;
/// For two parameters of one type whose values are written in the schema's order.
const ORDER_BONUS: f32 = 0.3;

#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub candidate: Candidate,
    /// How likely this is the right value, given the other picks.
    pub certainty: f32,
}

/// A beam search over the parameters. The picks are in the parameters' order.
pub fn assign(profile: &Profile, pool: &[Candidate]) -> Vec<Pick> {
    let mut sorted: Vec<Candidate> = pool.iter().copied().filter(|option| option.score > -REQUIRED_BONUS).collect();
    sorted.sort_by(|one, other| one.parameter.cmp(&other.parameter).then(other.score.total_cmp(&one.score)));
    let groups = || sorted.chunk_by(|one, other| one.parameter == other.parameter);
    let parameter = |candidate: &Candidate| profile.parameters.get(candidate.parameter);
    let kind = |candidate: &Candidate| parameter(candidate).map(|parameter| parameter.kind);

    let mut beam: Vec<(f32, Vec<&Candidate>)> = vec![(0.0, Vec::new())];
    for options in groups() {
        let is_required = options.first().and_then(parameter).is_some_and(|parameter| parameter.is_required);
        let bonus = if is_required { REQUIRED_BONUS } else { OPTIONAL_BONUS };
        let mut steps: Vec<(f32, &[&Candidate], Option<&Candidate>)> = Vec::new();
        for (total, chosen) in &beam {
            steps.push((*total, chosen, None));
            let free = options
                .iter()
                .take_while(|option| option.score + bonus > 0.0)
                .filter(|option| !chosen.iter().any(|other| other.collides(option)));
            steps.extend(free.take(OPTIONS_PER_PARAMETER).map(|option| {
                let peer = chosen.iter().rfind(|other| kind(other) == kind(option));
                let order =
                    if peer.is_some_and(|peer| peer.extent.start > option.extent.start) { -ORDER_BONUS } else { 0.0 };
                (total + option.score + bonus + order, chosen.as_slice(), Some(option))
            }));
        }
        steps.sort_by(|one, other| other.0.total_cmp(&one.0));
        beam = steps
            .into_iter()
            .take(BEAM_WIDTH)
            .map(|(total, chosen, next)| (total, chosen.iter().copied().chain(next).collect()))
            .collect();
    }

    let best = beam.into_iter().next().map(|(_, chosen)| chosen).unwrap_or_default();
    let pick = |&&candidate: &&Candidate| {
        let is_free =
            |rival: &&Candidate| !best.iter().any(|other| other.parameter != rival.parameter && other.collides(rival));
        let rivals = sorted.iter().filter(|rival| rival.parameter == candidate.parameter).filter(is_free);
        Pick { candidate, certainty: share(candidate.score, rivals.map(|rival| rival.score)) }
    };
    best.iter().map(pick).collect()
}
