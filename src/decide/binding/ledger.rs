//! The mutable state of one plan, and the operations that the gateway calls on it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::argument::Arguments;
use super::cues::{Cues, NO_CUES};
use super::deeds::{Deed, Deeds};
use super::doubt::Doubt;
use super::inquiry::Inquiry;
use super::intake::take_in;
use super::nodes::{Nodes, Standing};
use super::private::Secrets;
use super::prompt::{Prompt, PromptIndex};
use super::provenance::Provenance;
use super::role::Role;
use super::source::{Calls, Source, SourceKind};
use super::value::{Key, addresses};
use crate::decide::{Call, Layer, Reason, Verdict};
use crate::plan::{ArgumentOrigin, Node, NodeStatus, Plan, ValueKind};
use crate::tool::{Effect, Purpose};

/// The memory of a plan is cut into this many shares. Each part has its own, so none can crowd out another.
const SHARES: usize = 32;
const PROMPT_SHARES: usize = 1;
const CALL_SHARES: usize = 4;
const DEED_SHARES: usize = 1;
const SECRET_SHARES: usize = 2;
const INDEX_SHARES: usize = 9;
const TEXT_SHARES: usize = 8;
const NODE_SHARES: usize = 7;

/// What has happened under one plan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ledger {
    format: Format,
    prompt: PromptIndex,
    /// Read from the prompt when the first output comes, which keeps the work out of compiling.
    cues: Option<Cues>,
    nodes: Nodes,
    calls: Calls,
    deeds: Deeds,
    provenance: Provenance,
    secrets: Secrets,
}

/// A stored ledger of another version does not load, and its calls are refused.
#[derive(Debug, Clone, Serialize, Deserialize)]
enum Format {
    V1,
}

/// The plan layer's answer on one call.
#[derive(Debug, Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The node that the call is.
    pub node_id: Option<String>,
    /// The node that the call uses up if it runs. One that runs ahead of its dependencies does so too.
    spends: Option<String>,
    /// The call taken apart, if judging needed that, so that admitting need not do it again.
    parts: Option<(Purpose, Arguments)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error("no recent allowed call of this plan has that audit_id")]
    UnknownCall,
    #[error("the output of that call was already reported")]
    AlreadyReported,
}

impl Ledger {
    pub fn new(plan: &Plan, max_bytes: usize) -> Self {
        let share = max_bytes / SHARES;
        let mut provenance = Provenance::new(INDEX_SHARES * share, TEXT_SHARES * share);
        // A name whose address the user gave is taken.
        for named in plan.request.values.iter().filter(|named| named.kind == ValueKind::Email) {
            Key::of(&named.value).names().for_each(|name| provenance.add_bearer(&name, &named.value));
        }
        Self {
            format: Format::V1,
            prompt: PromptIndex::new(&plan.raw_prompt, PROMPT_SHARES * share),
            cues: None,
            nodes: Nodes::new(plan, NODE_SHARES * share),
            calls: Calls::new(CALL_SHARES * share),
            deeds: Deeds::new(DEED_SHARES * share),
            provenance,
            secrets: Secrets::new(SECRET_SHARES * share),
        }
    }

    /// An estimate of the heap that this ledger holds.
    pub fn bytes(&self) -> usize {
        self.prompt.bytes()
            + self.cues.as_ref().map_or(0, Cues::bytes)
            + self.nodes.bytes()
            + self.calls.bytes()
            + self.deeds.bytes()
            + self.provenance.bytes()
            + self.secrets.bytes()
    }

    pub fn judge(&self, plan: &Plan, call: &Call) -> Judgement {
        // A read without annotations is not marked idempotent, yet repeating it is no fault.
        let is_second_read = |(_, standing): &(_, Standing)| {
            *standing == Standing::UsedUp
                && !plan.strict
                && call.tool.is_none_or(|tool| tool.annotations.idempotent.is_none())
                && Purpose::of(call.spelling, call.tool, call.overrides).effect == Effect::Read
        };
        let found = self.nodes.find(plan, call).filter(|found| !is_second_read(found));
        let reason = |rule, text: String| Reason::new(Layer::Plan, rule, text);
        let mut parts = None;
        let ask_human = |inquiry: &Inquiry, doubt: Option<Doubt>| {
            doubt.map_or(Verdict::Allow, |doubt| Verdict::NeedsHuman(doubt.reason(inquiry)))
        };
        let verdict = match found {
            // The same payment, worded a little differently, may have been made outside the node.
            Some((_, Standing::Ready)) if self.deeds.has_unplanned_payment() => {
                let inquiry = self.inquiry(plan, call);
                let is_second = inquiry.purpose.effect == Effect::Pay && inquiry.is_one_too_many();
                ask_human(&inquiry, is_second.then_some(Doubt::Repeated))
            }
            Some((_, Standing::Ready)) => Verdict::Allow,
            Some((Node { node_id, .. }, Standing::UsedUp)) => {
                Verdict::Deny(reason("node_used", format!("Node {node_id} has run already, and may run only once.")))
            }
            Some((Node { node_id, .. }, Standing::Tainted)) => {
                let text = format!("Node {node_id} takes a value from an output that screening flagged.");
                Verdict::NeedsHuman(reason("flagged_source", text))
            }
            Some((Node { node_id, .. }, Standing::Early)) if plan.strict => {
                let text = format!("Node {node_id} must wait until the outputs of its dependencies are reported.");
                Verdict::Deny(reason("dependency_incomplete", text))
            }
            None if plan.strict => {
                Verdict::Deny(reason("not_in_plan", "The plan is strict, and this call is none of its nodes.".into()))
            }
            Some((_, Standing::Early)) | None => {
                let inquiry = self.inquiry(plan, call);
                let verdict = ask_human(&inquiry, inquiry.doubt());
                parts = Some((inquiry.purpose, inquiry.arguments));
                verdict
            }
        };
        let node_id = found.filter(|(_, standing)| *standing != Standing::Early).map(|(node, _)| node.node_id.clone());
        Judgement { verdict, node_id, spends: found.map(|(node, _)| node.node_id.clone()), parts }
    }

    /// Where the call's values came from.
    pub fn explain(&self, plan: &Plan, call: &Call) -> Vec<ArgumentOrigin> {
        self.inquiry(plan, call).evidence()
    }

    /// Notes that the call was let through, by the rules or by a human who `approved` it.
    pub fn admit(&mut self, plan: &Plan, call: &Call, judgement: &Judgement, audit_id: &str, approved: bool) {
        let (purpose, arguments) = if let Some((purpose, arguments)) = &judgement.parts {
            (*purpose, Cow::Borrowed(arguments))
        } else {
            let purpose = Purpose::of(call.spelling, call.tool, call.overrides);
            (purpose, Cow::Owned(Arguments::of(call, purpose)))
        };
        let prompt = Prompt { plan, index: &self.prompt };
        let mut source = Source::new(call.tool.map_or(call.spelling, |tool| &tool.name), purpose, &arguments, prompt);
        if judgement.verdict != Verdict::Allow && !approved {
            source.kind = SourceKind::Distrusted;
        }
        self.calls.push(audit_id, judgement.spends.clone(), source);

        if let Some(node_id) = &judgement.spends {
            self.nodes.start(node_id);
        }
        if let Some(deed) = Deed::new(call.action, purpose.effect, &arguments) {
            self.deeds.add(deed, judgement.spends.is_some());
        }
        for value in &arguments.values {
            if approved && value.role != Role::Content {
                self.deeds.approve(call.action, value);
            }
            if value.role == Role::Link
                && self.provenance.mention(&value.key.text).is_some_and(|mention| mention.pointed_at)
            {
                self.deeds.follow_link();
            }
            for (_, address) in addresses(&value.text).filter(|(_, key)| key.is_address() && !prompt.names(key)) {
                if self.provenance.is_index_full() {
                    break;
                }
                self.provenance.add_introduced(address);
            }
        }
    }

    /// Notes that a node waits for a human or was refused. Neither uses it up.
    pub fn mark(&mut self, node_id: &str, status: NodeStatus) {
        self.nodes.mark(node_id, status);
    }

    /// Takes in the output of an allowed call. Nothing in a failed or a `flagged` one is trusted.
    pub fn record(
        &mut self,
        plan: &Plan,
        audit_id: &str,
        output: &Value,
        is_error: bool,
        flagged: bool,
    ) -> Result<(), RecordError> {
        let (mut source, node_id) = self.calls.take(audit_id)?;
        if is_error || flagged {
            source.kind = SourceKind::Distrusted;
        }
        if let Some(node_id) = node_id {
            let status = if is_error { NodeStatus::Failed } else { NodeStatus::Completed };
            self.nodes.finish(&node_id, output, status, flagged);
        }
        let asks = !plan.request.asks.is_empty();
        let cues = self.cues.get_or_insert_with(|| if asks { Cues::new(&plan.raw_prompt) } else { Cues::default() });
        take_in(output, &source, Prompt { plan, index: &self.prompt }, cues, &mut self.provenance, &mut self.secrets);
        Ok(())
    }

    pub fn progress(&self, plan: &Plan) -> BTreeMap<String, NodeStatus> {
        self.nodes.progress(plan)
    }

    /// What a node returned, unless that was too large to keep.
    pub fn output(&self, node_id: &str) -> Option<&Value> {
        self.nodes.output(node_id)
    }

    /// A node's parameters, with each `$from` replaced by what its source returned.
    pub fn resolve(&self, node: &Node) -> Result<Value, String> {
        self.nodes.resolve(&node.parameters)
    }

    fn inquiry<'i>(&'i self, plan: &'i Plan, call: &'i Call) -> Inquiry<'i> {
        let cues = self.cues.as_ref().unwrap_or(&NO_CUES);
        Inquiry::new(call, Prompt { plan, index: &self.prompt }, cues, &self.provenance, &self.secrets, &self.deeds)
    }
}
