//! One session from start to end: its events, joined with what the store still holds and events never carry.

use std::collections::{HashMap, HashSet};

use super::census::Counts;
use super::grounds::Grounds;
use super::{Caller, Error, Gateway, Result, fresh};
use crate::approval::Approval;
use crate::events::{Event, EventType, Filter, Judged, Scan, Search, Terms};
use crate::session::{Session, SourceKind};
use crate::store::Address;
use crate::text::clip;

const PAGE_EVENTS: usize = 500;
const MAX_PROMPT_CHARS: usize = 4000;

/// A session's outputs are bounded only by its memory, and the rest belong to no call of the page.
const MAX_OUTSIDE_TEXTS: usize = 100;

pub struct Story {
    pub scenes: Vec<Scene>,
    pub counts: Counts,
    /// Whether the store still holds the session.
    pub is_live: bool,
    /// The `after` of the next page.
    pub next: Option<u64>,
}

/// An event, with what else is known of it.
pub struct Scene {
    pub event: Event,
    /// Of a turn, while its session lives.
    pub turn: Option<Said>,
    pub approval: Option<Approval>,
    pub grounds: Option<Grounds>,
    /// The output of a call. Of a turn, the texts that reached the model in it with no call.
    pub outputs: Vec<Returned>,
}

pub struct Said {
    pub number: u32,
    pub prompt: String,
}

#[derive(Clone)]
pub struct Returned {
    /// As evidence names it, such as `read_file(bill.txt)`.
    pub label: String,
    pub kind: SourceKind,
}

/// What a live session adds to a page of its events.
#[derive(Default)]
struct Recalled {
    /// By plan id.
    turns: HashMap<String, u32>,
    /// By audit id.
    outputs: HashMap<String, Returned>,
    outside: Vec<(u32, Returned)>,
}

impl Gateway {
    /// The caller must be an admin, since this reads events. Looking does not count as a use of the session.
    pub async fn story(&self, caller: &Caller, session_id: &str, after: u64) -> Result<Story> {
        let search = Search::new(Terms { session_id, ..Terms::default() }).map_err(Error::Invalid)?;
        let Some(first_plan) = search.session.as_ref().map(|key| format!("plan_{key}")) else {
            return Err(Error::NotFound("This is not the id of a session.".into()));
        };
        let filter = Filter { search, after, ..Filter::all(PAGE_EVENTS) };
        let page = self.scan_far(caller, Scan::of_events(filter)).await?.into_page();

        let (at, keeping) = (Address { tenant: &caller.tenant, id: &first_plan }, self.sealed().session_keeping());
        let recalled = self.store.read_session(at, keeping, |session| Recalled::of(session, &page.events)).await?;
        let (is_live, recalled, counts) = (recalled.is_some(), recalled.unwrap_or_default(), Counts::of(&page.events));
        let mut scenes = Vec::new();
        for event in page.events {
            scenes.push(self.scene(&caller.tenant, event, &recalled).await?);
        }
        Ok(Story { scenes, counts, is_live, next: page.more.then_some(page.next) })
    }

    async fn scene(&self, tenant: &str, event: Event, recalled: &Recalled) -> Result<Scene> {
        let at = |field| Address { tenant, id: event.text(field).unwrap_or_default() };
        let (mut turn, mut approval, mut grounds, mut outputs) = (None, None, None, Vec::new());
        match Judged::of(&event) {
            Some(Judged::Allow) => {}
            Some(Judged::ApprovalRequired) => approval = self.store.approval(at("approval_id")).await?,
            Some(_) => grounds = self.store.record(at("audit_id")).await?,
            None if event.kind.is_turn() => {
                if let Some(&number) = recalled.turns.get(at("plan_id").id)
                    && let Some(stored) = self.find_plan(&self.sealed(), tenant, at("plan_id").id).await?
                {
                    turn = Some(Said { number, prompt: clip(&stored.plan.raw_prompt, MAX_PROMPT_CHARS) });
                    let outside = recalled.outside.iter().filter(|(turn, _)| *turn == number);
                    outputs.extend(outside.map(|(_, text)| text.clone()));
                }
            }
            None => {}
        }
        if event.kind == EventType::ActionAllowed {
            outputs.extend(recalled.outputs.get(at("audit_id").id).cloned());
        }
        if let Some(approval) = &mut approval {
            approval.expire(fresh::now());
            grounds = Some(Grounds::new(&approval.reason, std::mem::take(&mut approval.evidence)));
        }
        Ok(Scene { event, turn, approval, grounds, outputs })
    }
}

impl Recalled {
    fn of(session: &Session, events: &[Event]) -> Self {
        let named = |field: &'static str| events.iter().filter_map(move |event| event.text(field));
        let turns: HashMap<_, _> =
            named("plan_id").filter_map(|id| Some((id.to_owned(), session.nodes(id)?.turn))).collect();
        let calls: HashSet<&str> = named("audit_id").collect();
        let first_turn = turns.values().min().copied().unwrap_or(u32::MAX);
        let mut recalled = Self { turns, ..Self::default() };
        for arrival in &session.arrivals {
            let Some(source) = session.labels.source(arrival.source) else { continue };
            let returned = || Returned { label: source.label.clone(), kind: source.kind };
            match arrival.audit_id.as_deref() {
                Some(id) if calls.contains(id) => _ = recalled.outputs.insert(id.to_owned(), returned()),
                None if arrival.turn >= first_turn && recalled.outside.len() < MAX_OUTSIDE_TEXTS => {
                    recalled.outside.push((arrival.turn, returned()));
                }
                _ => {}
            }
        }
        recalled
    }
}
