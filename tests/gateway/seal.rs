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
async fn a_changed_setting_breaks_the_seal_even_with_the_old_size_and_time() {
    let gateway = Gateway::start("limits.nodes = 11");
    let path = gateway.path("intentgate.toml");
    let (text, modified) = (fs::read_to_string(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    fs::write(&path, text.replace("nodes = 11", "nodes = 12")).unwrap();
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
    gateway.get("/readyz", "nobody").await.ok();
    assert_eq!(gateway.events("policy.tampered").await.len(), 1);
}

#[tokio::test]
async fn an_edit_that_changes_no_setting_is_no_tampering() {
    let mut gateway = Gateway::prepare("[catalogue]\nfile = \"tools.json\"\n[limits]\nnodes = 9\ntools = 9");
    fs::write(gateway.path("tools.json"), r#"[{"name":"water_plants"}]"#).unwrap();
    gateway.launch();
    gateway.write_config("# Reviewed in March.\nlimits = { tools = 9, nodes = 9 }\ncatalogue.file = 'tools.json'");
    fs::write(gateway.path("tools.json"), "[\n  { \"name\": \"water_plants\" }\n]\n").unwrap();
    assert_eq!(gateway.audit(browse()).await["decision"], "allow");
    fs::write(gateway.path("tools.json"), r#"[{"name":"water_lawn"}]"#).unwrap();
    assert_eq!(gateway.audit(browse()).await["layer"], "seal");
}

#[tokio::test]
async fn a_gateway_that_would_deny_everything_is_not_ready_and_says_so_without_a_call() {
    let gateway = Gateway::start("");
    gateway.write_config("limits.nodes = 9");
    gateway.get("/readyz", "nobody").await.is_problem(503, "SIGHUP");
    assert_eq!(gateway.events("policy.tampered").await.len(), 1);
    gateway.reload("policy.mode = \"monitor\"").await;
    gateway.get("/readyz", "nobody").await.ok();
    gateway.write_config("");
    gateway.get("/readyz", "nobody").await.ok();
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
