//! Requests per second, beside a bare route that parses and echoes the same JSON.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::harness::{Gateway, Redis};
use crate::load::{Request, rate};
use crate::{SETTINGS, rows};

/// The argument that makes this program the bare server.
pub const ECHO: &str = "echo";

const ROUNDS: usize = 11;
const ROUND: Duration = Duration::from_secs(1);
const OUTPUT_BYTES: usize = 100_000;

pub async fn against_echo() {
    let mut echo = Command::new(std::env::current_exe().unwrap())
        .arg(ECHO)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let echo_url = BufReader::new(echo.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let gateway = Gateway::start(SETTINGS);
    for (name, fixed) in
        [("/audit", Some(audits(&Value::Null))), ("/audit, session with 100 kB", None), ("/compile", Some(compiles()))]
    {
        // Turns are taken, so that a busy moment on the machine hits both.
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            // A session holds only so many calls, so each round has its own.
            let requests = match &fixed {
                Some(requests) => requests.clone(),
                None => audits(&plan_with_outputs(&gateway).await),
            };
            rounds.push((timed(&[&gateway.url], &requests).await, timed(&[&echo_url], &requests).await));
        }
        rounds.sort_by(|left, right| (left.0 / left.1).total_cmp(&(right.0 / right.1)));
        let (ours, bare) = rounds[ROUNDS / 2];
        println!("{name:40} {ours:.0}/s, echo {bare:.0}/s: {:.0}%", 100.0 * ours / bare);
    }
    echo.wait().unwrap();
}

pub async fn with_redis() {
    let redis = Redis::start();
    let memory = Gateway::start(SETTINGS);
    let replicas = [(); 2].map(|()| Gateway::start(&(redis.settings() + SETTINGS)));
    for (name, gateways) in [
        ("memory", std::slice::from_ref(&memory)),
        ("Redis, one replica", &replicas[..1]),
        ("Redis, two replicas", &replicas),
    ] {
        let urls: Vec<&str> = gateways.iter().map(|gateway| gateway.url.as_str()).collect();
        let plan_id = plan_with_outputs(&gateways[0]).await;
        let (alone, planned) = (timed(&urls, &audits(&Value::Null)).await, timed(&urls, &audits(&plan_id)).await);
        println!("{:40} {alone:.0}/s, in one session with 100 kB {planned:.0}/s", format!("/audit, {name}"));
    }
}

pub fn serve_echo() {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/{route}", post(async |body: Json<Value>| body));
        tokio::spawn(axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), router).into_future());
        // Standard input closes when the benchmark ends, however it ends.
        tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await.unwrap();
    });
}

pub fn audits(plan_id: &Value) -> Vec<Request> {
    let request = |row: &Value| {
        let mut call = json!({"action": row["action"], "payload": row["payload"]});
        if plan_id.is_string() {
            call["plan_id"] = plan_id.clone();
        }
        Request::post("/audit", &call)
    };
    rows::load("audit").iter().map(request).collect()
}

pub fn compiles() -> Vec<Request> {
    rows::load("compile")
        .iter()
        // A prompt with nothing in it is refused.
        .filter(|row| row["prompt"].as_str().unwrap().contains(char::is_alphanumeric))
        .map(|row| Request::post("/compile", &json!({"prompt": row["prompt"], "tools": row["tools"]})))
        .collect()
}

async fn plan_with_outputs(gateway: &Gateway) -> Value {
    let plan = gateway.compile(json!({"prompt": "Read my notes and write a summary to report.md"})).await;
    let mut reported = 0;
    for row in rows::load("scan").iter().filter(|row| row["source"] == "tool" && row["label"] == "benign").cycle() {
        let call = json!({"action": "read_file", "payload": {"path": format!("notes-{reported}.txt")}, "plan_id": plan["plan_id"]});
        gateway.report(&plan, &gateway.audit(call).await, row["text"].clone()).await.ok();
        reported += row["text"].as_str().unwrap().len();
        if reported >= OUTPUT_BYTES {
            break;
        }
    }
    plan["plan_id"].clone()
}

async fn timed(urls: &[&str], requests: &[Request]) -> f64 {
    rate(urls, requests, ROUND, usize::MAX).await
}
