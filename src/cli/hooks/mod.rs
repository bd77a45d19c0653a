//! `intentgate attach`, `detach` and `hook`. All that they store is in `~/.intentgate`, which only the user can open.

mod attach;
mod attachment;
mod client;
mod hook;
mod local;
mod merge;
mod private;

pub(super) use attach::{attach, detach};
pub(super) use hook::hook;

use crate::adapters::hooks::CodingAgent;

#[derive(clap::Args)]
pub(super) struct Options {
    agent: CodingAgent,
}
