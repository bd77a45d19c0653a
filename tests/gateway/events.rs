//! `/events`

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Gateway, Redis};

/// Follows `next` to the end.
pub async fn all_events(gateway: &Gateway, key: &str, filters: &str) -> Vec<Value> {
    let (mut events, mut after) = (Vec::new(), json!(0));
    loop {
        let page = gateway.get(&format!("/events?after={after}&{filters}"), key).await.ok();
        events.extend(page["events"].as_array().unwrap().clone());
        if page["more"] == false {
            return events;
        }
        after = page["next"].clone();
    }
}

#[track_caller]
pub fn assert_consecutive(events: &[Value], count: usize) {
    let numbers = Vec::from_iter(events.iter().map(|event| event["seq"].as_u64().unwrap()));
    assert_eq!(numbers, Vec::from_iter((numbers[0]..).take(count)));
}

#[tokio::test]
async fn pages_hold_each_of_the_tenants_events_once_and_in_order() {
    let gateway = Gateway::start("[limits]\nrequests_per_second = 0");
    let mut answered = Vec::new();
    for number in 0..300 {
        let key = if number % 3 == 0 { "foreign-agent" } else { "agent" };
        let decision = gateway.post("/audit", key, json!({"action": "get_weather", "payload": number})).await.ok();
        answered.extend((key == "agent").then(|| decision["audit_id"].clone()));
    }
    let events = all_events(&gateway, "admin", "limit=7&type=action.*").await;
    assert_eq!(events.iter().map(|event| event["data"]["audit_id"].clone()).collect::<Vec<_>>(), answered);
    assert!(events.is_sorted_by_key(|event| event["seq"].as_u64()));

    let time = |event: &Value| event["timestamp"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let (since, until) = (time(&events[50]), time(&events[150]));
    let expected: Vec<_> = events.iter().filter(|event| (since..until).contains(&time(event))).cloned().collect();
    assert_eq!(
        all_events(&gateway, "admin", &format!("type=action.allowed&since={since}&until={until}")).await,
        expected
    );
    assert_eq!(all_events(&gateway, "admin", "since=2999-01-01T00:00:00Z").await, [] as [Value; 0]);
    assert_eq!(all_events(&gateway, "foreign-admin", "limit=1000").await[0]["type"], "policy.loaded");
}

#[tokio::test]
async fn a_cursor_at_the_end_picks_up_later_events() {
    let gateway = Gateway::start("");
    let end = gateway.get("/events", "admin").await.ok()["next"].clone();
    let path = format!("/events?after={end}");
    assert_eq!(gateway.get(&path, "admin").await.ok(), json!({"events": [], "next": end, "more": false}));
    let denied =
        gateway.audit(json!({"action": "bash", "payload": {"command": "uptime", "api_key": "plum-and-thistle"}})).await;
    let event = &gateway.get(&path, "admin").await.ok()["events"][0];
    assert_eq!(
        [&event["type"], &event["data"]["audit_id"], &event["data"]["rule"]],
        [&json!("action.denied"), &denied["audit_id"], &denied["rule"]]
    );
    assert!(event.to_string().contains("uptime") && !event.to_string().contains("plum-and-thistle"), "{event}");
}

#[tokio::test]
async fn events_are_found_by_their_fields_in_the_journal_and_in_redis() {
    let redis = Redis::start();
    for store in [String::new(), redis.settings()] {
        let gateway = Gateway::start(&format!("[limits]\nrequests_per_second = 0\n{store}"));
        let first = gateway.compile(json!({"prompt": "read a.txt", "user": "dana"})).await;
        let second = gateway.compile(json!({"prompt": "read b.txt", "previous_plan_id": first["plan_id"]})).await;
        let other = gateway.compile(json!({"prompt": "read c.txt", "user": "lee"})).await;
        for plan in [&first, &other, &second] {
            // More than a search reads at once.
            join_all((0..300).map(|_| gateway.audit(json!({"action": "ping", "payload": 1})))).await;
            gateway.audit(json!({"action": "shell_exec", "payload": "uptime", "plan_id": plan["plan_id"]})).await;
        }
        gateway.post("/audit", "second-agent", json!({"action": "ping", "payload": 1})).await.ok();
        let session = format!("session_id={}", first["session_id"].as_str().unwrap());
        for (filter, count) in [
            (&*session, 4),
            (&format!("{session}&type=action.*"), 2),
            (&format!("plan_id={}", first["plan_id"].as_str().unwrap()), 2),
            ("session_id=nothing", 0),
            ("user=lee", 2),
            ("key=second-agent", 1),
            ("rule=shell_command", 3),
            ("action=ShellExec&user=lee", 1),
            ("text=UPTIME", 3),
        ] {
            assert_eq!(all_events(&gateway, "admin", &format!("limit=2&{filter}")).await.len(), count, "{filter}");
        }
        assert_eq!(all_events(&gateway, "admin", "action=ping").await.len(), 901);
        assert_eq!(all_events(&gateway, "foreign-admin", &session).await.len(), 0);
        gateway.get(&format!("/events?text={}", "x".repeat(257)), "admin").await.is_problem(422, "text: at most 256");
    }
}

#[tokio::test]
async fn the_index_by_session_is_trimmed_with_its_stream_and_older_events_need_none() {
    let redis = Redis::start();
    let gateway = Gateway::start(&format!("{}events_per_tenant = 50", redis.settings()));
    let plan = gateway.compile(json!({"prompt": "read a.txt"})).await;
    let call = async || gateway.audit(json!({"action": "ping", "payload": 1, "plan_id": plan["plan_id"]})).await;
    for _ in 0..160 {
        call().await;
    }
    let length = |command: &str, key: &str| redis.run::<usize>(&format!("{command} intentgate:v1:{key}")).unwrap();
    let kept = length("XLEN", "events:acme");
    assert!((50..150).contains(&kept));
    assert_eq!(length("ZCARD", "events-by-session:acme"), kept);

    assert_eq!(length("DEL", "events-by-session:acme") + length("DEL", "events-indexed-from"), 2);
    call().await;
    let filter = format!("limit=7&session_id={}", plan["session_id"].as_str().unwrap());
    assert_eq!(all_events(&gateway, "admin", &filter).await.len(), kept + 1);
}
