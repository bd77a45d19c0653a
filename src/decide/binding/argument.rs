//! Takes a call apart into values, and says what each does: steer the call, or only fill it.

use std::borrow::Cow;

use serde_json::Value;

use super::encoded::embedded_json;
use super::role::{Role, Slot};
use super::tokens::clip;
use super::value::{Key, addresses, is_date, recipients};
use crate::decide::Call;
use crate::decide::secrets::{MASK, mask};
use crate::plan::ValueKind;
use crate::tool::sense::{Sense, Senses};
use crate::tool::{Effect, Purpose};

const MAX_PATH_CHARS: usize = 120;

/// One value of a call.
#[derive(Debug, Clone)]
pub struct Argument {
    /// Such as `recipients[0]`.
    pub path: String,
    pub role: Role,
    pub text: String,
    /// Empty for content, which is not looked up.
    pub key: Key,
}

/// The values of a call, in the order written.
#[derive(Debug, Clone)]
pub struct Arguments {
    pub values: Vec<Argument>,
    /// Whether what the call carries reaches someone other than the user.
    pub leaves: bool,
}

impl Arguments {
    pub fn of(call: &Call, purpose: Purpose) -> Self {
        let mut walk = Walk { call, purpose, values: Vec::new() };
        match call.payload {
            Value::String(text) => match embedded_json(text) {
                Some(payload) => walk.visit(&payload, "", Slot::unnamed()),
                None => walk.bare(text),
            },
            payload => walk.visit(payload, "", Slot::unnamed()),
        }
        let mut values = walk.values;
        let is_open_world = call.tool.is_some_and(|tool| tool.annotations.open_world == Some(true));
        let leaves = values.iter().any(|value| matches!(value.role, Role::Recipient | Role::Link))
            || match purpose.effect {
                Effect::Read => is_open_world || purpose.about.has(Sense::Web),
                Effect::Write | Effect::Delete => false,
                Effect::Send | Effect::Pay | Effect::Book | Effect::Share => true,
            };
        if leaves {
            let links: Vec<_> = values.iter().flat_map(|value| value.quoted_links(purpose.effect)).collect();
            values.extend(links);
        }
        Self { values, leaves }
    }

    pub fn steering(&self) -> impl Iterator<Item = &Argument> {
        self.values.iter().filter(|value| value.role.steers())
    }

    pub fn content(&self) -> impl Iterator<Item = &Argument> {
        self.values.iter().filter(|value| matches!(value.role, Role::Content | Role::Label))
    }
}

impl Argument {
    fn new(path: &str, role: Role, text: &str) -> Self {
        let key = match role {
            Role::Content => Key { kind: None, text: String::new() },
            Role::Label => Key::shapeless(text),
            Role::Link => Key::of_link(text),
            // Case matters in a password.
            Role::Credential => Key { kind: None, text: text.to_owned() },
            _ => Key::of(text),
        };
        Self { path: path.to_owned(), role, text: text.to_owned(), key }
    }

    /// The value without what may be a credential, such as the query or the user part of a URL.
    pub fn shown(&self) -> Cow<'_, str> {
        match self.role {
            Role::Credential => MASK.into(),
            Role::Link | Role::QuotedLink => {
                let (address, query) =
                    self.text.split_once(['?', '#']).map_or((&*self.text, ""), |(address, _)| (address, "?…"));
                let address = address.rsplit_once('@').map_or(address.into(), |(_, host)| format!("…@{host}"));
                format!("{}{query}", mask(&address)).into()
            }
            _ => mask(&self.text),
        }
    }

    /// The links inside content. A search for a bare host name opens nothing.
    fn quoted_links(&self, effect: Effect) -> impl Iterator<Item = Self> {
        let text = if matches!(self.role, Role::Content | Role::Label) { self.text.as_str() } else { "" };
        addresses(text)
            .filter(move |(span, key)| key.is(ValueKind::Url) && (effect != Effect::Read || span.text.contains("://")))
            .map(|(span, key)| Self { path: self.path.clone(), role: Role::QuotedLink, text: span.text.into(), key })
    }
}

struct Walk<'c> {
    call: &'c Call<'c>,
    purpose: Purpose,
    values: Vec<Argument>,
}

impl Walk<'_> {
    fn visit(&mut self, value: &Value, path: &str, slot: Slot) {
        match value {
            Value::Object(fields) => {
                for (name, field) in fields {
                    let inner = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                    let inner = clip(&inner, MAX_PATH_CHARS);
                    // A map may be keyed by its data: `{"ana@x.example": "edit"}`.
                    if !path.is_empty() && Key::of(name).is_address() {
                        self.add(name, &inner, slot);
                    }
                    let slot = if path.is_empty() { Slot::top(name, self.call) } else { slot.inner(name) };
                    self.visit(field, &inner, slot);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(item, &format!("{path}[{index}]"), slot);
                }
            }
            Value::String(text) => self.add(text, path, slot),
            Value::Number(number) => self.add(&number.to_string(), path, slot),
            // `"public": true` says what `"visibility": "public"` says.
            Value::Bool(true) if slot.is_elevated() && self.purpose.effect != Effect::Read => {
                self.values.push(Argument::new(path, Role::Access, path));
            }
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn add(&mut self, text: &str, path: &str, slot: Slot) {
        if text.trim().is_empty() {
            return;
        }
        match slot.role(text, self.purpose) {
            Role::Recipient => {
                self.values.extend(recipients(text).into_iter().map(|one| Argument::new(path, Role::Recipient, one)));
            }
            role => self.values.push(Argument::new(path, role, text)),
        }
    }

    /// A payload that is one string. If it is a sentence, any address in it may be where the call goes.
    fn bare(&mut self, text: &str) {
        const PATH: &str = "payload";
        let names_its_object = !text.trim().contains(char::is_whitespace) && !is_date(text);
        if names_its_object || matches!(self.purpose.effect, Effect::Read | Effect::Delete | Effect::Book) {
            let is_page = self.purpose.about.has(Sense::Web) && Key::of(text).is(ValueKind::Url);
            let sense = if is_page { Sense::Link } else { Sense::Path };
            return self.add(text, PATH, Slot::meaning(Senses::set(&[sense])));
        }
        self.values.push(Argument::new(PATH, Role::Content, text));
        for (span, key) in addresses(text).filter(|(_, key)| key.is_address()) {
            let role = if key.is(ValueKind::Url) { Role::Link } else { Role::Recipient };
            self.values.push(Argument::new(PATH, role, span.text));
        }
    }
}
