//! A conversation, whichever API carried it.

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fault::Fault;
use super::object::{Object, text};
use super::ruling::NOTICE_MARK;
use crate::json;
use crate::request::{is_summary, split_authors};

const MAX_ENTRIES: usize = 50_000;
const MAX_DEPTH: usize = 64;

/// Fields of a result that hold bytes, and no text that the gateway could read.
const OPAQUE_FIELDS: [&str; 5] = ["encrypted_content", "encrypted_index", "encrypted_stdout", "image_url", "file_data"];

#[derive(Default)]
pub struct History {
    pub entries: Vec<Entry>,
    /// Lists of definitions, as they were sent.
    pub tools: Vec<String>,
    pub user: Option<String>,
    pub is_stream: bool,
    /// Whether the upstream keeps the answer, so that a later request can point at it.
    pub is_stored: bool,
    /// The stored answer that `entries` follow.
    pub previous_id: Option<String>,
    /// Whether it holds a notice that the upstream has never seen as an item.
    pub has_own_items: bool,
}

pub enum Entry {
    /// One turn.
    User(String),
    /// What a harness put in the user's role.
    Outside(String),
    Summary(String),
    Answer(Answer),
    Output {
        call_id: String,
        value: Value,
        is_error: bool,
    },
}

/// All that the model gave at one go.
#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub calls: Vec<Call>,
    /// The results of tools that the provider ran.
    pub fetched: Vec<Value>,
    /// Its id at the upstream.
    pub id: Option<String>,
    /// In a request, the last of its items that is given by id alone. From the upstream, its last item.
    pub item_id: Option<String>,
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// Or why the arguments have no single reading.
    pub payload: Result<Value, String>,
    /// The type and the id of the item that it came as, in the Responses API.
    pub kind: String,
    pub item_id: String,
}

impl History {
    /// With the fields that the APIs have in common.
    pub fn of(request: &Object) -> Self {
        let users =
            [request.text("safety_identifier"), request.text("user"), request.object("metadata").text("user_id")];
        let user = users.into_iter().find(|user| !user.trim().is_empty());
        let mut history = Self { user, is_stream: request.is_true("stream"), ..Self::default() };
        history.offer(request.raw("tools"));
        history
    }

    pub fn offer(&mut self, tools: Option<&RawValue>) {
        self.tools.extend(tools.map(|tools| tools.get().to_owned()));
    }

    /// Adds one part of a message in the user's role. Only text parts can be the user's own words.
    pub fn hear(&mut self, part: &Object) {
        match part.text("type").as_str() {
            "text" | "input_text" => self.hear_text(&part.text("text")),
            _ => self.entries.extend(readable(part).map(Entry::Outside)),
        }
    }

    pub fn hear_text(&mut self, block: &str) {
        let (typed, rest) = split_authors(block);
        if !typed.trim().is_empty() {
            match self.entries.iter_mut().rev().find(|entry| !matches!(entry, Entry::Outside(_))) {
                Some(Entry::User(turn)) => turn.extend(["\n", typed]),
                _ => self.entries.push(Entry::User(typed.to_owned())),
            }
        }
        if !rest.is_empty() {
            self.entries.push(if is_summary(rest) { Entry::Summary(rest.into()) } else { Entry::Outside(rest.into()) });
        }
    }

    pub fn hear_message(&mut self, message: &Object) -> Result<(), Fault> {
        parts(message, "content")?.iter().for_each(|part| self.hear(part));
        Ok(())
    }

    /// Adds to the answer that the history ends with, or begins one.
    pub fn answer<T>(&mut self, add: impl FnOnce(&mut Answer) -> T) -> T {
        let earlier = self.entries.pop_if(|entry| matches!(entry, Entry::Answer(_)));
        let mut answer = if let Some(Entry::Answer(answer)) = earlier { answer } else { Answer::default() };
        let added = add(&mut answer);
        self.entries.push(Entry::Answer(answer));
        added
    }

    /// Adds the result in `field`: a string, a list of parts, or whatever a built-in tool gives.
    pub fn output(&mut self, call_id: String, holder: &Object, field: &str, is_error: bool) {
        let value = match (holder.raw(field).and_then(text), holder.objects(field)) {
            (Some(text), _) => text.into(),
            (_, Ok(parts)) => Vec::from_iter(parts.iter().filter_map(readable)).join("\n").into(),
            _ => holder.raw(field).map(value).unwrap_or_default(),
        };
        self.entries.push(Entry::Output { call_id, value, is_error });
    }

    pub fn checked(self) -> Result<Self, Fault> {
        match self.entries.len() > MAX_ENTRIES {
            true => Err(Fault::Request(format!("body: a history has at most {MAX_ENTRIES} messages and outputs"))),
            false => Ok(self),
        }
    }
}

impl Entry {
    pub fn answer(&self) -> Option<&Answer> {
        if let Self::Answer(answer) = self { Some(answer) } else { None }
    }
}

impl Answer {
    pub fn say(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.extend([if self.text.is_empty() { "" } else { "\n" }, text]);
        }
    }

    pub fn say_message(&mut self, message: &Object) -> Result<(), Fault> {
        let is_text = |part: &&Object| ["text", "output_text", "input_text"].contains(&&*part.text("type"));
        parts(message, "content")?.iter().filter(is_text).for_each(|part| self.say(&part.text("text")));
        Ok(())
    }

    pub fn fetch(&mut self, result: &Object) {
        let result = result.clone().without(&["id", "call_id", "tool_use_id", "type", "status"]);
        self.fetched.extend(serde_json::value::to_raw_value(&result).ok().map(|raw| value(&raw)));
    }

    /// The text without the gateway's notices. A yes must not agree to the value that a notice warns of.
    pub fn own_text(&self) -> String {
        let own = self.text.lines().map(|line| line.split_once(NOTICE_MARK).map_or(line, |(own, _)| own));
        Vec::from_iter(own).join("\n")
    }
}

impl Call {
    /// `arguments` is the text of a JSON object, or empty.
    pub fn new(id: String, name: String, arguments: &str) -> Self {
        let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
        let payload = json::parse(arguments.as_bytes(), MAX_DEPTH).map_err(|error| error.to_string());
        Self { id, name, payload, kind: String::new(), item_id: String::new() }
    }

    /// Of its tool and its arguments.
    pub fn digest(&self) -> String {
        json::digest(&json!([self.name, self.payload.as_ref().ok()]))
    }

    pub fn of_text(id: String, name: String, input: String) -> Self {
        Self { id, name, payload: Ok(input.into()), kind: String::new(), item_id: String::new() }
    }
}

/// Arguments come as JSON inside a string, or as an object.
pub fn arguments(holder: &Object, field: &str) -> String {
    holder.raw(field).map(|raw| text(raw).unwrap_or_else(|| raw.get().to_owned())).unwrap_or_default()
}

/// A content field as a list of parts. A plain string is one part of text.
pub fn parts<'h>(holder: &'h Object, field: &'static str) -> Result<Vec<Object<'h>>, Fault> {
    match holder.raw(field).filter(|raw| raw.get().starts_with('"')) {
        Some(raw) => Ok(vec![Object::default().with("type", "text")?.with("text", raw)?]),
        None => Ok(holder.objects(field)?),
    }
}

/// What the model can read in a part, unless it is a picture, a sound or a file's bytes.
fn readable(part: &Object) -> Option<String> {
    let (kind, source) = (part.text("type"), part.object("source"));
    if part.has("text") {
        return Some(part.text("text"));
    }
    if source.text("type") == "text" {
        return Some(source.text("data"));
    }
    let is_media = ["image", "audio", "file", "screenshot"].iter().any(|media| kind.contains(media))
        || ["base64", "url", "file"].contains(&&*source.text("type"));
    let raw = serde_json::value::to_raw_value(part).ok().filter(|_| !is_media)?;
    let mut texts = Vec::new();
    strings(value(&raw), &mut texts);
    Some(texts.join("\n"))
}

/// JSON that has no single reading is kept as its text.
fn value(raw: &RawValue) -> Value {
    let is_plain = json::parse::<IgnoredAny>(format!("{{\"\":{raw}}}").as_bytes(), MAX_DEPTH).is_ok();
    let parsed = is_plain.then(|| serde_json::from_str(raw.get()).ok()).flatten();
    parsed.map_or_else(|| json!(raw.get()), without_bytes)
}

fn without_bytes(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_bytes).collect(),
        Value::Object(fields) if fields.get("type").is_some_and(|kind| kind == "base64") => Value::Null,
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(name, _)| !OPAQUE_FIELDS.contains(&name.as_str()));
            kept.map(|(name, value)| (name, without_bytes(value))).collect()
        }
        value => value,
    }
}

fn strings(value: Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.into_iter().for_each(|(_, value)| strings(value, found)),
        _ => {}
    }
}
