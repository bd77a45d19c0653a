//! Tools: their definitions in every dialect, their schemas, and what they do.

mod catalogue;
mod definition;
mod effect;
mod name;
mod operation;
mod overrides;
mod schema;
mod subschemas;

pub use catalogue::{Catalogue, CatalogueError};
pub use definition::{Annotations, Tool};
pub use effect::Effect;
pub use name::{ActionName, words};
pub use operation::{ArgumentKind, Operation};
pub use overrides::{ToolOverride, ToolOverrides};
pub use schema::{Schema, Violation};
