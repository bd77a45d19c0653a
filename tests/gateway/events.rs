//! `/events`

use serde_json::{Value, json};

use crate::harness::Gateway;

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
