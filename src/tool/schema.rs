//! A tool's input schema.

use serde_json::Value;

#[derive(Debug)]
pub struct Schema {
    json: Value,
}

impl Schema {
    pub fn new(json: Value) -> Result<Self, String> {
        if json.is_object() { Ok(Self { json }) } else { Err("expected a JSON Schema object".into()) }
    }

    pub fn as_json(&self) -> &Value {
        &self.json
    }
}
