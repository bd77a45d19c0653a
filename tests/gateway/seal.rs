//! The sealed policy: tampering and reloading.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Gateway, Receiver, eventually};

fn browse() -> Value {
    json!({"action": "BROWSE", "payload": "https://rival.example/"})
}

#[tokio::test]
async fn the_very_next_decision_after_a_change_is_denied_until_sighup() {
    let gateway = Gateway::start("");
    let before = gateway.audit(browse()).await;
    let stricter = "[policy]\nrestricted_domains = [\"rival.example\"]";
    gateway.write_config(stricter);
    for _ in 0..2 {
        assert_eq!(gateway.audit(browse()).await["layer"], "seal");
    }
    assert_eq!(gateway.events("policy.tampered").await.len(), 1);
    gateway.reload(stricter).await;
    let after = gateway.audit(browse()).await;
    assert_eq!([&before["decision"], &after["decision"], &after["layer"]], ["allow", "deny", "core"]);
    assert_ne!(before["policy_digest"], after["policy_digest"]);
}

#[tokio::test]
async fn only_a_change_of_content_breaks_the_seal() {
    let gateway = Gateway::start("# a");
    let path = gateway.path("intentgate.toml");
    let (text, modified) = (fs::read_to_string(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    fs::write(&path, text.replace("# a", "# b")).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(gateway.audit(browse()).await["layer"], "seal");
    fs::remove_file(&path).unwrap();
    assert_eq!(gateway.audit(browse()).await["layer"], "seal");
    fs::write(&path, text).unwrap();
    assert_eq!(gateway.audit(browse()).await["decision"], "allow");
}

#[tokio::test]
async fn with_alert_the_sealed_rules_go_on_deciding() {
    let gateway = Gateway::start("[policy]\non_tamper = \"alert\"");
    gateway.write_config("[policy]\nrestricted_domains = [\"rival.example\"]");
    assert_eq!(gateway.audit(browse()).await["decision"], "allow");
    assert_eq!(gateway.events("policy.tampered").await.len(), 1);
}

#[tokio::test]
async fn a_broken_file_is_refused_with_its_cause() {
    let gateway = Gateway::start("");
    gateway.write_config("[policy]\nrestricted_domain = []");
    gateway.signal("HUP");
    eventually("the cause", async || gateway.log().contains("line 2: policy.restricted_domain").then_some(())).await;
    assert_eq!(gateway.audit(browse()).await["layer"], "seal");
}

#[tokio::test]
async fn a_reload_that_is_refused_late_changes_nothing() {
    let receiver = Receiver::start(|_| Some(200)).await;
    let gateway = Gateway::start(&receiver.settings());
    let cursor = fs::read_dir(gateway.path("data/webhooks")).unwrap().next().unwrap().unwrap().path();
    fs::write(cursor, "").unwrap();
    gateway.write_config(&(receiver.settings() + "[policy]\nmode = \"monitor\""));
    gateway.signal("HUP");
    eventually("the cause", async || gateway.log().contains("is no cursor").then_some(())).await;
    assert_eq!(gateway.audit(browse()).await["decision"], "deny");
    assert_eq!(receiver.accepted(1).await[0].body["type"], "policy.tampered");
}
