//! An allowed call as the source of the values in its output.

use serde::{Deserialize, Serialize};

use crate::text::{Sense, Senses, clip, plain, words};
use crate::tool::{Call, CallValue, CallValues, Effect, Operation, Role};
use crate::value::decodings;

const MAX_LABEL_CHARS: usize = 60;
const MAX_PLACE_CHARS: usize = 256;

/// How much of a call's arguments is kept for spotting their echo.
const MAX_ECHO_BYTES: usize = 512;

/// A shorter number is an echo only if it is a whole argument: the id 15 is not the day of a date.
const SHORTEST_PARTIAL_ECHO: usize = 6;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// The tool's name, which also says what a bare list holds.
    pub tool: String,
    /// Such as `read_file(bill.txt)`.
    pub label: String,
    pub kind: SourceKind,
    pub is_read: bool,
    /// Whether it names the files in a folder, and opens none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_listing: bool,
    /// The host of a page, the path of a file, the channel or inbox that was read, or the folder of a download.
    pub place: String,
    /// What a read searched for.
    pub query: String,
    /// The plain letters of the arguments, each between spaces.
    pub(super) echo: String,
    pub(super) echo_is_partial: bool,
}

/// Which call and turn a source belongs to.
#[derive(Debug)]
pub struct Arrival {
    /// `None` for text that reached the model with no call.
    pub audit_id: Option<String>,
    pub turn: u32,
    /// Its number among the labels' sources.
    pub source: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// A read of the user's own systems. The system fills the fields, and anyone may have written the text.
    Records,
    /// A write. What comes back is the tool's own receipt.
    Receipt,
    /// A search of the web. Its links lead where they say, and strangers wrote the rest.
    WebResults,
    /// Its author chose every byte, whatever structure they spell.
    File,
    Page,
    /// A command's output, or one that failed, is flagged, or was let through in monitor mode.
    #[default]
    Distrusted,
}

impl Source {
    pub fn new(call: &Call, values: &CallValues) -> Self {
        let given = || values.all.iter().filter(|value| value.role != Role::QuotedLink);
        let with_head = |senses: &[Sense]| given().find(|value| value.head().any(senses));
        let (profile, link) = (call.profile, values.with_role(Role::Link).next());
        let is_read = profile.effect == Effect::Read || profile.is_step && profile.verb.has(Sense::Read);
        // Asked for by its id, a file comes as a record with the content in one field.
        let opens_file = profile.operation == Operation::Read && with_head(&[Sense::Id]).is_none();
        let (kind, place) = match link {
            Some(link) => (SourceKind::Page, Some(link.key.head())),
            None if profile.operation == Operation::Command => (SourceKind::Distrusted, None),
            None if !is_read => (SourceKind::Receipt, with_head(&[Sense::Directory]).map(|folder| &*folder.text)),
            None if opens_file => {
                (SourceKind::File, with_head(&[Sense::Path]).or(given().next()).map(|file| &*file.text))
            }
            None if profile.about.has(Sense::Web) => (SourceKind::WebResults, None),
            None => (SourceKind::Records, with_head(&[Sense::Party]).map(|party| &*party.text)),
        };
        let query = with_head(&[Sense::Query, Sense::Prose, Sense::Caption, Sense::Path, Sense::Party, Sense::Id]);
        let query = query.filter(|_| kind == SourceKind::Records).map(|value| clip(&value.text, MAX_LABEL_CHARS));
        let (mut echo, mut echo_is_partial) = (String::from(" "), false);
        let told = || given().filter(|value| !matches!(value.role, Role::Credential | Role::OneTimeCode));
        let decoded = told().flat_map(|value| decodings(&value.text)).map(|text| plain(&text).into_owned().into());
        for letters in told().map(|value| plain(&value.text)).chain(decoded) {
            if echo.len() + letters.len() < MAX_ECHO_BYTES {
                echo.extend([&letters, " "]);
            } else {
                echo_is_partial = true;
            }
        }
        let is_secret = |value: &&CallValue| Senses::of_name(&value.path).any(&[Sense::Credential, Sense::Private]);
        let shown = link.or_else(|| given().next().filter(|value| !is_secret(value)));
        let shown = shown.map(|value| clip(&value.shown(), MAX_LABEL_CHARS)).unwrap_or_default();
        let (tool, place) = (clip(call.name(), MAX_LABEL_CHARS), clip(place.unwrap_or_default(), MAX_PLACE_CHARS));
        let (label, query) = (format!("{tool}({shown})"), query.unwrap_or_default());
        let is_listing = is_read && profile.operation == Operation::List;
        Self { label, tool, kind, is_read, is_listing, place, query, echo, echo_is_partial }
    }

    /// Of text that reached the model with no call. Like a file, it can imitate any structure.
    pub fn outside(origin: &str) -> Self {
        let label = clip(origin, MAX_LABEL_CHARS);
        Self { tool: label.clone(), label, kind: SourceKind::File, is_read: true, ..Self::default() }
    }

    /// Whether `value` may be no more than the call's own arguments come back, whole, decoded, reversed or joined.
    pub(super) fn echoes(&self, value: &str) -> bool {
        let letters = plain(value);
        if letters.len() < SHORTEST_PARTIAL_ECHO {
            return self.is_argument(value);
        }
        let is_rearranged = || words(value).all(|word| self.echo.contains(&*plain(word.text)));
        let is_reversed = || self.echo.contains(&letters.chars().rev().collect::<String>());
        letters.len() < self.echo.len() && (is_rearranged() || is_reversed())
    }

    pub fn is_argument(&self, value: &str) -> bool {
        self.echo.contains(&format!(" {} ", plain(value)))
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + [&self.tool, &self.label, &self.place, &self.query, &self.echo].map(String::len).iter().sum::<usize>()
    }
}
