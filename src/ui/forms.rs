//! Tells commands, diffs and letters from other values, so that each is shown as what it is.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::tool::{ActionName, ArgumentKind, Effect, Habitat, Profile, ToolOverrides, arguments, patched_files};

/// A shorter text on one line is a value like any other.
const SHORTEST_LETTER: usize = 120;

/// A class of the stylesheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    Command,
    Sql,
    Diff,
    /// The two halves of an edit, or a line of a diff.
    Removed,
    Added,
    /// A line of a diff that says where a change is.
    Locator,
    Letter,
}

/// By where each text is in memory, since equal texts may be different things to a tool.
#[derive(Default)]
pub struct Forms(HashMap<usize, Form>);

impl Forms {
    /// It reads the arguments as the rules do.
    pub fn of(action: &str, payload: &Value, overrides: &ToolOverrides) -> Self {
        let name = ActionName::new(action);
        let overrides = overrides.get(&name);
        let profile = Profile::of(action, &name, None, overrides);
        let mut forms = HashMap::new();
        for argument in arguments(payload, (profile.operation, Habitat::of(action, payload)), None, overrides) {
            let text = argument.value;
            let is_long = text.len() >= SHORTEST_LETTER || text.contains('\n');
            let form = match argument.kind {
                ArgumentKind::Command => Form::Command,
                ArgumentKind::Sql => Form::Sql,
                _ if text.contains('\n') && patched_files(text).next().is_some() => Form::Diff,
                ArgumentKind::Text | ArgumentKind::Content if is_long && profile.effect == Effect::Send => Form::Letter,
                _ => continue,
            };
            forms.insert(text.as_ptr().addr(), form);
        }
        Self(forms)
    }

    /// Fields such as `old_string` and `new_string` are an edit.
    pub fn note_edits(&mut self, fields: &Map<String, Value>) {
        for (name, old) in fields {
            let new = name.strip_prefix("old").and_then(|rest| fields.get(&format!("new{rest}")));
            if let (Value::String(old), Some(Value::String(new))) = (old, new) {
                self.0.extend([(old.as_ptr().addr(), Form::Removed), (new.as_ptr().addr(), Form::Added)]);
            }
        }
    }

    pub fn get(&self, text: &str) -> Option<Form> {
        self.0.get(&text.as_ptr().addr()).copied()
    }
}

impl Form {
    pub fn caption(self) -> Option<&'static str> {
        match self {
            Self::Command => Some("Shell command"),
            Self::Sql => Some("SQL"),
            Self::Diff => Some("Diff"),
            _ => None,
        }
    }

    /// Only the first character says that a line changes: `+++ x` may be a header, or the added text `++ x`.
    pub fn of_diff_line(line: &str) -> Option<Self> {
        match line.bytes().next()? {
            b'+' => Some(Self::Added),
            b'-' => Some(Self::Removed),
            b'@' | b'*' | b'd' => Some(Self::Locator),
            _ => None,
        }
    }
}
