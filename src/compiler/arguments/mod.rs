//! Arguments: which span of the prompt is the value of which parameter, and how many calls that makes.

mod assign;
mod candidates;
mod comparison;
mod cues;
mod fan_out;
mod mentions;
mod order;
mod render;
mod repeats;
mod sheet;

pub use assign::{Pick, assign};
pub use candidates::{Candidate, Reading, describe_span, each_candidate};
pub use fan_out::fan_out;
pub use render::render;
pub use repeats::add_repeats;
pub use sheet::Sheet;
