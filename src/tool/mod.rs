//! Tools: their definitions in every dialect, their schemas, and what they do.

mod argument;
mod catalogue;
mod definition;
mod effect;
mod name;
mod operation;
mod overrides;
mod patch;
mod schema;
pub mod sense;
mod subschemas;
mod vocabulary;

pub use argument::{Argument, ArgumentKind, arguments};
pub use catalogue::{Catalogue, CatalogueError};
pub use definition::{Annotations, Tool};
pub use effect::{Effect, Purpose};
pub use name::{ActionName, words};
pub use operation::{Operation, without_server};
pub use overrides::{ToolOverride, ToolOverrides};
pub use schema::Schema;
pub use subschemas::resolve;
