//! The plan layer: judges a call by what the prompt asks for and by where its arguments came from.

mod evidence;
mod ledger;
mod nodes;
mod size;

pub use evidence::{ArgumentOrigin, Origin, Surroundings};
pub use ledger::{Judgement, Ledger, RecordError};

pub fn read_request(_prompt: &str, _tools: &crate::tool::Catalogue) -> crate::plan::Request {
    crate::plan::Request::default()
}
