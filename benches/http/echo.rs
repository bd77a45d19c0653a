//! A bare route that parses and echoes JSON, in a process of its own like the gateway.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::Value;

/// The argument that makes this program the bare server.
pub const ARGUMENT: &str = "echo";

pub struct Echo {
    pub url: String,
    process: Child,
}

impl Echo {
    pub fn start() -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut process = command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }
}

impl Drop for Echo {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

pub fn serve() {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/{route}", post(async |body: Json<Value>| body));
        tokio::spawn(axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), router).into_future());
        // Standard input closes when the benchmark ends, however it ends.
        tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await.unwrap();
    });
}
