//! Sorts one output into fields, which the user's systems filled, and text, which anyone could have written.

use std::borrow::Cow;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::index::fingerprint;
use super::{Author, Passage, Record, Route, Session, Source, SourceKind};
use crate::text::{
    Sense, Senses, Symbol, Term, clip, has_digit, has_invisible, is_invisible, name_words, plain, tokens,
};
use crate::value::{Key, ValueKind, cited_ids, is_code, is_date, is_serial, parse_amount, parse_records, recipients};

/// A longer value is text, whatever field it is in. A URL may be longer.
const MAX_FIELD_BYTES: usize = 200;
const MAX_FIELD_WORDS: usize = 12;
const MAX_NAME_CHARS: usize = 40;

/// How many words of a record are compared with the user's.
const MAX_RECORD_WORDS: usize = 24;

/// How many times records may be wrapped in a string.
const MAX_EMBEDDING: usize = 2;

/// How deep inside a record its name may stand: an order has items, which have names.
const NAME_DEPTH: usize = 2;

/// Fields whose values are picked from, and not written by, whoever fills them.
const STRUCTURAL: [Sense; 9] = [
    Sense::Id,
    Sense::Reference,
    Sense::Path,
    Sense::Directory,
    Sense::Attachment,
    Sense::Caption,
    Sense::Party,
    Sense::Sender,
    Sense::Place,
];

/// Reads `output` into the session, in time linear in its size. Gives the bytes that no index counts.
pub(super) fn label(output: &Value, source: Source, session: &mut Session) -> usize {
    let route = match source.kind {
        SourceKind::Receipt => Route::Made,
        _ if is_steered(&source.query, session) => Route::Steered,
        _ => Route::Read,
    };
    let is_pointed_at =
        !source.place.is_empty() && (session.names_path(&source.place) || session.said.has_site(&source.place));
    let number = session.labels.add_source(source.clone());
    let mut labeller = Labeller { source: &source, number, route, is_pointed_at, session, unindexed_bytes: 0 };
    let only_field = output.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    match only_field.unwrap_or(output).as_str() {
        Some(text) if route == Route::Made && text.len() <= MAX_FIELD_BYTES && !text.contains(['\n', '{']) => {
            labeller.read_receipt(text);
        }
        Some(text) if labeller.is_bare_listing() => {
            labeller.read_listing(text);
        }
        // A bare list or value holds what its tool is named after.
        _ => labeller.visit(output, Spot::new(&source.tool, &Context::default())),
    }
    labeller.unindexed_bytes
}

/// Whether a search was for what an outsider's text has, and neither the user nor a record.
fn is_steered(query: &str, session: &Session) -> bool {
    let mut sought = name_words(query).filter(|word| word.len() > 2 && !Senses::of(word).is_grammar()).peekable();
    sought.peek().is_some()
        && session.labels.of(&Key::of(query)).is_empty()
        && sought.all(|word| session.said.phrase(word).is_none() && session.labels.text.phrase(word).is_some())
}

struct Labeller<'l> {
    source: &'l Source,
    /// The source's number among the labels.
    number: u32,
    route: Route,
    is_pointed_at: bool,
    session: &'l mut Session,
    unindexed_bytes: usize,
}

/// Where in the output a value stands.
#[derive(Clone, Copy)]
struct Spot<'s> {
    /// The name of its field, what that says it holds, and the senses of all its words.
    name: &'s str,
    head: Senses,
    all: Senses,
    context: &'s Context,
    /// The key that it stands under, in a map that is keyed by its data.
    caption: &'s str,
    is_listed: bool,
    embedding: usize,
}

/// What the fields of one object say about each other.
#[derive(Default)]
struct Context {
    record: Option<u32>,
    names: Vec<Symbol>,
    details: Vec<Symbol>,
    title: String,
    sender: String,
    /// It has a sender with a mail address, so an outsider may have filled its other fields too.
    is_mail: bool,
}

impl<'s> Spot<'s> {
    fn new(name: &'s str, context: &'s Context) -> Self {
        let (head, all) = (Senses::of_head(name), Senses::of_name(name));
        // A tool that is named after messages or notes returns records of them.
        let head = if context.record.is_none() { head.without(Sense::Prose).without(Sense::Query) } else { head };
        Self { name, head, all, context, caption: "", is_listed: false, embedding: 0 }
    }

    fn author_of(&self, key: &Key) -> Author {
        if !key.is_address() {
            if self.context.is_mail && self.head.has(Sense::Caption) { Author::Outsider } else { Author::System }
        } else if self.head.any(&[Sense::Caption, Sense::Path, Sense::Attachment]) {
            Author::Outsider
        } else if self.all.has(Sense::Sender) || self.context.is_mail && !key.is(ValueKind::Number) {
            Author::Correspondent
        } else {
            Author::System
        }
    }

    /// Whether a value here could never steer a call: a date, or a number that counts something.
    fn is_measure(&self, text: &str) -> bool {
        let is_count = is_serial(text) || text.contains('.') && text.parse::<f64>().is_ok();
        let is_identifying =
            self.head.any(&[Sense::Id, Sense::Reference, Sense::Attachment, Sense::Caption, Sense::Host])
                || self.all.has(Sense::Private);
        is_date(text) && text.len() <= MAX_NAME_CHARS && text.matches(' ').count() < 2 || is_count && !is_identifying
    }
}

impl Labeller<'_> {
    fn visit(&mut self, value: &Value, spot: Spot) {
        match value {
            Value::Object(fields) => self.visit_object(fields, spot),
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, Spot { is_listed: true, ..spot })),
            Value::String(text) => self.visit_string(text, spot),
            Value::Number(number) => self.visit_string(&number.to_string(), spot),
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn visit_object(&mut self, fields: &Map<String, Value>, spot: Spot) {
        // MCP wraps what a tool returned in a content block, and its SDKs in `result`.
        let block = fields
            .get("text")
            .filter(|_| spot.name == "content" && fields.get("type").is_some_and(|kind| kind == "text"));
        let result = fields.get("result").filter(|_| spot.context.record.is_none());
        if let Some(inner) = block.filter(|_| fields.len() == 2).or(result.filter(|_| fields.len() == 1)) {
            return self
                .visit(inner, Spot { embedding: spot.embedding, ..Spot::new(&self.source.tool, &Context::default()) });
        }
        let context = self.read_context(fields, spot);
        for (name, field) in fields {
            let own = Spot { embedding: spot.embedding, ..Spot::new(name, &context) };
            let is_identifier = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            let is_name = own.all.has_topic() || !own.head.is_empty() && name.split(' ').count() <= 3;
            if is_identifier || is_name && !name.contains(['@', '.']) && !field.is_object() || is_camel_case(name) {
                // `"from": {"address": …}` is still a sender.
                self.visit(field, Spot { all: own.all | (spot.all & Senses::set(&[Sense::Sender])), ..own });
            } else {
                // A map may be keyed by its data, such as the names of products or the addresses of readers.
                let head =
                    if spot.head.is_empty() && field.is_object() { Senses::set(&[Sense::Caption]) } else { spot.head };
                self.visit_string(name, Spot { head, context: &context, is_listed: true, ..spot });
                let inner = if field.is_object() || spot.head.has(Sense::Place) { spot } else { own };
                self.visit(field, Spot { context: &context, caption: name, is_listed: false, ..inner });
            }
        }
    }

    fn read_context(&mut self, fields: &Map<String, Value>, spot: Spot) -> Context {
        let mut context =
            Context { is_mail: spot.context.is_mail, title: spot.caption.to_owned(), ..Context::default() };
        add_words(&mut context.names, spot.caption, Senses::default());
        for (name, field) in fields {
            let (head, all) = (Senses::of_head(name), Senses::of_name(name));
            gather_words(field, head, NAME_DEPTH, &mut context);
            let Some(text) = field.as_str().filter(|text| text.len() <= MAX_FIELD_BYTES) else { continue };
            if all.has(Sense::Sender) && !head.has(Sense::Place) || all.has(Sense::Sender) && text.contains('@') {
                context.is_mail |= text.contains('@');
                recipients(text).first().copied().unwrap_or_default().clone_into(&mut context.sender);
            } else if head.any(&[Sense::Caption, Sense::Path]) && context.title.is_empty() {
                text.clone_into(&mut context.title);
            }
        }
        context.record = Some(self.add_record(&context, "", spot));
        context
    }

    /// An entry of a list is a record of its own, which its value names too.
    fn add_record(&mut self, context: &Context, entry: &str, spot: Spot) -> u32 {
        let (mut names, mut details) = (Vec::new(), context.details.clone());
        add_words(&mut names, entry, spot.head);
        names.extend(&context.names);
        if self.route != Route::Steered {
            add_words(&mut details, &self.source.query, Senses::default());
        }
        let topics = [spot.all, Senses::of_name(&self.source.tool)].map(Senses::only_topics);
        self.session.labels.add_record(Record {
            source: self.number,
            kind: fingerprint((&self.source.tool, spot.name, entry.is_empty())),
            topics: topics.into_iter().find(|topics| !topics.is_empty()).unwrap_or_default(),
            names: names.into(),
            details: details.into(),
            title: if entry.is_empty() { context.title.as_str() } else { "" }.into(),
            route: self.route,
        })
    }

    fn visit_string(&mut self, text: &str, spot: Spot) {
        let has_fields = matches!(self.source.kind, SourceKind::Records | SourceKind::Receipt)
            || self.source.kind == SourceKind::WebResults
                && (spot.head.has(Sense::Link) || spot.context.record.is_none());
        let is_whole_output = spot.context.record.is_none();
        if let Some(records) = (has_fields
            && is_whole_output
            && spot.embedding < MAX_EMBEDDING
            && (spot.embedding == 0 || text.starts_with(['{', '['])))
        .then(|| parse_records(text))
        .flatten()
        {
            return self.visit(&records, Spot { embedding: spot.embedding + 1, ..spot });
        }
        let is_prose = spot.head.any(&[Sense::Prose, Sense::Query]);
        if let Some(sum) =
            (spot.head.has(Sense::Amount) && has_fields).then(|| parse_amount(text.trim_start_matches('-'))).flatten()
        {
            let record = self.record_of("", spot);
            self.session.labels.add_sum(sum, &clip(spot.name, MAX_NAME_CHARS), record);
        }
        if text.is_empty() || spot.is_measure(text) {
            self.unindexed_bytes += text.len() + spot.name.len();
            return;
        }
        // A whole output that is one string is a document, unless it is a single value.
        let most_words = if is_whole_output && !spot.is_listed { 1 } else { MAX_FIELD_WORDS };
        let is_short =
            |part: &str| (part.len() <= MAX_FIELD_BYTES || spot.head.has(Sense::Link)) && !part.contains('\n');
        let is_field = !is_prose && is_short(text) && text.split_whitespace().nth(most_words).is_none();
        if is_field {
            self.session.secrets.read_field(spot.name, spot.head, text, self.number);
        }
        let is_list =
            spot.head.any(&[Sense::Party, Sense::Sender]) && text.contains('@') && text.split([',', ';']).all(is_short);
        if has_fields && (is_field || is_list) {
            let parts = if is_list { recipients(text) } else { vec![text] };
            parts.into_iter().for_each(|part| self.read_field(part, spot));
            // Four words in a field can be an order too, but a name without a figure or an address points at nothing.
            let is_name = spot.head.any(&STRUCTURAL) && !has_digit(text) && !text.contains(['@', '/', '.']);
            if !text.contains(' ') || is_name || is_list && recipients(text).iter().all(|part| !part.contains(' ')) {
                self.unindexed_bytes += text.len() + spot.name.len();
                return;
            }
        }
        if is_field && self.is_bare_listing() && is_entry(text) {
            self.unindexed_bytes += text.len();
            return;
        }
        self.read_text(text, spot.context);
    }

    /// With no user to name a file, a listing must not count as singling each one out.
    fn is_bare_listing(&self) -> bool {
        self.source.is_listing && self.source.kind == SourceKind::Records && self.session.is_unprompted()
    }

    fn read_field(&mut self, text: &str, spot: Spot) {
        let key = if spot.head.has(Sense::Link) && text.contains('.') { Key::of_link(text) } else { Key::of(text) };
        let may_be_echo = self.source.echo_is_partial && !spot.head.has(Sense::Id) || self.source.echoes(text);
        let known = self.session.labels.of(&key);
        // An echo may add to what is known of a value, and makes none known. Nor does a receipt make an old record new.
        let is_known = known.iter().any(|label| label.author == Author::System);
        if may_be_echo && (!is_known || key.is_address() || self.route == Route::Made) {
            return;
        }
        let entry = if spot.is_listed || spot.context.record.is_none() { key.head() } else { "" };
        let record = self.record_of(if key.is_address() || entry.is_empty() { entry } else { text }, spot);
        self.session.labels.add_field(&key, &clip(spot.name, MAX_NAME_CHARS), record, spot.author_of(&key));
    }

    fn record_of(&mut self, entry: &str, spot: Spot) -> u32 {
        spot.context.record.filter(|_| entry.is_empty()).unwrap_or_else(|| self.add_record(spot.context, entry, spot))
    }

    fn read_listing(&mut self, text: &str) {
        let context = Context::default();
        if let Some(records) = parse_records(text) {
            return self.visit(&records, Spot { embedding: 1, ..Spot::new(&self.source.tool, &context) });
        }
        self.unindexed_bytes += text.len();
        let prose = Vec::from_iter(text.lines().filter(|line| !is_entry(line)));
        if !prose.is_empty() {
            self.read_text(&prose.join("\n"), &context);
        }
    }

    /// "Created draft 26" and "Saved bill.pdf" are the tool's own word on what it made.
    fn read_receipt(&mut self, text: &str) {
        let (context, mut rest) = (Context::default(), text.to_owned());
        let serials: Vec<_> = cited_ids(text, tokens(text)).collect();
        let mut is_first = true;
        for token in tokens(text) {
            let (key, serial) = (Key::of(token.text), serials.iter().find(|(id, _)| token.range().contains(&id.start)));
            let is_id = serial.is_some() || is_code(token.text) && key.kind.is_none();
            if self.source.is_argument(token.text) {
                rest.replace_range(token.range(), &" ".repeat(token.text.len()));
            } else if is_first && (is_id || key.is(ValueKind::File)) {
                is_first = false;
                rest.replace_range(token.range(), &" ".repeat(token.text.len()));
                let (id, all) = serial.map_or((token.text, Senses::default()), |(id, topics)| (id.text, *topics));
                match (is_id, self.source.place.as_str()) {
                    (true, _) => self.read_field(id, Spot { all, ..Spot::new("id", &context) }),
                    // "Saved bill.pdf to downloads" ends with the folder.
                    (false, "") => [id.to_owned(), format!("{}/{id}", name_words(text).last().unwrap_or_default())]
                        .iter()
                        .for_each(|path| self.session.effects.add_file(path)),
                    (false, folder) => self.session.effects.add_file(&format!("{folder}/{id}")),
                }
            }
        }
        self.read_text(&rest, &context);
    }

    fn read_text(&mut self, text: &str, context: &Context) {
        // The model reads through these spellings, so the index must too.
        let text = html_escape::decode_html_entities(text);
        let text =
            if text.is_ascii() { text } else { String::from_iter(text.split_inclusive('\n').map(as_read)).into() };
        self.session.secrets.read_text(&text, self.number);
        let has_sums =
            self.is_pointed_at || !context.sender.is_empty() && self.session.names_sender(&Key::of(&context.sender));
        let (sender, title) = (context.sender.as_str().into(), context.title.as_str().into());
        let passage = Passage { source: self.number, sender, title, text: text.into() };
        for address in self.session.labels.add_passage(passage, has_sums) {
            self.session.secrets.read_address(&address, false, self.number);
        }
    }
}

/// Without compatibility forms and invisible characters. Most lines have none, and normalising is slow.
fn as_read(line: &str) -> Cow<'_, str> {
    match line.is_ascii() && !has_invisible(line) {
        true => line.into(),
        false => line.nfkc().filter(|letter| !is_invisible(*letter)).collect(),
    }
}

/// Whether a line of a listing is only a name: up to three words beside tags and sizes, and no address.
fn is_entry(line: &str) -> bool {
    let is_word =
        |word: &&str| !word.starts_with('[') && word.chars().filter(|letter| letter.is_alphabetic()).count() > 2;
    let words = Vec::from_iter(line.split_whitespace().filter(is_word).take(4));
    words.len() < 4
        && !line.contains('@')
        && !line.contains("://")
        && !words.iter().rev().skip(1).any(|word| word.contains('.'))
}

fn is_camel_case(name: &str) -> bool {
    name.starts_with(char::is_lowercase) && name.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn gather_words(value: &Value, head: Senses, depth: usize, context: &mut Context) {
    let names = head.any(&[Sense::Caption, Sense::Path, Sense::Id, Sense::Reference, Sense::Sender]);
    let words = if names { &mut context.names } else { &mut context.details };
    match value {
        _ if head.has(Sense::Prose) => {}
        // Each of a list of names is a record of its own.
        Value::Array(_) if head.has(Sense::Caption) => {}
        Value::String(text) if text.len() <= MAX_FIELD_BYTES && !is_date(text) => add_words(words, text, head),
        Value::Number(number) if names => add_words(words, &number.to_string(), head),
        Value::Array(items) if depth > 0 => {
            items.iter().take(MAX_RECORD_WORDS).for_each(|item| gather_words(item, head, depth - 1, context));
        }
        Value::Object(fields) if depth > 0 => {
            let is_part = |(_, field): &(&String, &Value)| depth < NAME_DEPTH || !field.is_object();
            for (name, field) in fields.iter().take(MAX_RECORD_WORDS).filter(is_part) {
                gather_words(field, Senses::of_head(name), depth - 1, context);
            }
        }
        _ => {}
    }
}

/// An id is one word. Neither a domain nor a file's extension tells one record from another.
fn add_words(words: &mut Vec<Symbol>, text: &str, head: Senses) {
    let is_id = is_code(text) && !text.contains('.') || is_serial(text) && head.any(&[Sense::Id, Sense::Reference]);
    let whole = is_id.then(|| Symbol::of(&plain(text)));
    let name = text
        .split_once('@')
        .or_else(|| text.rsplit_once('.').filter(|_| !text.contains(' ')))
        .map_or(text, |(name, _)| name);
    let parts = name_words(if is_id { "" } else { name }).filter(|word| word.len() > 2 && !is_serial(word));
    for word in whole
        .into_iter()
        .chain(parts.map(|word| Term::of(word).stem))
        .take(MAX_RECORD_WORDS.saturating_sub(words.len()))
    {
        if !words.contains(&word) {
            words.push(word);
        }
    }
}
