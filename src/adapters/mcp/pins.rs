//! What each tool was when it was accepted, and the name that it was given. Both outlast a restart.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct PinsError {
    path: PathBuf,
    cause: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pins {
    format: u32,
    /// By the server's name, and then by the name that the server has for the tool.
    pub servers: BTreeMap<String, BTreeMap<String, Pin>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pin {
    /// Hex SHA-256 of the definition's canonical JSON.
    pub digest: String,
    pub offered_as: String,
    /// The digest of the latest definition that was withheld for differing from this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_to: Option<String>,
    /// Whether its server has left the config since, which frees the name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_retired: bool,
}

impl Default for Pins {
    fn default() -> Self {
        Self { format: FORMAT, servers: BTreeMap::new() }
    }
}

impl Pins {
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
