//! A JSON object whose members are not parsed until they are asked for.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::json::{self, JsonError, with_exact_numbers, with_whole_characters};

/// Below serde_json's own limit.
const MAX_DEPTH: usize = 120;

pub type Raw = Box<RawValue>;

/// Never put one into `json!`, which would parse its members.
#[derive(Debug, Clone, Default)]
pub struct Object(Vec<(String, Raw)>);

impl Object {
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// A member that is `null` counts as absent.
    pub fn raw(&self, key: &str) -> Option<&RawValue> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| &**value).filter(|value| value.get() != "null")
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    /// `None` also for a member of another type. `T` must not be a `Value`: that takes [`read`].
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str(&with_whole_characters(self.raw(key)?.get())).ok()
    }

    /// Empty if there is no such object.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), &**value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        match self.0.iter_mut().rfind(|(name, _)| name == key) {
            Some((_, member)) => *member = raw(value),
            None => self.0.push((key.to_owned(), raw(value))),
        }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.set(key, value);
        self
    }

    /// As `with`, if there is a value.
    pub fn with_some(self, key: &str, value: Option<impl Serialize>) -> Self {
        value.into_iter().fold(self, |object, value| object.with(key, value))
    }

    pub fn retain(&mut self, keeps: impl Fn(&str, &RawValue) -> bool) {
        self.0.retain(|(name, value)| keeps(name, value));
    }

    pub fn remove(&mut self, key: &str) {
        self.retain(|name, _| name != key);
    }

    pub fn read(&self) -> Result<Value, JsonError> {
        read(&self.to_string())
    }
}

/// Only a map with keys that are no strings can fail to be written, and none is given here.
pub fn raw(value: impl Serialize) -> Raw {
    to_raw_value(&value).unwrap_or_default()
}

/// What a server's object says. One that parsers read in different ways is an error.
pub fn read(text: &str) -> Result<Value, JsonError> {
    json::parse_returned(text.as_bytes(), MAX_DEPTH)
}

/// As `read`, but half a character is an error too: a server could make anything of it.
pub fn read_exactly(text: &str, max_depth: usize) -> Result<Value, JsonError> {
    json::parse(text.as_bytes(), max_depth).or_else(|_| json::parse(with_exact_numbers(text).as_bytes(), max_depth))
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        value.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), raw(value))).collect()
    }
}

impl FromIterator<(String, Raw)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Raw)>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

/// On one line, as standard input and event streams need it. JSON has a line break only as spacing.
impl fmt::Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = serde_json::to_string(self).map_err(|_| fmt::Error)?;
        match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(_) => formatter.write_str(&text.replace(['\n', '\r'], " ")),
            None => formatter.write_str(&text),
        }
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.members())
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
