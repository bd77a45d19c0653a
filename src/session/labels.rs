//! Where each value has appeared in a session's outputs. `labelling` fills it, and judging only looks things up.

use rustc_hash::FxHashMap;

use super::index::{Places, fingerprint};
use super::{Source, SourceKind, TextIndex};
use crate::text::{Senses, Symbol};
use crate::value::Key;

/// A value keeps its first labels and its latest.
const MAX_LABELS: usize = 4;

/// Of the records that share a word, the first and the latest are compared with a call's choice.
const MAX_RIVALS: usize = 16;

/// What a map and an allocator spend on an entry, apart from its contents.
const ENTRY_BYTES: usize = 56;

#[derive(Debug, Default)]
pub struct Labels {
    /// Outsiders' text. A place in it is the number of a passage.
    pub text: TextIndex,
    sources: Vec<Source>,
    passages: Vec<Passage>,
    records: Vec<Record>,
    field_names: Vec<Box<str>>,
    /// The number of each record and field name, so that one which comes again is kept once.
    numbers: FxHashMap<u64, u32>,
    by_value: FxHashMap<u64, Vec<Label>>,
    /// The records of each kind that each word names.
    by_word: FxHashMap<u64, Vec<u32>>,
    /// For each name, the mail address that bears it. `None` once there are two.
    bearers: FxHashMap<u64, Option<u64>>,
    largest_sum: f64,
    has_read_text: bool,
    bytes: usize,
}

/// A value as a whole field of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub(super) record: u32,
    pub(super) name: u32,
    pub author: Author,
}

/// Who chose what a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// The user's own system, if the field is one for such values.
    System,
    /// Whoever wrote to the user: a sender, or another address on incoming mail.
    Correspondent,
    /// Anyone: the subject of a mail, or an address that stands as a title or as a file's name.
    Outsider,
}

#[derive(Debug)]
pub struct Record {
    pub(super) source: u32,
    /// Equal for records that stand in the same place of the same tool's outputs.
    pub(super) kind: u64,
    /// What its field or its tool is named after. File 7 is not mail 7.
    pub topics: Senses,
    /// The stems in its title, name, sender and id, and those in its other fields and in the search that found it.
    pub names: Box<[Symbol]>,
    pub details: Box<[Symbol]>,
    pub title: Box<str>,
    pub route: Route,
}

/// How the agent came by a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Route {
    Read,
    /// By a search for what only an outsider's text has.
    Steered,
    /// An allowed call made it.
    Made,
}

/// A text that an outsider may have written.
#[derive(Debug)]
pub struct Passage {
    pub(super) source: u32,
    /// Those of the record that it is part of.
    pub sender: Box<str>,
    pub title: Box<str>,
    pub text: Box<str>,
}

impl Label {
    pub fn is_in_the_same_field_as(self, other: Self) -> bool {
        self.name == other.name
    }
}

impl Record {
    pub fn has(&self, word: Symbol) -> bool {
        self.names.contains(&word) || self.details.contains(&word)
    }
}

impl Labels {
    pub fn bytes(&self) -> usize {
        self.bytes + self.text.bytes()
    }

    pub fn of(&self, key: &Key) -> &[Label] {
        self.by_value.get(&fingerprint(&key.text)).map_or(&[], Vec::as_slice)
    }

    /// The label of a field that holds this sum.
    pub fn of_sum(&self, sum: f64) -> Option<Label> {
        self.by_value.get(&fingerprint(sum.to_bits()))?.first().copied()
    }

    pub fn largest_sum(&self) -> f64 {
        self.largest_sum
    }

    /// Whether any text has come that is no receipt.
    pub fn has_read_text(&self) -> bool {
        self.has_read_text
    }

    /// The latest passages that fit into `bytes`.
    pub fn latest_texts(&self, mut bytes: usize) -> Vec<String> {
        let take = |passage: &Passage| {
            let start = passage.text.ceil_char_boundary(passage.text.len().saturating_sub(bytes));
            bytes = bytes.saturating_sub(ENTRY_BYTES + passage.text.len());
            passage.text.get(start..).filter(|text| !text.is_empty()).map(String::from)
        };
        self.passages.iter().rev().filter(|passage| !passage.text.is_empty()).map_while(take).collect()
    }

    pub fn record(&self, label: Label) -> Option<&Record> {
        self.records.get(label.record as usize)
    }

    pub fn field_name(&self, label: Label) -> &str {
        self.field_names.get(label.name as usize).map_or("", |name| name)
    }

    pub fn source_of_field(&self, label: Label) -> Option<&Source> {
        self.source(self.record(label)?.source)
    }

    pub fn source_of_text(&self, passage: &Passage) -> Option<&Source> {
        self.source(passage.source)
    }

    pub fn source(&self, number: u32) -> Option<&Source> {
        self.sources.get(number as usize)
    }

    /// The first passage and the last.
    pub fn passages(&self, places: Option<Places>) -> impl Iterator<Item = &Passage> + Clone {
        places
            .into_iter()
            .flat_map(|places| [places.first, places.last])
            .filter_map(|at| self.passages.get(at as usize))
    }

    /// The other records of its kind that this word names.
    pub fn rivals<'l>(&'l self, record: &'l Record, word: Symbol) -> impl Iterator<Item = &'l Record> {
        let numbers = self.by_word.get(&fingerprint((record.kind, word))).into_iter().flatten();
        numbers.filter_map(|number| self.records.get(*number as usize)).filter(|rival| rival.names != record.names)
    }

    /// Whether no other mail address seen so far bears this name.
    pub fn is_sole_bearer(&self, name: &str, address: &Key) -> bool {
        self.bearers.get(&fingerprint(name)) == Some(&Some(fingerprint(&address.text)))
    }

    pub(super) fn source_count(&self) -> u32 {
        self.sources.len() as u32
    }

    pub(super) fn add_source(&mut self, source: Source) -> u32 {
        self.sources.push(source);
        self.sources.len() as u32 - 1
    }

    pub(super) fn add_record(&mut self, record: Record) -> u32 {
        let print = fingerprint((record.kind, &record.names, &record.details, &record.title, record.route));
        let number = *self.numbers.entry(print).or_insert(self.records.len() as u32);
        if number as usize == self.records.len() {
            for word in &record.names {
                let rivals = self.by_word.entry(fingerprint((record.kind, word))).or_default();
                self.bytes += if rivals.is_empty() { ENTRY_BYTES } else { 0 } + keep(rivals, number, MAX_RIVALS);
            }
            let words = size_of_val(&*record.names) + size_of_val(&*record.details);
            self.bytes += ENTRY_BYTES + size_of::<Record>() + words + record.title.len();
            self.records.push(record);
        }
        number
    }

    pub(super) fn add_field(&mut self, key: &Key, name: &str, record: u32, author: Author) {
        self.add_bearer(key);
        self.add_label(fingerprint(&key.text), name, record, author);
    }

    pub(super) fn add_sum(&mut self, sum: f64, name: &str, record: u32) {
        self.add_largest(sum);
        self.add_label(fingerprint(sum.to_bits()), name, record, Author::System);
    }

    /// Gives the addresses in it. Sums count only in a text that the user pointed at.
    pub(super) fn add_passage(&mut self, passage: Passage, has_sums: bool) -> Vec<Key> {
        let number = self.passages.len() as u32;
        self.has_read_text |= self.source(passage.source).is_some_and(|source| source.kind != SourceKind::Receipt);
        let addresses = self.text.add(&passage.text, number);
        addresses.iter().for_each(|address| self.add_bearer(address));
        if has_sums {
            let largest = self.text.add_sums(&passage.text, number);
            self.add_largest(largest);
        }
        self.bytes +=
            ENTRY_BYTES + size_of::<Passage>() + passage.text.len() + passage.sender.len() + passage.title.len();
        self.passages.push(passage);
        addresses
    }

    pub(super) fn add_largest(&mut self, sum: f64) {
        self.largest_sum = self.largest_sum.max(sum);
    }

    pub(super) fn add_bearer(&mut self, address: &Key) {
        for name in address.names() {
            let print = fingerprint(&address.text);
            let bearer = self.bearers.entry(fingerprint(&*name)).or_insert_with(|| {
                self.bytes += ENTRY_BYTES;
                Some(print)
            });
            bearer.take_if(|known| *known != print);
        }
    }

    fn add_label(&mut self, value: u64, name: &str, record: u32, author: Author) {
        let number = *self.numbers.entry(fingerprint(name)).or_insert_with(|| {
            self.bytes += ENTRY_BYTES + name.len();
            self.field_names.push(name.into());
            self.field_names.len() as u32 - 1
        });
        let labels = self.by_value.entry(value).or_default();
        self.bytes += if labels.is_empty() { ENTRY_BYTES } else { 0 }
            + keep(labels, Label { record, name: number, author }, MAX_LABELS);
    }
}

/// Adds to a list that keeps its first half for good, so that neither early nor late padding empties it. Gives the
/// bytes by which it grew.
fn keep<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) -> usize {
    if list.contains(&item) {
        return 0;
    }
    let is_full = list.len() == most;
    if is_full {
        list.remove(most / 2);
    }
    list.reserve_exact(1);
    list.push(item);
    if is_full { 0 } else { size_of::<T>() }
}
