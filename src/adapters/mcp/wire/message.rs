//! JSON-RPC messages.

use std::fmt;

use serde::Serialize;

use super::{Object, Raw, raw};
use crate::text::clip;

/// A message may quote what it refuses.
const MAX_ERROR_CHARS: usize = 2000;

pub type Outcome = Result<Object, RpcError>;

#[derive(Debug, Clone)]
pub enum Message {
    Request { id: Raw, method: String, params: Object },
    Notification { method: String, params: Object },
    Response { id: Option<Raw>, outcome: Outcome },
}

#[derive(Debug, Clone, Serialize)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Raw>,
}

impl Message {
    pub fn parse(text: &str) -> Option<Self> {
        let members = Object::parse(text.trim_start_matches('\u{feff}'))?;
        let id = members.raw("id").map(ToOwned::to_owned);
        let Some(method) = members.text("method") else {
            let outcome = match members.get::<Object>("error") {
                Some(error) => Err(RpcError {
                    code: error.get("code").unwrap_or(RpcError::INTERNAL),
                    message: error.text("message").unwrap_or_default(),
                    data: error.raw("data").map(ToOwned::to_owned),
                }),
                None => Ok(members.get("result")?),
            };
            return Some(Self::Response { id, outcome });
        };
        let params = if members.has("params") { members.get("params")? } else { Object::default() };
        Some(match id {
            Some(id) => Self::Request { id, method, params },
            None => Self::Notification { method, params },
        })
    }

    pub fn request(id: impl Serialize, method: &str, params: Object) -> Self {
        Self::Request { id: raw(id), method: method.into(), params }
    }

    pub fn notification(method: &str, params: impl Into<Object>) -> Self {
        Self::Notification { method: method.into(), params: params.into() }
    }

    pub fn response(id: Raw, outcome: Outcome) -> Self {
        Self::Response { id: Some(id), outcome }
    }

    /// The method and the parameters, unless it is a response.
    pub fn call(&self) -> Option<(&str, &Object)> {
        match self {
            Self::Request { method, params, .. } | Self::Notification { method, params } => Some((method, params)),
            Self::Response { .. } => None,
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let members = Object::default().with("jsonrpc", "2.0");
        let members = match self {
            Self::Request { id, method, params } => {
                members.with("id", id).with("method", method).with("params", params)
            }
            Self::Notification { method, params } => members.with("method", method).with("params", params),
            Self::Response { id, outcome: Ok(result) } => members.with("id", id).with("result", result),
            Self::Response { id, outcome: Err(error) } => members.with("id", id).with("error", error),
        };
        members.fmt(formatter)
    }
}

impl RpcError {
    pub const PARSE: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const NO_METHOD: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    /// Only in the revisions with a handshake.
    pub const NO_RESOURCE: i64 = -32002;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    pub const URL_VISIT_NEEDED: i64 = -32042;

    pub fn new(code: i64, message: impl ToString) -> Self {
        Self { code, message: clip(&message.to_string(), MAX_ERROR_CHARS), data: None }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Self::INVALID_PARAMS, message)
    }

    pub fn internal(message: impl ToString) -> Self {
        Self::new(Self::INTERNAL, message)
    }

    pub fn no_method(method: &str) -> Self {
        Self::new(Self::NO_METHOD, format!("the method `{method:.64}` is not supported"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_written_as_it_was_read_on_one_line() {
        let result = r#"{"n":1234567890123456789012,"half":"\ud83d","more":{"x": 1e999, "y": 1.0}}"#;
        let message = format!(r#"{{"jsonrpc":"2.0","id":100000000000000000000,"result":{result}}}"#);
        assert_eq!(Message::parse(&message.replace(", ", ",\n")).unwrap().to_string(), message);
    }

    #[test]
    fn what_is_no_message_is_none() {
        for text in ["", "[]", "{}", r#"{"id": 1, "result": 7}"#, r#"{"method": "ping", "params": []}"#] {
            assert!(Message::parse(text).is_none(), "{text}");
        }
    }
}
