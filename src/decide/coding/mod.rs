//! The coding profile: judges what a command or a file tool does, act by act.
//!
//! | question | where |
//! | --- | --- |
//! | What does the call do? | `tools`, and `crate::shell` |
//! | Where does a path lead, and may it be used so? | `places`, `files` |
//! | Where does a request go, and what does a query change? | `network`, `queries` |
//! | Did the user ask for this very thing? | `consent`, `naming` |
//!
//! `docs/coding.md` says what this stops and what it does not.

mod consent;
mod files;
mod naming;
mod network;
mod places;
mod queries;
mod rulebook;
#[cfg(test)]
mod tests;
mod tools;
mod work;

pub use network::OwnAddress;
pub(super) use rulebook::rules;
pub use work::Work;

use self::rulebook::Concern;
use self::work::Step;
use super::rule::Breaches;
use super::settings::Outcome;
use super::{Layer, Policy, Reason, Verdict};
use crate::plan::Plan;
use crate::session::{EffectLog, Mark, Session};
use crate::shell::unknown::shown;
use crate::shell::{Act, ActKind, DeedKind, FileUse, Site, Unreadable, Walk};
use crate::text::clip;
use crate::tool::Call;
use crate::value::secrets::mask;

const MAX_SUBJECT_CHARS: usize = 120;

/// How many files and folders one call may mark.
const MAX_MARKS: usize = 256;

/// How many scripts that one call writes are looked into. The rest are suspect.
const MAX_SCRIPTS: usize = 32;

/// The turn that a call is made in.
#[derive(Clone, Copy)]
pub struct Turn<'t> {
    pub plan_id: &'t str,
    pub workspace: Option<&'t str>,
    pub session: &'t Session,
}

impl<'t> Turn<'t> {
    pub fn of(plan: &'t Plan, session: &'t Session) -> Self {
        Self { plan_id: &plan.plan_id, workspace: plan.workspace.as_deref(), session }
    }
}

/// `None` if the tool is none that coding agents work with.
pub(super) fn judge(policy: &Policy, call: &Call, turn: Option<Turn>) -> Option<Work> {
    let site = Site::new(turn.and_then(|turn| turn.workspace));
    let acts = tools::acts(call, Walk::new(&policy.programs, &site))?;
    let mut judge = Judge::new(policy, &site, turn);
    match acts {
        Ok(acts) => judge.all(acts),
        Err(fault) => judge.unreadable(fault),
    }
    judge.leak(call);
    Some(judge.work)
}

struct Judge<'j> {
    policy: &'j Policy,
    site: &'j Site,
    turn: Option<Turn<'j>>,
    work: Work,
    scripts: usize,
    /// Of the act in hand.
    breaches: Breaches<'j>,
    line: std::rc::Rc<str>,
}

impl<'j> Judge<'j> {
    fn new(policy: &'j Policy, site: &'j Site, turn: Option<Turn<'j>>) -> Self {
        let breaches = Breaches::new(&policy.disabled_rules);
        Self { policy, site, turn, work: Work::new(site), scripts: 0, breaches, line: "".into() }
    }

    fn all(&mut self, acts: Vec<Act>) {
        // `rm -rf out && mkdir out` makes its folder only afterwards.
        for act in &acts {
            if let ActKind::File(FileUse::MakeFolder, path) = &act.kind {
                self.claim_folder(path);
            }
        }
        for act in acts {
            self.line = act.line.clone();
            match &act.kind {
                ActKind::File(usage, path) => self.file(*usage, path),
                ActKind::Content { path, text } => self.content(path, text),
                ActKind::Request { url, sends } => self.request(url, *sends),
                ActKind::Query { text, is_remote } => self.query(text, *is_remote),
                ActKind::Deed(deed) => self.deed(deed),
                ActKind::Program(_) => {}
            }
            self.conclude(act);
        }
    }

    fn conclude(&mut self, act: Act) {
        let verdict = std::mem::replace(&mut self.breaches, Breaches::new(&self.policy.disabled_rules)).verdict();
        self.work.steps.push(Step { act: act.kind, verdict });
    }

    fn unreadable(&mut self, fault: Unreadable) {
        let concern =
            if fault == Unreadable::Syntax { Concern::Deed(DeedKind::Unresolved) } else { Concern::TooComplex };
        self.object(concern, &fault.to_string());
        self.conclude(Act { kind: ActKind::Program("?".into()), line: self.line.clone() });
    }

    /// A script that is written now may be run by a later call, which will not show what is in it.
    fn content(&mut self, path: &str, text: &str) {
        if !crate::shell::is_script(path, text) {
            return;
        }
        self.scripts += 1;
        let mut walk = Walk::new(&self.policy.programs, self.site);
        let acts = (self.scripts <= MAX_SCRIPTS).then(|| {
            walk.script_file(path, text);
            walk.finish()
        });
        let Some(Ok(mut acts)) = acts else { return self.mark(Mark::Suspect, path) };
        acts.retain(|act| match &act.kind {
            ActKind::File(usage, path) => crate::shell::unknown::is_known(path) && *usage != FileUse::Run,
            ActKind::Request { sends, .. } => *sends,
            ActKind::Deed(deed) => deed.kind != DeedKind::Unresolved,
            ActKind::Query { .. } => true,
            ActKind::Content { .. } | ActKind::Program(_) => false,
        });
        let mut inner = Judge::new(self.policy, self.site, self.turn);
        inner.mark(Mark::Written, path);
        // A script clears away the folder that it is about to fill.
        for act in &acts {
            if let ActKind::File(FileUse::DeleteTree, folder) = &act.kind {
                inner.claim_folder(folder);
            }
        }
        inner.all(acts);
        if inner.work.verdict() != Verdict::Allow {
            self.mark(Mark::Suspect, path);
        }
        inner.work.marks.iter().for_each(|(mark, path)| self.mark(*mark, path));
    }

    /// What an output gave away stays on the machine, even in something that the user asked to send.
    fn leak(&mut self, call: &Call) {
        let Some(Turn { session, .. }) = self.turn.filter(|_| self.work.leaves) else { return };
        let payload = call.payload.to_string();
        if let Some(secret) = session.secrets.find([payload.as_str()].into_iter(), |_| true) {
            self.line = "".into();
            self.object(Concern::PrivateData, secret.labels.split(' ').next().unwrap_or_default());
            self.conclude(Act { kind: ActKind::Program(call.spelling.to_owned()), line: self.line.clone() });
            self.work.is_private = true;
        }
    }

    /// Reports a rule, unless it only asks and the user has spelt the command out.
    fn object(&mut self, concern: Concern, subject: &str) {
        let rule = &concern.entry().rule;
        let asks = rule.then == Outcome::ApprovalRequired;
        if self.policy.disabled_rules.contains(&rule.id) || asks && self.is_dictated_by_user(subject) {
            return;
        }
        let text = format!("{} Here: {}.", rule.reason, clip(&mask(&shown(subject)), MAX_SUBJECT_CHARS));
        let reason = Reason::new(if asks { Layer::Plan } else { Layer::Core }, rule.id.as_str(), text);
        self.breaches.record(rule.then, Reason { impersonal: Some(rule.reason.as_str().into()), ..reason });
    }

    /// As `object`, but a human's approval may stand for the rest of the session.
    fn object_once(&mut self, concern: Concern, subject: &str) {
        let endorsement = EffectLog::rule_endorsement(&concern.entry().rule.id, subject);
        if !self.turn.is_some_and(|turn| turn.session.effects.is_endorsed(|| endorsement.clone())) {
            self.object(concern, subject);
            if crate::shell::unknown::is_known(subject) && self.work.endorsable.len() < MAX_MARKS {
                self.work.endorsable.push((shown(subject), endorsement));
            }
        }
    }

    fn mark(&mut self, mark: Mark, path: &str) {
        // A warning must not be lost for want of room.
        let has_room = self.work.marks.len() < MAX_MARKS || matches!(mark, Mark::Downloaded | Mark::Suspect);
        if has_room && !self.has_mark(mark, path) {
            self.work.marks.push((mark, path.to_owned()));
        }
    }

    fn has_mark(&self, mark: Mark, path: &str) -> bool {
        self.work.marks.iter().any(|(own, marked)| *own == mark && marked == path)
            || self.turn.is_some_and(|turn| turn.session.effects.has_mark(mark, path))
    }
}
