//! MCP as it is on the wire. A value stays the text that it came as, so passing it on cannot change it.

mod body;
pub mod headers;
mod message;
mod object;

pub use body::{BodyError, Messages};
pub use message::{Message, Outcome, RpcError};
pub use object::{Object, Raw, raw, read, read_exactly};
use serde_json::{Value, json};

/// The revision without a handshake.
pub const CURRENT: &str = "2026-07-28";
/// The newest first.
pub const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const META: &str = "_meta";
pub const VERSION_META: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_META: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_META: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER_META: &str = "io.modelcontextprotocol/serverInfo";
pub const LOG_LEVEL_META: &str = "io.modelcontextprotocol/logLevel";
pub const SUBSCRIPTION_META: &str = "io.modelcontextprotocol/subscriptionId";

pub const ELICIT: &str = "elicitation/create";
pub const SAMPLE: &str = "sampling/createMessage";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const CANCELLED: &str = "notifications/cancelled";
pub const ELICITED: &str = "notifications/elicitation/complete";
pub const INITIALIZED: &str = "notifications/initialized";
pub const LOGGED: &str = "notifications/message";
pub const PROGRESSED: &str = "notifications/progress";
pub const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
pub const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// What clients and servers are told that they are talking to.
pub fn identity() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
