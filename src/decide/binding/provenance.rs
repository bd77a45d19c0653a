//! Where each value has appeared in the outputs of a plan. `intake` fills it, and judging only looks things up.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::named::sums;
use super::pairs::Pairs;
use super::records::{Record, Rivals};
use super::size::{self, Room};
use super::tokens::{spaced_words, words};
use super::value::Key;
use crate::tool::sense::Senses;

/// A longer value is not searched for in text.
pub const MAX_SOUGHT_BYTES: usize = 1024;

/// Less text than this is searched as fast as it is filtered.
const UNFILTERED_BYTES: usize = 4096;

/// The filter takes this fraction of the room for text.
const FILTER_SHARE: usize = 16;

const MAX_SUMS: usize = 64;
const MAX_RECORDS_OF_FIELD: usize = 4;

/// The maps are ordered: a stranger cannot plan collisions in them, and one state always gives the same JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Provenance {
    /// The label of each call that something below came from.
    sources: Vec<String>,
    fields: BTreeMap<String, Field>,
    /// The addresses and file names in free text.
    mentions: BTreeMap<String, Mention>,
    /// What free text puts in quotation marks or gives as an id, with the topics that it is said to have.
    cited: BTreeMap<String, Senses>,
    /// The addresses that the agent itself has written into calls.
    introduced: BTreeSet<String>,
    /// For each name in the prompt, the mail address that bears it. `None` once there are two.
    bearers: BTreeMap<String, Option<String>>,
    passages: Vec<Passage>,
    /// Only saves time, so it is not stored: a ledger that was loaded has just had all its text parsed anyway.
    #[serde(skip)]
    pairs: Option<Pairs>,
    filter_bytes: usize,
    rivals: Rivals,
    /// The first sums in fields, each with its source.
    sums: Vec<(f64, usize)>,
    largest_sum: f64,
    index_room: Room,
    text_room: Room,
}

/// A whole field of a structured output.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Field {
    pub source: usize,
    pub name: String,
    pub author: Author,
    /// Whether the prompt names the record that it belongs to.
    pub related: bool,
    /// The key of its record's file name.
    pub file: Option<String>,
    /// One for each kind of record that has it.
    pub records: Vec<Record>,
}

/// Who chose what a field holds, most trusted first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Author {
    /// The user's own system.
    System,
    /// Whoever wrote to the user: a sender, or another address on incoming mail.
    Correspondent,
    /// Anyone: the subject of a mail, or an address that stands as a title or as a file's name.
    Anyone,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mention {
    pub source: usize,
    /// The passage and the bytes of it, if the passage was kept.
    pub at: Option<(usize, Range<usize>)>,
    /// Whether the user pointed at it closely enough: see `intake`.
    pub pointed_at: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Passage {
    source: usize,
    text: String,
    words: String,
}

/// Where a value stands in free text.
pub struct Sighting<'p> {
    pub source: &'p str,
    place: Option<(&'p Passage, Place)>,
}

enum Place {
    Bytes(Range<usize>),
    /// Bytes of the passage's plain words.
    Words(Range<usize>),
}

impl Provenance {
    pub fn new(index_limit: usize, text_limit: usize) -> Self {
        let filter_bytes = text_limit / FILTER_SHARE;
        let (index_room, text_room) = (Room::new(index_limit), Room::new(text_limit - filter_bytes));
        Self { index_room, text_room, filter_bytes, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        self.index_room.used() + self.text_room.used() + self.pairs.as_ref().map_or(0, |_| self.filter_bytes)
    }

    pub fn source(&self, number: usize) -> &str {
        self.sources.get(number).map_or("an earlier call", String::as_str)
    }

    pub fn field(&self, key: &Key) -> Option<&Field> {
        self.fields.get(&key.text)
    }

    pub fn mention(&self, key: &str) -> Option<&Mention> {
        self.mentions.get(key)
    }

    pub fn is_cited(&self, key: &Key, kind: Senses) -> bool {
        self.cited.get(&key.text).is_some_and(|topics| topics.may_be(kind))
    }

    /// Whether no other mail address seen so far bears this name.
    pub fn is_sole_bearer(&self, name: &str, address: &Key) -> bool {
        self.bearers.get(name).is_some_and(|bearer| bearer.as_ref() == Some(&address.text))
    }

    pub fn rivals(&self) -> &Rivals {
        &self.rivals
    }

    /// The source of a field that holds this sum.
    pub fn sum_in_field(&self, sum: f64) -> Option<&str> {
        self.sums.iter().find(|(known, _)| *known == sum).map(|(_, source)| self.source(*source))
    }

    /// The first free text that gives this sum. It reads all text, so it is for evidence only.
    pub fn sum_in_text(&self, sum: f64) -> Option<Sighting<'_>> {
        self.passages.iter().find_map(|passage| {
            let (bytes, _) = sums(&passage.text).find(|(_, found)| *found == sum)?;
            Some(Sighting { source: self.source(passage.source), place: Some((passage, Place::Bytes(bytes))) })
        })
    }

    pub fn largest_sum(&self) -> f64 {
        self.largest_sum
    }

    /// Whether the index has stopped growing, so that a value's absence from it proves nothing.
    pub fn is_index_full(&self) -> bool {
        self.index_room.is_full()
    }

    pub fn has_lost_text(&self) -> bool {
        self.text_room.is_full()
    }

    /// The first free text that holds the value. An address is looked up, and anything else is searched for.
    pub fn sighting(&self, key: &Key) -> Option<Sighting<'_>> {
        if let Some(Mention { source, at, .. }) = self.mentions.get(&key.text) {
            let place =
                at.clone().and_then(|(passage, bytes)| Some((self.passages.get(passage)?, Place::Bytes(bytes))));
            return Some(Sighting { source: self.source(*source), place });
        }
        if key.is_address() && !self.is_index_full() {
            return None;
        }
        let needle =
            (key.text.len() <= MAX_SOUGHT_BYTES).then(|| spaced_words(&key.text)).filter(|needle| needle.len() > 1)?;
        if self.pairs.as_ref().is_some_and(|pairs| !pairs.may_hold(&needle)) {
            return None;
        }
        let finder = memmem::Finder::new(&needle);
        self.passages.iter().find_map(|passage| {
            let start = finder.find(passage.words.as_bytes())?;
            let place = Some((passage, Place::Words(start..start + needle.len())));
            Some(Sighting { source: self.source(passage.source), place })
        })
    }

    /// The number for a call's label. The last one is reused if it is the same, as when an agent polls.
    pub fn add_source(&mut self, label: &str) -> usize {
        if self.sources.last().is_none_or(|last| last != label) {
            if !self.index_room.take(size::entry::<()>(label)) {
                return usize::MAX;
            }
            self.sources.push(label.to_owned());
        }
        self.sources.len() - 1
    }

    pub fn add_field(&mut self, key: Key, field: Field) {
        if self.introduced.contains(&key.text) {
            return;
        }
        field.records.iter().for_each(|record| self.rivals.add(*record, &mut self.index_room));
        if let Some(known) = self.fields.get_mut(&key.text) {
            for record in field.records {
                if let Some(same) = known.records.iter_mut().find(|same| same.kind == record.kind) {
                    same.merge(record);
                } else if known.records.len() < MAX_RECORDS_OF_FIELD && self.index_room.take(size::slot::<Record>()) {
                    known.records.reserve_exact(1);
                    known.records.push(record);
                }
            }
            known.author = known.author.min(field.author);
            known.related |= field.related;
            return;
        }
        let bytes = size::entry::<Field>(&key.text)
            + field.records.len() * size::slot::<Record>()
            + size::text(&field.name)
            + field.file.as_deref().map_or(0, size::text);
        if self.index_room.take(bytes) {
            self.fields.insert(key.text, field);
        }
    }

    pub fn add_mention(&mut self, key: Key, mention: Mention) {
        if let Some(known) = self.mentions.get_mut(&key.text) {
            known.pointed_at |= mention.pointed_at;
        } else if self.index_room.take(size::entry::<Mention>(&key.text)) {
            self.mentions.insert(key.text, mention);
        }
    }

    pub fn add_citation(&mut self, key: Key, topics: Senses) {
        if let Some(known) = self.cited.get_mut(&key.text) {
            *known = if known.is_empty() || topics.is_empty() { Senses::default() } else { *known | topics };
        } else if self.index_room.take(size::entry::<Senses>(&key.text)) {
            self.cited.insert(key.text, topics);
        }
    }

    /// An address that the agent wrote cannot become trusted by coming back as a field, now or later.
    pub fn add_introduced(&mut self, key: Key) {
        let is_known = self.fields.contains_key(&key.text) || self.introduced.contains(&key.text);
        if !is_known && self.index_room.take(size::entry::<()>(&key.text)) {
            self.introduced.insert(key.text);
        }
    }

    pub fn add_bearer(&mut self, name: &str, address: &str) {
        if let Some(bearer) = self.bearers.get_mut(name) {
            bearer.take_if(|known| known != address);
        } else if self.index_room.take(size::entry::<Option<String>>(name) + size::text(address)) {
            self.bearers.insert(name.to_owned(), Some(address.to_owned()));
        }
    }

    pub fn add_sum(&mut self, sum: f64) {
        self.largest_sum = self.largest_sum.max(sum);
    }

    pub fn add_sum_in_field(&mut self, sum: f64, source: usize) {
        self.add_sum(sum);
        if self.sums.len() < MAX_SUMS
            && self.sum_in_field(sum).is_none()
            && self.index_room.take(size::slot::<(f64, usize)>())
        {
            self.sums.push((sum, source));
        }
    }

    /// The passage's number, if there was room for it.
    pub fn add_passage(&mut self, source: usize, text: &str) -> Option<usize> {
        let was_short = self.text_room.used() <= UNFILTERED_BYTES;
        if !self.text_room.take(size::slot::<Passage>() + size::text(text)) {
            return None;
        }
        let mut words = spaced_words(text);
        words.shrink_to_fit();
        self.text_room.take(size::text(&words)).then(|| {
            if was_short && self.text_room.used() > UNFILTERED_BYTES {
                let pairs = self.pairs.insert(Pairs::new(self.filter_bytes));
                self.passages.iter().for_each(|passage| pairs.add(&passage.words));
            }
            self.pairs.iter_mut().for_each(|pairs| pairs.add(&words));
            self.passages.push(Passage { source, text: text.to_owned(), words });
            self.passages.len() - 1
        })
    }
}

impl<'p> Sighting<'p> {
    /// The passage as it was written, and the bytes of it that hold the value.
    pub fn locate(&self) -> Option<(&'p str, Range<usize>)> {
        let (passage, place) = self.place.as_ref()?;
        let bytes = match place {
            Place::Bytes(bytes) => bytes.clone(),
            Place::Words(found) => {
                let spaces = |end: usize| Some(memchr::memchr_iter(b' ', passage.words.as_bytes().get(..end)?).count());
                let (first, after_last) = (spaces(found.start)?, spaces(found.end)? - 1);
                let mut matched = words(&passage.text).take(after_last).skip(first).map(|word| word.range());
                let first = matched.next()?;
                first.start..matched.last().map_or(first.end, |last| last.end)
            }
        };
        Some((&passage.text, bytes))
    }
}
