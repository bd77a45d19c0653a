//! Data files that are compiled into the binary, and the lists of names in them.

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// Reads a data file that is compiled into the binary.
#[expect(clippy::expect_used, reason = "embedded data that the tests load")]
pub fn embedded<T: DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).expect("the embedded file is valid")
}

/// Words that a data file lists in one string.
#[derive(Debug, Clone, Default)]
pub struct WordList(FxHashSet<Box<str>>);

impl WordList {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|word| &**word)
    }
}

impl<'de> Deserialize<'de> for WordList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(deserializer)?.split_whitespace().map(Box::from).collect()))
    }
}
