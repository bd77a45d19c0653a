//! The scored candidates of one prompt, worked out once for each tool and clause that is asked about.

use rustc_hash::FxHashMap;

use super::{Candidate, each_candidate};
use crate::compiler::model::Weights;
use crate::compiler::prompt::Prompt;
use crate::compiler::toolbox::Entry;

/// A candidate below these log odds never wins.
const MIN_SCORE: f32 = -6.0;
/// What one prompt may cost, in comparisons of a token with an allowed value.
const MAX_WORK: usize = 2_000_000;
/// What a token costs for each parameter, in the same unit.
const PARAMETER_WORK: usize = 16;

pub struct Sheet<'a> {
    pub prompt: &'a Prompt<'a>,
    weights: &'a Weights,
    blocks: FxHashMap<(usize, usize), Vec<Candidate>>,
    work: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(prompt: &'a Prompt<'a>, weights: &'a Weights) -> Self {
        Self { prompt, weights, blocks: FxHashMap::default(), work: 0 }
    }

    /// The values that a clause offers to a tool's parameters.
    pub fn candidates(&mut self, entry: Entry, clause: usize) -> &[Candidate] {
        self.blocks.entry((entry.index, clause)).or_insert_with(|| {
            let width: usize =
                entry.profile.parameters.iter().map(|parameter| PARAMETER_WORK + parameter.choices.len()).sum();
            self.work += width * self.prompt.words(clause).len();
            let mut found = Vec::new();
            if self.work <= MAX_WORK {
                each_candidate(self.prompt, entry.profile, clause, |candidate, features| {
                    let score = self.weights.score(features);
                    found.extend((score > MIN_SCORE).then_some(Candidate { score, ..candidate }));
                });
            }
            found
        })
    }

    /// Counts the work of comparing this many candidates with each other. `false` if that is too much.
    pub fn affords(&mut self, candidates: usize) -> bool {
        self.spend(candidates * candidates / PARAMETER_WORK)
    }

    /// Counts work. `false` if the prompt has now cost too much.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work += work;
        !self.is_exhausted()
    }

    /// Whether some candidates were never looked at, so that no plan can be trusted.
    pub fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK
    }
}
