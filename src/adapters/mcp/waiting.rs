//! Waits for a human, and meanwhile shows the client's user where to decide.
//!
//! What the client answers decides nothing: only an approver's key or sign-in can.

use std::future::pending;
use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::Proxy;
use super::client::{Line, input_required};
use super::wire::{ELICIT, ELICITED, Message, Object};
use crate::gateway::{Decision, Error};

/// Clients that restart their timeout at each progress give up after 10 seconds at the soonest.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

const QUESTION: &str = "approval";

pub(super) enum Waited {
    /// There was nothing to wait for, or nobody decided.
    No,
    /// The result that asks a current client to open the approval's page.
    Asks(Object),
    /// The approval's id.
    Decided(String),
}

impl Proxy {
    pub(super) async fn wait_for_human(&self, line: &Line, decision: &Decision) -> Result<Waited, Error> {
        let (Some(ticket), client) = (&decision.approval, &line.client) else { return Ok(Waited::No) };
        let (sealed, id) = (self.gateway.sealed(), &ticket.id);
        let url = sealed.settings.server.approval_url(id);
        let message = format!("intentgate holds a call until a human approves it. {}", decision.reason);
        let question = json!({"mode": "url", "url": url, "message": message});
        let is_declined = |answer: &Object| answer.text("action").is_some_and(|action| action != "accept");

        if client.is_current && client.abilities.opens_urls {
            // The state only says that the page has been offered, so it needs no signature.
            if line.params().text("requestState").as_ref() != Some(id) {
                let questions = json!({QUESTION: {"method": ELICIT, "params": question}});
                return Ok(Waited::Asks(input_required(questions.into(), id)));
            }
            if is_declined(&line.params().object("inputResponses").object(QUESTION)) {
                return Ok(Waited::No);
            }
        }
        let wait = Duration::from_secs(sealed.settings.mcp.approval_wait_seconds.into());
        let elicits = !client.is_current && client.abilities.opens_urls;
        let declined = async {
            let question = Object::from(question).with("elicitationId", id);
            if !(elicits && line.ask_on_stream(ELICIT, question).await.is_ok_and(|answer| is_declined(&answer))) {
                pending().await
            }
        };
        let progress = async {
            while !wait.is_zero() {
                line.report_progress(&format!("Waiting for a human at {url}"));
                sleep(PROGRESS_EVERY).await;
            }
            pending().await
        };
        // It runs to its end, since it may change the approval and must then record that.
        let (gateway, caller, awaited) = (self.gateway.clone(), client.caller.clone(), id.clone());
        let decided = tokio::spawn(async move { gateway.is_decided_within(&caller, &awaited, wait).await });
        let is_decided = tokio::select! {
            biased;
            () = declined => false,
            () = progress => false,
            is_decided = decided => is_decided.unwrap_or(Ok(false))?,
            () = line.hung_up.cancelled() => false,
            () = line.cancelled() => false,
        };
        if is_decided && elicits {
            line.notify(Message::notification(ELICITED, json!({"elicitationId": id})));
        }
        Ok(if is_decided { Waited::Decided(id.clone()) } else { Waited::No })
    }
}
