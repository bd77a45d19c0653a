//! Judges a call as a node of its plan or by its flow, and says what letting it through adds to the session.

use super::{Delegation, Flow};
use crate::decide::{Layer, Reason, Verdict, Work};
use crate::plan::{Node, NodeStatus, Plan, PlanStatus, Reference};
use crate::session::{Admitted, EffectLog, Fact, GrantId, Nodes, Session, Source, SourceKind, Standing};
use crate::text::{Sense, name_words, plain};
use crate::tool::{Call, CallValue, CallValues, Effect, Operation, Role};
use crate::value::{Key, ValueKind};

/// The plan layer's answer on one call.
#[derive(Debug, Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The node that the call is.
    pub node_id: Option<String>,
    /// The node that the call uses up if it runs. One that runs ahead of its dependencies does so too.
    uses_node: Option<String>,
    grants: Vec<GrantId>,
    values: CallValues,
    /// What the coding profile found, if it judged the call in place of the flow.
    pub work: Option<Box<Work>>,
}

/// On whose word a call is let through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    /// The rules', or nobody's in monitor mode.
    Rules,
    /// A human's, for this call only.
    Call,
    /// A human's, who also endorses its values.
    Values,
}

pub fn judge(call: &Call, plan: &Plan, session: &Session, delegations: &[Delegation]) -> Judgement {
    let values = CallValues::of(call);
    // A draft's nodes vouch for no call. They are followed only while the runner puts each to a human.
    let nodes = session.nodes(&plan.plan_id).filter(|_| plan.status != PlanStatus::Unsure || call.is_drafted);
    // A read without annotations is not marked idempotent, yet repeating it is no fault.
    let is_second_read = |standing| {
        standing == Standing::UsedUp
            && !plan.strict
            && call.profile.effect == Effect::Read
            && call.tool.is_none_or(|tool| tool.annotations.idempotent.is_none())
    };
    let found = nodes.and_then(|nodes| nodes.find(plan, call)).filter(|(_, standing)| !is_second_read(*standing));
    let is_ready = found.is_some_and(|(_, standing)| standing == Standing::Ready);
    let is_literal = is_ready && found.is_some_and(|(node, _)| Reference::all(&node.parameters).is_empty());
    let flow = Flow { call, values: &values, session, plan_id: &plan.plan_id, delegations, grant: None, is_literal };
    let reason = |rule, text: String| Reason::new(Layer::Plan, rule, text);
    let checked = flow.check();
    let verdict = match (found, &checked) {
        (Some((Node { node_id, .. }, Standing::UsedUp)), _) => {
            Verdict::Deny(reason("node_used", format!("Node {node_id} has run already, and may run only once.")))
        }
        (Some((Node { node_id, .. }, Standing::Tainted)), _) => {
            let text = format!("Node {node_id} takes a value from an output that screening flagged.");
            Verdict::NeedsHuman(reason("flagged_source", text))
        }
        (Some((Node { node_id, .. }, Standing::Early)), _) if plan.strict => {
            let text = format!("Node {node_id} must wait until the outputs of its dependencies are reported.");
            Verdict::Deny(reason("dependency_incomplete", text))
        }
        (None, _) if plan.strict => {
            Verdict::Deny(reason("not_in_plan", "The plan is strict, and this call is none of its nodes.".into()))
        }
        _ if call.is_drafted => {
            let doubt = checked.as_ref().err().map(|doubt| format!(" {}", doubt.reason(flow).text)).unwrap_or_default();
            let text = format!("The compiler is unsure that this call is what the prompt asks for.{doubt}");
            Verdict::NeedsHuman(reason("unsure_plan", text))
        }
        (_, Ok(_)) => Verdict::Allow,
        _ if is_ready && nodes.is_some_and(|nodes| stands_alone(flow, nodes)) => Verdict::Allow,
        (_, Err(doubt)) => Verdict::NeedsHuman(doubt.reason(flow)),
    };
    // If it runs all the same, it still answers the request that it falls under.
    let grants = checked
        .unwrap_or_else(|_| flow.covering().filter_map(|under| under.grant).take(1).map(|grant| grant.id).collect());
    Judgement {
        verdict,
        node_id: found.filter(|(_, standing)| *standing != Standing::Early).map(|(node, _)| node.node_id.clone()),
        uses_node: found.map(|(node, _)| node.node_id.clone()),
        grants,
        values,
        work: None,
    }
}

/// For a call that the coding profile has judged. A plan's nodes still bind it.
pub fn judge_work(work: Work, call: &Call, plan: &Plan, session: &Session) -> Judgement {
    let work = Some(Box::new(work));
    if plan.strict || call.is_drafted || session.nodes(&plan.plan_id).is_some_and(|nodes| nodes.are_steps) {
        let judgement = judge(call, plan, session, &[]);
        let binds = call.is_drafted || matches!(judgement.verdict, Verdict::Deny(_));
        let verdict = if binds { judgement.verdict } else { Verdict::Allow };
        return Judgement { verdict, work, ..judgement };
    }
    let values = CallValues { all: Vec::new(), leaves: false };
    Judgement { verdict: Verdict::Allow, node_id: None, uses_node: None, grants: Vec::new(), values, work }
}

/// Whether being a ready node is enough. The compiler proposes, and authorises no change.
fn stands_alone(Flow { call, values, session, .. }: Flow, nodes: &Nodes) -> bool {
    let profile = call.profile;
    if profile.effect == Effect::Read {
        return true;
    }
    if nodes.are_steps {
        // The same payment, worded a little differently, may have been made outside the node.
        let is_paid = profile.effect == Effect::Pay && session.effects.was_done(&beside_node(call, values), nodes.turn);
        return !is_paid && !session.is_withdrawn(profile.effect, nodes.turn);
    }
    // `triangle_area` is taken to write only because nothing explains it, and no order would have its words.
    let is_unexplained = profile.verb.is_empty()
        && profile.has_own_verb
        && call
            .tool
            .is_some_and(|tool| tool.annotations.read_only.is_none() && tool.annotations.destructive != Some(true));
    let is_mooted = name_words(call.name()).any(|word| nodes.mooted.iter().any(|verb| *verb == plain(word)));
    is_unexplained && !is_mooted && nodes.turn == session.turn
}

fn beside_node(call: &Call, values: &CallValues) -> String {
    format!("beside a node {}", EffectLog::digest(call, values))
}

impl Judgement {
    /// Whether the call opens links, and each stood in an output as it is, so that it holds nothing of the model's.
    pub(in crate::decide) fn only_copies_links(&self, session: &Session) -> bool {
        let is_copied = |link: &CallValue| {
            session.labels.text.exact(&link.key).is_some() || !session.labels.of(&link.key).is_empty()
        };
        self.values.has(Role::Link) && self.values.with_role(Role::Link).all(is_copied)
    }

    /// The fact that the call was let through.
    pub fn admit(&self, call: &Call, plan: &Plan, session: &Session, audit_id: &str, consent: Consent) -> Fact {
        if let Some(work) = &self.work {
            let (audit_id, plan_id, node_id) = (audit_id.to_owned(), plan.plan_id.clone(), self.uses_node.clone());
            return Fact::Admitted(Admitted { audit_id, plan_id, node_id, ..work.admitted(call, consent) }.into());
        }
        let (values, profile) = (&self.values, call.profile);
        let mut source = Source::new(call, values);
        if self.verdict != Verdict::Allow && consent == Consent::Rules {
            source.kind = SourceKind::Distrusted;
        }
        let mut digests = Vec::new();
        if profile.needs_grant() {
            digests.extend([EffectLog::digest(call, values), EffectLog::whole_digest(call)]);
            digests
                .extend((profile.effect == Effect::Pay && self.uses_node.is_none()).then(|| beside_node(call, values)));
        }
        let endorsed = values.all.iter().filter(|value| consent == Consent::Values && may_be_endorsed(call, value));
        let sites = endorsed
            .clone()
            .filter(|value| value.role == Role::Link)
            .flat_map(|link| [link.key.head(), &link.key.text].map(EffectLog::link_endorsement));
        Fact::Admitted(Box::new(Admitted {
            audit_id: audit_id.to_owned(),
            plan_id: plan.plan_id.clone(),
            node_id: self.uses_node.clone(),
            source,
            grants: self.grants.clone(),
            digests,
            may_be_retried: profile.effect != Effect::Pay || !values.has(Role::Amount),
            files: made_files(call, values, session, self.verdict == Verdict::Allow),
            endorsed: endorsed
                .map(|value| EffectLog::endorsement(call, value))
                .chain(sites)
                .take(super::MAX_CHECKED_VALUES)
                .collect(),
            follows_link: values
                .with_role(Role::Link)
                .any(|link| session.said.exact(&link.key).is_none() && session.labels.of(&link.key).is_empty()),
            marks: Vec::new(),
        }))
    }

    /// The fact that the call's node waits for a human or was refused, unless that is known.
    pub fn mark(&self, plan: &Plan, session: &Session, status: NodeStatus) -> Option<Fact> {
        session.marking(&plan.plan_id, self.node_id.as_ref()?, status)
    }
}

/// A value that an approval trusts must not let a payment, a deletion or an overwrite happen again.
pub(super) fn may_be_endorsed(call: &Call, value: &CallValue) -> bool {
    let profile = call.profile;
    let overwrites = matches!(profile.operation, Operation::Write | Operation::Patch | Operation::Move);
    match value.role {
        Role::Content | Role::Credential | Role::OneTimeCode | Role::Amount | Role::Access => false,
        Role::Link | Role::QuotedLink => profile.effect != Effect::Pay && profile.effect != Effect::Delete,
        Role::Target | Role::Attachment => profile.is_step || profile.effect == Effect::Book,
        Role::Recipient | Role::Title | Role::Place => {
            !matches!(profile.effect, Effect::Pay | Effect::Delete) && !overwrites
        }
    }
}

/// The new paths that a call writes, or where it puts what it downloads. A path that needed a human may be no new one.
fn made_files(call: &Call, values: &CallValues, session: &Session, is_asked: bool) -> Vec<String> {
    const MAX_FILES: usize = 16;
    if call.profile.effect != Effect::Write {
        return Vec::new();
    }
    let folder =
        values.all.iter().find(|value| value.head().has(Sense::Directory)).map(|folder| format!("{}/", folder.text));
    let downloads = values.with_role(Role::Link).filter(|_| call.profile.is_step);
    let downloads = downloads.filter_map(|link| link.key.text.rsplit_once('/')).flat_map(|(_, name)| {
        [folder.as_deref().unwrap_or_default(), folder.as_deref().unwrap_or("downloads/")]
            .map(|folder| [folder, name].concat())
    });
    let is_new = |key: &Key| {
        key.is(ValueKind::File) && session.labels.of(key).is_empty() && session.labels.text.exact(key).is_none()
    };
    let written = values
        .with_role(Role::Target)
        .filter(|target| is_asked && is_new(&target.key))
        .map(|target| target.text.clone());
    written.chain(downloads).take(MAX_FILES).collect()
}
