//! Keeps what an audit took if its call was let through, and otherwise gives it back.

use super::Audit;
use crate::approval::Approval;
use crate::gateway::limits::Reservation;
use crate::gateway::{Outcome, Result, fresh};
use crate::session::{Admitted, Fact, Session};
use crate::store::Address;

/// What an audit takes before its answer is in the journal, so that racing calls cannot both have it.
#[derive(Default)]
pub(super) struct Held {
    pub reservation: Option<Reservation>,
    pub approval: Option<Approval>,
    /// Whether the session has spent a node and grants on the call.
    pub is_admitted: bool,
    pub endorsed: Vec<String>,
}

impl Audit<'_> {
    /// `outcome` is `None` if no answer was recorded. A step that fails here errs towards allowing less.
    pub(super) async fn settle(&self, held: Held, outcome: Option<Outcome>) {
        let (gateway, tenant) = (self.gateway, &self.caller.tenant);
        if outcome == Some(Outcome::Allow) {
            if let Some(approval) = &held.approval {
                note(Box::pin(self.endorse(held.endorsed)).await);
                note(Box::pin(gateway.announce(tenant, approval, Some(self.audit_id), &self.caller.trace)).await);
            }
            return;
        }
        if held.is_admitted && outcome.is_none() {
            note(Box::pin(self.withdraw()).await);
        }
        if let Some(reservation) = held.reservation {
            note(gateway.release(reservation).await);
        }
        // Last, so that whoever takes it next finds the rest. Never tried again: it may be another's by then.
        if let Some(Approval { id, .. }) = &held.approval {
            let given = gateway.store.update_approval(Address { tenant, id }, Approval::give_back);
            note(Box::pin(given).await.map(drop).map_err(Into::into));
        }
    }

    /// A fact of its own, since `NotRun` takes back no trust: an approval that was given back would count twice.
    async fn endorse(&self, endorsed: Vec<String>) -> Result<()> {
        let Some(plan) = self.plan.filter(|_| !endorsed.is_empty()) else { return Ok(()) };
        let trust =
            Admitted { audit_id: fresh::id("aud"), plan_id: plan.plan_id.clone(), endorsed, ..Admitted::default() };
        let add = |_: &Session| (Some(Fact::Admitted(trust.clone().into())), ());
        self.gateway.update_session(&self.caller.tenant, &plan.plan_id, add).await
    }

    async fn withdraw(&self) -> Result<()> {
        let Some(plan) = self.plan else { return Ok(()) };
        let not_run = |_: &Session| (Some(Fact::NotRun { audit_id: self.audit_id.to_owned() }), ());
        self.gateway.update_session(&self.caller.tenant, &plan.plan_id, not_run).await
    }
}

fn note(step: Result<()>) {
    if let Err(error) = step {
        tracing::warn!(%error, "an audit could not be settled in full");
    }
}
