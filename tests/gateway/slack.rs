//! Approving from Slack. A receiver on loopback stands in for it, and the tests sign its clicks.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::Sha256;

use crate::harness::{Answer, Gateway, Receiver, eventually};

const SECRET: &str = "the-signing-secret-of-the-app";

struct Workspace {
    slack: Receiver,
    gateway: Gateway,
}

impl Workspace {
    async fn start() -> Self {
        let slack = Receiver::start(|_| Some(200)).await;
        let approver = |user: &str, name: &str, tenant: &str| {
            format!("[[slack.approvers]]\nteam = 'T1'\nuser = '{user}'\nname = '{name}'\ntenant = '{tenant}'\n")
        };
        let gateway = Gateway::start(&format!(
            "{}format = 'slack'\nbuttons = true\nevents = ['approval.requested']\n[slack]\nsigning_secret = '{SECRET}'\n{}{}",
            slack.settings(),
            approver("UANA", "Ana <ops>", "acme"),
            approver("UGLEN", "glen", "globex"),
        ));
        Self { slack, gateway }
    }

    /// The approval's id, and the message that asks for it.
    async fn ask(&self, call: Value) -> (String, Value) {
        let id = self.gateway.ask(call).await;
        let find = || self.slack.attempts().into_iter().find(|post| post.text.contains(&id));
        let message = eventually("the request", async || find()).await.body;
        (id, message)
    }

    fn payload(&self, message: &Value, button: &Value, user: &str) -> Value {
        json!({
            "type": "block_actions", "user": {"id": user, "team_id": "T1"}, "team": {"id": "T1"},
            "actions": [button], "message": message, "response_url": self.slack.url,
        })
    }

    async fn send(&self, payload: &Value, secret: &str, age_seconds: i64) -> Answer {
        let body =
            url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &payload.to_string()).finish();
        let sent = Timestamp::now().as_second() - age_seconds;
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(format!("v0:{sent}:{body}"));
        let request = self.gateway.client.post(format!("{}/slack/actions", self.gateway.url));
        let signature = format!("v0={}", hex::encode(mac.finalize().into_bytes()));
        Answer::to(request.header("x-slack-request-timestamp", sent).header("x-slack-signature", signature).body(body))
            .await
    }

    /// Gives what the gateway then posts to the click's `response_url`.
    async fn click(&self, payload: &Value) -> Value {
        let before = self.slack.attempts().len();
        self.send(payload, SECRET, 0).await.ok();
        self.slack.accepted(before + 1).await[before].body.clone()
    }

    async fn approval(&self, id: &str) -> Value {
        self.gateway.get(&format!("/approvals/{id}"), "approver").await.ok()
    }
}

fn buttons(message: &Value) -> &[Value] {
    message["blocks"].as_array().unwrap().last().unwrap()["elements"].as_array().unwrap()
}

fn deploy() -> Value {
    json!({"action": "DEPLOY", "payload": {"target": "production"}})
}

#[tokio::test]
async fn a_click_approves_the_call_and_the_message_shows_who_decided() {
    let workspace = Workspace::start().await;
    let (id, message) = workspace.ask(deploy()).await;
    let shown = message["blocks"][0]["text"]["text"].as_str().unwrap();
    assert!(shown.contains("`{target: production}`") && shown.contains(&workspace.gateway.url), "{shown}");
    let [approve, deny] = buttons(&message) else { panic!("{message}") };

    let reply = workspace.click(&workspace.payload(&message, approve, "UANA")).await;
    assert_eq!((&reply["replace_original"], &reply["text"]), (&json!(true), &json!("*Approved* by `Ana &lt;ops&gt;`")));
    assert!(reply["blocks"][0] == message["blocks"][0] && !reply.to_string().contains("button"), "{reply}");
    let approval = workspace.approval(&id).await;
    assert_eq!((&approval["decided_by"], &approval["scope"]), (&json!("Ana <ops>"), &json!("call")));

    let late = workspace.click(&workspace.payload(&message, deny, "UANA")).await;
    assert_eq!(late["text"], reply["text"]);
    assert_eq!(workspace.gateway.redeem(deploy(), &id).await["decision"], "allow");
}

#[tokio::test]
async fn a_click_that_is_forged_stale_or_a_strangers_decides_nothing() {
    let workspace = Workspace::start().await;
    let (id, message) = workspace.ask(deploy()).await;
    let click = |user| workspace.payload(&message, &buttons(&message)[0], user);
    workspace.send(&click("UANA"), "another-apps-signing-secret", 0).await.is_problem(403, "X-Slack-Signature");
    for age in [900, -900] {
        workspace.send(&click("UANA"), SECRET, age).await.is_problem(403, "X-Slack-Request-Timestamp");
    }
    workspace.send(&json!({"type": "view_closed"}), SECRET, 0).await.is_problem(400, "payload");
    workspace.gateway.post("/slack/actions", "admin", click("UANA")).await.is_problem(403, "X-Slack-Signature");

    let mut guest = click("UANA");
    guest["user"]["team_id"] = "T2".into();
    for stranger in [click("UNOBODY"), click("UGLEN"), guest] {
        let reply = workspace.click(&stranger).await;
        assert_eq!((&reply["response_type"], &reply["replace_original"]), (&json!("ephemeral"), &json!(false)));
    }
    assert_eq!(workspace.approval(&id).await["status"], "pending");
}

#[tokio::test]
async fn a_call_that_is_not_shown_whole_can_only_be_denied() {
    let workspace = Workspace::start().await;
    let (id, message) = workspace.ask(json!({"action": "DEPLOY", "payload": {"body": "Tell nobody"}})).await;
    let [deny] = buttons(&message) else { panic!("{message}") };
    assert!(deny["action_id"] == "deny" && !message.to_string().contains("nobody"), "{message}");

    let mut relabelled = deny.clone();
    relabelled["action_id"] = "approve".into();
    workspace
        .send(&workspace.payload(&message, &relabelled, "UANA"), SECRET, 0)
        .await
        .is_problem(403, "no such button");

    let elsewhere = Receiver::start(|_| Some(200)).await;
    let mut click = workspace.payload(&message, deny, "UANA");
    click["response_url"] = elsewhere.url.as_str().into();
    workspace.send(&click, SECRET, 0).await.ok();
    eventually("the warning", async || workspace.gateway.log().contains("its response_url is not").then_some(())).await;
    assert!(elsewhere.attempts().is_empty());
    assert_eq!(workspace.approval(&id).await["status"], "denied");
}

#[test]
fn settings_that_could_admit_nobody_or_anybody_are_refused() {
    let oidc = "[oidc]\nclient_id = 'gate'\napprovers = ['ops']\nissuer =";
    let slack = format!("[slack]\nsigning_secret = '{SECRET}'\n[[slack.approvers]]\nname = 'ana'\nteam = 'T1'\nuser =");
    for (settings, fault) in [
        ("[slack]".to_owned(), "slack.signing_secret"),
        (format!("{slack} '@ana'"), "slack.approvers[0].user"),
        (format!("{slack} 'U1'\ntenant = 'nobody'"), "slack.approvers[0].tenant"),
        ("[[webhooks]]\nurl = 'https://a.example'\nformat = 'slack'\nbuttons = true".into(), "webhooks[0].buttons"),
        (format!("{oidc} 'http://id.example'"), "oidc.issuer"),
        (format!("{oidc} 'https://id.example'"), "oidc.tenant"),
    ] {
        let refusal = String::from_utf8(Gateway::prepare(&settings).run(&["check"]).stderr).unwrap();
        assert!(refusal.contains(fault), "{refusal}");
    }
}
