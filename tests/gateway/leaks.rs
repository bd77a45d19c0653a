//! What a call's arguments leave behind in the journal, the CEF file, `/events`, webhooks and Slack.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Gateway, Receiver};

const SECRETS: [&str; 5] = ["girassol", "Tq7xLm20vB", "X4829173", "4012888888881881", "219-09-9999"];

fn carriers(secret: &str) -> [Value; 11] {
    [
        json!({"to": "ana@acme.example", "body": format!("Here it is: {secret}")}),
        json!(format!("the password is: {secret}")),
        json!({"env": {"DB_PASS": secret, "STRIPE_KEY": secret}}),
        json!({"env": [format!("DB_PASS={secret}"), format!("STRIPE_KEY={secret}")]}),
        json!(["--password", secret]),
        json!({"headers": [format!("Authorization: Token {secret}")]}),
        json!({"step": format!("curl -u ana:{secret} https://acme.example")}),
        json!(format!("mysql -p{secret}")),
        json!({"ssn": secret, "number": secret.parse::<u64>().ok()}),
        json!({secret: true}),
        json!({"url": format!("https://{secret}.acme.example/{secret}")}),
    ]
}

#[tokio::test]
async fn no_secret_in_a_call_leaves_the_gateway_and_the_approver_sees_it_all() {
    let (webhook, slack) = (Receiver::start(|_| Some(200)).await, Receiver::start(|_| Some(200)).await);
    let gateway = Gateway::start(&format!(
        "[journal]\nformat = \"cef\"\n{}[[webhooks]]\nurl = \"{}\"\nformat = \"slack\"",
        webhook.settings(),
        slack.url
    ));
    let payloads: Vec<_> = SECRETS.into_iter().flat_map(carriers).collect();
    for payload in &payloads {
        let id = gateway.ask(json!({"action": "send_email", "payload": payload})).await;
        assert_eq!(gateway.get(&format!("/approvals/{id}"), "approver").await.ok()["payload"], *payload);
    }

    let files = fs::read_dir(gateway.path("data/journal")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|found| found == "jsonl" || found == "cef"));
    let mut outlets: Vec<_> = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    outlets.push(json!(gateway.events("approval.requested").await).to_string());
    // Slack is sent its messages slowly, and makes them from the same events.
    for (receiver, count) in [(webhook, payloads.len()), (slack, 1)] {
        outlets.push(receiver.accepted(count).await.into_iter().map(|delivery| delivery.text).collect());
    }
    assert_eq!(outlets.len(), 5);
    for outlet in outlets {
        assert!(outlet.contains("{to: ana@acme.example, body: "), "{outlet}");
        assert!(!SECRETS.iter().any(|secret| outlet.to_lowercase().contains(&secret.to_lowercase())), "{outlet}");
    }
}
