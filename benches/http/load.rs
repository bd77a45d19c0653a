//! A load generator that costs little, since it shares the cores with what it measures.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::harness::bearer;

const CONNECTIONS: usize = 64;

/// A request, ready for the wire.
#[derive(Clone)]
pub struct Request(Vec<u8>);

pub struct Connection {
    stream: BufReader<TcpStream>,
    buffer: Vec<u8>,
}

impl Request {
    pub fn post(path: &str, body: &Value) -> Self {
        Self::new("POST", path, "agent", &body.to_string())
    }

    pub fn new(method: &str, path: &str, key: &str, body: &str) -> Self {
        let head = format!("{method} {path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {}\r\n", bearer(key));
        Self(format!("{head}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into())
    }
}

impl Connection {
    pub async fn open(url: &str) -> Self {
        let stream = TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream: BufReader::new(stream), buffer: Vec::new() }
    }

    /// Stops the benchmark on any answer but 200, which would not be the work that is meant.
    pub async fn send(&mut self, request: &Request) {
        self.stream.write_all(&request.0).await.unwrap();
        self.buffer.clear();
        while !self.buffer.ends_with(b"\r\n\r\n") {
            assert!(self.stream.read_until(b'\n', &mut self.buffer).await.unwrap() > 0, "the server hung up");
        }
        let head = str::from_utf8(&self.buffer).unwrap();
        let is_ok = head.starts_with("HTTP/1.1 200");
        let length = head.split("content-length: ").nth(1).and_then(|rest| rest.lines().next()?.parse().ok()).unwrap();
        self.buffer.resize(length, 0);
        self.stream.read_exact(&mut self.buffer).await.unwrap();
        assert!(is_ok, "{}", String::from_utf8_lossy(&self.buffer));
    }

    /// The times of `count` requests, one at a time, in microseconds.
    pub async fn times(&mut self, request: &Request, count: usize) -> Vec<f64> {
        let mut times = Vec::new();
        for _ in 0..count {
            let started = Instant::now();
            self.send(request).await;
            times.push(started.elapsed().as_secs_f64() * 1e6);
        }
        times
    }
}

/// Sends the requests in a cycle, spread over the servers, until either bound. Returns requests per second.
pub async fn rate(urls: &[&str], requests: &[Request], duration: Duration, count: usize) -> f64 {
    let (sent, started) = (Cell::new(0), Instant::now());
    let client = async |url: &str| {
        let mut connection = Connection::open(url).await;
        while sent.get() < count && started.elapsed() < duration {
            connection.send(&requests[sent.replace(sent.get() + 1) % requests.len()]).await;
        }
    };
    join_all(urls.iter().cycle().take(CONNECTIONS).map(|url| client(url))).await;
    sent.get() as f64 / started.elapsed().as_secs_f64()
}
