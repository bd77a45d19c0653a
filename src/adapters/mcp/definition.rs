//! A tool's definition: as it is pinned, as it is judged, and as clients can take it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::wire::{Object, raw, read};
use crate::json::{canonical, digest};
use crate::tool::{Schema, subschemas};

/// The keywords whose lists are sets, which some servers write in another order at each start.
const SETS: [&str; 3] = ["required", "enum", "type"];
const SCHEMAS: [&str; 2] = ["inputSchema", "outputSchema"];

pub(super) struct Definition {
    /// The name that its server has for it.
    pub name: String,
    pub value: Value,
    /// Of all its fields, with the sets in order.
    pub digest: String,
    /// The digest of only the standard fields, with the sets as they came. Older pins hold just this one.
    pub narrow_digest: String,
    /// Why no client could take it.
    pub fault: Option<String>,
    members: Object,
    /// The older revisions take only an object's schema, and a client that cannot compile one lists nothing.
    has_portable_output: bool,
}

/// The fields that revision 2026-07-28 names. They define `narrow_digest`, so they never change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Standard {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    input_schema: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<Annotations>,
    #[serde(skip_serializing_if = "Option::is_none")]
    icons: Option<Vec<Icon>>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Map<String, Value>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    read_only_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    destructive_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    idempotent_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_world_hint: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Icon {
    src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sizes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    theme: Option<Theme>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Theme {
    Light,
    Dark,
}

impl Definition {
    pub fn parse(text: &str) -> Self {
        // A schema's bounds must stay numbers, so they may be rounded here, once the text is known to have one reading.
        let value = read(text).map(|exact| serde_json::from_str(text).unwrap_or(exact));
        let standard = value.as_ref().map_err(|cause| format!(": {cause}")).and_then(|value| {
            serde_path_to_error::deserialize::<_, Standard>(value).map_err(|cause| format!(".{cause}"))
        });
        let (value, members) = (value.unwrap_or_else(|_| text.into()), Object::parse(text).unwrap_or_default());
        let output = value.get("outputSchema").filter(|schema| schema.get("type").is_some_and(|kind| kind == "object"));
        Self {
            name: members.text("name").unwrap_or_default(),
            digest: digest(&with_ordered_sets(&value)),
            narrow_digest: standard.as_ref().map(|standard| digest(&json!(standard))).unwrap_or_default(),
            fault: standard.err(),
            has_portable_output: output.is_some_and(|schema| Schema::new(schema.clone()).is_ok()),
            members: mended(members),
            value,
        }
    }

    /// What `narrow_digest` does not cover.
    pub fn other_fields(&self) -> Value {
        let standard = Standard::deserialize(&self.value).map(|standard| json!(standard)).unwrap_or_default();
        let fields = self.value.as_object().into_iter().flatten();
        fields
            .filter(|(name, value)| standard.get(name) != Some(value))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    /// For the catalogue.
    pub fn named(&self, name: &str) -> Value {
        let mut definition = Standard::deserialize(&self.value).map(|standard| json!(standard)).unwrap_or_default();
        definition.as_object_mut().map(|fields| fields.insert("name".into(), name.into()));
        definition
    }

    pub fn for_client(&self, name: &str, is_current: bool) -> Object {
        let mut members = self.members.clone().with("name", name);
        if !is_current && !self.has_portable_output {
            members.remove("outputSchema");
        }
        members
    }
}

fn with_ordered_sets(definition: &Value) -> Value {
    let mut ordered = definition.clone();
    for field in SCHEMAS {
        for (pointer, _) in definition.get(field).into_iter().flat_map(subschemas) {
            for keyword in SETS {
                if let Some(Value::Array(set)) = ordered.pointer_mut(&format!("/{field}{pointer}/{keyword}")) {
                    set.sort_by_cached_key(canonical);
                }
            }
        }
    }
    ordered
}

/// Mends, with no change of meaning, what makes the official clients refuse a whole list.
fn mended(mut members: Object) -> Object {
    let without_nulls = |mut object: Object| {
        object.retain(|_, value| value.get() != "null");
        object
    };
    members = without_nulls(members);
    if let Some(annotations) = members.get("annotations") {
        members.set("annotations", without_nulls(annotations));
    }
    if let Some(icons) = members.get::<Vec<Object>>("icons") {
        members.set("icons", Vec::from_iter(icons.into_iter().map(without_nulls)));
    }
    if let Some(schema) = members.get("outputSchema") {
        members.set("outputSchema", mended_schema(schema));
    }
    // Arguments are always an object.
    let schema = mended_schema(members.object("inputSchema")).with("type", "object");
    members.with("inputSchema", schema)
}

fn mended_schema(mut schema: Object) -> Object {
    schema.retain(|keyword, value| match keyword {
        "required" => value.get().starts_with('['),
        "properties" => value.get().starts_with('{'),
        "$schema" => value.get().starts_with('"'),
        _ => true,
    });
    let properties = schema.get::<Object>("properties").map(|properties| {
        let as_object = |(name, property): (&str, &serde_json::value::RawValue)| match property.get() {
            "true" => (name.to_owned(), raw(json!({}))),
            "false" => (name.to_owned(), raw(json!({"not": {}}))),
            _ => (name.to_owned(), property.to_owned()),
        };
        Object::from_iter(properties.members().map(as_object))
    });
    schema.with_some("properties", properties)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_schema(schema: Value) -> Definition {
        Definition::parse(&json!({"name": "a", "inputSchema": schema}).to_string())
    }

    #[test]
    fn the_order_of_a_set_is_no_change_and_that_of_any_other_list_is() {
        let digest = |[a, b]: [&str; 2], default: [u8; 2]| {
            let property = json!({"type": [a, b], "enum": [a, b], "default": {"enum": default}});
            with_schema(json!({"required": [a, b], "properties": {"x": {"items": property}}})).digest
        };
        assert_eq!(digest(["null", "string"], [1, 2]), digest(["string", "null"], [1, 2]));
        assert_ne!(digest(["null", "string"], [1, 2]), digest(["null", "string"], [2, 1]));
    }

    #[test]
    fn a_schema_that_clients_refuse_is_mended() {
        for (schema, expected) in [
            (Value::Null, json!({"type": "object"})),
            (json!({}), json!({"type": "object"})),
            (json!({"anyOf": [{}]}), json!({"anyOf": [{}], "type": "object"})),
            (json!({"required": null, "properties": {"x": true}}), json!({"properties": {"x": {}}, "type": "object"})),
        ] {
            assert_eq!(with_schema(schema).for_client("a", false).read().unwrap()["inputSchema"], expected);
        }
    }
}
