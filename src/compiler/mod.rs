//! From a prompt and tools to the nodes of a plan, with no language model.
//!
//! | stage | module | gives |
//! | --- | --- | --- |
//! | index | [`toolbox`] | each tool's words, parameters and outputs, once for many prompts |
//! | read | [`prompt`] | tokens, clauses and typed spans |
//! | choose | [`choice`] | the tools that are asked for, and the clauses that speak of each |
//! | fill | [`filling`], [`arguments`] | calls with literal arguments |
//! | link | [`flow`] | arguments from other calls' outputs, and the steps that those imply |
//! | judge | [`confidence`] | how likely each call is to be right |
//! | assemble | [`assemble`] | nodes that satisfy their schemas |
//!
//! Rules find the options at each stage, and the linear models of [`model`] choose among them. [`train`] fits those.

mod arguments;
mod assemble;
mod call;
mod choice;
mod confidence;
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
pub use train::train;

use crate::plan::{Draft, Missing, Node};
use model::{Model, probability};
use prompt::Prompt;

/// A longer prompt gets no nodes. Reading only its start could miss a later "don't".
const MAX_PROMPT_BYTES: usize = 16 * 1024;
const MAX_CLAUSES: usize = 256;

/// `[compiler]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompilerSettings {
    /// A plan with a node below this confidence is `no_match`.
    pub min_confidence: f64,
    /// The same for a node whose tool changes something. A wrong one of those is worse than no plan.
    pub min_change_confidence: f64,
}

impl Default for CompilerSettings {
    fn default() -> Self {
        Self { min_confidence: 0.1, min_change_confidence: 0.35 }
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

    fn accepts(&self, node: &Node, toolbox: &Toolbox) -> bool {
        let makes_changes =
            || toolbox.entries().any(|entry| entry.tool.name == node.tool_name && entry.profile.makes_changes());
        node.confidence >= self.min_confidence && (node.confidence >= self.min_change_confidence || !makes_changes())
    }
}

/// The calls that a prompt asks for. A plan that the compiler is unsure of has no nodes.
pub fn compile(
    prompt: &str,
    toolbox: &Toolbox,
    now: &ZonedDateTime,
    settings: &CompilerSettings,
    max_nodes: usize,
) -> Result<Draft, CompileError> {
    let (nodes, missing) = nodes(prompt, toolbox, now, Model::built_in(), max_nodes)?;
    let is_sure = nodes.iter().all(|node| settings.accepts(node, toolbox));
    let (nodes, missing) = if is_sure { (nodes, missing) } else { Default::default() };
    Ok(Draft::new(intent::classify(prompt, &nodes, toolbox), nodes, missing)?)
}

fn nodes(
    text: &str,
    toolbox: &Toolbox,
    now: &ZonedDateTime,
    model: &Model,
    max_nodes: usize,
) -> Result<(Vec<Node>, Vec<Missing>), CompileError> {
    if text.len() > MAX_PROMPT_BYTES {
        return Ok(Default::default());
    }
    let prompt = Prompt::read(text, now, &|word| toolbox.is_verb(word));
    if prompt.clauses.len() > MAX_CLAUSES {
        return Ok(Default::default());
    }
    let too_many = CompileError::TooManyNodes { field: "prompt", limit: max_nodes };
    let (requests, calls) = synthesis::synthesize(&prompt, toolbox, model, max_nodes).ok_or(too_many)?;
    let features = confidence::features(&prompt, &requests, &calls);
    let confidences: Vec<f32> = features.iter().map(|features| probability(model.confidence.score(features))).collect();
    Ok(assemble::assemble(text, &prompt, &calls, &confidences).unwrap_or_default())
}
