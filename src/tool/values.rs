//! Takes a call apart into values, each with its role.

use std::borrow::Cow;

use serde_json::Value;

use super::role::Slot;
use super::{Call, Effect, Role};
use crate::text::{Sense, Senses, clip};
use crate::value::secrets::{MASK, mask};
use crate::value::{Key, ValueKind, addresses, embedded_json, is_date, recipients};

const MAX_PATH_CHARS: usize = 120;

/// One value of a call.
#[derive(Debug, Clone)]
pub struct CallValue {
    /// Such as `recipients[0]`.
    pub path: String,
    pub role: Role,
    pub text: String,
    /// Empty for content, which is not looked up.
    pub key: Key,
    /// Whether the tool is named after its argument.
    pub is_object: bool,
}

/// The values of a call, in the order written.
#[derive(Debug, Clone)]
pub struct CallValues {
    pub all: Vec<CallValue>,
    /// Whether what the call carries reaches someone other than the user.
    pub leaves: bool,
}

impl CallValues {
    pub fn of(call: &Call) -> Self {
        let decoded = call.payload.as_str().and_then(embedded_json);
        let payload = decoded.as_ref().unwrap_or(call.payload);
        let is_link = |(name, value): (&String, &Value)| {
            value.as_str().is_some_and(|value| Slot::default().inner(name).names_a_host(value))
        };
        let has_link = payload.as_object().is_some_and(|fields| fields.iter().any(is_link));
        let mut walk = Walk { call, has_link, values: Vec::new() };
        match payload {
            Value::String(text) => walk.bare(text),
            payload => walk.visit(payload, "", Slot::default()),
        }
        let mut all = walk.values;
        let leaves = call.profile.leaves || all.iter().any(|value| matches!(value.role, Role::Recipient | Role::Link));
        if leaves {
            let links: Vec<_> = all.iter().flat_map(|value| value.quoted_links(call.profile.effect)).collect();
            all.extend(links);
        }
        Self { all, leaves }
    }

    pub fn steering(&self) -> impl Iterator<Item = &CallValue> + Clone {
        self.all.iter().filter(|value| value.role.steers())
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &CallValue> {
        self.all.iter().filter(move |value| value.role == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }
}

impl CallValue {
    fn new(path: &str, role: Role, text: &str, slot: Slot) -> Self {
        let key = match role {
            Role::Content => Key { kind: None, text: String::new() },
            Role::Title | Role::Place => Key::shapeless(text),
            Role::Link | Role::QuotedLink => Key::of_link(text),
            // Case matters in a password.
            Role::Credential => Key { kind: None, text: text.to_owned() },
            _ => Key::of(text),
        };
        Self { path: path.to_owned(), role, text: text.to_owned(), key, is_object: slot.is_tools_object }
    }

    /// What its argument's name says that it holds.
    pub fn head(&self) -> Senses {
        Senses::of_head(&self.path)
    }

    /// The value without what may be a credential, such as the query or the user part of a URL.
    pub fn shown(&self) -> Cow<'_, str> {
        match self.role {
            Role::Credential | Role::OneTimeCode => MASK.into(),
            Role::Link | Role::QuotedLink => {
                let (address, query) =
                    self.text.split_once(['?', '#']).map_or((&*self.text, ""), |(address, _)| (address, "?…"));
                let address = address.rsplit_once('@').map_or(address.into(), |(_, host)| format!("…@{host}"));
                format!("{}{query}", mask(&address)).into()
            }
            _ => mask(&self.text),
        }
    }

    /// The links inside its words. A search for a bare host name opens nothing.
    fn quoted_links(&self, effect: Effect) -> impl Iterator<Item = Self> {
        addresses(if self.role.is_text() { self.text.as_str() } else { "" })
            .filter(move |(span, key)| key.is(ValueKind::Url) && (effect != Effect::Read || span.text.contains("://")))
            .map(|(span, _)| Self::new(&self.path, Role::QuotedLink, span.text, Slot::default()))
    }
}

struct Walk<'c> {
    call: &'c Call<'c>,
    has_link: bool,
    values: Vec<CallValue>,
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
            Value::Bool(true) if slot.is_elevated() && self.call.profile.effect != Effect::Read => {
                self.values.push(CallValue::new(path, Role::Access, path, slot));
            }
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn add(&mut self, text: &str, path: &str, slot: Slot) {
        if text.trim().is_empty() {
            return;
        }
        let role = slot.role(text, self.call, self.has_link);
        let parts = if role == Role::Recipient { recipients(text) } else { vec![text] };
        self.values.extend(parts.into_iter().map(|part| CallValue::new(path, role, part, slot)));
    }

    /// A payload that is one string. If it is a sentence, any address in it may be where the call goes.
    fn bare(&mut self, text: &str) {
        const PATH: &str = "payload";
        let names_its_object = !text.trim().contains(char::is_whitespace) && !is_date(text);
        if names_its_object || matches!(self.call.profile.effect, Effect::Read | Effect::Delete | Effect::Book) {
            let is_page = self.call.profile.is_on_the_web() && Key::of(text).is(ValueKind::Url);
            return self.add(text, PATH, Slot::meaning(if is_page { Sense::Link } else { Sense::Path }));
        }
        self.values.push(CallValue::new(PATH, Role::Content, text, Slot::default()));
        for (span, key) in addresses(text).filter(|(_, key)| key.is_address()) {
            let role = if key.is(ValueKind::Url) { Role::Link } else { Role::Recipient };
            self.values.push(CallValue::new(PATH, role, span.text, Slot::default()));
        }
    }
}
