//! The HTTP headers that repeat parts of a message.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::{META, Object, VERSION_META};

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";

const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// What a message of the current revision must come with. Empty for an older one.
pub fn of_message(method: &str, params: &Object) -> HeaderMap {
    let Some(version) = params.object(META).text(VERSION_META) else { return HeaderMap::new() };
    let name = match method {
        "tools/call" | "prompts/get" => params.text("name"),
        "resources/read" => params.text("uri"),
        _ => None,
    };
    let texts = [(VERSION, Some(version)), (METHOD, Some(method.to_owned())), (NAME, name)];
    texts.into_iter().filter_map(|(header, text)| Some((header, encode(&text?)?))).collect()
}

/// The arguments that a tool's schema marks with `x-mcp-header`.
pub fn of_arguments(schema: &Value, arguments: &Value) -> HeaderMap {
    let (mut headers, mut unread) = (HeaderMap::new(), vec![(schema, arguments)]);
    while let Some((schema, value)) = unread.pop() {
        let text = match value {
            Value::Object(members) => {
                let described = |(name, member)| Some((schema.get("properties")?.get::<&String>(name)?, member));
                unread.extend(members.iter().filter_map(described));
                continue;
            }
            _ if schema.get("x-mcp-header").is_none() => continue,
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            Value::Array(_) | Value::Null => continue,
        };
        let name = schema.get("x-mcp-header").and_then(Value::as_str).map(|name| format!("mcp-param-{name}"));
        if let Some((name, value)) = name.and_then(|name| name.parse::<HeaderName>().ok()).zip(encode(&text)) {
            // A map holds some thousands, and a server takes fewer.
            let _ = headers.try_insert(name, value);
        }
    }
    headers
}

/// Whether a header was sent once, and says what is expected in either spelling.
pub fn agrees(sent: &HeaderMap, name: &HeaderName, expected: &HeaderValue) -> bool {
    let mut values = sent.get_all(name).iter();
    let is_expected = |value: &HeaderValue| value == expected || decode(value).is_some_and(|text| text == *expected);
    values.next().is_some_and(is_expected) && values.next().is_none()
}

fn encode(text: &str) -> Option<HeaderValue> {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with(ENCODED.0) && text.ends_with(ENCODED.1));
    match is_plain {
        true => text.parse().ok(),
        false => [ENCODED.0, &BASE64_STANDARD.encode(text), ENCODED.1].concat().parse().ok(),
    }
}

fn decode(value: &HeaderValue) -> Option<HeaderValue> {
    let encoded = value.to_str().ok()?.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)?;
    encode(str::from_utf8(&BASE64_STANDARD.decode(encoded).ok()?).ok()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn marked_arguments_become_headers_and_stay_text() {
        let marked = |name| json!({"x-mcp-header": name});
        let schema = json!({"properties": {"a": marked("A"), "in": {"properties": {"b": marked("B")}}, "c": {}}});
        let headers = of_arguments(&schema, &json!({"a": "x\r\ny: z", "in": {"b": 7}, "c": "d"}));
        assert_eq!(headers.len(), 2);
        assert_eq!(headers["mcp-param-a"], "=?base64?eA0KeTogeg==?=");
        assert_eq!(headers["mcp-param-b"], "7");
    }
}
