//! What a client can be asked.

use serde_json::json;

use crate::adapters::mcp::wire::{ELICIT, Object, RpcError, SAMPLE};
use crate::gateway;

const SESSION_PREFIX: &str = "mcp";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    pub fills_forms: bool,
    pub opens_urls: bool,
    pub samples: bool,
}

impl Abilities {
    pub fn read(capabilities: &Object) -> Self {
        let modes = capabilities.object("elicitation");
        Self {
            // Before there were modes, forms were the only one.
            fills_forms: capabilities.has("elicitation") && (modes.has("form") || !modes.has("url")),
            opens_urls: modes.has("url"),
            samples: capabilities.has("sampling"),
        }
    }

    /// The id carries them, so a handshake stores nothing and a session outlasts a restart.
    pub fn new_session_id(self) -> String {
        let bits = u8::from(self.fills_forms) | u8::from(self.opens_urls) << 1 | u8::from(self.samples) << 2;
        format!("{}_{bits}", gateway::id(SESSION_PREFIX))
    }

    /// `None` for an id that no gateway made.
    pub fn of_session_id(id: &str) -> Option<Self> {
        let (random, bits) = id.strip_prefix(SESSION_PREFIX)?.strip_prefix('_')?.split_once('_')?;
        let is_random = random.len() == 32 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
        let bits: u8 = bits.parse().ok().filter(|_| is_random && bits.len() == 1)?;
        Some(Self { fills_forms: bits & 1 > 0, opens_urls: bits & 2 > 0, samples: bits & 4 > 0 })
    }

    /// As a server is told them.
    pub fn declared(self, may_sample: bool) -> Object {
        let modes = (Object::default().with_some("form", self.fills_forms.then(|| json!({}))))
            .with_some("url", self.opens_urls.then(|| json!({})));
        (Object::default().with_some("elicitation", (!modes.is_empty()).then_some(modes)))
            .with_some("sampling", (self.samples && may_sample).then(|| json!({})))
    }

    pub fn check(self, method: &str, params: &Object) -> Result<(), RpcError> {
        let is_able = match method {
            ELICIT if params.text("mode").is_some_and(|mode| mode == "url") => self.opens_urls,
            ELICIT => self.fills_forms,
            SAMPLE => self.samples,
            _ => return Err(RpcError::no_method(method)),
        };
        is_able
            .then_some(())
            .ok_or_else(|| RpcError::new(RpcError::NO_METHOD, format!("the client does not take this {method}")))
    }
}
