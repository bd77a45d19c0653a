//! A stored plan: its progress, and the outputs of its calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::compile::rules;
use super::{Caller, Error, Gateway, Result};
use crate::decide::binding::{Ledger, RecordError};
use crate::events::EventType;
use crate::plan::{NodeStatus, Plan};
use crate::screen::OutputScan;
use crate::store::{Address, StoredPlan};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputReport {
    /// Of the decision that allowed the call.
    pub audit_id: String,
    /// What the tool returned: any JSON value.
    pub output: Value,
    #[serde(default)]
    pub is_error: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlanProgress {
    pub plan: Plan,
    /// By node id.
    pub progress: BTreeMap<String, NodeStatus>,
}

impl Gateway {
    pub async fn plan(&self, caller: &Caller, id: &str) -> Result<Arc<StoredPlan>> {
        self.store.plan(Address { tenant: &caller.tenant, id }, &self.sealed().tools).await?.ok_or_else(unknown)
    }

    pub async fn progress(&self, caller: &Caller, id: &str) -> Result<PlanProgress> {
        let plan = self.plan(caller, id).await?.plan.clone();
        Ok(PlanProgress { progress: self.with_ledger(caller, id, |ledger| ledger.progress(&plan)).await?, plan })
    }

    /// Screens a call's output, and records where each value in it appeared.
    pub async fn report_output(&self, caller: &Caller, id: &str, report: &OutputReport) -> Result<OutputScan> {
        self.journal.ready()?;
        let stored = self.plan(caller, id).await?;
        let scan = self.screen_output(&report.output);
        let record = |ledger: &mut Ledger| {
            ledger.record(&stored.plan, &report.audit_id, &report.output, report.is_error, scan.flagged)
        };
        self.with_ledger(caller, id, record).await?.map_err(|error| match error {
            RecordError::UnknownCall => {
                Error::NotFound("audit_id: no allowed call of this plan awaits an output under this id".into())
            }
            RecordError::AlreadyReported => {
                Error::Conflict("audit_id: this call's output has been reported already".into())
            }
        })?;
        if scan.flagged {
            let data =
                json!({"plan_id": id, "audit_id": report.audit_id, "key": caller.name, "rules": rules(&scan.findings)});
            self.record(EventType::OutputFlagged, &caller.tenant, &data).await?;
        }
        Ok(scan)
    }

    /// Runs `step` on the plan's state, atomically. It may run more than once.
    pub(super) async fn with_ledger<T>(
        &self,
        caller: &Caller,
        id: &str,
        step: impl FnMut(&mut Ledger) -> T,
    ) -> Result<T> {
        let at = Address { tenant: &caller.tenant, id };
        self.store.update_ledger(at, self.sealed().plan_bounds(), step).await?.ok_or_else(unknown)
    }
}

fn unknown() -> Error {
    Error::NotFound("id: this plan does not exist or has expired".into())
}
