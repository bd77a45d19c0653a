//! A Redis that is demoted, silent or full, or that comes back with less than it had.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Gateway, Redis, eventually};
use crate::plans::{find_order, refund, refund_request};
use crate::replicas::{deploy, replicas};

fn weather() -> Value {
    json!({"action": "get_weather", "payload": "Porto"})
}

async fn approved(gateway: &Gateway, target: usize) -> String {
    let id = gateway.ask(deploy(target)).await;
    gateway.decide(&id, "approve").await;
    id
}

/// The first decision that a gateway gives to a call, of which several copies race.
async fn first_decision(gateway: &Gateway, call: &Value) -> Value {
    let audit = || Answer::to(gateway.request(Method::POST, "/audit", "agent").json(call));
    let burst = async || join_all((0..4).map(|_| audit())).await.into_iter().filter(|answer| answer.status == 200);
    let decisions = eventually("a decision", async || {
        Some(Vec::from_iter(burst().await.map(|answer| answer.body))).filter(|decisions| !decisions.is_empty())
    })
    .await;
    assert!(decisions.iter().all(|other| other["decision"] == decisions[0]["decision"]), "{decisions:?}");
    decisions[0].clone()
}

fn redemption(target: usize, id: &str) -> Value {
    let mut call = deploy(target);
    call["approval_id"] = id.into();
    call
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_crash_brings_back_no_used_approval_no_refused_request_and_no_spent_node() {
    let mut redis = Redis::start();
    let gateways = replicas(&redis, "");
    let [first, second] = &gateways;
    let (used, refused) = (approved(first, 1).await, first.ask(deploy(2)).await);
    let plan = first.compile(refund_request(true)).await;
    find_order(first, &plan).await;
    // Enough other keys that voiding takes several steps.
    redis.run::<()>(&(0..5000).fold("MSET".to_owned(), |command, key| command + &format!(" other-{key} 1"))).unwrap();
    redis.run::<()>("SAVE").unwrap();
    assert_eq!(first.redeem(deploy(1), &used).await["decision"], "allow");
    assert_eq!(first.audit(refund(&plan, "pay-9")).await["decision"], "allow");
    first.decide(&refused, "deny").await;

    redis.kill();
    assert!(redis.launch());
    let (again, refund) = (redemption(1, &used), refund(&plan, "pay-9"));
    let (redeemed, refunded) = tokio::join!(first_decision(first, &again), first_decision(second, &refund));
    assert_eq!([&redeemed["rule"], &refunded["decision"]], ["approval_expired", "deny"]);
    second
        .post(&format!("/approvals/{refused}"), "approver", json!({"decision": "approve"}))
        .await
        .is_problem(409, "expired");
    eventually("the expiries", async || (first.events("approval.expired").await.len() == 2).then_some(())).await;

    // A connection that breaks, and a gateway that joins, void nothing.
    let fresh = approved(first, 1).await;
    redis.run::<()>("CLIENT KILL TYPE normal").unwrap();
    assert_eq!(Gateway::start(&redis.settings()).redeem(deploy(1), &fresh).await["decision"], "allow");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_copy_from_before_the_marker_is_voided_by_a_gateway_that_has_seen_more() {
    let mut redis = Redis::start();
    let mut gateway = Gateway::start(&redis.settings());
    let id = approved(&gateway, 1).await;
    gateway.stop("TERM");
    redis.run::<()>("DEL intentgate:v1:lineage").unwrap();
    redis.run::<()>("SAVE").unwrap();
    gateway.launch();
    assert_eq!(gateway.redeem(deploy(1), &id).await["decision"], "allow");

    gateway.stop("KILL");
    redis.kill();
    assert!(redis.launch());
    gateway.launch();
    assert_eq!(gateway.redeem(deploy(1), &id).await["rule"], "approval_expired");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_poller_misses_nothing_when_the_store_has_lost_its_numbers() {
    for loss in ["a restart with nothing", "a restart with less", "FLUSHALL"] {
        let mut redis = Redis::start();
        let [busy, idle] = replicas(&redis, "");
        if loss == "a restart with less" {
            redis.run::<()>("SAVE").unwrap();
        }
        join_all((0..20).map(|_| busy.audit(weather()))).await;
        let next = busy.get("/events", "admin").await.ok()["next"].clone();
        if loss == "FLUSHALL" {
            redis.run::<()>(loss).unwrap();
        } else {
            drop(busy);
            redis.kill();
            assert!(redis.launch());
            idle.until_readiness(200).await;
        }
        let decision = idle.audit(weather()).await;
        let page = idle.get(&format!("/events?after={next}"), "admin").await.ok();
        assert_eq!(page["events"][0]["data"]["audit_id"], decision["audit_id"], "{loss}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_demoted_or_full_store_is_not_ready_until_it_takes_writes_again() {
    let (redis, other) = (Redis::start(), Redis::start());
    let gateway = Gateway::start(&redis.settings());
    let demote = format!("REPLICAOF 127.0.0.1 {}", other.port);
    for (fault, cure) in [(demote.as_str(), "REPLICAOF NO ONE"), ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0")] {
        redis.run::<()>(fault).unwrap();
        gateway.get("/readyz", "nobody").await.is_problem(503, "store");
        gateway.post("/audit", "agent", weather()).await.is_problem(503, "store");
        redis.run::<()>(cure).unwrap();
        gateway.until_readiness(200).await;
        assert_eq!(gateway.audit(weather()).await["decision"], "allow");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_gateway_follows_the_sentinels_from_a_demoted_or_silent_primary() {
    for is_silent in [false, true] {
        let (old, new) = (Redis::start(), Redis::start());
        let sentinel = Redis::sentinel(&old);
        let mut absent = Redis::start();
        absent.kill();
        let url = old.url().replace(&format!("127.0.0.1:{}", old.port), "main");
        let gateway =
            Gateway::start(&format!("[store]\nurl = {url:?}\nsentinels = {:?}", [absent.url(), sentinel.url()]));
        let id = approved(&gateway, 1).await;
        new.follow(&old).await;
        new.run::<()>("REPLICAOF NO ONE").unwrap();
        // A first replica voids nothing. The new primary never hears of this use.
        assert_eq!(gateway.redeem(deploy(1), &id).await["decision"], "allow");

        sentinel.run::<()>("SENTINEL REMOVE main").unwrap();
        sentinel.run::<()>(&format!("SENTINEL MONITOR main 127.0.0.1 {} 1", new.port)).unwrap();
        match is_silent {
            true => old.signal("STOP"),
            false => old.run(&format!("REPLICAOF 127.0.0.1 {}", new.port)).unwrap(),
        }
        assert_eq!(first_decision(&gateway, &redemption(1, &id)).await["rule"], "approval_expired");
        assert_eq!(gateway.audit(weather()).await["decision"], "allow");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_password_from_the_environment_is_taken_as_it_is() {
    for password in ["a/b#c@d%41", "007"] {
        let redis = Redis::start();
        redis.run::<()>(&format!("CONFIG SET requirepass {password}")).unwrap();
        let mut gateway = Gateway::prepare(&format!("[store]\nurl = \"redis://127.0.0.1:{}\"", redis.port));
        gateway.set("STORE__PASSWORD", password);
        gateway.launch();
        assert_eq!(gateway.audit(weather()).await["decision"], "allow");
    }
}
