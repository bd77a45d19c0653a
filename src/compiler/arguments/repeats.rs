//! Further values for parameters that have one: the other items of a list, or the arguments of another call.

use super::comparison::Setting;
use super::{Candidate, Pick};
use crate::compiler::model::{Features, probability};
use crate::compiler::prompt::Prompt;
use crate::compiler::toolbox::Profile;

/// A candidate whose priority, in log odds, is below this is never asked about.
const MIN_PRIORITY: f32 = -2.0;
/// What a candidate gains for being listed with a value that was taken, and for being its own clause's choice.
const LISTED_BONUS: f32 = 4.0;
const LOCAL_BONUS: f32 = 1.0;

/// Asks `judge` about the candidates that `picks` left over, the likeliest first. It answers in log odds.
///
/// `local` is what each clause would give as a call of its own. Returns the probability of the least sure answer.
pub fn add_repeats(
    prompt: &Prompt,
    profile: &Profile,
    pool: &[Candidate],
    local: &[Candidate],
    picks: &mut Vec<Pick>,
    mut judge: impl FnMut(&[Pick], &Candidate, &Features) -> f32,
) -> f32 {
    let priority = |candidate: &Candidate| candidate.score + LOCAL_BONUS * f32::from(local.contains(candidate));
    let mut waiting = Waiting(pool.iter().map(|candidate| (priority(candidate), *candidate)).collect());
    picks.iter().for_each(|pick| waiting.settle(prompt, &pick.candidate));
    let contested = picks.iter().map(|pick| &pick.candidate).filter(|taken| waiting.rivals(taken));
    let setting = Setting::new(prompt, profile, local, contested.map(|taken| taken.parameter).collect());
    let mut certainty = 1.0_f32;
    while let Some(candidate) = waiting.pop() {
        let Some(features) = setting.describe(&candidate, picks) else { continue };
        let score = judge(picks, &candidate, &features);
        certainty = certainty.min(probability(score.abs()));
        if score > 0.0 {
            picks.push(Pick { candidate, certainty: probability(score) });
            waiting.settle(prompt, &candidate);
        }
    }
    certainty
}

/// The candidates that were not asked about yet, each with its priority.
struct Waiting(Vec<(f32, Candidate)>);

impl Waiting {
    /// Drops the candidates whose words are now taken, and moves up those that are listed with them.
    fn settle(&mut self, prompt: &Prompt, taken: &Candidate) {
        self.0.retain(|(_, candidate)| !taken.collides(candidate));
        for (priority, candidate) in &mut self.0 {
            if candidate.parameter == taken.parameter && candidate.is_listed_with(prompt, taken) {
                let is_alike = taken.kind(prompt) == candidate.kind(prompt);
                // Its own score only tells it from the other readings of the same words.
                *priority =
                    candidate.score.max(taken.score - 1.0) + LISTED_BONUS + f32::from(is_alike) + 0.1 * candidate.score;
            }
        }
    }

    /// Whether the parameter has another candidate that is nearly as good.
    fn rivals(&self, taken: &Candidate) -> bool {
        const MARGIN: f32 = 3.0;
        let bar = (taken.score - MARGIN).max(0.0);
        self.0.iter().any(|(_, other)| other.parameter == taken.parameter && other.score > bar)
    }

    fn pop(&mut self) -> Option<Candidate> {
        let (at, &(priority, _)) =
            self.0.iter().enumerate().max_by(|(_, one), (_, other)| one.0.total_cmp(&other.0))?;
        (priority > MIN_PRIORITY).then(|| self.0.swap_remove(at).1)
    }
}
