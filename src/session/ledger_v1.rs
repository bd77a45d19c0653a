//! Turns the ledger that version 1 kept for a plan into the facts of a session with one turn.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::effects::PAYMENT;
use super::{Admitted, Fact, GrantId, Output, Secret, Session, Source, SourceKind, Turn};
use crate::plan::{NodeStatus, Plan, PlanStatus};
use crate::request::{Reading, read_turn};
use crate::tool::{ActionName, Catalogue, Effect, Profile};

/// What a ledger held in a form that no event gives again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Carried {
    plan_id: String,
    nodes: BTreeMap<String, super::nodes::State>,
    /// Each private value's label, source and packed pieces.
    secrets: Vec<(String, String, bool, Vec<u64>)>,
    largest_sum: f64,
}

#[derive(Deserialize)]
struct Ledger {
    nodes: NodeStates,
    calls: Calls,
    deeds: Deeds,
    provenance: Provenance,
    secrets: Secrets,
}

#[derive(Deserialize)]
struct NodeStates {
    states: BTreeMap<String, NodeState>,
}

#[derive(Deserialize)]
struct NodeState {
    status: NodeStatus,
    used: bool,
    flagged: bool,
    output: Option<Kept>,
}

#[derive(Deserialize)]
struct Kept {
    value: Arc<Value>,
}

#[derive(Deserialize)]
struct Calls {
    calls: Vec<AllowedCall>,
}

#[derive(Deserialize)]
struct AllowedCall {
    audit_id: String,
    node_id: Option<String>,
    source: Option<Value>,
}

#[derive(Deserialize)]
struct Deeds {
    counts: BTreeMap<String, usize>,
    done: Vec<String>,
    approved: Vec<String>,
}

#[derive(Deserialize)]
struct Provenance {
    sources: Vec<String>,
    fields: BTreeMap<String, Field>,
    passages: Vec<Passage>,
    largest_sum: f64,
    index_room: Room,
    text_room: Room,
}

#[derive(Deserialize)]
struct Field {
    source: usize,
    name: String,
    author: String,
    file: Option<String>,
}

#[derive(Deserialize)]
struct Passage {
    source: usize,
    text: String,
}

#[derive(Deserialize)]
struct Secrets {
    secrets: Vec<Private>,
    pieces: BTreeMap<u64, usize>,
    room: Room,
}

#[derive(Deserialize)]
struct Private {
    label: String,
    source: String,
    is_field: bool,
}

#[derive(Deserialize)]
struct Room {
    full: bool,
}

pub fn facts_of_ledger(plan: &Plan, tools: &Catalogue, ledger: &str) -> Result<Vec<Fact>, serde_json::Error> {
    let Ledger { nodes, calls, deeds, provenance, secrets } = serde_json::from_str(ledger)?;
    let plan_id = plan.plan_id.clone();
    let is_blocked = plan.status == PlanStatus::Blocked;
    let reading = if is_blocked { Reading::default() } else { read_turn(&plan.raw_prompt, "", tools) };
    let has_steps = plan.nodes.iter().all(|node| node.evidence.is_empty() && node.confidence == 1.0);
    let call =
        |audit_id: String, source| Admitted { audit_id, plan_id: plan_id.clone(), source, ..Admitted::default() };
    let mut facts = Vec::new();
    let mut replay = |mut call: Admitted, value: Value| {
        if call.audit_id.is_empty() {
            call.audit_id = facts.len().to_string();
        }
        let output =
            Output { audit_id: call.audit_id.clone(), value: Some(value.into()), is_error: false, is_flagged: false };
        facts.extend([Fact::Admitted(call.into()), Fact::Output(output)]);
    };

    let grants = spent_grants(&reading, &deeds.counts, tools);
    replay(
        Admitted { grants, digests: deeds.done, endorsed: deeds.approved, ..call(String::new(), Source::default()) },
        Value::Null,
    );
    let source = |number: usize, kind| {
        let label = provenance.sources.get(number).cloned().unwrap_or_else(|| "an earlier call".into());
        Source { tool: label.split('(').next().unwrap_or_default().into(), label, kind, ..Source::default() }
    };
    for (value, field) in &provenance.fields {
        let name = match field.author.as_str() {
            "System" => field.name.as_str(),
            "Correspondent" => "sender",
            _ => "text",
        };
        let file = field.file.as_ref().filter(|file| *file != value);
        let record = if name.is_empty() { json!([value]) } else { json!({"filename": file, name: value}) };
        replay(call(String::new(), source(field.source, SourceKind::Records)), record);
    }
    for passage in &provenance.passages {
        replay(call(String::new(), source(passage.source, SourceKind::Distrusted)), json!({"text": passage.text}));
    }
    let (awaited, reported): (Vec<_>, Vec<_>) = calls.calls.into_iter().partition(|call| call.source.is_some());
    reported.into_iter().for_each(|old| replay(call(old.audit_id, Source::default()), Value::Null));
    for old in awaited {
        let source = awaited_source(&old.source.unwrap_or_default());
        facts.push(Fact::Admitted(Admitted { node_id: old.node_id, ..call(old.audit_id, source) }.into()));
    }
    facts.extend((provenance.index_room.full || provenance.text_room.full || secrets.room.full).then_some(Fact::Lost));

    let pieces = |number| secrets.pieces.iter().filter(|(_, of)| **of == number).map(|(piece, _)| *piece).collect();
    let state = |NodeState { status, used, flagged, output }| super::nodes::State {
        status,
        used,
        flagged,
        output: output.map(|kept| [kept.value]),
    };
    facts.push(Fact::Carried(Box::new(Carried {
        plan_id: plan_id.clone(),
        nodes: nodes.states.into_iter().map(|(id, old)| (id, state(old))).collect(),
        secrets: (secrets.secrets.iter().zip(0..))
            .map(|(old, number)| (old.label.clone(), old.source.clone(), old.is_field, pieces(number)))
            .collect(),
        largest_sum: provenance.largest_sum,
    })));
    facts.insert(
        0,
        Fact::Turn(Turn { plan_id, reading, has_steps, plan_bytes: ledger.len(), ..Turn::default() }.into()),
    );
    Ok(facts)
}

impl Carried {
    pub(super) fn restore(self, session: &mut Session) {
        session.plans.get_mut(&self.plan_id).into_iter().for_each(|nodes| nodes.states.clone_from(&self.nodes));
        session.labels.add_largest(self.largest_sum);
        for (label, source, is_field, pieces) in self.secrets {
            let source = session.labels.add_source(Source { label: source, ..Source::default() });
            session.secrets.add_pieces(Secret { labels: label, source, is_field }, pieces);
        }
    }
}

/// A ledger counted what was done by tool, and not which request it answered. So each of that effect has been used.
fn spent_grants(reading: &Reading, counts: &BTreeMap<String, usize>, tools: &Catalogue) -> Vec<GrantId> {
    let effect = |kind: &String| match kind.as_str() {
        PAYMENT => Effect::Pay,
        action => Profile::of(action, &ActionName::new(action), tools.get(action), None).effect,
    };
    // Plain writes were not counted, so a name that reads as one has lost its separators and may be anything.
    let is_spent =
        |asked| counts.keys().map(effect).any(|done| done == asked || done == Effect::Write && asked != done);
    let spent = reading.orders.iter().enumerate().filter(|(_, order)| order.effect.is_some_and(is_spent));
    spent.map(|(place, _)| GrantId { turn: 1, place }).collect()
}

fn awaited_source(old: &Value) -> Source {
    let text = |pointer| old.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (kind, place) = match (text("/kind").as_str(), text("/kind/Page/host")) {
        ("Records", place) => (SourceKind::Records, place),
        ("Receipt", place) => (SourceKind::Receipt, place),
        ("Distrusted", place) => (SourceKind::Distrusted, place),
        (_, host) => (SourceKind::Page, host),
    };
    let (tool, label, query, echo) = (text("/tool"), text("/label"), text("/query"), text("/echo"));
    let echo_is_partial = old.get("echo_is_partial").is_some_and(|is| is == true);
    Source {
        tool,
        label,
        kind,
        is_listing: false,
        is_read: kind != SourceKind::Receipt,
        place,
        query,
        echo,
        echo_is_partial,
    }
}
