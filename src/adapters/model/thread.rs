//! Works out where a request stands in its session: a next step, a repeat, a fork or a new conversation.

use std::sync::Arc;

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ModelProxy;
use super::history::{Call, Entry, History};
use super::place::{self, Landmark, Place, Trail};
use super::retold::{self, Author};
use crate::gateway::{AuditRequest, Caller, Error, Gateway, OutputReport};
use crate::store::{Record, ToolSet};

const MAX_USER_BYTES: usize = 256;

/// The official clients count their own retries here. They retry only while no answer has reached their caller.
const RETRY_COUNT: &str = "x-stainless-retry-count";
const WORKSPACE: &str = "intentgate-workspace";

pub struct Arrival {
    history: History,
    previous: Option<Place>,
    is_retry: bool,
    workspace: Option<String>,
}

pub struct Thread {
    pub gateway: Gateway,
    pub caller: Arc<Caller>,
    pub tools: Arc<ToolSet>,
    pub place: Place,
    pub is_stored: bool,
    /// The name of this request's [`Attempt`].
    attempt: String,
    pub user: Option<String>,
    pub workspace: Option<String>,
}

/// Where a request left its session, for when the very same one comes again. Its calls are those of its last answer.
#[derive(Default, Serialize, Deserialize)]
struct Attempt(Option<Place>);

impl Record for Attempt {
    const KIND: &str = "attempt";
}

impl Arrival {
    pub fn new(history: History, previous: Option<Place>, headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
        let is_retry = header(RETRY_COUNT).is_some_and(|count| count != "0");
        Self { history, previous, is_retry, workspace: header(WORKSPACE) }
    }
}

impl Thread {
    pub async fn follow(proxy: ModelProxy, caller: Arc<Caller>, arrival: Arrival) -> Result<Self, Error> {
        let Arrival { history: History { mut entries, tools, user, is_stored, .. }, previous, is_retry, workspace } =
            arrival;
        let (gateway, sealed) = (proxy.gateway.clone(), proxy.gateway.sealed());
        let tools = gateway.load_tools(
            &sealed,
            &caller.tenant,
            &proxy.tools.source(&tools, sealed.settings.limits.tools.get()),
        )?;
        let mut trail = previous.as_ref().map_or_else(|| Trail::new(user.as_deref()), |place| place.trail.clone());
        let landmarks = trail.walk(&entries);
        let user = user.map(|user| user.get(..user.floor_char_boundary(MAX_USER_BYTES)).unwrap_or_default().to_owned());
        // Two stored responses can have the same words.
        let attempt = [trail.digest.name("request"), previous.iter().map(|place| &*place.plan_id).collect()].concat();
        let mut thread = Self { gateway, caller, tools, place: Place::default(), is_stored, attempt, user, workspace };

        let is_opening = previous.is_none() && is_opening(&entries);
        let known = match previous {
            Some(_) => None,
            None if is_retry && !is_opening && thread.repeat(true, false).await? => return Ok(thread),
            None => thread.claim(landmarks.first(), false).await?,
        };
        if known.is_none() && thread.repeat(is_retry, is_opening).await? {
            return Ok(thread);
        }
        let start = match (previous, known) {
            (Some(previous), _) => {
                thread.place = previous;
                0
            }
            (None, known) => thread.resume(known, &landmarks, &mut entries).await?,
        };
        Box::pin(thread.read(entries, start)).await?;
        (thread.place.trail, thread.place.calls, thread.place.owed) = (trail, Vec::new(), Vec::new());
        if !is_opening {
            thread.note_attempt(thread.place.clone()).await?;
        }
        Ok(thread)
    }

    pub async fn note_attempt(&self, place: Place) -> Result<(), Error> {
        self.gateway
            .update_note(&self.caller, &self.attempt, |attempt: &mut Attempt| attempt.0 = Some(place.clone()))
            .await
    }

    /// Gives back what these calls spent. One that is not given back errs towards allowing less.
    pub async fn take_back(&self, audit_ids: Vec<String>) {
        for audit_id in audit_ids {
            let report = OutputReport { audit_id, output: Value::Null.into(), is_error: false, not_run: true };
            let _ = self.gateway.report_output(&self.caller, &self.place.plan_id, &report).await;
        }
    }

    pub fn audit_request(&self, call: &Call, payload: Value) -> AuditRequest {
        AuditRequest {
            action: call.name.clone(),
            payload,
            plan_id: Some(self.place.plan_id.clone()),
            approval_id: None,
            is_drafted: false,
        }
    }

    /// Goes on where the same request left off. The same opening is another user's, unless it only awaits a human.
    async fn repeat(&mut self, is_retry: bool, is_opening: bool) -> Result<bool, Error> {
        let attempt = self.gateway.note::<Attempt>(&self.caller, &self.attempt).await?.and_then(|attempt| attempt.0);
        let attempt = attempt.filter(|place| !is_opening || place.calls.is_empty() && !place.waiting.is_empty());
        let Some(place) = place::alive(&self.gateway, &self.caller, attempt).await? else { return Ok(false) };
        self.place = place;
        let calls = std::mem::take(&mut self.place.calls);
        if !calls.is_empty() {
            self.note_attempt(self.place.clone()).await?;
            self.take_back(calls.into_iter().filter(|_| is_retry).map(|call| call.audit_id).collect()).await;
        }
        Ok(true)
    }

    async fn claim(&self, landmark: Option<&Landmark>, may_fork: bool) -> Result<Option<Place>, Error> {
        let Some(landmark) = landmark else { return Ok(None) };
        place::alive(&self.gateway, &self.caller, landmark.claim(&self.gateway, &self.caller, may_fork).await?).await
    }

    /// Goes to the last answer that the gateway knows. Gives how many entries that leaves behind.
    async fn resume(
        &mut self,
        mut known: Option<Place>,
        landmarks: &[Landmark],
        entries: &mut [Entry],
    ) -> Result<usize, Error> {
        for landmark in landmarks {
            let place = if known.is_some() { known.take() } else { self.claim(Some(landmark), true).await? };
            let Some(place) = place else { continue };
            let past = entries.get(..landmark.end).unwrap_or_default();
            let strangers = if landmark.is_unchanged(&place) { Vec::new() } else { place.trail.strangers(past) };
            self.place = place;
            self.take_strangers(strangers).await?;
            if self.place.shown.is_empty() {
                let turn = past.rsplit(|entry| matches!(entry, Entry::User(_))).next().unwrap_or_default();
                turn.iter().filter_map(Entry::answer).for_each(|answer| self.show(answer));
            }
            return Ok(landmark.end);
        }
        self.unmask_opening(entries).await?;
        Ok(0)
    }

    /// Of a history that is new to the gateway. A subagent works in the session of the agent that called it.
    async fn unmask_opening(&mut self, entries: &mut [Entry]) -> Result<(), Error> {
        for entry in entries.iter_mut().take_while(|entry| entry.answer().is_none()) {
            let Entry::User(text) = entry else { continue };
            match retold::author(&self.gateway, &self.caller, text).await? {
                Author::User => {}
                Author::Model => *entry = Entry::Summary(std::mem::take(text)),
                Author::Delegator(plan_id) => {
                    let mut parent = Place::default();
                    (parent.plan_id, parent.has_stake) = (plan_id, true);
                    self.place = place::alive(&self.gateway, &self.caller, Some(parent)).await?.unwrap_or_default();
                    // Its values came from the session, which knows from where.
                    *entry = Entry::Outside(if self.place.has_stake { String::new() } else { std::mem::take(text) });
                }
            }
        }
        Ok(())
    }
}

/// Whether a history is one that any number of users may begin with.
fn is_opening(entries: &[Entry]) -> bool {
    entries.iter().filter(|entry| matches!(entry, Entry::User(_))).count() <= 1
        && !entries.iter().any(|entry| matches!(entry, Entry::Output { .. }))
}
