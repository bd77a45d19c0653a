//! Tools: their definitions in every dialect, their schemas, and the one profile of what each does.

mod argument;
mod call;
mod catalogue;
mod definition;
mod dialect;
mod effect;
mod habitat;
mod name;
mod operation;
mod overrides;
mod patch;
mod profile;
mod role;
mod schema;
mod subschemas;
mod values;

pub use argument::{Argument, ArgumentKind, arguments};
pub use call::{AgentProfile, Call};
pub use catalogue::{Catalogue, CatalogueError};
pub use definition::{Annotations, Tool};
pub use dialect::members;
pub use effect::Effect;
pub use habitat::Habitat;
pub use name::{ActionName, ActionPatterns, PatternError};
pub use operation::{Operation, without_server};
pub use overrides::{ToolOverride, ToolOverrides};
pub use patch::patched_files;
pub use profile::Profile;
pub use role::Role;
pub use schema::Schema;
pub use subschemas::{resolve, subschemas};
pub use values::{CallValue, CallValues};
