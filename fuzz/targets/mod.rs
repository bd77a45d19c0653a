//! What must hold of each parser, for any input.

mod json;
mod path;
mod records;
mod shell;
mod sql;
mod stream;

use crate::proxy::model::chat::ChatStream;
use crate::proxy::model::messages::MessageStream;
use crate::proxy::model::responses::ResponseStream;

pub struct Target {
    /// Only parses, so that it can be timed.
    pub read: fn(&[u8]),
    pub check: fn(&[u8]),
}

pub fn named(name: &str) -> Option<Target> {
    Some(match name {
        "json" => Target { read: json::read, check: json::check },
        "path" => Target { read: path::read, check: path::check },
        "records" => Target { read: records::read, check: records::check },
        "shell" => Target { read: shell::read, check: shell::check },
        "sql" => Target { read: sql::read, check: sql::check },
        "chat" => Target { read: stream::read::<ChatStream>, check: stream::check::<ChatStream> },
        "messages" => Target { read: stream::read::<MessageStream>, check: stream::check::<MessageStream> },
        "responses" => Target { read: stream::read::<ResponseStream>, check: stream::check::<ResponseStream> },
        _ => return None,
    })
}

fn depth(value: &serde_json::Value) -> usize {
    match value {
        serde_json::Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        serde_json::Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
