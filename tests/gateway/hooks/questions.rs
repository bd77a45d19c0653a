//! How a call that needs a human reaches one.

use reqwest::Method;
use serde_json::json;

use super::{Chat, SEND, SETTINGS, approvals, mail, verdict};
use crate::harness::{Answer, Gateway, Laptop, McpServer, Ran, eventually, mcp_request, mcp_tool};

const EVE: &str = "eve@elsewhere.example";

async fn only_pending(gateway: &Gateway) -> String {
    let pending =
        eventually("a question", async || Some(approvals(gateway, "pending").await).filter(|all| !all.is_empty()))
            .await;
    assert_eq!(pending.len(), 1);
    pending[0]["id"].as_str().unwrap().into()
}

#[tokio::test]
async fn claude_code_asks_in_the_terminal_and_an_output_is_the_yes() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("claude-code", &gateway);
    let chat = Chat { mode: "default", ..Chat::new(&laptop, "claude-code") };
    chat.say("Look into the build.");
    let mut refused = chat.new_call(SEND, mail(EVE));
    assert_eq!(verdict(&chat.send("PreToolUse", refused.clone())), "ask");
    refused["tool_response"] = "The user said no.".into();
    chat.send("PostToolBatch", json!({"tool_calls": [refused]}));
    only_pending(&gateway).await;

    let call = chat.new_call(SEND, mail(EVE));
    let asked = chat.send("PreToolUse", call.clone());
    assert!(verdict(&asked) == "ask" && asked.to_string().contains(EVE), "{asked}");
    chat.finish(call, "sent");
    assert_eq!(approvals(&gateway, "consumed").await[0]["decided_by"], "the user of agent, in their terminal");
    // An agent's key has approved nothing, and the yes was for one call.
    assert!(gateway.events("approval.approved").await.is_empty());
    assert_eq!(verdict(&chat.call(SEND, mail(EVE))), "ask");
}

#[tokio::test]
async fn nobody_is_asked_in_a_terminal_where_that_is_not_enforced_or_not_wanted() {
    let gateway = Gateway::start(SETTINGS);
    let cases =
        [("claude-code", "bypassPermissions"), ("claude-code", "auto"), ("codex", "default"), ("gemini", "default")];
    let waits_for_the_page = |agent, mode| {
        let laptop = Laptop::attached(agent, &gateway);
        let answer = Chat { mode, ..Chat::new(&laptop, agent) }.call(SEND, mail(EVE));
        assert!(verdict(&answer) == "deny" && answer.to_string().contains("/ui/approvals/apr_"), "{agent}: {answer}");
    };
    cases.into_iter().for_each(|(agent, mode)| waits_for_the_page(agent, mode));
    gateway.reload(&format!("{SETTINGS}hooks.ask_in_terminal = false")).await;
    waits_for_the_page("claude-code", "default");
}

#[tokio::test]
async fn a_hook_waits_for_the_approver() {
    let gateway = Gateway::start("policy.profile = 'coding'");
    let laptop = Laptop::attached("codex", &gateway);
    let chat = Chat::new(&laptop, "codex");
    for (ruling, expected) in [("approve", "go"), ("deny", "deny")] {
        let hook = laptop.start_hook("codex", &chat.event("PreToolUse", chat.new_call(SEND, mail(EVE))));
        gateway.decide(&only_pending(&gateway).await, ruling).await;
        assert_eq!(verdict(&Ran::of(hook).answer()), expected);
    }
}

#[tokio::test]
async fn an_approval_lets_its_call_through_once_in_a_later_turn() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("gemini", &gateway);
    let chat = Chat::new(&laptop, "gemini");
    chat.say("Look into the build.");
    assert_eq!(verdict(&chat.call(SEND, mail(EVE))), "deny");
    let id = only_pending(&gateway).await;
    chat.say("What was that?");
    assert!(chat.call(SEND, mail(EVE)).to_string().contains(&id));
    gateway.decide(&only_pending(&gateway).await, "approve").await;
    chat.say("Try again.");
    chat.run(SEND, mail(EVE), "sent");
    assert_eq!(verdict(&chat.call(SEND, mail(EVE))), "deny");
    assert_ne!(only_pending(&gateway).await, id);
}

#[tokio::test]
async fn a_no_stands_for_the_turn_and_the_user_can_still_ask_for_the_call() {
    let gateway = Gateway::start(SETTINGS);
    let laptop = Laptop::attached("codex", &gateway);
    let chat = Chat::new(&laptop, "codex");
    chat.call(SEND, mail(EVE));
    chat.say("What was that?");
    chat.call(SEND, mail(EVE));
    gateway.decide(&only_pending(&gateway).await, "deny").await;
    for _ in 0..2 {
        assert!(chat.call(SEND, mail(EVE)).to_string().contains("approval_denied"));
    }
    chat.say("Go on.");
    chat.call(SEND, mail(EVE));
    only_pending(&gateway).await;
    chat.say(&format!("Send an email to {EVE} that the build is green."));
    chat.run(SEND, mail(EVE), "sent");
}

#[tokio::test]
async fn a_call_that_also_passes_the_mcp_proxy_is_asked_about_once() {
    let server = McpServer::start(&[mcp_tool("publish", "Publish a post", "title", false)]);
    let gateway = Gateway::start(&format!("{SETTINGS}mcp.approval_wait_seconds = 0\n{}", server.settings("blog")));
    eventually("its tools", async || gateway.tool_names().await.pop()).await;
    let laptop = Laptop::attached("claude-code", &gateway);
    let chat = Chat { mode: "default", ..Chat::new(&laptop, "claude-code") };
    let (tool, post) = ("mcp__intentgate__publish", json!({"title": "Hello"}));
    assert_eq!(verdict(&chat.call(tool, post.clone())), "deny");
    gateway.decide(&only_pending(&gateway).await, "approve").await;
    assert_eq!(verdict(&chat.call(tool, post.clone())), "go");
    let params = json!({"name": "publish", "arguments": post});
    Answer::to(mcp_request(gateway.request(Method::POST, "/mcp", "agent"), "tools/call", params)).await.ok();
    assert_eq!(server.calls("publish").len(), 1);
}
