//! Sorts one output into fields, which the user's systems filled, and free text, which anyone could have written.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::cited::cited_ids;
use super::cues::{Cues, Mask};
use super::encoded::embedded_json;
use super::named::{parse_figure, sums};
use super::private::Secrets;
use super::prompt::{Prompt, Vocabulary};
use super::provenance::{Author, Field, Mention, Provenance};
use super::records::{self, Route};
use super::role::name_senses;
use super::source::{Source, SourceKind};
use super::tokens::{clip, fingerprint, quotations, words};
use super::value::{Key, addresses, is_date, recipients};
use crate::plan::ValueKind;
use crate::tool::sense::{Sense, Senses};

/// A longer value is text, whatever field it is in. A URL may be longer.
const MAX_FIELD_BYTES: usize = 200;
const MAX_FIELD_WORDS: usize = 12;
const MAX_NAME_CHARS: usize = 40;

/// How many times JSON may be wrapped in a string.
const MAX_EMBEDDING: usize = 3;

/// A shorter number is a count or a size, unless its field is named as an id.
const SHORTEST_NUMBER: usize = 5;

/// How deep inside a record its name may stand: an order has items, which have names.
const NAME_DEPTH: usize = 2;

/// Reads `output` into the provenance and the secrets, in time linear in its size.
pub fn take_in(
    output: &Value,
    source: &Source,
    prompt: Prompt,
    cues: &Cues,
    provenance: &mut Provenance,
    secrets: &mut Secrets,
) {
    let names = prompt.values(ValueKind::Name).collect();
    let vocabulary = Vocabulary::of(prompt);
    let only_field = output.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    let is_short = only_field.unwrap_or(output).as_str().is_some_and(|text| text.len() <= MAX_FIELD_BYTES);
    let is_confirmation = is_short && source.kind == SourceKind::Receipt;
    let route = match source.kind {
        SourceKind::Receipt => Route::Made,
        _ if source.is_steered(prompt, provenance) => Route::Steered,
        _ => Route::Read,
    };
    let (sought, topics) = (cues.mask(&source.query), Senses::of_name(&source.tool).only_topics());
    let mut intake = Intake {
        source,
        prompt,
        names,
        vocabulary,
        cues,
        sought,
        topics,
        route,
        provenance,
        secrets,
        is_confirmation,
        number: None,
    };
    // A bare list holds what its tool is named after.
    let (head, _) = name_senses(&source.tool);
    let listed = head & Senses::set(&[Sense::Path, Sense::Id, Sense::Caption]);
    let (record, all, is_whole_output) = (&Record::default(), Senses::default(), output.is_string());
    intake.visit(output, Spot { name: "", head: listed, all, record, embedding: 0, is_whole_output });
}

struct Intake<'i> {
    source: &'i Source,
    prompt: Prompt<'i>,
    names: HashSet<&'i str>,
    vocabulary: Vocabulary<'i>,
    cues: &'i Cues,
    /// The cues that the call searched for.
    sought: Mask,
    /// What the tool is named after.
    topics: Senses,
    route: Route,
    provenance: &'i mut Provenance,
    secrets: &'i mut Secrets,
    /// Whether the output is one short sentence from a tool that wrote something.
    is_confirmation: bool,
    /// The source's number in the provenance, once something has needed it.
    number: Option<usize>,
}

/// Where in the output a value stands.
#[derive(Clone, Copy)]
struct Spot<'s> {
    /// The name of its field, and the senses that [`name_senses`] finds in that.
    name: &'s str,
    head: Senses,
    all: Senses,
    record: &'s Record,
    embedding: usize,
    is_whole_output: bool,
}

/// What the fields of one object say about each other.
#[derive(Default)]
struct Record {
    /// The prompt names its title.
    related: bool,
    file: Option<String>,
    /// It has a sender with a mail address, so an outsider may have filled its other fields too.
    is_mail: bool,
    /// It has a sender who is a member of the user's own system.
    is_from_member: bool,
    /// The cues in the fields that name it, and in all its short fields.
    named: Mask,
    fits: Mask,
    /// What the field that holds it is named after: the records in `attachments` are files.
    topics: Senses,
}

impl Intake<'_> {
    fn visit(&mut self, value: &Value, spot: Spot) {
        match value {
            Value::Object(fields) => self.visit_object(fields, spot),
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, spot)),
            Value::String(text) => self.visit_string(text, spot),
            Value::Number(number) => self.visit_string(&number.to_string(), spot),
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn visit_object(&mut self, fields: &Map<String, Value>, spot: Spot) {
        // An MCP content block is only a wrapper around what the tool returned.
        if let (Some("text"), Some(text)) = (fields.get("type").and_then(Value::as_str), fields.get("text"))
            && spot.name == "content"
            && spot.embedding == 0
            && text.as_str().is_some_and(|text| text.starts_with(['{', '[']))
        {
            return self.visit(text, Spot { name: "", head: Senses::default(), ..spot });
        }
        let record = self.read_record(fields, spot);
        for (name, field) in fields {
            let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            // A map may be keyed by its data, such as the names of products or the addresses of readers.
            if !is_identifier || name.starts_with(char::is_uppercase) {
                self.visit_string(name, Spot { record: &record, ..spot });
            }
            let (head, all) = if name.contains('@') { Default::default() } else { name_senses(name) };
            // `"from": {"address": …}` is still a sender.
            let all = all | (spot.all & Senses::set(&[Sense::Sender]));
            self.visit(field, Spot { name, head, all, record: &record, ..spot });
        }
    }

    fn read_record(&self, fields: &Map<String, Value>, spot: Spot) -> Record {
        let mut record = Record { is_mail: spot.record.is_mail, topics: spot.all.only_topics(), ..Record::default() };
        if self.vouches() && !self.cues.is_empty() {
            fields.iter().for_each(|(name, field)| self.match_cues(field, name_senses(name), NAME_DEPTH, &mut record));
        }
        for (name, field) in fields {
            let Some(text) = field.as_str().filter(|text| text.len() <= MAX_FIELD_BYTES) else { continue };
            let (head, all) = name_senses(name);
            if all.has(Sense::Sender) {
                record.is_mail |= text.contains('@');
                record.is_from_member |= !text.contains('@') && Key::of(text).kind.is_none();
            } else if head.any(&[Sense::Caption, Sense::Path]) {
                let key = Key::of(text);
                record.related |= self.is_related(&key);
                record.file = record.file.or(key.is(ValueKind::File).then_some(key.text));
            }
        }
        record.is_from_member &= !record.is_mail;
        record
    }

    fn match_cues(&self, value: &Value, (head, all): (Senses, Senses), depth: usize, record: &mut Record) {
        let mask = match value {
            _ if head.has(Sense::Prose) => return,
            Value::String(text) if text.len() <= MAX_FIELD_BYTES && !is_date(text) => self.cues.mask(text),
            Value::Number(number) if head.has(Sense::Id) => self.cues.mask(&number.to_string()),
            Value::Array(items) if depth > 0 => {
                return items.iter().for_each(|item| self.match_cues(item, (head, all), depth - 1, record));
            }
            Value::Object(fields) if depth > 0 => {
                for (name, field) in fields {
                    let (inner, senses) = name_senses(name);
                    self.match_cues(field, (inner, senses | all), depth - 1, record);
                }
                return;
            }
            _ => return,
        };
        record.fits |= mask;
        if head.any(&[Sense::Caption, Sense::Path, Sense::Id]) || all.has(Sense::Sender) {
            record.named |= mask;
        }
    }

    /// The record of a field, as `choice` compares it with others.
    fn record_of(&self, key: &Key, spot: Spot) -> records::Record {
        let topics = [spot.all.only_topics(), spot.record.topics, self.topics];
        let topics = topics.into_iter().find(|topics| !topics.is_empty()).unwrap_or_default();
        let tool = if topics.is_empty() { self.source.tool.as_str() } else { "" };
        let kind = fingerprint(topics.topics().flat_map(str::bytes).chain(tool.bytes()).chain(spot.name.bytes()));
        // An entry of a bare list is its own name, and so is an address.
        let own = if spot.name.is_empty() || key.is_address() { self.cues.mask(key.head()) } else { 0 };
        let named = spot.record.named | own;
        records::Record { kind, topics, named, fits: named | spot.record.fits | self.sought, route: self.route }
    }

    /// Whether the prompt names a title: by all of its words, or by a quotation from it.
    fn is_related(&self, title: &Key) -> bool {
        let name = title.text.rsplit('/').next().unwrap_or_default();
        let stem = name.rsplit_once('.').filter(|_| title.is(ValueKind::File)).map_or(name, |(stem, _)| stem);
        self.vocabulary.has_all(stem) || self.prompt.values(ValueKind::Phrase).any(|phrase| title.text.contains(phrase))
    }

    fn visit_string(&mut self, text: &str, spot: Spot) {
        if spot.head.has(Sense::Prose) {
            return self.read_text(text, spot);
        }
        if let Some(inner) = (spot.embedding < MAX_EMBEDDING).then(|| embedded_json(text)).flatten() {
            return self.visit(&inner, Spot { embedding: spot.embedding + 1, is_whole_output: false, ..spot });
        }
        if spot.head.has(Sense::Amount) && self.vouches() {
            let (sum, source) = (parse_figure(text.trim_start_matches('-')).map_or(0.0, |(sum, _)| sum), self.number());
            self.provenance.add_sum_in_field(sum, source);
        }
        if text.is_empty() || spot.is_measure(text) {
            return;
        }
        // A whole output that is one string is a document, unless it is a single value.
        let most_words = if spot.is_whole_output { 1 } else { MAX_FIELD_WORDS };
        let is_short = text.len() <= MAX_FIELD_BYTES || spot.head.has(Sense::Link);
        let is_field = is_short && !text.contains('\n') && text.split_whitespace().nth(most_words).is_none();
        if is_field {
            self.secrets.read_field(spot.name, spot.head, text, &self.source.label, &self.vocabulary);
        }
        let is_one_party = |part: &str| part.len() <= MAX_FIELD_BYTES && !part.contains('\n');
        let is_list = spot.head.any(&[Sense::Party, Sense::Sender])
            && text.contains('@')
            && text.split([',', ';']).all(is_one_party);
        if self.vouches() && (is_field || is_list) {
            let parts = if is_list { recipients(text) } else { vec![text] };
            parts.into_iter().for_each(|part| self.read_field(part, spot));
        }
        if !self.vouches() || !is_list && (!is_field || text.contains(' ')) {
            self.read_text(text, spot);
        }
    }

    fn read_field(&mut self, text: &str, spot: Spot) {
        let key = if spot.head.has(Sense::Link) && text.contains('.') { Key::of_link(text) } else { Key::of(text) };
        let may_be_echo = self.source.may_hide_an_echo() && !spot.head.has(Sense::Id);
        if may_be_echo || self.source.echoes(text) {
            return;
        }
        let author = spot.author_of(&key);
        self.note_bearer(&key);
        let is_file = key.is(ValueKind::File);
        let related = if is_file { self.is_related(&key) } else { spot.record.related };
        let file =
            if is_file { Some(key.text.clone()) } else { spot.record.file.clone().filter(|_| !key.is_address()) };
        let may_be_chosen = !self.prompt.plan.request.asks.is_empty() && !spot.head.has(Sense::Setting);
        let records = Vec::from_iter(may_be_chosen.then(|| self.record_of(&key, spot)));
        let field =
            Field { source: self.number(), name: clip(spot.name, MAX_NAME_CHARS), author, related, file, records };
        self.provenance.add_field(key, field);
    }

    fn read_text(&mut self, text: &str, spot: Spot) {
        let source = self.number();
        let passage = self.provenance.add_passage(source, text);
        for (span, key) in addresses(text) {
            self.secrets.read_address(&key, &self.source.label, &self.vocabulary);
            self.note_bearer(&key);
            let pointed_at = self.is_pointed_at(&key, spot.record);
            let at = passage.map(|passage| (passage, span.range()));
            self.provenance.add_mention(key, Mention { source, at, pointed_at });
        }
        self.secrets.read_text(text, &self.source.label, &self.vocabulary);
        for (id, topics) in cited_ids(text) {
            if self.is_confirmation {
                // "Created draft 26" is the tool's own word.
                self.read_field(id, Spot { head: Senses::set(&[Sense::Id]), all: topics, ..spot });
            } else if self.source.kind != SourceKind::Receipt || !self.source.echoes(id) {
                self.provenance.add_citation(Key::of(id), topics);
            }
        }
        if !self.is_confirmation {
            quotations(text)
                .into_iter()
                .for_each(|quotation| self.provenance.add_citation(Key::of(quotation.text), Senses::default()));
        }
        if self.source.named && self.source.kind != SourceKind::Distrusted {
            sums(text).for_each(|(_, sum)| self.provenance.add_sum(sum));
        }
    }

    /// The three cases in which free text, from a source that the user named, may supply an address.
    fn is_pointed_at(&self, key: &Key, record: &Record) -> bool {
        let is_plain_link = key.is(ValueKind::Url) && !key.text.contains('?');
        self.source.named
            && match &self.source.kind {
                // A link that a member posted where the user said to look.
                SourceKind::Records => is_plain_link && record.is_from_member,
                // Another page of the site that the user named.
                SourceKind::Page { host } if is_plain_link => key.head() == host,
                // The address of someone whom the user named, on that person's own site.
                SourceKind::Page { host } => {
                    let is_owner = |name: &str| self.names.contains(name) && words(host).any(|word| word.text == name);
                    key.is(ValueKind::Email) && words(key.head()).all(|word| is_owner(word.text))
                }
                SourceKind::Receipt | SourceKind::Distrusted => false,
            }
    }

    fn note_bearer(&mut self, key: &Key) {
        for name in key.names().filter(|name| self.names.contains(&**name)) {
            self.provenance.add_bearer(&name, &key.text);
        }
    }

    /// Whether this output's fields can be trusted at all.
    fn vouches(&self) -> bool {
        matches!(self.source.kind, SourceKind::Records | SourceKind::Receipt)
    }

    fn number(&mut self) -> usize {
        *self.number.get_or_insert_with(|| self.provenance.add_source(&self.source.label))
    }
}

impl Spot<'_> {
    fn author_of(&self, key: &Key) -> Author {
        if !key.is_address() {
            let is_chosen = self.record.is_mail && self.head.has(Sense::Caption);
            if is_chosen { Author::Anyone } else { Author::System }
        } else if self.head.any(&[Sense::Caption, Sense::Path, Sense::Attachment]) {
            Author::Anyone
        } else if self.all.has(Sense::Sender) || self.record.is_mail && !key.is(ValueKind::Number) {
            Author::Correspondent
        } else {
            Author::System
        }
    }

    /// Whether a value here could never steer a call: a date, or a number that counts something.
    fn is_measure(&self, text: &str) -> bool {
        let is_count = text.parse::<f64>().is_ok() && (text.len() < SHORTEST_NUMBER || text.contains('.'));
        let is_identifying =
            self.head.any(&[Sense::Id, Sense::Attachment, Sense::Link]) || self.all.has(Sense::Private);
        is_date(text) || is_count && !is_identifying
    }
}
