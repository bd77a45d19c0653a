//! What one conversation has established, as facts that are only ever added.
//!
//! | fact | from | kept in |
//! | --- | --- | --- |
//! | grant | a user's turn | `grants` |
//! | label | an output | `labels`, filled by `labelling`; `private` |
//! | effect, endorsement | an allowed call, an approval | `effects`; `nodes` |
//!
//! A [`Session`] is the index of its [`Fact`]s, so a replica that has the facts can build the same one. Looking a
//! value up costs the same however many there are.

mod chores;
mod effects;
mod fact;
mod grants;
mod index;
mod labelling;
mod labels;
mod ledger_v1;
mod nodes;
mod private;
mod source;

use std::collections::HashMap;

pub use chores::Mark;
pub use effects::EffectLog;
pub use fact::{Admitted, Channel, Fact, Output, ReportError, Turn};
pub use grants::{Grant, GrantId, Text};
pub use index::{Places, TextIndex};
pub use labels::{Author, Label, Labels, Passage, Record, Route};
pub use ledger_v1::facts_of_ledger;
pub use nodes::{Nodes, ReferenceError, Standing};
pub use private::{Secret, Secrets};
pub use source::{Arrival, Source, SourceKind};

use self::chores::Chores;
use self::grants::Grants;
use crate::plan::NodeStatus;
use crate::request::Chore;
use crate::text::tokens;
use crate::value::{Key, ValueKind};

/// How much of what the user said last is kept letter for letter.
const RECENT_BYTES: usize = 8192;

/// What any fact costs in an index or in a store, apart from its texts.
const FACT_BYTES: usize = 256;

#[derive(Debug, Default)]
pub struct Session {
    /// What the user said and what the assistant showed them. A place in these is the number of a turn.
    pub said: TextIndex,
    pub shown: TextIndex,
    pub labels: Labels,
    /// Each output that was labelled, in order.
    pub arrivals: Vec<Arrival>,
    pub secrets: Secrets,
    pub effects: EffectLog,
    pub workspace: Option<String>,
    pub turn: u32,
    /// That of its first turn.
    pub channel: Channel,
    /// For each turn, the one that it followed, or 0.
    parents: Vec<u32>,
    /// Where a history can fork, the plan of each turn, by what was said and after which turn.
    heard: HashMap<u64, String>,
    grants: Grants,
    chores: Chores,
    plans: HashMap<String, Nodes>,
    /// For each name that the user gave, whether it may be that of a sender.
    people: HashMap<String, bool>,
    recent: String,
    has_lost_output: bool,
    has_users_folder: bool,
    facts: usize,
    fact_bytes: usize,
}

impl Session {
    pub fn apply(&mut self, fact: Fact) {
        self.facts += 1;
        self.fact_bytes += FACT_BYTES;
        match fact {
            Fact::Turn(turn) => self.hear(*turn),
            Fact::Admitted(call) => {
                self.fact_bytes += call.bytes();
                self.grants.spend(&call.grants, self.turn);
                self.nodes_of(&call).into_iter().for_each(|(nodes, node_id)| nodes.start(node_id));
                self.effects.add(*call, self.turn);
            }
            Fact::Output(output) => self.take_in(&output),
            Fact::Outside(text) => self.label(None, text.0, &text.1),
            Fact::GrantsEnded => {
                self.grants.end();
                self.chores.end();
            }
            Fact::NotRun { audit_id } => {
                let Some(call) = self.effects.finish(&audit_id) else { return };
                self.give_back(&call);
                self.nodes_of(&call).into_iter().for_each(|(nodes, node_id)| nodes.unstart(node_id));
            }
            Fact::Lost => self.has_lost_output = true,
            Fact::Marked { plan_id, node_id, status } => {
                self.plans.get_mut(&plan_id).into_iter().for_each(|nodes| nodes.mark(&node_id, status));
            }
            Fact::Carried(carried) => carried.restore(self),
        }
    }

    /// How many facts it has.
    pub fn len(&self) -> usize {
        self.facts
    }

    /// An estimate of its memory. It never shrinks, so it bounds the stored facts too.
    pub fn bytes(&self) -> usize {
        self.fact_bytes + self.said.bytes() + self.shown.bytes() + self.labels.bytes() + self.secrets.bytes()
    }

    /// Whether it can take no more turns or calls. Those have a quarter more room than outputs, which have `limit`.
    pub fn is_full(&self, limit: usize) -> bool {
        const LEAST_RESERVE: usize = 8 << 20;
        self.bytes() > limit.saturating_add(LEAST_RESERVE.max(limit / 4))
    }

    /// The newest first.
    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.grants.live()
    }

    /// The grants for a call under a plan. Where a history has forked, they are those of the plan's own branch.
    pub fn grants_under(&self, plan_id: &str) -> impl Iterator<Item = &Grant> {
        let is_on_branch = self.branch_of(plan_id);
        self.grants().filter(move |grant| is_on_branch(grant.turn) && is_on_branch(grant.id.turn))
    }

    /// The same for orders to a coding agent.
    pub fn chores_under(&self, plan_id: &str) -> impl Iterator<Item = &(GrantId, Chore)> {
        let is_on_branch = self.branch_of(plan_id);
        self.chores.live().filter(move |(id, _)| is_on_branch(id.turn))
    }

    pub fn has_grants(&self) -> bool {
        self.grants().next().is_some() || self.chores.live().next().is_some()
    }

    /// Tells the turns that led to a plan.
    fn branch_of<'s>(&'s self, plan_id: &str) -> impl Fn(u32) -> bool + use<'s> {
        let tip = self.plans.get(plan_id).filter(|_| self.channel == Channel::Model).map(|nodes| nodes.turn);
        move |turn: u32| {
            let mut branch =
                std::iter::successors(tip, |turn| self.parents.get(turn.checked_sub(1)? as usize).copied());
            tip.is_none() || branch.find(|earlier| *earlier <= turn) == Some(turn)
        }
    }

    /// The plan of this very turn, if a history has brought it before. It must not grant anything twice.
    pub fn plan_of(&self, turn: &Turn) -> Option<&String> {
        (turn.channel == Channel::Model).then(|| self.heard.get(&turn.fingerprint()))?
    }

    pub fn nodes(&self, plan_id: &str) -> Option<&Nodes> {
        self.plans.get(plan_id)
    }

    /// Whether a turn after this one has withdrawn the effect.
    pub fn is_withdrawn(&self, effect: crate::tool::Effect, since: u32) -> bool {
        self.grants.is_withdrawn(effect, since)
    }

    /// Whether the model may have read something that the session has not.
    pub fn has_gap(&self) -> bool {
        self.has_lost_output || !matches!(self.channel, Channel::Model | Channel::Mcp) && self.effects.awaits_a_read()
    }

    /// Whether the gateway hears nothing of what its user says.
    pub fn is_unprompted(&self) -> bool {
        self.channel == Channel::Mcp
    }

    pub fn has_lost_output(&self) -> bool {
        self.has_lost_output
    }

    /// Whether the user has just written this, letter for letter.
    pub fn has_spelt(&self, text: &str) -> bool {
        self.recent.contains(text) && self.said.exact(&Key::of(text)).is_some()
    }

    /// Whether the user has said where to work.
    pub fn has_users_folder(&self) -> bool {
        self.has_users_folder
    }

    pub fn is_users_folder(&self, folder: &Key) -> bool {
        self.workspace.as_deref().map(Key::of).as_ref() == Some(folder)
            || !folder.text.is_empty() && self.said.exact(folder).is_some()
    }

    /// Whether the user named this file, or the folder that it is in.
    pub fn names_path(&self, path: &str) -> bool {
        let key = Key::of(path);
        let folder = key.text.rsplit_once('/').map(|(folder, _)| Key::of(folder));
        [Some(key), folder].iter().flatten().any(|key| !key.text.is_empty() && self.said.exact(key).is_some())
    }

    /// Whether the user gave a name that only this mail address bears.
    pub fn names_bearer(&self, address: &Key) -> bool {
        self.people_bearing(address).next().is_some()
    }

    /// Whether the user named this sender or channel, or spoke of a message from the only one who bears a name.
    pub fn names_sender(&self, sender: &Key) -> bool {
        self.said.exact(sender).is_some() || self.people_bearing(sender).any(|may_be_sender| may_be_sender)
    }

    fn people_bearing<'s>(&'s self, address: &'s Key) -> impl Iterator<Item = bool> {
        let own_names = address.names().filter(|name| self.labels.is_sole_bearer(name, address));
        own_names.filter_map(|name| self.people.get(&*name).copied())
    }

    fn hear(&mut self, turn: Turn) {
        if turn.channel == Channel::Model {
            self.heard.insert(turn.fingerprint(), turn.plan_id.clone());
        }
        let Turn { plan_id, previous_plan_id, channel, mut reading, has_steps, workspace, plan_bytes } = turn;
        if self.turn == 0 {
            self.channel = channel;
        }
        self.turn += 1;
        self.parents.push(previous_plan_id.and_then(|id| self.plans.get(&id)).map_or(0, |nodes| nodes.turn));
        self.fact_bytes += plan_bytes + reading.said.len() + reading.shown.len();
        self.fact_bytes += reading.orders.iter().map(|order| order.words.len() + order.shown.len()).sum::<usize>();
        self.has_users_folder |= workspace.is_some() || tokens(&reading.said).any(|token| token.text.starts_with('/'));
        self.workspace = workspace;
        self.plans.insert(plan_id, Nodes::new(self.turn, has_steps, reading.mooted.clone()));
        self.said.add(&reading.said, self.turn);
        self.shown.add(&reading.shown, self.turn);
        self.shown.add_sums(&reading.shown, self.turn);
        for named in &reading.values {
            let key = Key { kind: Some(named.kind), text: named.value.clone() };
            match named.kind {
                ValueKind::Amount => self.labels.add_largest(named.value.parse().unwrap_or_default()),
                // The reader parts a link from a sentence that is stuck to it.
                ValueKind::Url => _ = self.said.add(&format!("https://{}", named.value), self.turn),
                _ => self.labels.add_bearer(&key),
            }
        }
        for person in &reading.people {
            self.fact_bytes += FACT_BYTES;
            *self.people.entry(person.name.clone()).or_default() |= person.may_be_sender;
        }
        self.said.add_sums(&reading.said, self.turn);
        self.recent.extend(["\n", &reading.said]);
        self.recent =
            self.recent.split_off(self.recent.ceil_char_boundary(self.recent.len().saturating_sub(RECENT_BYTES)));
        self.fact_bytes += reading.chores.iter().map(Chore::bytes).sum::<usize>();
        self.chores.hear(&mut reading, self.turn);
        self.grants.hear(reading, self.turn);
    }

    fn take_in(&mut self, output: &Output) {
        let Some(call) = self.effects.finish(&output.audit_id) else { return };
        if output.is_error && call.may_be_retried {
            self.give_back(&call);
        }
        let status = if output.is_error { NodeStatus::Failed } else { NodeStatus::Completed };
        if let Some((nodes, node_id)) = self.nodes_of(&call) {
            let kept = nodes.finish(node_id, output, status);
            self.fact_bytes += kept;
        }
        self.label(Some(call.audit_id), call.source, output);
    }

    fn label(&mut self, audit_id: Option<String>, mut source: Source, output: &Output) {
        // A page has no fields to lose, and its own links carry nothing out.
        if output.is_error || output.is_flagged && source.kind != SourceKind::Page {
            source.kind = SourceKind::Distrusted;
        }
        match &output.value {
            Some(value) => {
                self.arrivals.push(Arrival { audit_id, turn: self.turn, source: self.labels.source_count() });
                self.fact_bytes += labelling::label(value, source, self);
            }
            None => self.has_lost_output = true,
        }
    }

    fn give_back(&mut self, call: &Admitted) {
        self.grants.refund(&call.grants);
        self.effects.undo(call);
    }

    fn nodes_of<'c>(&mut self, call: &'c Admitted) -> Option<(&mut Nodes, &'c str)> {
        Some((self.plans.get_mut(&call.plan_id)?, call.node_id.as_deref()?))
    }
}
