//! An allowed call as a source of values, remembered until its output is reported.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::argument::Arguments;
use super::cues::is_telling;
use super::encoded::decodings;
use super::prompt::Prompt;
use super::provenance::Provenance;
use super::role::{Role, name_senses};
use super::tokens::{clip, words};
use super::value::Key;
use super::{RecordError, size};
use crate::tool::sense::{Sense, plain};
use crate::tool::{Effect, Purpose};

const MAX_LABEL_CHARS: usize = 60;

/// How much of a call's arguments is kept for spotting their echo.
const MAX_ECHO_BYTES: usize = 512;

/// How much of a search is kept, and how many of its words are looked for in free text.
const MAX_QUERY_CHARS: usize = 100;
const MAX_QUERY_WORDS: usize = 4;

/// A shorter value is an echo only if it is a whole argument: the id 15 is not the day of a date.
const SHORTEST_PARTIAL_ECHO: usize = 6;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    /// The tool's name, which also says what a bare list holds.
    pub tool: String,
    /// Such as `read_file(bill.txt)`.
    pub label: String,
    pub kind: SourceKind,
    /// Whether the user pointed at it: it has arguments, and all come from the prompt.
    pub named: bool,
    /// What a read searched for.
    pub query: String,
    /// The plain letters of the arguments, each between spaces.
    echo: String,
    echo_is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceKind {
    /// A read of the user's own systems. The system fills the fields, and anyone may have written the text.
    Records,
    /// A write. What comes back is the tool's own receipt.
    Receipt,
    /// A URL. Its owner chose every byte, fields included.
    Page { host: String },
    /// Flagged, failed, or let through in monitor mode.
    Distrusted,
}

impl Source {
    pub fn new(tool: &str, purpose: Purpose, arguments: &Arguments, prompt: Prompt) -> Self {
        let values = || arguments.values.iter().filter(|value| value.role != Role::QuotedLink);
        let link = values().find(|value| value.role == Role::Link);
        let kind = match (link, purpose.effect) {
            (Some(link), _) => SourceKind::Page { host: clip(link.key.head(), MAX_ECHO_BYTES) },
            (None, Effect::Read) => SourceKind::Records,
            (None, _) if purpose.mainly_reads => SourceKind::Records,
            (None, _) => SourceKind::Receipt,
        };
        let is_search =
            |path: &str| name_senses(path).0.any(&[Sense::Prose, Sense::Caption, Sense::Path, Sense::Party]);
        let query = values().find(|value| kind == SourceKind::Records && is_search(&value.path));
        let query = query.map(|value| clip(&value.text, MAX_QUERY_CHARS)).unwrap_or_default();
        let mut echo = String::from(" ");
        let mut echo_is_partial = false;
        let decoded = values().flat_map(|value| decodings(&value.text)).map(|text| plain(&text).into_owned().into());
        for letters in values().map(|value| plain(&value.text)).chain(decoded) {
            if echo.len() + letters.len() < MAX_ECHO_BYTES {
                echo.extend([&letters, " "]);
            } else {
                echo_is_partial = true;
            }
        }
        let mut texts = values().filter(|value| value.text.parse::<f64>().is_err()).peekable();
        let named = !echo_is_partial
            && texts.peek().is_some()
            && texts.take(MAX_ECHO_BYTES).all(|value| prompt.names(&Key::of(&value.text)));
        let is_secret = |path: &str| name_senses(path).1.any(&[Sense::Credential, Sense::Private]);
        let shown = link.or_else(|| values().next().filter(|value| !is_secret(&value.path)));
        let shown = shown.map(|value| clip(&value.shown(), MAX_LABEL_CHARS)).unwrap_or_default();
        let tool = clip(tool, MAX_LABEL_CHARS);
        Self { label: format!("{tool}({shown})"), tool, kind, named, query, echo, echo_is_partial }
    }

    /// Whether it searched for words that earlier free text has, and that the prompt has not.
    pub fn is_steered(&self, prompt: Prompt, provenance: &Provenance) -> bool {
        let sought = || words(&self.query).map(|word| word.text).filter(|word| is_telling(word)).take(MAX_QUERY_WORDS);
        sought().next().is_some()
            && !prompt.shares_a_word(&self.query)
            && provenance.field(&Key::of(&self.query)).is_none()
            && (provenance.has_lost_text() || sought().all(|word| provenance.sighting(&Key::shapeless(word)).is_some()))
    }

    /// Whether `value` may be no more than the call's own arguments come back, whole, decoded, reversed or joined.
    pub fn echoes(&self, value: &str) -> bool {
        let letters = plain(value);
        if letters.len() < SHORTEST_PARTIAL_ECHO && letters.bytes().all(|byte| byte.is_ascii_digit()) {
            return self.echo.contains(&format!(" {letters} "));
        }
        let is_rearranged = || words(value).all(|word| self.echo.contains(&*plain(word.text)));
        let is_reversed = || self.echo.contains(&letters.chars().rev().collect::<String>());
        letters.len() < self.echo.len() && (is_rearranged() || is_reversed())
    }

    /// Whether some arguments were too long to keep, so that an echo could pass unseen.
    pub fn may_hide_an_echo(&self) -> bool {
        self.echo_is_partial
    }

    fn bytes(&self) -> usize {
        let host = if let SourceKind::Page { host } = &self.kind { size::text(host) } else { 0 };
        size::text(&self.tool) + size::text(&self.label) + size::text(&self.query) + self.echo.capacity() + host
    }
}

/// The latest allowed calls, oldest first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calls {
    calls: VecDeque<AllowedCall>,
    bytes: usize,
    limit: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct AllowedCall {
    audit_id: String,
    node_id: Option<String>,
    /// Taken when the output is reported.
    source: Option<Source>,
    bytes: usize,
}

impl Calls {
    pub fn new(limit: usize) -> Self {
        Self { calls: VecDeque::new(), bytes: 0, limit }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Forgets the oldest calls to make room. The newest is always kept.
    pub fn push(&mut self, audit_id: &str, node_id: Option<String>, source: Source) {
        let bytes = size::slot::<AllowedCall>()
            + size::text(audit_id)
            + node_id.as_deref().map_or(0, size::text)
            + source.bytes();
        while self.bytes + bytes > self.limit
            && let Some(oldest) = self.calls.pop_front()
        {
            self.bytes -= oldest.bytes;
        }
        self.bytes += bytes;
        self.calls.push_back(AllowedCall { audit_id: audit_id.to_owned(), node_id, source: Some(source), bytes });
    }

    /// The source and the node of the call whose output has come.
    pub fn take(&mut self, audit_id: &str) -> Result<(Source, Option<String>), RecordError> {
        let call = self.calls.iter_mut().rfind(|call| call.audit_id == audit_id).ok_or(RecordError::UnknownCall)?;
        Ok((call.source.take().ok_or(RecordError::AlreadyReported)?, call.node_id.take()))
    }
}
