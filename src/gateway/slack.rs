//! Decides an approval for someone who clicked a button in Slack.

use std::time::Duration;

use super::{ApprovalRuling, Caller, Error, Gateway, Result};
use crate::approval::{Approval, ApprovalScope};
use crate::config::Role;
use crate::events::webhook::slack::{Click, Reply, SlackApp};
use crate::telemetry::Trace;

impl Gateway {
    pub async fn decide_from_slack(&self, app: &SlackApp, click: &Click, trace: Trace) -> Reply {
        let Some(name) = app.approver(click) else {
            return Reply::Refused("You are not listed as an approver of this request, so nothing was done.");
        };
        let caller = Caller { trace, ..Caller::person(name.into(), click.tenant.clone(), Role::Approver) };
        match self.rule_on(&caller, click).await {
            Ok(approval) => Reply::Settled(Box::new(approval)),
            Err(Error::NotFound(_)) => Reply::Refused("The gateway no longer has this request."),
            Err(error) => {
                tracing::warn!(%error, "a click in Slack could not be taken");
                Reply::Refused("The gateway could not confirm your decision. Try again, or open the request.")
            }
        }
    }

    /// The approval as it then stands, whoever decided it.
    async fn rule_on(&self, caller: &Caller, click: &Click) -> Result<Approval> {
        self.admit_request(caller).await?;
        // The message does not list what an approval for the session would trust.
        let ruling = ApprovalRuling { decision: click.ruling, scope: Some(ApprovalScope::Call), comment: None };
        match self.decide(caller, &click.approval_id, ruling).await {
            Err(Error::Conflict(_)) => self.approval(caller, &click.approval_id, Duration::ZERO).await,
            decided => decided,
        }
    }
}
