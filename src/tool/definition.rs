//! One tool, read from the shape of MCP, OpenAI (chat or responses), Anthropic, Gemini or Bedrock.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ActionName, Schema, dialect};

/// MCP allows names of up to 128 characters, and a proxied name also carries its server's.
const MAX_NAME_BYTES: usize = 256;

#[derive(Debug)]
pub struct Tool {
    pub name: String,
    pub action: ActionName,
    pub description: String,
    pub input: Schema,
    pub output_schema: Option<Value>,
    pub annotations: Annotations,
}

/// What a tool says about itself. `None` means that it does not say.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct Annotations {
    #[serde(rename = "readOnlyHint")]
    pub read_only: Option<bool>,
    #[serde(rename = "destructiveHint")]
    pub destructive: Option<bool>,
    #[serde(rename = "idempotentHint")]
    pub idempotent: Option<bool>,
    #[serde(rename = "openWorldHint")]
    pub open_world: Option<bool>,
}

impl Tool {
    /// The error starts with the field at fault, such as `.name: …`.
    pub fn parse(definition: &Value) -> Result<Self, String> {
        let (prefix, fields) = dialect::unwrapped(definition);
        if !fields.is_object() {
            return Err(": expected a tool definition, which is an object".into());
        }
        let field = |name: &str| fields.get(name).or_else(|| definition.get(name)).filter(|value| !value.is_null());
        let refuse = |name: &str, cause: &str| format!("{prefix}.{name}: {cause}");

        let name = field("name").and_then(Value::as_str).ok_or_else(|| refuse("name", "expected a string"))?;
        let action = ActionName::new(name);
        if action.as_str().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(':') {
            return Err(refuse("name", &format!("must be 1 to {MAX_NAME_BYTES} bytes and hold no colon")));
        }
        let description = field("description").map_or(Some(""), Value::as_str);
        let description = description.ok_or_else(|| refuse("description", "expected a string"))?;
        let schema = dialect::SCHEMA_FIELDS.into_iter().find_map(field);
        let schema = schema.map_or_else(|| json!({"type": "object"}), dialect::as_json_schema);
        let annotations = field("annotations").map(Annotations::deserialize).transpose();
        Ok(Self {
            name: name.to_owned(),
            action,
            description: description.to_owned(),
            input: Schema::new(schema).unwrap_or_else(Schema::unusable),
            output_schema: field("outputSchema").cloned(),
            annotations: annotations.map_err(|error| refuse("annotations", &error.to_string()))?.unwrap_or_default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dialect_gives_the_same_tool() {
        let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
        for definition in [
            json!({"name": "weather.now", "description": "Weather", "inputSchema": schema, "x-extra": 1}),
            json!({"type": "function", "function": {"name": "weather.now", "description": "Weather", "parameters": schema}}),
            json!({"type": "function", "name": "weather.now", "description": "Weather", "parameters": schema}),
            json!({"name": "weather.now", "description": "Weather", "input_schema": schema}),
            json!({"toolSpec": {"name": "weather.now", "description": "Weather", "inputSchema": {"json": schema}}}),
            json!({"name": "weather.now", "description": "Weather", "parametersJsonSchema": schema}),
            json!({"name": "weather.now", "description": "Weather", "parameters": {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}}}),
        ] {
            let tool = Tool::parse(&definition).unwrap();
            assert_eq!((&*tool.name, &*tool.description, tool.input.as_json()), ("weather.now", "Weather", &schema));
        }
    }

    #[test]
    fn a_broken_definition_names_its_field() {
        for (definition, field) in [
            (json!({"description": "x"}), ".name"),
            (json!({"name": "a:b"}), ".name"),
            (json!({"function": {"name": "a", "description": 7}}), ".function.description"),
            (json!({"name": "a", "annotations": {"readOnlyHint": "yes"}}), ".annotations"),
        ] {
            assert!(Tool::parse(&definition).unwrap_err().starts_with(field), "{definition}");
        }
    }
}
