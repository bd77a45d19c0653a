//! Each adapter turns a protocol into the three events: a user's turn, a call and an output. None of them decides.

pub mod hooks;
pub mod mcp;
pub mod model;
pub mod problem;
