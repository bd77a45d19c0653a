//! What the user has told a coding agent to do, and what the agent has made of its workspace.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::GrantId;
use crate::request::{Chore, Reading};

const MAX_CHORES: usize = 64;

/// An order outlasts a question or two from the agent, and no more.
const LIFETIME_TURNS: u32 = 2;

/// What an allowed call has shown about a file or a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// The agent wrote it, or a script that does.
    Written,
    /// The agent made this folder, so all that is in it is the agent's.
    Made,
    Downloaded,
    /// It holds code that would have needed a human as a command.
    Suspect,
}

#[derive(Debug, Default)]
pub(super) struct Chores(VecDeque<(GrantId, Chore)>);

impl Chores {
    pub fn live(&self) -> impl Iterator<Item = &(GrantId, Chore)> {
        self.0.iter().rev()
    }

    pub fn hear(&mut self, reading: &mut Reading, turn: u32) {
        let is_forbidden = |chore: &Chore| chore.verbs.iter().any(|verb| reading.forbidden.contains(verb));
        self.0.retain(|(id, chore)| turn - id.turn <= LIFETIME_TURNS && !reading.halts && !is_forbidden(chore));
        self.0.extend(reading.chores.drain(..).enumerate().map(|(place, chore)| (GrantId { turn, place }, chore)));
        self.0.drain(..self.0.len().saturating_sub(MAX_CHORES));
    }

    pub fn end(&mut self) {
        self.0.clear();
    }
}
