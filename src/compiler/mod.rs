//! From a prompt and tools to the nodes of a plan.

mod error;
mod intent;
mod steps;
#[cfg(test)]
mod tests;

use jiff::ZonedDateTime;
use serde::Deserialize;

pub use error::CompileError;
pub use steps::{Step, propose};

use crate::plan::Draft;
use crate::tool::Catalogue;

/// `[compiler]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompilerSettings {
    /// A plan with a node below this confidence is `no_match`.
    pub min_confidence: f64,
}

impl Default for CompilerSettings {
    fn default() -> Self {
        Self { min_confidence: 0.1 }
    }
}

impl CompilerSettings {
    pub fn validate(&self) -> Result<(), String> {
        if (0.0..=1.0).contains(&self.min_confidence) {
            Ok(())
        } else {
            Err("min_confidence: must be from 0 to 1".into())
        }
    }
}

#[derive(Debug)]
pub struct Toolbox {
    catalogue: Catalogue,
}

impl Toolbox {
    pub fn new(catalogue: Catalogue) -> Self {
        Self { catalogue }
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }
}

/// Abstains on every prompt until synthesis lands.
pub fn compile(
    prompt: &str,
    _: &Toolbox,
    _: &ZonedDateTime,
    _: &CompilerSettings,
    _: usize,
) -> Result<Draft, CompileError> {
    Ok(Draft::new(intent::classify(prompt, &[], &[]), Vec::new(), Vec::new())?)
}
