//! Requests per second, as a share of another rate. The two take turns, so that a busy moment on the machine hits both.

use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::echo::Echo;
use crate::harness::{Gateway, Redis};
use crate::load::{Request, rate};
use crate::samples::{median, percentile};
use crate::{SETTINGS, cases};

const ROUNDS: usize = 11;
const TURN: Duration = Duration::from_millis(500);
const SMALL_SESSION_BYTES: usize = 100_000;
const LARGE_SESSION_BYTES: usize = 10_000_000;
const DOCUMENTS_PER_LARGE_OUTPUT: usize = 20;

/// Each round's session leaves approvals that nobody decides.
const ROOM: &str = "[approvals]\nmax_pending = 10_000\n";

/// For each round, a rate and the one that it is a share of.
#[derive(Default)]
struct Rounds(Vec<(f64, f64)>);

pub async fn against_echo() {
    let (echo, gateway) = (Echo::start(), Gateway::start(&format!("{SETTINGS}{ROOM}")));
    let (ours, bare) = ([gateway.url.as_str()], [echo.url.as_str()]);
    let (alone, small, large) = (audits(None), small_outputs(), large_outputs());
    let [mut no_session, mut in_small, mut in_large, mut large_to_small, mut compiled] = <[Rounds; 5]>::default();
    warm_up(&ours, &alone).await;
    for _ in 0..ROUNDS {
        no_session.add(turn(&ours, &alone).await, turn(&bare, &alone).await);
        // Each allowed call adds to its session, so each round has its own.
        let (large, small) = (audits_after(&gateway, &large).await, audits_after(&gateway, &small).await);
        let (small, echoed, large) = (turn(&ours, &small).await, turn(&bare, &small).await, turn(&ours, &large).await);
        in_small.add(small, echoed);
        in_large.add(large, echoed);
        large_to_small.add(large, small);
    }
    no_session.print("/audit", "echo");
    in_small.print("/audit, session with 100 kB", "echo");
    in_large.print("/audit, session with 10 MB", "echo");
    large_to_small.print("/audit, session with 10 MB", "100 kB");

    drop(gateway);
    let (gateway, compiles) = (Gateway::start(SETTINGS), compiles());
    warm_up(&[&gateway.url], &compiles).await;
    for _ in 0..ROUNDS {
        compiled.add(turn(&[&gateway.url], &compiles).await, turn(&bare, &compiles).await);
    }
    compiled.print("/compile", "echo");
}

pub async fn with_redis() {
    let (redis, settings) = (Redis::start(), format!("{SETTINGS}{ROOM}"));
    let memory = [Gateway::start(&settings)];
    let replicas = [(); 2].map(|()| Gateway::start(&(redis.settings() + &settings)));
    let stores = [("memory", &memory[..]), ("Redis", &replicas[..1]), ("Redis, two replicas", &replicas[..])];
    let (alone, outputs, mut rounds) = (audits(None), small_outputs(), <[Rounds; 3]>::default());
    for gateway in memory.iter().chain(&replicas) {
        warm_up(&[&gateway.url], &alone).await;
    }
    for _ in 0..ROUNDS {
        for ((_, gateways), rounds) in stores.iter().zip(&mut rounds) {
            let urls = Vec::from_iter(gateways.iter().map(|gateway| gateway.url.as_str()));
            let in_session = audits_after(&gateways[0], &outputs).await;
            rounds.add(turn(&urls, &in_session).await, turn(&urls, &alone).await);
        }
    }
    for ((store, _), rounds) in stores.iter().zip(&rounds) {
        rounds.print(&format!("session with 100 kB, {store}"), "no session");
    }
    for ((store, _), on_redis) in stores.iter().zip(&rounds).skip(1) {
        let pairs = on_redis.0.iter().zip(&rounds[0].0).map(|(redis, memory)| (redis.1, memory.1));
        Rounds(pairs.collect()).print(&format!("no session, {store}"), "memory");
    }
}

pub fn audits(plan_id: Option<&Value>) -> Vec<Request> {
    let request = |case: &Value| {
        let mut call = json!({"action": case["action"], "payload": case["payload"]});
        if let Some(plan_id) = plan_id {
            call["plan_id"] = plan_id.clone();
        }
        Request::post("/audit", &call)
    };
    cases::audits().iter().map(request).collect()
}

pub fn compiles() -> Vec<Request> {
    let mut cases = cases::compiles();
    // A prompt with nothing in it is refused.
    cases.retain(|case| case["prompt"].as_str().unwrap().contains(char::is_alphanumeric));
    // A turn may end before the cases do, and the public ones are sorted by kind.
    cases.shuffle(&mut StdRng::seed_from_u64(0));
    let request = |case: &Value| Request::post("/compile", &json!({"prompt": case["prompt"], "tools": case["tools"]}));
    cases.iter().map(request).collect()
}

impl Rounds {
    fn add(&mut self, rate: f64, whole: f64) {
        self.0.push((rate, whole));
    }

    fn print(&self, name: &str, whole_name: &str) {
        let shares = Vec::from_iter(self.0.iter().map(|(rate, whole)| 100.0 * rate / whole));
        let (rates, wholes): (Vec<_>, Vec<_>) = self.0.iter().copied().unzip();
        let (rate, whole) = (median(&rates), median(&wholes));
        let [low, share, high] = [25, 50, 75].map(|percent| percentile(&shares, percent));
        println!("{name:40} {rate:.0}/s, {whole_name} {whole:.0}/s: {share:.0}% (quartiles {low:.0} to {high:.0})");
    }
}

fn small_outputs() -> Vec<Value> {
    cases::up_to(SMALL_SESSION_BYTES, cases::documents())
}

/// Many documents to an output, so that the session fills in fewer requests.
fn large_outputs() -> Vec<Value> {
    let mut documents = cases::documents();
    let joined = || Vec::from_iter(documents.by_ref().take(DOCUMENTS_PER_LARGE_OUTPUT)).join("\n\n");
    cases::up_to(LARGE_SESSION_BYTES, std::iter::repeat_with(joined))
}

/// The audits, in a new session that holds these outputs.
async fn audits_after(gateway: &Gateway, outputs: &[Value]) -> Vec<Request> {
    let plan = gateway.compile(json!({"prompt": "Read my notes and write a summary to report.md"})).await;
    for (number, output) in outputs.iter().enumerate() {
        let payload = json!({"path": format!("notes-{number}.txt")});
        let call = json!({"action": "read_file", "payload": payload, "plan_id": plan["plan_id"]});
        gateway.report(&plan, &gateway.audit(call).await, output.clone()).await.ok();
    }
    audits(Some(&plan["plan_id"]))
}

/// Sends each request once, so that no turn pays for what is built on first use.
async fn warm_up(urls: &[&str], requests: &[Request]) {
    rate(urls, requests, Duration::from_secs(10), requests.len()).await;
}

async fn turn(urls: &[&str], requests: &[Request]) -> f64 {
    rate(urls, requests, TURN, usize::MAX).await
}
