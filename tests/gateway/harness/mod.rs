//! What the tests run against: a gateway process, a Redis process, and servers of webhooks, MCP and models, all on loopback.

mod gateway;
mod laptop;
mod mcp_server;
mod model_server;
mod receiver;
mod redis;

use std::time::{Duration, Instant};

pub use gateway::{Answer, Gateway, bearer, command};
pub use laptop::{AGENTS, Laptop, Ran};
pub use mcp_server::{McpServer, REVISIONS, mcp_request, mcp_tool};
pub use model_server::{ModelServer, UPSTREAM_KEY, chunk, tool_call};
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

/// Gives the URL that the router is served at.
async fn serve_on_loopback(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, service) =
        (format!("http://{}", listener.local_addr().unwrap()), hyper_util::service::TowerToHyperService::new(router));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let stream = hyper_util::rt::TokioIo::new(stream);
            tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(stream, service.clone()));
        }
    });
    url
}
