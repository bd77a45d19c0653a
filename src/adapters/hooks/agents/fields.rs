//! An event's fields. Agents add new ones with every release, so those that are not asked for are ignored.

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::CodingAgent;
use crate::json::{self, JsonError};

/// serde_json's own limit. The gateway applies `limits.json_depth`.
const MAX_DEPTH: usize = 128;

#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("the event is no JSON object: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("the event could be read in two ways: {0}")]
    Ambiguous(#[from] JsonError),
    #[error("the event has no `{0}`")]
    Missing(&'static str),
    #[error("`{1:.64}` is no event that intentgate takes from {0}")]
    Unknown(CodingAgent, String),
}

pub(super) struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn parse(input: &[u8]) -> Result<Self, EventError> {
        let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
        // JavaScript may cut a long text inside an emoji.
        let mended = |_| serde_json::from_str(&json::with_whole_characters(&String::from_utf8_lossy(input)));
        Ok(Self(serde_json::from_slice(input).or_else(mended)?))
    }

    /// The gateway gets the call as it was read here, so its own check would come too late.
    pub fn check_one_reading(input: &[u8]) -> Result<(), EventError> {
        Ok(json::parse::<IgnoredAny>(input, MAX_DEPTH).map(drop)?)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.value(name).is_null()
    }

    pub fn value(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.value(name).as_str().filter(|text| !text.is_empty())
    }

    pub fn text(&self, name: &'static str) -> Result<&str, EventError> {
        self.value(name).as_str().ok_or(EventError::Missing(name))
    }

    /// What pairs a call with its output. Without an id of the agent's, that is the call itself.
    pub fn call_id(&self) -> String {
        let call = || json::digest(&json!(["tool_name", "tool_input", "command"].map(|name| self.value(name))));
        self.optional("tool_use_id").map_or_else(call, String::from)
    }

    pub fn input(&self) -> Result<Value, EventError> {
        self.0.get("tool_input").cloned().ok_or(EventError::Missing("tool_input"))
    }
}

/// Says where a command runs, in place of any `cwd` that the model made up.
pub(super) fn with_cwd(mut input: Value, cwd: Option<&str>) -> Value {
    if let Value::Object(arguments) = &mut input {
        arguments.shift_remove("cwd");
        arguments.extend(cwd.map(|cwd| ("cwd".into(), cwd.into())));
    }
    input
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_does_not_lose_the_event() {
        let fields = Fields::parse(br#"{"a": "\ud83d\ude00 \\ud83d \ude00 \ud83d"}"#).unwrap();
        assert_eq!(fields.text("a").unwrap(), "😀 \\ud83d \u{fffd} \u{fffd}");
    }
}
