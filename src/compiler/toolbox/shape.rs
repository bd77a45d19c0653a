//! One view of a schema that is spread over `$ref`, `allOf` and `anyOf`.

use serde_json::Value;

use crate::tool::resolve;

/// How many schemas are merged into one view.
const MAX_PARTS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer,
    Number,
    Text,
    Boolean,
    Array,
    Object,
    Any,
}

pub struct Shape<'a> {
    root: &'a Value,
    /// Outermost first. Of several alternatives only the first that is not `null` is here.
    parts: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn new(root: &'a Value, schema: &'a Value) -> Self {
        let mut parts = vec![schema];
        let mut next = 0;
        while let Some(&part) = parts.get(next).filter(|_| parts.len() < MAX_PARTS) {
            parts.extend(part.get("$ref").and_then(Value::as_str).and_then(|reference| resolve(root, reference)));
            parts.extend(list(part, "allOf").take(MAX_PARTS));
            parts.extend(alternatives(part).next());
            next += 1;
        }
        Self { root, parts }
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    pub fn text(&self, keyword: &str) -> &'a str {
        self.get(keyword).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn kind(&self) -> Type {
        let names = self
            .get("type")
            .into_iter()
            .flat_map(|names| names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice));
        match names.filter_map(Value::as_str).find(|&name| name != "null") {
            Some("integer") => Type::Integer,
            Some("number") => Type::Number,
            Some("string") => Type::Text,
            Some("boolean") => Type::Boolean,
            Some("array") => Type::Array,
            Some("object") => Type::Object,
            _ if self.get("properties").is_some() => Type::Object,
            _ => Type::Any,
        }
    }

    pub fn is_nullable(&self) -> bool {
        let is_null = |schema: &Value| {
            schema.get("type").is_some_and(|name| name == "null") || list(schema, "type").any(|name| name == "null")
        };
        self.parts.iter().any(|part| is_null(part) || list(part, "anyOf").chain(list(part, "oneOf")).any(is_null))
    }

    pub fn items(&self) -> Self {
        let tuple = self.get("prefixItems").or_else(|| self.get("items"));
        Self::new(self.root, tuple.map_or(&Value::Null, |items| items.get(0).unwrap_or(items)))
    }

    /// Each property's name, its shape, and whether it is required.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, Self, bool)> {
        let properties = self.parts.iter().filter_map(|part| part.get("properties")?.as_object()).flatten();
        properties.map(|(name, schema)| {
            let is_required =
                self.parts.iter().flat_map(|part| list(part, "required")).any(|required| required == name);
            (name.as_str(), Self::new(self.root, schema), is_required)
        })
    }

    /// The only values allowed, whether as an `enum`, a `const`, or alternatives that are each a `const`.
    pub fn allowed(&self) -> impl Iterator<Item = &'a Value> {
        let constants =
            self.parts.iter().flat_map(|part| alternatives(part).skip(1)).filter_map(|part| part.get("const"));
        let listed = self.get("enum").and_then(Value::as_array).into_iter().flatten();
        listed.chain(self.get("const")).chain(constants).filter(|value| !value.is_null())
    }
}

fn list<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    schema.get(keyword).and_then(Value::as_array).into_iter().flatten()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    list(schema, "anyOf").chain(list(schema, "oneOf")).filter(|part| part.get("type").is_none_or(|name| name != "null"))
}
