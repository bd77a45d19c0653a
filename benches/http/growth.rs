//! One request's time at the usual size and at ten times that, and small requests beside costly ones.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::Gateway;
use crate::load::{Connection, Request, rate};
use crate::samples::{median, percentile};
use crate::{SETTINGS, cases};

const SAMPLES: usize = 300;
const FILL_LIMIT: Duration = Duration::from_secs(60);
const WAITING_POLLS: usize = 3000;

pub async fn measure() {
    let compiles = cases::compiles();
    let weather = Request::post("/audit", &json!({"action": "get_weather", "payload": {"city": "Porto"}}));
    let deploy = |target: usize| Request::post("/audit", &json!({"action": "DEPLOY", "payload": target}));
    let search = Request::post("/compile", &json!({"prompt": "search the web for tide tables"}));

    compare("/audit: payload bytes", 2000, async |_, size| {
        Request::post("/audit", &json!({"action": "ANSWER", "payload": "The ferry leaves soon. ".repeat(size / 23)}))
    })
    .await;
    compare("/compile: tools", 20, async |_, size| {
        let tools = cases::distinct_tools(&compiles, size);
        Request::post("/compile", &json!({"prompt": "Work out the volume of a box 4 by 3 by 2", "tools": tools}))
    })
    .await;
    compare("/compile: stored plans", 1000, async |gateway, size| {
        fill(gateway, std::slice::from_ref(&search), size).await
    })
    .await;
    compare("/audit: pending approvals", 100, async |gateway, size| {
        fill(gateway, &Vec::from_iter((0..size).map(deploy)), size).await
    })
    .await;
    compare("/events: records in the journal", 30_000, async |gateway, size| {
        fill(gateway, std::slice::from_ref(&weather), size).await;
        Request::new("GET", &format!("/events?after={}", size / 2), "admin", "")
    })
    .await;

    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let gateway = Gateway::start(&SETTINGS.replace("[limits]", "[limits]\nwaiting_polls = 0"));
    let small = async |name: &str| {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let times = Connection::open(&gateway.url).await.times(&weather, 10 * SAMPLES).await;
        println!("{name:40} median {:.0} µs, p99 {:.0} µs", median(&times), percentile(&times, 99));
    };
    small("a small audit, alone").await;
    let large = Request::post(
        "/compile",
        &json!({"prompt": "Tell me about the tides near the harbour. ".repeat(24_000), "steps": []}),
    );
    tokio::select! {
        () = small("beside 1 MB prompts") => {}
        _ = join_all((0..4).map(async |_| Connection::open(&gateway.url).await.times(&large, 1000).await)) => {}
    }
    let id = gateway.ask(json!({"action": "DEPLOY", "payload": "prod"})).await;
    let poll = Request::new("GET", &format!("/approvals/{id}?wait=60"), "agent", "");
    tokio::select! {
        () = small("beside 3000 waiting polls") => {}
        _ = join_all((0..WAITING_POLLS).map(async |_| Connection::open(&gateway.url).await.send(&poll).await)) => {}
    }
}

/// `prepare` brings a new gateway to a size and gives the request to time.
async fn compare(name: &str, usual: usize, prepare: impl AsyncFn(&Gateway, usize) -> Request) {
    let mut results = Vec::new();
    for size in [usual, 10 * usual] {
        let gateway = Gateway::start(SETTINGS);
        let request = prepare(&gateway, size).await;
        let times = Connection::open(&gateway.url).await.times(&request, SAMPLES).await;
        results.push(format!("{size}: {:.0} µs", median(&times)));
    }
    println!("{name:40} {}", results.join(", "));
}

/// Sends `count` of the requests, and gives back the first.
async fn fill(gateway: &Gateway, requests: &[Request], count: usize) -> Request {
    rate(&[&gateway.url], requests, FILL_LIMIT, count).await;
    requests[0].clone()
}
