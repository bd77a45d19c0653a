//! The command line and the config file.

use std::fs;
use std::process::{Command, Output};

use reqwest::Method;
use serde_json::json;

use crate::harness::{Answer, Gateway, command};

fn printed(output: &Output) -> String {
    String::from_utf8([output.stdout.as_slice(), &output.stderr].concat()).unwrap()
}

#[tokio::test]
async fn a_first_start_prints_keys_once_and_they_work_until_the_config_has_its_own() {
    let mut gateway = Gateway::prepare("");
    fs::write(gateway.path("intentgate.toml"), "server.listen = \"127.0.0.1:0\"").unwrap();
    let first = gateway.launch();
    let keys: Vec<&str> = first
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1))
        .filter(|word| word.starts_with("ig_"))
        .collect();
    assert_eq!(keys.len(), 3);
    assert!(!fs::read_to_string(gateway.path("data/keys.toml")).unwrap().contains(keys[0]));
    gateway.stop("TERM");
    assert!(!gateway.launch().contains("ig_"));
    Answer::to(gateway.client.get(format!("{}/events", gateway.url)).bearer_auth(keys[2])).await.ok();

    gateway.reload("").await;
    gateway.stop("TERM");
    fs::write(gateway.path("intentgate.toml"), "server.listen = \"127.0.0.1:0\"").unwrap();
    assert!(gateway.launch().contains("ig_"));
    let with_retired_key = gateway.client.get(format!("{}/events", gateway.url)).bearer_auth(keys[2]);
    assert_eq!(Answer::to(with_retired_key).await.status, 401);
}

#[tokio::test]
async fn keygen_prints_a_table_that_can_be_appended_to_the_config() {
    let mut gateway = Gateway::prepare("");
    let made = command().args(["keygen", "--name", "ana", "--role", "approver", "--tenant", "acme"]).output().unwrap();
    let path = gateway.path("intentgate.toml");
    fs::write(&path, [fs::read(&path).unwrap(), made.stdout].concat()).unwrap();
    gateway.launch();
    let key = String::from_utf8(made.stderr).unwrap().split_whitespace().last().unwrap().to_owned();
    let id = gateway.ask(json!({"action": "DEPLOY", "payload": "prod"})).await;
    let request = gateway.client.request(Method::POST, format!("{}/approvals/{id}", gateway.url)).bearer_auth(key);
    assert_eq!(Answer::to(request.json(&json!({"decision": "deny"}))).await.ok()["decided_by"], "ana");
}

#[test]
fn a_wrong_setting_is_named() {
    for (settings, cause) in [
        ("\n[approvals]\nttl_second = 5", "line 3: approvals.ttl_second: unknown field"),
        ("[limits]\ntools = \"many\"", "line 2: limits.tools: invalid type"),
        ("[plans]\nttl_seconds = 0", "line 2: plans.ttl_seconds"),
        ("[polcy]", "line 1: polcy"),
        ("[policy", "line 1: not valid TOML"),
        ("[[keys]]\nname = \"a\"\nrole = \"root\"", "line 3: keys[0].role"),
        ("[[webhooks]]\nurl = \"https://example.com\"\nsecret = \"hunter2\"", "webhooks[0].secret"),
        (
            "[[webhooks]]\nurl = \"https://example.com\"\nformat = \"slack\"\nevents = [\"denied\"]",
            "webhooks[0].events",
        ),
        ("[store]\nurl = \"postgres://:hunter2@db\"", "store.url"),
        ("store = \"redis://:hunter2@db\"", "line 1: store: invalid type: string, expected"),
        ("[catalogue]\nfile = \"absent.json\"", "absent.json"),
        (
            "[[policy.rules]]\nid = \"half\"\nwhen = \"action ==\"\nthen = \"deny\"\nreason = \"x\"",
            "policy.rules[0].when",
        ),
    ] {
        let output = Gateway::prepare(settings).run(&["check"]);
        assert!(
            !output.status.success() && printed(&output).contains(cause),
            "expected `{cause}`: {}",
            printed(&output)
        );
        assert!(!printed(&output).contains("hunter2"));
    }
}

#[test]
fn the_environment_overrides_the_file_and_its_typos_are_named() {
    let check = |variable: &str, value: &str| {
        let mut gateway = Gateway::prepare("[approvals]\nactions = [\"PUBLISH\"]");
        gateway.set(variable, value);
        printed(&gateway.run(&["check", "water_plants", "all"]))
    };
    assert!(check("APPROVALS__ACTIONS", "[water_plants]").contains("approval_required"));
    assert!(check("PORT", "tcp://kubernetes-sets-this:8080").contains("allow"));
    assert!(check("APPROVALS__TTL", "5").contains("INTENTGATE_APPROVALS__TTL: unknown field"));
    assert!(check("SERVER_LISTEN", "127.0.0.1:1").contains("INTENTGATE_SERVER_LISTEN: unknown field"));
}

#[test]
fn a_config_saved_on_windows_means_the_same() {
    let gateway = Gateway::prepare("[policy]\nrestricted_domains = [\"rival.example\"]");
    let (path, before) = (gateway.path("intentgate.toml"), printed(&gateway.run(&["check"])));
    fs::write(&path, format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"))).unwrap();
    assert_eq!(printed(&gateway.run(&["check"])), before);
    assert!(!gateway.path("data").exists());
}

#[test]
fn check_exits_zero_only_for_an_allowed_action() {
    let check = |arguments: &[&str]| command().arg("check").args(arguments).output().unwrap().status.code();
    assert_eq!(check(&["read_file", r#"{"path": "notes.txt"}"#]), Some(0));
    assert_eq!(check(&["read_file", r#"{"path": ".env"}"#]), Some(1));
    assert_eq!(check(&["read_file", r#"[".env"]"#]), Some(1));
    assert_eq!(check(&["DEPLOY", "prod"]), Some(1));
}

#[test]
fn check_with_no_config_named_reads_the_one_in_its_folder() {
    let gateway = Gateway::prepare("[polcy]");
    let check = || command().arg("check").current_dir(gateway.path("")).output().unwrap();
    let broken = check();
    assert!(!broken.status.success() && printed(&broken).contains("line 1: polcy"), "{}", printed(&broken));
    fs::remove_file(gateway.path("intentgate.toml")).unwrap();
    assert!(printed(&check()).starts_with("No config file was read"));
}

#[test]
fn no_command_runs_on_the_defaults_beside_a_config_that_was_not_named() {
    let gateway = Gateway::prepare("");
    for arguments in [&[][..], &["serve"], &["verify-log"]] {
        // A gateway that did start would stop at this address, with another message.
        let mut run = command();
        run.args(arguments).current_dir(gateway.path("")).env("INTENTGATE_SERVER__LISTEN", "nowhere");
        let refused = run.output().unwrap();
        assert!(!refused.status.success() && printed(&refused).contains("--config intentgate.toml"), "{arguments:?}");
    }
}

#[test]
fn the_example_config_is_valid_with_every_setting_in_it_switched_on() {
    let example = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/config/intentgate.toml")).unwrap();
    let gateway = Gateway::prepare("");
    fs::write(gateway.path("tools.json"), "[]").unwrap();
    let uncommented: String =
        example.lines().map(|line| format!("{}\n", line.strip_prefix("#~ ").unwrap_or(line))).collect();
    for text in [example, uncommented.replace("ca_file", "# ca_file")] {
        fs::write(gateway.path("intentgate.toml"), text).unwrap();
        let output = gateway.run(&["check"]);
        assert!(output.status.success(), "{}", printed(&output));
    }
}

#[test]
fn the_demo_decides_each_of_its_cases_as_it_says() {
    let output = Command::output(command().arg("demo")).unwrap();
    assert!(output.status.success() && printed(&output).lines().count() > 30, "{}", printed(&output));
}
