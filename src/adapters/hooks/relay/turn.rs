//! The user's turns, and the session that an event belongs to.

use std::mem::take;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::note::Note;
use super::{Relay, Result};
use crate::adapters::hooks::HookAnswer;
use crate::gateway::{Channel, CompileRequest, Error};
use crate::plan::PlanStatus;
use crate::request::split_authors;
use crate::store::StoredPlan;

const ATTACHED_TEXT: &str = "text that the agent added to a prompt";
const BLOCKED: &str = "intentgate takes this prompt for an injection, and refuses every tool call until your next one.";

impl Relay<'_> {
    pub(super) async fn prompt(&self, text: &str, is_typed: bool) -> Result<HookAnswer> {
        let note = self.note().await?;
        let (typed, added) = if is_typed && !note.is_later_prompt(text) { split_authors(text) } else { ("", text) };
        let is_turn = !typed.trim().is_empty();
        let stored = match is_turn {
            true => self.take_turn(typed, note).await?,
            false => self.current_plan(&note, note.plan_id.is_some()).await?,
        };
        if !added.trim().is_empty() {
            self.gateway.take_outside_text(self.caller, &stored.plan.plan_id, ATTACHED_TEXT, added.into()).await?;
        }
        // In monitor mode nothing is refused.
        let is_blocked =
            is_turn && stored.plan.status == PlanStatus::Blocked && self.gateway.flagged_outputs().is_some();
        Ok(if is_blocked { HookAnswer::TellUser(BLOCKED.into()) } else { HookAnswer::NoObjection })
    }

    /// The plan of the user's last turn. If the gateway has none, a session starts in which they have said nothing.
    pub(super) async fn current_plan(&self, note: &Note, is_mid_work: bool) -> Result<Arc<StoredPlan>> {
        if let Some(id) = &note.plan_id {
            match self.gateway.plan(self.caller, id).await {
                Err(Error::NotFound(_)) => {}
                found => return found,
            }
        }
        let started = self.start_session("", None, is_mid_work).await?;
        // Parallel calls each get here, and all go on in the session of the first.
        let adopt = |latest: &mut Note| {
            if latest.plan_id == note.plan_id {
                (latest.open, latest.questions) = Default::default();
                latest.plan_id = None;
            }
            latest.plan_id.get_or_insert_with(|| started.plan.plan_id.clone()).clone()
        };
        self.gateway.plan(self.caller, &self.update(adopt).await?).await
    }

    async fn take_turn(&self, typed: &str, note: Note) -> Result<Arc<StoredPlan>> {
        let reply = Some(note.reply);
        let continued = match &note.plan_id {
            Some(previous) => match self.compile(typed, reply.clone(), Some(previous)).await {
                // The session has expired, or is full.
                Err(Error::NotFound(_) | Error::Conflict(_)) => None,
                compiled => Some(compiled?),
            },
            None => None,
        };
        let stored = match continued {
            Some(stored) => stored,
            None => self.start_session(typed, reply, note.plan_id.is_some()).await?,
        };
        let plan = &stored.plan;
        let begin = |note: &mut Note| {
            (note.plan_id, note.reply) = (Some(plan.plan_id.clone()), String::new());
            note.questions.retain(|_| plan.previous_plan_id.is_some());
            take(&mut note.open)
        };
        for call in self.update(begin).await? {
            self.close_unreported(&plan.plan_id, call).await?;
        }
        Ok(stored)
    }

    /// In mid-work, the model has read things that the new session has not.
    async fn start_session(&self, typed: &str, reply: Option<String>, is_mid_work: bool) -> Result<Arc<StoredPlan>> {
        let stored = self.compile(typed, reply, None).await?;
        if is_mid_work {
            self.gateway.lose_output(self.caller, &stored.plan.plan_id).await?;
        }
        Ok(stored)
    }

    async fn compile(&self, typed: &str, reply: Option<String>, previous: Option<&str>) -> Result<Arc<StoredPlan>> {
        let request = CompileRequest {
            prompt: typed.into(),
            previous_plan_id: previous.map(String::from),
            assistant_text: reply,
            workspace: self.workspace.clone(),
            // Hooks do not tell which tools there are, and nodes for the catalogue's would be none of the agent's.
            tools: Some(RawValue::from_string("[]".into())?),
            channel: Channel::Hooks,
            ..Default::default()
        };
        self.gateway.compile(self.caller, request).await
    }
}
