//! Keeps `config/intentgate.schema.json` current. Names and types come from the settings' own `Deserialize`, so the
//! schema needs no attribute on any of them; descriptions and defaults come from `config/intentgate.toml`.

use serde::de::value::Error;
use serde::de::{DeserializeSeed, Deserializer, Expected, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::{Value, json};

use super::Settings;

const EXAMPLE: &str = include_str!("../../config/intentgate.toml");
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/intentgate.schema.json");

#[test]
fn the_committed_schema_is_that_of_the_settings() {
    let schema = schema();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(COMMITTED, format!("{schema:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&std::fs::read(COMMITTED).unwrap()).unwrap();
    assert!(committed == schema, "config/intentgate.schema.json is stale; run `UPDATE_GENERATED=1 cargo test`");
}

#[test]
fn the_schema_takes_the_example_and_refuses_what_the_types_refuse() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let fits = |text: &str| validator.is_valid(&json!(text.parse::<toml::Table>().unwrap()));
    assert!(fits(EXAMPLE) && fits(&EXAMPLE.replace("\n#~ ", "\n")));
    for wrong in [
        "[sever]",
        "policy.mode = 'watch'",
        "limits.tools = 0",
        "approvals.enabled = 'yes'",
        "policy.tools.export.effect = 'explode'",
        "conversations.replies.xx.security = 'Bye'",
        "[[webhooks]]\nretry_hours = 70000",
    ] {
        assert!(!fits(wrong) && toml::from_str::<Settings>(wrong).is_err(), "{wrong}");
    }
}

fn schema() -> Value {
    let mut types = Value::Null;
    Settings::deserialize(Probe(&mut types)).unwrap();
    let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "intentgate's config"});
    schema.as_object_mut().unwrap().extend(types.as_object().unwrap().clone());
    annotate(&mut schema);
    schema
}

fn annotate(schema: &mut Value) {
    let mut table = Vec::new();
    for line in EXAMPLE.lines() {
        let shown = line.strip_prefix("#~ ").unwrap_or(line);
        let (code, comment) = shown.split_once("  # ").unwrap_or((shown, ""));
        let setting = code.split_once(" = ").filter(|_| code.starts_with(char::is_alphabetic));
        if code.starts_with('[') {
            table = code.trim().trim_matches(['[', ']']).split('.').collect();
        } else if setting.is_none() {
            continue;
        }
        let path = table.iter().copied().chain(setting.map(|(name, _)| name));
        let part = path.fold(&mut *schema, child);
        if !comment.is_empty() {
            part["description"] = comment.into();
        }
        if let (Some((name, _)), Ok(default)) = (setting.filter(|_| shown == line), code.parse::<toml::Table>()) {
            part["default"] = json!(default[name]);
        }
    }
}

fn child<'a>(schema: &'a mut Value, name: &str) -> &'a mut Value {
    let table = if schema.get("items").is_some() { &mut schema["items"] } else { schema };
    match table.get("properties") {
        Some(_) => &mut table["properties"][name],
        None => &mut table["additionalProperties"],
    }
}

/// Writes down what a type asks for, and hands it a value that it takes.
struct Probe<'a>(&'a mut Value);

/// The fields of a struct, or one entry of a list or a map.
struct Parts<'a> {
    schema: &'a mut Value,
    names: &'static [&'static str],
}

macro_rules! integers {
    ($($method:ident: $maximum:expr,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let minimum = u8::from(expectation(&visitor).contains("nonzero"));
            *self.0 = json!({"type": "integer", "minimum": minimum, "maximum": $maximum});
            visitor.visit_u64(1)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    forward_to_deserialize_any!(i8 i16 i32 i64 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any);
    integers! { deserialize_u8: u8::MAX, deserialize_u16: u16::MAX, deserialize_u32: u32::MAX, deserialize_u64: i64::MAX, }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        Err(serde::de::Error::custom(format!("Probe needs a method for {}", expectation(&visitor))))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "boolean"});
        visitor.visit_bool(true)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "number"});
        visitor.visit_f64(1.0)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "string"});
        match expectation(&visitor) {
            wanted if wanted.contains("socket") => visitor.visit_str("127.0.0.1:1"),
            wanted if wanted.contains("hex") => visitor.visit_str(&"0".repeat(64)),
            _ => visitor.visit_str("https://example.com"),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "array"});
        visitor.visit_seq(Parts { schema: self.0, names: &["items"] })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "object"});
        visitor.visit_map(Parts { schema: self.0, names: &["additionalProperties"] })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "object", "additionalProperties": false, "properties": {}});
        visitor.visit_map(Parts { schema: &mut self.0["properties"], names })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = json!({"type": "string", "enum": names});
        visitor.visit_enum(names[0].into_deserializer())
    }
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        (!self.names.is_empty()).then(|| self.next_value_seed(seed)).transpose()
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        match self.names {
            [] => Ok(None),
            ["additionalProperties"] => seed.deserialize(Probe(&mut self.schema["propertyNames"])).map(Some),
            [name, ..] => seed.deserialize((*name).into_deserializer()).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let name = *self.names.split_off_first().unwrap();
        // A list of roles in one string.
        if name == "operands" {
            self.schema[name] = json!({"type": "string"});
            return seed.deserialize("text".into_deserializer());
        }
        seed.deserialize(Probe(&mut self.schema[name]))
    }
}

fn expectation(visitor: &dyn Expected) -> String {
    visitor.to_string()
}
