//! Coding agents' hooks, in two halves.
//!
//! | where | module | job |
//! | --- | --- | --- |
//! | in `intentgate hook` | `agents` | reads an agent's event, and writes the answer as that agent takes it |
//! | between them | `message` | what `POST /hooks` carries, the same for every agent |
//! | in the gateway | `relay` | makes turns, calls and outputs of it, in the session that the agent's id stands for |

mod agents;
mod message;
mod relay;

pub use agents::{CodingAgent, Hook, Moment};
pub use message::{HookAnswer, HookEvent, HookRequest};
pub use relay::relay;
