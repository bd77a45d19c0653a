//! What the tests run against: a gateway process, a Redis process, a webhook receiver and an MCP server, all on loopback.

mod gateway;
mod laptop;
mod mcp_server;
mod receiver;
mod redis;

use std::time::{Duration, Instant};

pub use gateway::{Answer, Gateway, bearer, command};
pub use laptop::{AGENTS, Laptop, Ran};
pub use mcp_server::{McpServer, REVISIONS, mcp_request, mcp_tool};
pub use receiver::{Receiver, WEBHOOK_SECRET};
pub use redis::Redis;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Tries until `attempt` gives something.
pub async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt().await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
