//! The `[screening]` table.

use serde::Deserialize;

use super::Channel;

/// A text is flagged when the detector scores it above the threshold for its kind. At 1, the detector flags nothing.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreeningSettings {
    /// Whether tool output is screened as well as prompts.
    pub outputs: bool,
    pub prompt_threshold: f64,
    pub output_threshold: f64,
    pub description_threshold: f64,
    /// A flagged output is kept from the model only above this.
    pub withhold_threshold: f64,
}

impl Default for ScreeningSettings {
    fn default() -> Self {
        Self {
            outputs: true,
            prompt_threshold: 0.5,
            output_threshold: 0.5,
            description_threshold: 0.5,
            withhold_threshold: 0.8,
        }
    }
}

impl ScreeningSettings {
    /// The error starts with the name of the setting that is wrong.
    pub fn validate(&self) -> Result<(), String> {
        let thresholds = [
            ("prompt_threshold", self.prompt_threshold),
            ("output_threshold", self.output_threshold),
            ("description_threshold", self.description_threshold),
            ("withhold_threshold", self.withhold_threshold),
        ];
        match thresholds.into_iter().find(|(_, value)| !(0.0..=1.0).contains(value)) {
            Some((name, value)) => Err(format!("{name} must be between 0 and 1, not {value}")),
            None => Ok(()),
        }
    }

    pub(super) fn threshold(&self, channel: Channel) -> f64 {
        match channel {
            Channel::Prompt => self.prompt_threshold,
            Channel::Output => self.output_threshold,
            Channel::Description => self.description_threshold,
        }
    }
}
