//! How well each record in the outputs matches the prompt, so that the one that the user described can be told
//! from its neighbours.

use serde::{Deserialize, Serialize};

use super::cues::Mask;
use super::size::{self, Room};
use crate::tool::sense::Senses;

const MAX_KINDS: usize = 64;
const MAX_RIVALS: usize = 16;

/// The record that a field belongs to.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    /// Equal for the same field of records of the same kind.
    pub kind: u64,
    /// What its field or its tool is named after. File 7 is not mail 7.
    pub topics: Senses,
    /// The cues in its title, name, sender or id.
    pub named: Mask,
    /// Those, with the cues in its other fields and in the search that found it.
    pub fits: Mask,
    pub route: Route,
}

/// How the agent came by a record, in rising order of what that proves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Route {
    Read,
    /// By a search for words that only free text has.
    Steered,
    /// An allowed call made it.
    Made,
}

/// For each kind of record, the cues of those that the prompt names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rivals(Vec<(u64, Vec<Rival>)>);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Rival {
    named: Mask,
    fits: Mask,
}

impl Record {
    pub fn merge(&mut self, other: Self) {
        self.named |= other.named;
        self.fits |= other.fits;
        self.route = self.route.max(other.route);
    }
}

impl Rivals {
    pub fn add(&mut self, Record { kind, named, fits, .. }: Record, room: &mut Room) {
        if named == 0 {
            return;
        }
        let has_space = self.0.len() < MAX_KINDS;
        if let Some((_, rivals)) = self.0.iter_mut().find(|(known, _)| *known == kind) {
            let is_new = rivals.iter().all(|rival| named & !rival.named != 0 || fits & !rival.fits != 0);
            if is_new && rivals.len() < MAX_RIVALS && room.take(size::slot::<Rival>()) {
                rivals.push(Rival { named, fits });
            }
        } else if has_space && room.take(size::entry::<[Rival; 2]>("")) {
            self.0.push((kind, vec![Rival { named, fits }]));
        }
    }

    /// Whether another record of its kind has each cue of `scope` that `record` has, and is named by one more that is
    /// not `spent` on something else.
    pub fn outdo(&self, record: &Record, scope: Mask, spent: Mask) -> bool {
        let own = (record.named | record.fits & !spent) & scope;
        let mut rivals = self.0.iter().filter(|(kind, _)| *kind == record.kind).flat_map(|(_, rivals)| rivals);
        rivals.any(|rival| own & !rival.fits == 0 && rival.named & scope & !own & !spent != 0)
    }

    /// Whether `scope` describes any record at all.
    pub fn any(&self, scope: Mask) -> bool {
        self.0.iter().flat_map(|(_, rivals)| rivals).any(|rival| rival.named & scope != 0)
    }
}
