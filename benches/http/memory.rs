//! Time to start, and resident memory: idle, under millions of mixed requests, and with the largest plans.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::SETTINGS;
use crate::harness::Gateway;
use crate::mixed::Traffic;

const STEPS: usize = 10;
const REQUESTS_PER_STEP: usize = 250_000;
const LARGE_PLANS_PER_STEP: usize = 150;
const STEP_LIMIT: Duration = Duration::from_secs(180);

pub async fn under_mixed_requests() {
    let mut traffic = Traffic::prepare().await;
    let started = Instant::now();
    traffic.gateway.launch();
    traffic.gateway.get("/readyz", "nobody").await.ok();
    let ready_ms = started.elapsed().as_millis();
    // The models go on loading after that.
    tokio::time::sleep(Duration::from_secs(2)).await;
    println!("{:40} ready in {ready_ms} ms, idle at {} MB", "first start", resident_mb(&traffic.gateway));

    let started = Instant::now();
    for step in 1..=STEPS {
        traffic.send_until(step * REQUESTS_PER_STEP, STEP_LIMIT).await;
        let (name, seconds) = (format!("after {} mixed requests", traffic.total()), started.elapsed().as_secs());
        println!("{name:40} {} MB, at {seconds} s", resident_mb(&traffic.gateway));
    }
    println!("{:40} {:?}", "by route", traffic.sent.borrow());
}

pub async fn with_largest_plans() {
    let (gateway, mut sizes) = (Gateway::start(SETTINGS), Vec::new());
    for step in 0..STEPS {
        for number in 0..LARGE_PLANS_PER_STEP {
            store_largest_plan(&gateway, step * LARGE_PLANS_PER_STEP + number).await;
        }
        sizes.push(resident_mb(&gateway));
    }
    println!("{:40} {sizes:?} MB", format!("after each {LARGE_PLANS_PER_STEP} of the largest plans"));
}

/// A body and an output at their limits, with tools that no other plan shares.
async fn store_largest_plan(gateway: &Gateway, number: usize) {
    let words = |count: usize| (0..count).map(|word| format!("w{number}x{word} ")).collect::<String>();
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let tools: Vec<_> = (0..512)
        .map(|tool| json!({"name": format!("get_{tool}"), "description": words(60), "inputSchema": schema}))
        .collect();
    let steps: Vec<_> = (0..256)
        .map(|node| json!({"node_id": format!("n{node}"), "tool_name": "get_0", "parameters": {"text": words(100)}}))
        .collect();
    let plan = gateway.compile(json!({"prompt": words(25_000), "tools": tools, "steps": steps})).await;
    let decision = gateway.audit(json!({"action": "get_1", "payload": {}, "plan_id": plan["plan_id"]})).await;
    gateway.report(&plan, &decision, words(85_000).into()).await.ok();
}

pub fn resident_mb(gateway: &Gateway) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", gateway.pid())).unwrap();
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<usize>().ok());
    kib.unwrap() * 1024 / 1_000_000
}
