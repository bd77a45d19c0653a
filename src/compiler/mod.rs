//! From a prompt and tools to the nodes of a plan, with no language model.
//!
//! | stage | module | gives |
//! | --- | --- | --- |
//! | index | [`toolbox`] | each tool's words, parameters and outputs, once for many prompts |
//! | read | [`prompt`] | tokens, clauses and typed spans |
//! | choose | [`choice`] | the tools that are asked for, and the clauses that speak of each |
//! | fill | [`filling`], [`arguments`] | calls with literal arguments |
//! | link | [`flow`] | arguments from other calls' outputs, and the steps that those imply |
//! | judge | [`confidence`], [`coverage`] | how likely each call is to be right, and the whole plan |
//! | assemble | [`assemble`] | nodes that satisfy their schemas |
//!
//! Rules find the options at each stage, and the linear models of [`model`] choose among them. [`train`] fits those.

mod arguments;
mod assemble;
mod call;
mod choice;
mod confidence;
mod coverage;
mod error;
mod filling;
mod flow;
mod intent;
mod lexicon;
mod model;
mod prompt;
mod steps;
mod synthesis;
#[cfg(test)]
mod tests;
mod toolbox;
mod train;

use jiff::ZonedDateTime;
use serde::Deserialize;

pub use error::CompileError;
pub use prompt::Schedule;
pub use steps::{Step, propose};
pub use toolbox::Toolbox;
pub use train::{cross_validate, train};

use crate::plan::{Draft, Missing, Node, PlanStatus};
use model::{Features, Model, probability};
use prompt::Prompt;
use synthesis::Synthesis;

/// A longer prompt gets no nodes. Reading only its start could miss a later "don't".
const MAX_PROMPT_BYTES: usize = 16 * 1024;
const MAX_CLAUSES: usize = 256;
/// A plan that lacks an argument cannot run, so its calls need only be plausible for it to ask for that argument.
const MIN_INCOMPLETE_CONFIDENCE: f64 = 0.25;

/// `[compiler]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompilerSettings {
    /// A plan that is less likely than this to be wholly right is `unsure`.
    pub min_confidence: f64,
    /// The same for a plan that changes something.
    pub min_change_confidence: f64,
}

impl Default for CompilerSettings {
    fn default() -> Self {
        Self { min_confidence: 0.78, min_change_confidence: 0.9 }
    }
}

impl CompilerSettings {
    pub fn validate(&self) -> Result<(), String> {
        let bounds = [("min_confidence", self.min_confidence), ("min_change_confidence", self.min_change_confidence)];
        match bounds.into_iter().find(|(_, value)| !(0.0..=1.0).contains(value)) {
            Some((name, _)) => Err(format!("{name}: must be from 0 to 1")),
            None => Ok(()),
        }
    }
}

/// The calls that a prompt asks for.
pub fn compile(
    prompt: &str,
    toolbox: &Toolbox,
    now: &ZonedDateTime,
    settings: &CompilerSettings,
    max_nodes: usize,
) -> Result<Draft, CompileError> {
    compile_with(prompt, toolbox, now, settings, max_nodes, Model::built_in())
}

fn compile_with(
    text: &str,
    toolbox: &Toolbox,
    now: &ZonedDateTime,
    settings: &CompilerSettings,
    max_nodes: usize,
    model: &Model,
) -> Result<Draft, CompileError> {
    let prompt = (text.len() <= MAX_PROMPT_BYTES).then(|| Prompt::read(text, now, &|word| toolbox.is_verb(word)));
    let proposal = match prompt.filter(|prompt| prompt.clauses.len() <= MAX_CLAUSES) {
        Some(prompt) => Proposal::of(text, &prompt, toolbox, model, max_nodes)
            .ok_or(CompileError::TooManyNodes { field: "prompt", limit: max_nodes })?,
        None => Proposal::default(),
    };
    let Proposal { nodes, missing, makes_changes, features } = proposal;
    let least = if makes_changes {
        settings.min_change_confidence.max(settings.min_confidence)
    } else {
        settings.min_confidence
    };
    let is_sure = match missing.is_empty() {
        true => f64::from(probability(model.plan.score(&features))) >= least,
        false => nodes.iter().all(|node| node.confidence >= MIN_INCOMPLETE_CONFIDENCE),
    };
    let mut draft = Draft::new(intent::classify(text, &nodes, toolbox), nodes, missing)?;
    if !is_sure && draft.status != PlanStatus::NoMatch {
        draft.status = PlanStatus::Unsure;
    }
    Ok(draft)
}

#[derive(Default)]
struct Proposal {
    nodes: Vec<Node>,
    missing: Vec<Missing>,
    makes_changes: bool,
    /// Of the plan as a whole.
    features: Features,
}

impl Proposal {
    /// `None` if there are more than `max_nodes` calls.
    fn of(text: &str, prompt: &Prompt, toolbox: &Toolbox, model: &Model, max_nodes: usize) -> Option<Self> {
        let Synthesis { requests, calls, next_tool } = synthesis::synthesize(prompt, toolbox, model, max_nodes)?;
        let features = confidence::features(prompt, &requests, &calls);
        let confidences = Vec::from_iter(features.iter().map(|features| probability(model.confidence.score(features))));
        let (nodes, missing) = assemble::assemble(text, prompt, &calls, &confidences).unwrap_or_default();
        let makes_changes = calls.iter().any(|call| call.entry.profile.makes_changes());
        let features = coverage::features(prompt, &requests, &calls, &confidences, next_tool);
        Some(Self { nodes, missing, makes_changes, features })
    }
}
