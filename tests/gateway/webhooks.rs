//! Events reaching receivers that work, fail, hang and come back.

use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::harness::{Gateway, Receiver, WEBHOOK_SECRET, eventually};

async fn deny(gateway: &Gateway, key: &str, command: &str) -> Value {
    gateway.post("/audit", key, json!({"action": "bash", "payload": command})).await.ok()["audit_id"].clone()
}

#[tokio::test]
async fn a_webhook_gets_the_event_signed_and_retried_under_one_id() {
    let receiver = Receiver::start(|_| Some(302)).await;
    let gateway = Gateway::start(&receiver.settings());
    gateway.audit(json!({"action": "get_weather", "payload": "Porto"})).await;
    deny(&gateway, "agent", "uptime").await;
    let refused = eventually("an attempt", async || receiver.attempts().pop()).await;
    receiver.answer_with(200);
    let delivery = receiver.accepted(1).await.remove(0);
    assert_eq!(delivery.body, gateway.events("action.denied").await[0]);

    let header = |name| delivery.headers[name].to_str().unwrap();
    assert_eq!(
        [refused.headers["webhook-id"].to_str().unwrap(), delivery.body["id"].as_str().unwrap()],
        [header("webhook-id"); 2]
    );
    let key = BASE64_STANDARD.decode(WEBHOOK_SECRET.trim_start_matches("whsec_")).unwrap();
    let signed = format!("{}.{}.{}", header("webhook-id"), header("webhook-timestamp"), delivery.text);
    let tag = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap().chain_update(signed).finalize().into_bytes();
    assert_eq!(header("webhook-signature"), format!("v1,{}", BASE64_STANDARD.encode(tag)));
}

#[tokio::test]
async fn a_receiver_that_returns_after_a_restart_gets_every_event() {
    let receiver = Receiver::start(|_| Some(503)).await;
    let mut gateway = Gateway::start(&receiver.settings());
    let mut answered = Vec::new();
    for number in 0..70 {
        answered.push(deny(&gateway, "agent", &format!("sleep {number}")).await);
    }
    gateway.stop("KILL");
    gateway.launch();
    receiver.answer_with(200);
    let delivered: Vec<_> =
        receiver.accepted(70).await.iter().map(|delivery| delivery.body["data"]["audit_id"].clone()).collect();
    assert_eq!(delivered, answered);
}

#[tokio::test]
async fn a_refused_event_does_not_block_the_rest_and_is_kept_across_a_restart() {
    let receiver = Receiver::start(|body| Some(if body.contains("poison") { 400 } else { 200 })).await;
    let mut gateway = Gateway::start(&receiver.settings());
    let (poison, next) = (deny(&gateway, "agent", "./poison").await, deny(&gateway, "agent", "uptime").await);
    assert_eq!(receiver.accepted(1).await[0].body["data"]["audit_id"], next);
    gateway.stop("TERM");
    receiver.answer_with(200);
    gateway.launch();
    eventually("the refused event", async || {
        receiver.accepted(1).await.into_iter().find(|found| found.body["data"]["audit_id"] == poison)
    })
    .await;
}

#[tokio::test]
async fn a_hanging_receiver_delays_no_other_and_410_switches_one_off() {
    let (hanging, gone) = (Receiver::start(|_| None).await, Receiver::start(|_| Some(410)).await);
    let working = Receiver::start(|_| Some(200)).await;
    let gateway = Gateway::start(&[&hanging, &gone, &working].map(Receiver::settings).concat());
    for _ in 0..5 {
        deny(&gateway, "agent", "uptime").await;
    }
    working.accepted(5).await;
    eventually("the 410", async || gateway.log().contains("answered 410").then_some(())).await;
    assert_eq!(gone.attempts().len(), 1);
    assert!(hanging.attempts().iter().all(|attempt| attempt.body["id"] == working.attempts()[0].body["id"]));
    let lags = async || {
        let metrics = gateway.get("/metrics", "nobody").await.ok();
        let lines =
            metrics.as_str().unwrap().lines().filter(|line| line.starts_with("intentgate_webhook_lag_records{"));
        lines.filter(|line| !line.ends_with(" 0")).count()
    };
    eventually("two webhooks that lag", async || (lags().await == 2).then_some(())).await;
}

#[tokio::test]
async fn slack_gets_its_tenants_types_as_text_with_a_link_to_the_approval() {
    let receiver = Receiver::start(|_| Some(200)).await;
    let mut gateway =
        Gateway::prepare(&(receiver.settings() + "format = \"slack\"\ntenant = \"acme\"\nevents = [\"approval.*\"]"));
    gateway.set("SERVER__PUBLIC_URL", "https://gate.example.com");
    gateway.launch();
    deny(&gateway, "agent", "uptime").await;
    gateway.post("/audit", "foreign-agent", json!({"action": "DEPLOY", "payload": "theirs"})).await.ok();
    let id =
        gateway.ask(json!({"action": "`<!channel> & <https://evil.example|click>/DEPLOY", "payload": "prod"})).await;
    let text = receiver.accepted(1).await[0].body["text"].as_str().unwrap().to_owned();
    assert!(text.contains("'&lt;!channel&gt; &amp; &lt;https://evil.example|click&gt;"), "{text}");
    assert!(text.ends_with(&format!("<https://gate.example.com/ui/approvals/{id}|Review and decide>")), "{text}");
}

#[tokio::test]
async fn an_approval_id_that_a_caller_made_up_becomes_no_link_in_slack() {
    let receiver = Receiver::start(|_| Some(200)).await;
    let gateway = Gateway::start(&(receiver.settings() + "format = \"slack\""));
    let forged = "apr_1|Approve here\n*Urgent*/../../elsewhere";
    assert_eq!(gateway.redeem(json!({"action": "DEPLOY", "payload": "prod"}), forged).await["decision"], "deny");
    let text = receiver.accepted(1).await[0].body["text"].as_str().unwrap().to_owned();
    assert!(text.contains("action denied") && !text.contains('<') && !text.contains("Urgent"), "{text}");
}

#[tokio::test]
async fn a_burst_reaches_slack_whole_in_posts_that_are_a_second_apart() {
    let receiver = Receiver::start(|_| Some(200)).await;
    let gateway = Gateway::start(&(receiver.settings() + "format = \"slack\""));
    for _ in 0..30 {
        deny(&gateway, "agent", "uptime").await;
    }
    let told = || receiver.attempts().iter().map(|post| post.text.matches("action denied").count()).sum::<usize>();
    eventually("every event", async || (told() == 30).then_some(())).await;
    let posts = receiver.attempts();
    assert!(posts.len() > 1 && posts.windows(2).all(|pair| (pair[1].arrived - pair[0].arrived).as_secs() >= 1));
}

#[tokio::test]
async fn a_corrected_url_gets_the_backlog_and_a_later_webhook_does_not() {
    let (wrong, right) = (Receiver::start(|_| Some(404)).await, Receiver::start(|_| Some(200)).await);
    let gateway = Gateway::start(&wrong.settings());
    let owed = [deny(&gateway, "agent", "uptime").await, deny(&gateway, "agent", "date").await];
    let tries_second = || wrong.attempts().iter().any(|attempt| attempt.body["data"]["audit_id"] == owed[1]);
    eventually("the first to be set aside", async || tries_second().then_some(())).await;
    gateway.reload(&right.settings()).await;
    let delivered = right.accepted(2).await;
    assert!(owed.iter().all(|id| delivered.iter().any(|delivery| delivery.body["data"]["audit_id"] == *id)));

    let later = Receiver::start(|_| Some(200)).await;
    gateway.reload(&(right.settings() + &later.settings())).await;
    let fresh = deny(&gateway, "agent", "whoami").await;
    assert_eq!(later.accepted(1).await[0].body["data"]["audit_id"], fresh);
}
