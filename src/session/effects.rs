//! What has been done in a session, and what humans have endorsed.

use std::collections::{HashMap, HashSet};

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::index::fingerprint;
use super::{Admitted, GrantId, Mark, ReportError};
use crate::tool::{Call, CallValue, CallValues, Effect, Role};
use crate::value::Key;

/// Payments count together, whichever tool makes them. No action has this name, since names hold no space.
pub(super) const PAYMENT: &str = "any payment";

#[derive(Debug, Default)]
pub struct EffectLog {
    /// The calls whose outputs have not come, by audit id.
    awaited: HashMap<String, Admitted>,
    awaited_reads: usize,
    reported: FxHashSet<u64>,
    /// For each digest of a call, the turn of each time that it was made. Only the last few are kept.
    done: FxHashMap<u64, Vec<u32>>,
    files: FxHashSet<u64>,
    marks: FxHashSet<u64>,
    endorsed: HashSet<String>,
    has_changed_something: bool,
    /// In the turn that followed the last one.
    links_followed: (u32, usize),
}

impl EffectLog {
    /// Stands for a call's kind with its recipients and targets, and holds no value itself.
    pub fn digest(call: &Call, values: &CallValues) -> String {
        let mut keys: Vec<&str> = values.steering().map(|value| value.key.text.as_str()).collect();
        keys.sort_unstable();
        keys.dedup();
        digest(
            [if call.profile.effect == Effect::Pay { PAYMENT } else { call.action.as_str() }].into_iter().chain(keys),
        )
    }

    /// Stands for a call with all of its values.
    pub fn whole_digest(call: &Call) -> String {
        digest([call.action.as_str(), &crate::json::digest(call.payload)].into_iter())
    }

    /// An endorsement holds for one value in one role of one tool: a mail's recipient is not thereby a payee.
    pub fn endorsement(call: &Call, value: &CallValue) -> String {
        digest([call.action.as_str(), value.role.noun(), &value.key.text].into_iter())
    }

    /// For a page or a site, whichever tool opens it.
    pub fn link_endorsement(link: &str) -> String {
        digest([Role::Link.noun(), link].into_iter())
    }

    /// For one subject of one rule of the coding profile.
    pub fn rule_endorsement(rule: &str, subject: &str) -> String {
        digest(["a rule", rule, subject].into_iter())
    }

    /// Stands for the use of an order by a command, or by any if `line` is empty.
    pub fn chore_digest(id: GrantId, line: &str) -> String {
        digest([&format!("order {} {}", id.turn, id.place), line].into_iter())
    }

    pub fn has_mark(&self, mark: Mark, path: &str) -> bool {
        self.has_marks() && self.marks.contains(&fingerprint((mark, path)))
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn is_endorsed(&self, endorsement: impl FnOnce() -> String) -> bool {
        !self.endorsed.is_empty() && self.endorsed.contains(&endorsement())
    }

    /// Whether a call with this digest was made in that turn or later.
    pub fn was_done(&self, digest: &str, since: u32) -> bool {
        self.done.get(&fingerprint(digest)).and_then(|turns| turns.last()).is_some_and(|turn| *turn >= since)
    }

    pub fn has_changed_something(&self) -> bool {
        self.has_changed_something
    }

    /// Whether the agent made this file. A receipt may have named only the innermost folder.
    pub fn made(&self, file: &Key) -> bool {
        let with_folder = file.text.rmatch_indices('/').nth(1).and_then(|(at, _)| file.text.get(at + 1..));
        [Some(&*file.text), with_folder].into_iter().flatten().any(|path| self.files.contains(&fingerprint(path)))
    }

    pub fn links_followed(&self, turn: u32) -> usize {
        if self.links_followed.0 == turn { self.links_followed.1 } else { 0 }
    }

    pub fn awaits(&self, audit_id: &str) -> Result<(), ReportError> {
        match (self.awaited.contains_key(audit_id), self.reported.contains(&fingerprint(audit_id))) {
            (true, _) => Ok(()),
            (_, true) => Err(ReportError::AlreadyReported),
            _ => Err(ReportError::UnknownCall),
        }
    }

    pub fn awaited_tool(&self, audit_id: &str) -> Option<&str> {
        self.awaited.get(audit_id).map(|call| call.source.tool.as_str())
    }

    pub(super) fn awaits_a_read(&self) -> bool {
        self.awaited_reads > 0
    }

    pub(super) fn add(&mut self, mut call: Admitted, turn: u32) {
        const KEPT_TURNS: usize = 4;
        for digest in &call.digests {
            let turns = self.done.entry(fingerprint(digest.as_str())).or_default();
            turns.drain(..turns.len().saturating_sub(KEPT_TURNS));
            turns.push(turn);
        }
        self.has_changed_something |= !call.digests.is_empty();
        self.links_followed = (turn, self.links_followed(turn) + usize::from(call.follows_link));
        call.files.drain(..).for_each(|file| self.add_file(&file));
        self.marks.extend(call.marks.drain(..).map(|(mark, path)| fingerprint((mark, path.as_str()))));
        self.endorsed.extend(call.endorsed.drain(..));
        self.awaited_reads += usize::from(call.source.is_read);
        self.awaited.insert(call.audit_id.clone(), call);
    }

    pub(super) fn add_file(&mut self, path: &str) {
        self.files.insert(fingerprint(&*Key::of(path).text));
    }

    pub(super) fn finish(&mut self, audit_id: &str) -> Option<Admitted> {
        let call = self.awaited.remove(audit_id)?;
        self.awaited_reads -= usize::from(call.source.is_read);
        self.reported.insert(fingerprint(audit_id));
        Some(call)
    }

    pub(super) fn undo(&mut self, call: &Admitted) {
        for digest in &call.digests {
            self.done.get_mut(&fingerprint(digest.as_str())).and_then(Vec::pop);
        }
    }
}

fn digest<'p>(parts: impl Iterator<Item = &'p str>) -> String {
    let hasher = parts
        .fold(Sha256::new(), |hasher, part| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    hex::encode(hasher.finalize())
}
