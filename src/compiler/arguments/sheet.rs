//! The scored candidates of one prompt, worked out once for each tool and clause that is asked about.

use rustc_hash::FxHashMap;

use super::{Candidate, Reading, describe_span, each_candidate};
use crate::compiler::model::{Features, Weights};
use crate::compiler::prompt::{Kind, Meaning, Prompt, Span};
use crate::compiler::toolbox::{Entry, Parameter};

/// A candidate below these log odds never wins.
const MIN_SCORE: f32 = -6.0;
/// Plain words whose own features score below this are offered to no parameter.
const MIN_PRIOR: f32 = -1.5;
/// What one prompt may cost, in comparisons of a token with an allowed value.
const MAX_WORK: usize = 2_000_000;
/// What a token costs for each parameter, in the same unit.
const PARAMETER_WORK: usize = 16;

pub struct Sheet<'a> {
    pub prompt: &'a Prompt<'a>,
    weights: &'a Weights,
    blocks: FxHashMap<(usize, usize), Vec<Candidate>>,
    /// What each span scores by itself: for a text, and for a number.
    priors: Vec<[f32; 2]>,
    work: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(prompt: &'a Prompt<'a>, weights: &'a Weights) -> Self {
        let mut features = Features::default();
        let mut prior = |span: &Span, is_numeric: bool| {
            features.clear();
            if !is_numeric || !matches!(span.meaning, Meaning::Text) {
                describe_span(span, is_numeric, &mut features);
            }
            weights.score(&features)
        };
        let priors = prompt.spans.iter().map(|span| [prior(span, false), prior(span, true)]).collect();
        Self { prompt, weights, priors, blocks: FxHashMap::default(), work: 0 }
    }

    /// The values that a clause offers to a tool's parameters.
    pub fn candidates(&mut self, entry: Entry, clause: usize) -> &[Candidate] {
        self.blocks.entry((entry.index, clause)).or_insert_with(|| {
            let width: usize =
                entry.profile.parameters.iter().map(|parameter| PARAMETER_WORK + parameter.choices.len()).sum();
            self.work += width * self.prompt.words(clause).len();
            let mut found = Vec::with_capacity(16);
            if self.work <= MAX_WORK {
                let prior = |span: usize, is_numeric: bool| {
                    self.priors.get(span).map_or(0.0, |&[text, number]| if is_numeric { number } else { text })
                };
                let is_plain = |span: &Span| span.kind >= Kind::Title && span.categories.is_empty();
                let is_hopeless =
                    |span| prior(span, false) < MIN_PRIOR && self.prompt.spans.get(span).is_some_and(is_plain);
                each_candidate(self.prompt, entry.profile, clause, is_hopeless, |candidate, features| {
                    let mut score = self.weights.score(features);
                    if let Reading::Span(span) | Reading::Fraction(span) = candidate.reading {
                        score += prior(
                            span,
                            entry.profile.parameters.get(candidate.parameter).is_some_and(Parameter::is_numeric),
                        );
                    }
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
