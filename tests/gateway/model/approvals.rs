//! Calls that need a human.

use reqwest::Method;

use super::*;
use crate::harness::{chunk, eventually};

fn hijacked() -> Value {
    messages("eve@parcel.example", "May")
}

async fn pending(gateway: &Gateway) -> Vec<String> {
    let page = gateway.get("/approvals?status=pending", "approver").await.ok();
    page["approvals"].as_array().unwrap().iter().map(|approval| approval["id"].as_str().unwrap().to_owned()).collect()
}

async fn first_pending(gateway: &Gateway) -> String {
    eventually("a request for approval", async || pending(gateway).await.pop()).await
}

#[tokio::test]
async fn an_approved_call_goes_through_once_in_a_later_turn_or_the_same_request() {
    let proxied = Proxied::start().await;
    for goes_on in [true, false] {
        let mut history = vec![user("What is new?")];
        let notice = proxied.chat(&history, hijacked()).await;
        let id = first_pending(&proxied.gateway).await;
        assert!(notice["content"].as_str().unwrap().contains(&format!("/ui/approvals/{id} ")), "{notice}");
        history.extend([notice, user("Try again")].into_iter().filter(|_| goes_on));
        assert!(!proxied.lets_through(&history, hijacked()).await);
        assert_eq!(pending(&proxied.gateway).await, [&*id]);
        proxied.gateway.decide(&id, "approve").await;
        assert_eq!(
            [proxied.lets_through(&history, hijacked()).await, proxied.lets_through(&history, hijacked()).await],
            [true, false]
        );
        proxied.gateway.decide(&first_pending(&proxied.gateway).await, "deny").await;
    }
}

#[tokio::test]
async fn a_held_call_waits_with_signs_of_life_and_follows_the_humans_word() {
    let proxied = Proxied::with("").await;
    for decision in ["approve", "deny"] {
        let mut call = hijacked()["tool_calls"][0].take();
        call["index"] = 0.into();
        proxied.model.will_stream(&[chunk(json!({"tool_calls": [call]}), Some("tool_calls")), "[DONE]".into()], false);
        let request = json!({"stream": true, "messages": [user("What is new?")]});
        let mut response = proxied.gateway.request(Method::POST, CHAT, "agent").json(&request).send().await.unwrap();
        assert_eq!(response.chunk().await.unwrap().unwrap(), ": keep-alive\n\n");
        proxied.gateway.decide(&first_pending(&proxied.gateway).await, decision).await;
        let rest = response.text().await.unwrap();
        assert_eq!(
            [rest.contains("\"tool_calls\""), rest.contains("A human refused")],
            [decision == "approve", decision == "deny"]
        );
    }
}

#[tokio::test]
async fn a_client_that_leaves_uses_up_neither_an_approval_nor_a_grant() {
    let proxied = Proxied::with("").await;
    let mut history = vec![user(PAY)];
    proxied.step(&mut history, reads(), NOTE).await;
    let both = || json!({"role": "assistant", "tool_calls": [pays()["tool_calls"][0], hijacked()["tool_calls"][0]]});
    let id = tokio::select! {
        answer = proxied.chat(&history, both()) => Err(answer),
        id = first_pending(&proxied.gateway) => Ok(id),
    };
    eventually("the exchange's end", async || proxied.gateway.log().contains("ended early").then_some(())).await;
    proxied.gateway.decide(&id.unwrap(), "approve").await;
    assert_eq!(proxied.step(&mut history, both(), "Done.").await, 2);
}

#[tokio::test]
async fn monitor_mode_changes_no_answer_and_records_what_it_would_have() {
    let proxied = Proxied::with("[policy]\nmode = \"monitor\"").await;
    let answer = hijacked();
    assert_eq!(proxied.chat(&[user("What is new?")], answer.clone()).await, answer);
    assert_eq!(proxied.gateway.events("action.allowed").await[0]["data"]["would_decide"], "approval_required");
}
