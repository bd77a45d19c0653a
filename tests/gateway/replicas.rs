//! Two gateways on one Redis.

use std::process::Command;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::events::{all_events, assert_consecutive};
use crate::harness::{Gateway, Redis, eventually};
use crate::plans::{find_order, refund, refund_request};

pub fn replicas(redis: &Redis, settings: &str) -> [Gateway; 2] {
    let first = Gateway::start(&(redis.settings() + settings));
    let mut second = Gateway::prepare(&(redis.settings() + settings));
    second.set("SIGNING__KEY_FILE", first.path("data/signing.pem").display());
    second.launch();
    [first, second]
}

pub fn deploy(target: usize) -> Value {
    json!({"action": "DEPLOY", "payload": target})
}

fn allows(decisions: &[Value]) -> usize {
    decisions.iter().filter(|answer| answer["decision"] == "allow").count()
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn fifty_racing_redemptions_over_two_replicas_give_one_allow() {
    let redis = Redis::start();
    let gateways = replicas(&redis, "");
    let ids = join_all(gateways.iter().cycle().take(50).map(|gateway| gateway.ask(deploy(1)))).await;
    assert!(ids.iter().all(|id| *id == ids[0]));
    // The harness gives up before the poll's own end, so only a wake-up across replicas passes.
    let wait = tokio::time::timeout(std::time::Duration::from_secs(50), async {
        gateways[0].get(&format!("/approvals/{}?wait=60", ids[0]), "agent").await.ok()
    });
    let decide = async {
        gateways[0].get("/readyz", "nobody").await.ok();
        gateways[1].decide(&ids[0], "approve").await
    };
    assert_eq!(tokio::join!(wait, decide).0.unwrap()["status"], "approved");
    assert_eq!(
        allows(&join_all(gateways.iter().cycle().take(50).map(|gateway| gateway.redeem(deploy(1), &ids[0]))).await),
        1
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_plan_its_outputs_and_the_limits_are_shared() {
    let redis = Redis::start();
    let gateways = replicas(&redis, "[limits]\nactions_per_day = 60");
    let plan = gateways[0].compile(refund_request(true)).await;
    assert_eq!(gateways[1].post("/verify", "agent", json!({"plan": plan})).await.ok()["valid"], true);
    find_order(&gateways[1], &plan).await;
    let racing = || gateways.iter().cycle();
    assert_eq!(allows(&join_all(racing().take(50).map(|gateway| gateway.audit(refund(&plan, "pay-9")))).await), 1);
    let weather = json!({"action": "get_weather", "payload": "Porto"});
    assert_eq!(allows(&join_all(racing().take(70).map(|gateway| gateway.audit(weather.clone()))).await), 58);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn each_expiry_is_announced_once_in_one_ordered_stream() {
    let redis = Redis::start();
    let gateways = replicas(&redis, "[approvals]\nttl_seconds = 1");
    join_all(gateways.iter().cycle().zip(0..20).map(|(gateway, target)| gateway.ask(deploy(target)))).await;
    eventually("the expiries", async || (gateways[0].events("approval.expired").await.len() >= 20).then_some(())).await;
    let stream = all_events(&gateways[0], "admin", "limit=9").await;
    assert_consecutive(&stream, 42);
    assert_eq!(stream, all_events(&gateways[1], "admin", "").await);
    assert!(gateways.iter().all(|gateway| gateway.run(&["verify-log"]).status.success()));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn with_redis_down_nothing_is_allowed_and_the_gateway_recovers_unaided() {
    let mut redis = Redis::start();
    let [gateway, _other] = replicas(&redis, "[limits]\nrequests_per_second = 0");
    let weather = json!({"action": "get_weather", "payload": "Porto"});
    let id = gateway.ask(deploy(1)).await;
    gateway.decide(&id, "approve").await;
    let last_seq = gateway.events("*").await.pop().unwrap()["seq"].as_u64();

    redis.kill();
    for answer in join_all((0..20).map(|_| gateway.post("/audit", "agent", weather.clone()))).await {
        answer.is_problem(503, "store");
    }
    gateway.get("/readyz", "nobody").await.is_problem(503, "store");
    gateway.get("/healthz", "nobody").await.ok();
    let late = Gateway::start(&redis.settings());

    assert!(redis.launch());
    for gateway in [&gateway, &late] {
        gateway.until_readiness(200).await;
    }
    assert_eq!(gateway.audit(weather).await["decision"], "allow");
    assert_eq!(gateway.redeem(deploy(1), &id).await["rule"], "approval_unknown");
    assert!(gateway.events("action.allowed").await[0]["seq"].as_u64() > last_seq);
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn tls_is_checked_against_the_configured_authority_and_shows_a_client_certificate() {
    let folder = tempfile::TempDir::new().unwrap();
    let file = |name: &str| folder.path().join(name).display().to_string();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -keyout key.pem -out cert.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(
        Command::new("openssl")
            .args(request.split_whitespace())
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let redis = Redis::start_with(|port| {
        let listen =
            ["--port", "0", "--tls-ca-cert-file", &file("cert.pem"), "--tls-port", &port.to_string()].map(String::from);
        [listen.to_vec(), vec!["--tls-cert-file".into(), file("cert.pem"), "--tls-key-file".into(), file("key.pem")]]
            .concat()
    });
    let store = redis.settings().replace("redis://", "rediss://");
    let trusting = format!("{store}ca_file = {:?}\n", file("cert.pem"));
    let identified = format!("{trusting}cert_file = {:?}\nkey_file = {:?}", file("cert.pem"), file("key.pem"));
    Gateway::start(&identified).ask(deploy(1)).await;
    Gateway::start(&trusting).get("/readyz", "nobody").await.is_problem(503, "store");
    Gateway::start(&store).get("/readyz", "nobody").await.is_problem(503, "certificate");
}
