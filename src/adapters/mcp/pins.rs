//! What each tool was when it was accepted, and the name that it was given. Both outlast a restart, and
//! replicas share them.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::definition::Definition;
use crate::store::Record;
use crate::tool::ActionName;

const FORMAT: u32 = 1;

/// A pin stays when its tool goes, or a server could drop a tool and bring it back changed.
pub(super) const MAX_PINS_PER_SERVER: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct PinsError {
    path: PathBuf,
    cause: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pins {
    format: u32,
    /// By the server's name, and then by the name that the server has for the tool.
    pub servers: BTreeMap<String, BTreeMap<String, Pin>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pin {
    /// The definition's narrow digest. It counts only in a pin from before there was a whole one.
    pub digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_digest: Option<String>,
    pub offered_as: String,
    /// The digest of the latest definition that was withheld for differing from this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_to: Option<String>,
    /// Whether its server has left the config since, which frees the name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_retired: bool,
}

impl Pin {
    pub fn holds(&self, definition: &Definition) -> bool {
        self.whole_digest.as_ref().map_or(self.digest == definition.narrow_digest, |whole| *whole == definition.digest)
    }

    fn digests(&self) -> impl Iterator<Item = &String> {
        self.whole_digest.iter().chain([&self.digest])
    }
}

impl Default for Pins {
    fn default() -> Self {
        Self { format: FORMAT, servers: BTreeMap::new() }
    }
}

impl Record for Pins {
    const KIND: &str = "mcp-pins";
}

impl Pins {
    /// The server that holds each name. Rules and approvals fold case and separators, so clashes do too.
    pub fn holders(&self) -> HashMap<ActionName, String> {
        (self.servers.iter())
            .flat_map(|(server, pins)| pins.values().map(move |pin| (server, pin)))
            .filter(|(_, pin)| !pin.is_retired)
            .map(|(server, pin)| (ActionName::new(&pin.offered_as), server.clone()))
            .collect()
    }

    /// Takes the pins that it lacks from another replica's, and those whose digest `is_accepted` for their server.
    pub fn learn(&mut self, other: &Self, is_accepted: impl Fn(&str, &str) -> bool) {
        let holders = self.holders();
        for (server, theirs) in &other.servers {
            let ours = self.servers.entry(server.clone()).or_default();
            for (tool, pin) in theirs {
                // A name that is given out here does not move.
                let is_taken = holders.get(&ActionName::new(&pin.offered_as)).is_some_and(|holder| holder != server);
                let has_room = ours.len() < MAX_PINS_PER_SERVER;
                match ours.get_mut(tool) {
                    Some(own) if pin.digests().any(|digest| is_accepted(server, digest)) => {
                        (own.digest, own.whole_digest) = (pin.digest.clone(), pin.whole_digest.clone());
                    }
                    Some(own) if own.whole_digest.is_none() && own.digest == pin.digest => {
                        own.whole_digest.clone_from(&pin.whole_digest);
                    }
                    None if has_room => {
                        ours.insert(tool.clone(), Pin { is_retired: pin.is_retired || is_taken, ..pin.clone() });
                    }
                    _ => {}
                }
            }
        }
    }

    /// A file that cannot be read is an error, since starting afresh would accept whatever the servers say today.
    pub fn read(path: &Path) -> Result<Self, PinsError> {
        let unreadable = |cause: &dyn ToString| PinsError { path: path.to_owned(), cause: cause.to_string() };
        let pins: Self = match std::fs::read(path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|cause| unreadable(&cause))?,
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::default(),
            Err(cause) => return Err(unreadable(&cause)),
        };
        if pins.format != FORMAT {
            return Err(unreadable(&"it was written by a newer intentgate"));
        }
        Ok(pins)
    }
}
