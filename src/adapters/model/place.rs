//! Finds a conversation's session from the conversation itself.
//!
//! Each answer leaves a [`Place`] under a name that the next request can work out again: its calls' ids if those are
//! random, or else its words with the user's last turn. So a history may lose its start, or its calls, and be known.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::history::{Answer, Call, Entry};
use crate::gateway::{Caller, Error, Gateway};
use crate::store::Record;

/// How many answers back a history is looked up. A client may have changed the last few.
const MAX_LOOKUPS: usize = 8;
const MAX_NAMESAKES: usize = 16;
const MAX_PRINTS: usize = 64;

/// An id with this many letters and digits in a row was drawn at random. Some servers just count: `call_0`.
const RANDOM_RUN: usize = 16;

/// Where a conversation stands.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub plan_id: String,
    pub trail: Trail,
    /// The calls of the last answer that went out.
    pub calls: Vec<Released>,
    pub waiting: Vec<Waiting>,
    /// Whether a fork must stay in this session: there is a grant to spend, or a call was made.
    pub has_stake: bool,
    /// Whether a request has gone on from here.
    is_taken: bool,
    /// What the assistant has said in this turn, and the outputs that its withheld calls lack. Only for a stored answer.
    pub shown: String,
    pub owed: Vec<Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Released {
    pub call_id: String,
    pub audit_id: String,
}

/// An approval holds under the plan that it was asked under, and the user's next turn makes another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Waiting {
    pub call_digest: String,
    pub plan_id: String,
    pub approval_id: String,
}

/// What a history has held so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trail {
    /// Of all of it.
    pub digest: Print,
    user: Print,
    /// Of its last turns, and of its last other texts.
    said: Vec<u32>,
    read: Vec<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Print(#[serde(with = "hex")] [u8; 16]);

/// The places of one name. Two users who have said and heard the same have one each.
#[derive(Default, Serialize, Deserialize)]
struct Namesakes {
    places: Vec<Place>,
    /// Whether one was dropped before its conversation came back, which may then look like a fork of another.
    has_overflowed: bool,
}

impl Record for Namesakes {
    const KIND: &str = "place";
}

/// An answer in a history, as it is looked up.
pub struct Landmark {
    /// How many entries lead up to it and through it.
    pub end: usize,
    names: Vec<Name>,
    trail: Trail,
}

pub struct Name {
    text: String,
    is_unique: bool,
}

impl Print {
    pub fn of<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> Self {
        let add = |hasher: Sha256, part: &[u8]| hasher.chain_update(part.len().to_le_bytes()).chain_update(part);
        Self(parts.into_iter().fold(Sha256::new(), add).finalize().first_chunk().copied().unwrap_or_default())
    }

    pub fn of_text(text: &str) -> Self {
        Self::of([text.trim().as_bytes()])
    }

    pub fn name(self, kind: &str) -> String {
        format!("{kind} {}", hex::encode(self.0))
    }

    fn short(self) -> u32 {
        self.0.first_chunk().copied().map_or(0, u32::from_le_bytes)
    }
}

impl Trail {
    pub fn new(user: Option<&str>) -> Self {
        let user = Print::of(user.map(str::as_bytes));
        Self { digest: user, user, ..Self::default() }
    }

    /// Adds the entries, and gives the last answers among them, the newest first.
    pub fn walk(&mut self, entries: &[Entry]) -> Vec<Landmark> {
        let mut later_answers = entries.iter().filter(|entry| matches!(entry, Entry::Answer(_))).count();
        let mut landmarks = Vec::new();
        for (end, entry) in (1..).zip(entries) {
            let Entry::Answer(answer) = entry else {
                let (print, is_users) = (text_print(entry), matches!(entry, Entry::User(_)));
                self.digest = Print::of([&self.digest.0[..], &print.0, &[u8::from(is_users)]]);
                let prints = if is_users { &mut self.said } else { &mut self.read };
                prints.drain(..prints.len().saturating_sub(MAX_PRINTS - 1));
                prints.push(print.short());
                continue;
            };
            let name = self.add_answer(answer);
            later_answers -= 1;
            if later_answers < MAX_LOOKUPS {
                let names = [name].into_iter().chain(answer.item_id.as_deref().map(Name::stored)).collect();
                landmarks.insert(0, Landmark { end, names, trail: self.clone() });
            }
        }
        landmarks
    }

    /// Clients store an answer in their own way, so spacing does not count, and neither does all else beside random ids.
    pub fn add_answer(&mut self, answer: &Answer) -> Name {
        let is_random =
            |id: &str| id.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|run| run.len() >= RANDOM_RUN);
        let is_unique = answer.calls.iter().any(|call| is_random(&call.id));
        let mut parts = Vec::from_iter(answer.calls.iter().map(|call| call.id.clone()));
        if !is_unique {
            parts.push(answer.own_text().split_whitespace().collect());
            parts.extend(answer.calls.iter().map(Call::digest));
        }
        let print = Print::of(parts.iter().map(String::as_bytes));
        self.digest = Print::of([&self.digest.0[..], &print.0]);
        let turn = self.said.last().filter(|_| !is_unique).copied().unwrap_or_default();
        Name { text: Print::of([&self.user.0[..], &turn.to_le_bytes(), &print.0]).name("answer"), is_unique }
    }

    pub fn has_said(&self, text: &str) -> bool {
        self.said.contains(&Print::of_text(text).short())
    }

    /// The texts among `entries` that were not in the history when it had this trail.
    pub fn strangers<'e>(&self, entries: &'e [Entry]) -> Vec<&'e Entry> {
        let texts = entries.iter().rev().filter(|entry| !matches!(entry, Entry::Answer(_)));
        let (said, read): (Vec<_>, Vec<_>) = texts.partition(|entry| matches!(entry, Entry::User(_)));
        let unknown = |entries: Vec<&'e Entry>, known: &[u32]| {
            Vec::from_iter(
                entries.into_iter().take(MAX_PRINTS).filter(|entry| !known.contains(&text_print(entry).short())),
            )
        };
        [unknown(said, &self.said), unknown(read, &self.read)].concat()
    }
}

impl Name {
    /// Of a response or an item that the upstream keeps.
    pub fn stored(id: &str) -> Self {
        Self { text: Print::of_text(id).name("stored"), is_unique: true }
    }
}

impl Landmark {
    pub fn is_unchanged(&self, place: &Place) -> bool {
        self.trail.digest == place.trail.digest
    }

    /// Takes a place that no request has gone on from. With `may_fork`, another will do.
    pub async fn claim(&self, gateway: &Gateway, caller: &Caller, may_fork: bool) -> Result<Option<Place>, Error> {
        for name in &self.names {
            let choose = |namesakes: &mut Namesakes| namesakes.choose(&self.trail, name.is_unique, may_fork);
            if let Some(place) = gateway.update_note(caller, &name.text, choose).await? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}

impl Namesakes {
    fn choose(&mut self, trail: &Trail, is_unique: bool, may_fork: bool) -> Option<Place> {
        let is_exact = |place: &Place| place.trail.digest == trail.digest;
        let has_exact = self.places.iter().any(is_exact);
        let fits = |place: &Place| match has_exact {
            true => is_exact(place),
            false => is_unique || trail.said.iter().all(|turn| place.trail.said.contains(turn)),
        };
        let is_free = |place: &Place| !place.is_taken || may_fork && !self.has_overflowed;
        let fitting = self.places.iter().enumerate().filter(|(_, place)| fits(place) && is_free(place));
        let (index, best) = fitting.clone().max_by_key(|(_, place)| !place.is_taken)?;
        // A history that has lost a part may be that of either of two users.
        let is_rival = |other: &Place| {
            other.is_taken == best.is_taken
                && crate::plan::session_key(&other.plan_id) != crate::plan::session_key(&best.plan_id)
        };
        if !has_exact && fitting.clone().any(|(_, other)| is_rival(other) && other.trail.said != best.trail.said) {
            return None;
        }
        let place = self.places.remove(index);
        self.places.extend(place.has_stake.then(|| Place { is_taken: true, ..place.clone() }));
        Some(place)
    }

    fn add(&mut self, place: &Place) {
        if self.places.len() >= MAX_NAMESAKES {
            let oldest = self.places.iter().position(|place| place.is_taken);
            self.has_overflowed |= oldest.is_none();
            self.places.remove(oldest.unwrap_or_default());
        }
        self.places.push(Place { is_taken: false, ..place.clone() });
    }
}

pub async fn leave(gateway: &Gateway, caller: &Caller, name: &Name, place: &Place) -> Result<(), Error> {
    gateway.update_note(caller, &name.text, |namesakes: &mut Namesakes| namesakes.add(place)).await
}

/// The place after a stored response, if its session still lives.
pub async fn of_stored(gateway: &Gateway, caller: &Caller, id: &str) -> Result<Option<Place>, Error> {
    let namesakes = gateway.note::<Namesakes>(caller, &Name::stored(id).text).await?;
    alive(gateway, caller, namesakes.and_then(|mut namesakes| namesakes.places.pop())).await
}

pub async fn alive(gateway: &Gateway, caller: &Caller, place: Option<Place>) -> Result<Option<Place>, Error> {
    let Some(place) = place else { return Ok(None) };
    match gateway.plan(caller, &place.plan_id).await {
        Err(Error::NotFound(_)) => Ok(None),
        found => found.map(|_| Some(place)),
    }
}

fn text_print(entry: &Entry) -> Print {
    match entry {
        Entry::User(text) | Entry::Outside(text) | Entry::Summary(text) => Print::of_text(text),
        Entry::Output { value: Value::String(text), .. } => Print::of_text(text),
        Entry::Output { value, .. } => Print::of_text(&value.to_string()),
        Entry::Answer(answer) => Print::of_text(&answer.text),
    }
}
