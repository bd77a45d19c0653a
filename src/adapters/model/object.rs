//! A JSON object that is read one level deep, so that what the proxy does not change goes out as it came in.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Object<'a>(BTreeMap<Cow<'a, str>, Cow<'a, RawValue>>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a [u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(json)
    }

    /// The field, unless it is absent or null.
    pub fn raw(&self, name: &str) -> Option<&RawValue> {
        self.0.get(name).map(|raw| &**raw).filter(|raw| raw.get() != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    /// Fails if the field is there with another type.
    pub fn read<'s, T: Deserialize<'s> + Default>(&'s self, name: &str) -> serde_json::Result<T> {
        let read = self.raw(name).map_or_else(|| Ok(T::default()), |raw| serde_json::from_str(raw.get()));
        read.map_err(|error| serde::de::Error::custom(format!("{name}: {error}")))
    }

    /// Empty unless the field is a string.
    pub fn text(&self, name: &str) -> String {
        self.raw(name).and_then(text).unwrap_or_default()
    }

    /// Empty unless the field is an object.
    pub fn object(&self, name: &str) -> Object<'_> {
        self.read(name).unwrap_or_default()
    }

    pub fn objects(&self, name: &str) -> serde_json::Result<Vec<Object<'_>>> {
        self.read(name)
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.read(name).ok().flatten()
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.raw(name).is_some_and(|raw| raw.get() == "true")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn with(mut self, name: &'static str, value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        self.0.insert(name.into(), Cow::Owned(to_raw_value(value)?));
        Ok(self)
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|name, _| !names.contains(&&**name));
        self
    }

    /// Takes the fields that it lacks.
    pub fn fill_from(&mut self, other: &Object) {
        for (name, value) in &other.0 {
            if !self.has(name) {
                self.0.insert(name.to_string().into(), Cow::Owned(value.clone().into_owned()));
            }
        }
    }

    pub fn owned(&self) -> Object<'static> {
        let mut owned = Object::default();
        owned.fill_from(self);
        owned
    }

    pub fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = BTreeMap::<String, &RawValue>::deserialize(deserializer)?;
        Ok(Self(fields.into_iter().map(|(name, raw)| (name.into(), Cow::Borrowed(raw))).collect()))
    }
}

/// A JSON string, read as bytes: JavaScript cuts outputs in the middle of an emoji, and serde refuses the half as text.
pub fn text(raw: &RawValue) -> Option<String> {
    struct Lossy;
    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    serde_json::Deserializer::from_str(raw.get()).deserialize_bytes(Lossy).ok()
}
