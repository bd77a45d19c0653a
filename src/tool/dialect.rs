//! Finds the tools in a list as providers take it: beside built-in tools, inside groups, and in wrappers.

use serde_json::{Map, Value};

/// Fields that hold a list of tools: OpenAI's namespace, and Gemini's in both spellings.
const GROUPS: [&str; 3] = ["tools", "functionDeclarations", "function_declarations"];

/// Fields that hold the tool itself: Chat Completions' two kinds, and Bedrock's.
const WRAPPERS: [&str; 3] = ["function", "custom", "toolSpec"];

pub(super) const SCHEMA_FIELDS: [&str; 5] =
    ["inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"];

/// The definitions in one entry of a list, each with the path to it.
pub fn members(entry: &Value) -> Vec<(String, &Value)> {
    let group = GROUPS.into_iter().find_map(|field| Some((field, entry.get(field)?.as_array()?)));
    match group {
        Some((field, tools)) => {
            tools.iter().enumerate().map(|(index, tool)| (format!(".{field}[{index}]"), tool)).collect()
        }
        None if entry.as_object().is_some_and(is_providers) => Vec::new(),
        None => vec![(String::new(), entry)],
    }
}

/// The object that has the tool's name, with the path to it.
pub(super) fn unwrapped(definition: &Value) -> (String, &Value) {
    let inner = WRAPPERS
        .into_iter()
        .find_map(|field| Some((format!(".{field}"), definition.get(field).filter(|inner| inner.is_object())?)));
    inner.unwrap_or((String::new(), definition))
}

/// Such as `{"type": "web_search"}`, `{"googleSearch": {}}` or `{"cachePoint": {…}}`. It has no name to be called by.
fn is_providers(entry: &Map<String, Value>) -> bool {
    let is_function = entry.contains_key("name") || WRAPPERS.iter().any(|field| entry.contains_key(*field));
    let is_typed = entry.get("type").and_then(Value::as_str).is_some_and(|kind| !WRAPPERS.contains(&kind));
    let has_schema = SCHEMA_FIELDS.iter().any(|field| entry.contains_key(*field));
    !is_function && !has_schema && (is_typed || !entry.is_empty() && entry.values().all(Value::is_object))
}

/// Bedrock wraps a schema in `json`. Gemini writes OpenAPI's dialect, with types in capitals and `nullable`.
pub(super) fn as_json_schema(given: &Value) -> Value {
    let mut schema = given.get("json").unwrap_or(given).clone();
    if !may_be_openapi(&schema) {
        return schema;
    }
    let pointers = Vec::from_iter(
        super::subschemas::subschemas(&schema).filter(|(_, inner)| is_openapi(inner)).map(|(pointer, _)| pointer),
    );
    for pointer in pointers {
        let Some(Value::Object(inner)) = schema.pointer_mut(&pointer) else { continue };
        let kind = inner.get("type").and_then(Value::as_str).unwrap_or_default().to_lowercase();
        let is_nullable = inner.get("nullable").is_some_and(|flag| flag == true);
        inner.insert("type".into(), if is_nullable { vec![kind, "null".into()].into() } else { kind.into() });
    }
    schema
}

fn is_openapi(schema: &Value) -> bool {
    let kind = schema.get("type").and_then(Value::as_str);
    kind.is_some_and(|kind| {
        kind.starts_with(char::is_uppercase) || schema.get("nullable").is_some_and(|flag| flag == true)
    })
}

fn may_be_openapi(schema: &Value) -> bool {
    schema.get("type").is_some_and(|kind| kind == "OBJECT")
        || schema
            .get("properties")
            .and_then(Value::as_object)
            .is_some_and(|properties| properties.values().any(is_openapi))
}
