//! A span for each decision. It holds ids and names, and no argument or reason.

use std::time::Duration;

use axum::http::HeaderMap;
use jiff::Timestamp;

use super::{AuditRequest, Caller, Decision, Gateway};
use crate::decide::mask;
use crate::plan::{Plan, session_id};
use crate::telemetry::{Span, Trace, TraceContext};

impl Gateway {
    /// A request that names no trace starts one only while spans are exported.
    pub fn trace(&self, headers: &HeaderMap) -> Trace {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let root = || self.exporter.as_ref().map(|_| TraceContext::root());
        Trace {
            request_id: header("x-request-id").map(str::to_owned),
            context: header("traceparent").and_then(TraceContext::parse).or_else(root),
        }
    }

    pub(super) fn export_span(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        plan: Option<&Plan>,
        decision: &Decision,
        took: Duration,
    ) {
        let (Some(exporter), Some(context)) = (&self.exporter, caller.trace.context) else { return };
        exporter.export(context, || {
            let (action, name) = (mask(&request.action), |outcome| <&str>::from(outcome).to_owned());
            let attributes = [
                ("gen_ai.tool.name", Some(action.to_string())),
                ("gen_ai.conversation.id", plan.map(|plan| session_id(&plan.plan_id))),
                ("intentgate.decision", Some(name(decision.decision))),
                ("intentgate.would_decide", decision.would_decide.map(name)),
                ("intentgate.rule", Some(decision.rule.to_string())),
                ("intentgate.tenant", Some(caller.tenant.clone())),
                ("intentgate.key", Some(caller.name.clone())),
                ("intentgate.audit_id", Some(decision.audit_id.clone())),
                ("intentgate.request_id", caller.trace.request_id.clone()),
                ("intentgate.plan_id", plan.map(|plan| plan.plan_id.clone())),
                ("intentgate.approval_id", decision.approval.as_ref().map(|ticket| ticket.id.clone())),
            ];
            let attributes = attributes.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
            Span { context, name: format!("audit {action}"), ended: Timestamp::now(), took, attributes }
        });
    }
}
