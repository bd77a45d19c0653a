//! Finds one session, and a word, among a million events. `BENCH_EVENTS` sets another number.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::SETTINGS;
use crate::harness::{Gateway, Redis, bearer};
use crate::load::{Request, rate};
use crate::samples::median;

const OTHER_SESSIONS: usize = 1000;
/// One call in so many of the others belongs to a session.
const SESSION_SHARE: usize = 10;
const SOUGHT_EVENTS: usize = 200;
const SAMPLES: usize = 5;
const FILL_LIMIT: Duration = Duration::from_secs(900);

pub async fn measure() {
    let events: usize = std::env::var("BENCH_EVENTS").map_or(1_000_000, |count| count.parse().unwrap());
    measure_on("journal", SETTINGS, events).await;
    let (redis, room) = (Redis::start(), 2 * (events + OTHER_SESSIONS + SOUGHT_EVENTS));
    measure_on("Redis", &format!("{SETTINGS}{}events_per_tenant = {room}\n", redis.settings()), events).await;
}

async fn measure_on(store: &str, settings: &str, events: usize) {
    let gateway = Gateway::start(settings);
    let session = fill(&gateway, events).await;
    let fields = format!("key={}&next=", bearer("admin"));
    let form = gateway.client.post(format!("{}/ui/sign-in", gateway.url)).header("sec-fetch-site", "same-origin");
    let signed_in = form.header("content-type", "application/x-www-form-urlencoded").body(fields).send().await.unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let page = async |path: &str| {
        let answer = gateway.client.get(format!("{}{path}", gateway.url)).header("cookie", cookie).send().await;
        answer.unwrap().error_for_status().unwrap().text().await.unwrap()
    };

    for (name, filter) in [("session_id", session.as_str()), ("text", "Lighthouse")] {
        let find = async || assert_eq!(count(&gateway, &format!("{name}={filter}")).await, SOUGHT_EVENTS);
        time(store, &format!("/events?{name}="), find).await;
    }
    time(store, "the session's page", async || {
        assert!(page(&format!("/ui/sessions/{session}")).await.contains(&format!("Call {}<", SOUGHT_EVENTS - 1)));
    })
    .await;
    time(store, "Activity, counting them all", async || {
        while page("/ui/activity?period=day").await.contains("Still counting") {}
    })
    .await;
}

/// Half of the sought session comes before all the other events, and half after. Gives its id.
async fn fill(gateway: &Gateway, events: usize) -> String {
    let start =
        async |user: &str| gateway.compile(json!({"prompt": "What is the weather in Porto?", "user": user})).await;
    let call =
        |plan: &Value| json!({"action": "get_weather", "payload": {"city": "Porto"}, "plan_id": plan["plan_id"]});
    let (sought, mut others) = (start("lighthouse-keeper").await, Vec::new());
    for number in 0..OTHER_SESSIONS {
        others.push(Request::post("/audit", &call(&start(&format!("user-{number}")).await)));
        others.extend(vec![Request::post("/audit", &call(&Value::Null)); SESSION_SHARE - 1]);
    }
    for number in 1..SOUGHT_EVENTS {
        if number == SOUGHT_EVENTS / 2 {
            rate(&[&gateway.url], &others, FILL_LIMIT, events).await;
        }
        gateway.audit(call(&sought)).await;
    }
    sought["session_id"].as_str().unwrap().to_owned()
}

async fn count(gateway: &Gateway, filter: &str) -> usize {
    let (mut found, mut page) = (0, json!({"next": 0, "more": true}));
    while page["more"] == true {
        page = gateway.get(&format!("/events?limit=1000&after={}&{filter}", page["next"]), "admin").await.ok();
        found += page["events"].as_array().unwrap().len();
    }
    found
}

async fn time(store: &str, name: &str, find: impl AsyncFn()) {
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let started = Instant::now();
        find().await;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    println!("{store:8} {name:32} first {:.0} ms, median {:.0} ms", times[0], median(&times));
}
