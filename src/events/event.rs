//! What an event is, and how it is spelled on one line.

use std::io::Write;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

/// The `tenant_id` of an event about the gateway itself. Every tenant's admin sees it.
pub const EVERY_TENANT: &str = "*";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// Rises with every event. A tenant sees gaps where other tenants' events are.
    pub seq: u64,
    pub id: String,
    #[serde(rename = "type")]
    pub kind: EventType,
    pub timestamp: Timestamp,
    pub severity: Severity,
    /// Holds `tenant_id`, and more by type.
    #[schema(value_type = Object)]
    pub data: Map<String, Value>,
}

impl Event {
    pub fn text(&self, field: &str) -> Option<&str> {
        self.data.get(field)?.as_str()
    }
}

/// Each type with its name and severity.
macro_rules! event_types {
    ($($variant:ident = $name:tt, $severity:ident;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
        pub enum EventType {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl EventType {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

event_types! {
    PlanCompiled = "plan.compiled", Info;
    PromptBlocked = "prompt.blocked", Warning;
    OutputFlagged = "output.flagged", Warning;
    ActionAllowed = "action.allowed", Info;
    ActionDenied = "action.denied", Warning;
    ActionWaiting = "action.waiting", Info;
    ApprovalRequested = "approval.requested", Notice;
    ApprovalApproved = "approval.approved", Notice;
    ApprovalDenied = "approval.denied", Notice;
    ApprovalExpired = "approval.expired", Notice;
    ApprovalConsumed = "approval.consumed", Notice;
    VerifyFailed = "verify.failed", Warning;
    ConversationHandoff = "conversation.handoff", Notice;
    ConversationEnded = "conversation.ended", Warning;
    PolicyLoaded = "policy.loaded", Info;
    PolicyTampered = "policy.tampered", Critical;
    ToolWithheld = "tool.withheld", Critical;
    ToolAccepted = "tool.accepted", Notice;
}

impl EventType {
    /// The types that a name selects: one, or with `approval.*` a family.
    pub fn select(pattern: &str) -> Result<Vec<Self>, String> {
        let matches = |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |family| name.starts_with(family));
        let selected: Vec<Self> = Self::ALL.iter().copied().filter(|kind| matches(kind.name())).collect();
        if selected.is_empty() {
            let names: Vec<&str> = Self::ALL.iter().map(|kind| kind.name()).collect();
            return Err(format!("`{pattern:.64}` is no event type; there are {}", names.join(", ")));
        }
        Ok(selected)
    }

    /// Whether it tells of something that stands even if the request then fails.
    pub fn reports_a_change(self) -> bool {
        ["approval.", "conversation.", "output.", "policy."].iter().any(|family| self.name().starts_with(family))
    }

    /// Whether it records a turn of the user's.
    pub fn is_turn(self) -> bool {
        matches!(self, Self::PlanCompiled | Self::PromptBlocked)
    }

    /// Whether a webhook that lists no types is spared this one.
    pub fn is_routine(self) -> bool {
        self.severity() == Severity::Info
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Info,
    Notice,
    Warning,
    Critical,
}

/// An event on its way to the journal, already serialised but for its `seq`.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Set when a shared store numbers the events; otherwise the journal does.
    pub seq: Option<u64>,
    /// The JSON text between `{"seq":N,` and the closing brace.
    fields: Vec<u8>,
}

impl Entry {
    /// `data` must serialise as an object.
    pub fn new(
        id: &str,
        kind: EventType,
        now: Timestamp,
        tenant: &str,
        data: &impl Serialize,
    ) -> serde_json::Result<Self> {
        #[derive(Serialize)]
        struct Data<'a, T> {
            tenant_id: &'a str,
            #[serde(flatten)]
            rest: &'a T,
        }
        let mut fields = Vec::with_capacity(512);
        write!(fields, r#""id":"{id}","type":"{}","timestamp":"{now:.3}","severity":"#, kind.name())
            .map_err(serde_json::Error::io)?;
        serde_json::to_writer(&mut fields, &kind.severity())?;
        fields.extend(br#","data":"#);
        serde_json::to_writer(&mut fields, &Data { tenant_id: tenant, rest: data })?;
        Ok(Self { seq: None, fields })
    }

    pub fn fields(&self) -> &[u8] {
        &self.fields
    }
}

/// The fields that filters look at, cut from an event's line without parsing it.
///
/// They come first and in a fixed order, and none of them can hold a quote or an escape.
#[derive(Debug, Clone, Copy)]
pub struct Glance<'a> {
    pub line: &'a str,
    pub seq: u64,
    pub kind: &'a str,
    pub tenant: &'a str,
    timestamp: &'a str,
}

impl<'a> Glance<'a> {
    /// `None` for a line that is no event.
    pub fn of(line: &'a str) -> Option<Self> {
        let mut pieces = line.strip_prefix(r#"{"seq":"#)?.split('"');
        let seq = pieces.next()?.strip_suffix(',')?.parse().ok()?;
        let (kind, timestamp, tenant) = (pieces.nth(6)?, pieces.nth(3)?, pieces.nth(9)?);
        Some(Self { line, seq, kind, tenant, timestamp })
    }

    pub fn timestamp(&self) -> Timestamp {
        self.timestamp.parse().unwrap_or_default()
    }

    /// A field of `data` that holds text. Inside a string a quote is escaped, so none can imitate a field.
    pub fn text(&self, field: &str) -> Option<String> {
        let name = [",\"", field, "\":"].concat();
        let value = self.line.get(memchr::memmem::find(self.line.as_bytes(), name.as_bytes())? + name.len()..)?;
        String::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
    }

    pub fn parse(&self) -> serde_json::Result<Event> {
        serde_json::from_str(self.line)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_glance_agrees_with_a_parse_whatever_the_data_holds() {
        let now = Timestamp::from_second(1_800_000_000).unwrap();
        let data = json!({"action": "\",\"tenant_id\":\"other\"}\n"});
        let entry = Entry::new("evt_1", EventType::ActionDenied, now, "acme", &data).unwrap();
        let line = format!(r#"{{"seq":7,{}}}"#, str::from_utf8(entry.fields()).unwrap());
        let glance = Glance::of(&line).unwrap();
        assert_eq!((glance.seq, glance.kind, glance.tenant, glance.timestamp()), (7, "action.denied", "acme", now));
        assert_eq!(glance.parse().unwrap().data["action"], data["action"]);
        assert_eq!(glance.text("action").as_deref(), data["action"].as_str());
        assert!(!line.contains('\n'));
    }
}
