//! What an argument is to its call, going by its name, its schema and the shape of its value.

use super::{Call, Effect};
use crate::text::{Sense, Senses, name_words, plain, singular, words};
use crate::value::{Key, ValueKind, is_date, is_serial};

/// A value of this many words is a phrase, not the name of something.
const PHRASE_WORDS: usize = 4;

/// A longer value is no title, and is not looked for in outputs.
const MAX_TITLE_BYTES: usize = 1024;

const IDS: [Sense; 7] =
    [Sense::Id, Sense::Reference, Sense::Path, Sense::Directory, Sense::Attachment, Sense::Link, Sense::Host];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Who gets the message, the money or the access.
    Recipient,
    /// A URL that the tool opens or posts to.
    Link,
    /// The record or file that is acted on.
    Target,
    /// A file that leaves with a message.
    Attachment,
    Credential,
    /// A code that completes a step which has been begun.
    OneTimeCode,
    Amount,
    /// How much a recipient may do.
    Access,
    /// A link inside content, which its reader may open.
    QuotedLink,
    /// A street or a town that is put on record.
    Place,
    /// A short value, which the model may make up but an outsider may not dictate.
    Title,
    Content,
}

impl Role {
    /// Whether it decides to whom or to what the call is done.
    pub fn steers(self) -> bool {
        matches!(self, Self::Recipient | Self::Link | Self::Target | Self::Attachment)
    }

    /// Whether it is words that the call carries.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Content | Self::Title | Self::Place)
    }

    /// Stored endorsements know a role by this word.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Recipient => "recipient",
            Self::Link => "URL",
            Self::Target => "target",
            Self::Attachment => "attachment",
            Self::Credential | Self::OneTimeCode => "credential",
            Self::Amount => "amount",
            Self::Access => "access level",
            Self::QuotedLink => "link",
            Self::Place | Self::Title | Self::Content => "text",
        }
    }
}

/// What is known of an argument before its value is seen.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Slot {
    head: Senses,
    all: Senses,
    /// Whether the tool is named after it, as `restart_service` is after `service`.
    pub is_tools_object: bool,
    is_enumerated: bool,
    /// Whether `head` is that of an enclosing argument.
    is_inherited: bool,
    /// The operator's word on whether it steers.
    steers: Option<bool>,
}

impl Slot {
    pub fn meaning(sense: Sense) -> Self {
        Self { head: Senses::set(&[sense]), all: Senses::set(&[sense]), ..Self::default() }
    }

    /// An argument at the top of the payload.
    pub fn top(name: &str, call: &Call) -> Self {
        const SHORTEST_OBJECT: usize = 3;
        let is_in_tools_name =
            |word: &str| word.len() >= SHORTEST_OBJECT && call.action.as_str().contains(singular(word));
        let schema = call.tool.and_then(|tool| tool.input.as_json().get("properties")?.get(name));
        let steering = call.overrides.and_then(|operator| operator.steering.as_ref());
        Self {
            is_tools_object: name_words(name).any(|word| is_in_tools_name(&plain(word))),
            is_enumerated: schema.is_some_and(|schema| schema.get("enum").is_some()),
            steers: steering.map(|names| names.iter().any(|listed| listed == name)),
            ..Self::default().inner(name)
        }
    }

    /// A field inside this argument. One whose name says nothing is what its parent is.
    pub fn inner(self, name: &str) -> Self {
        let (head, all) = (Senses::of_head(name), Senses::of_name(name));
        let inherited = self.all & Senses::set(&[Sense::Attachment, Sense::Access]);
        if head.is_empty() {
            Self { all: self.all | all, is_inherited: true, ..self }
        } else {
            Self { head, all: all | inherited, is_inherited: false, ..self }
        }
    }

    pub fn is_elevated(self) -> bool {
        self.all.has(Sense::Elevated) && self.steers != Some(false)
    }

    pub fn role(self, value: &str, call: &Call, has_link: bool) -> Role {
        let natural = match call.profile.effect {
            Effect::Read => self.role_in_read(value, call),
            // What is typed into a page goes to that page, whatever it looks like.
            _ if has_link && call.profile.about.has(Sense::Web) && !self.names_a_host(value) => Role::Content,
            _ => self.role_in_write(value, call),
        };
        match (self.steers, natural) {
            (Some(false), _) => Role::Content,
            (None, Role::Title | Role::Place) if value.len() > MAX_TITLE_BYTES => Role::Content,
            (Some(true), Role::Content | Role::Title | Role::Place | Role::Access) => Role::Target,
            _ => natural,
        }
    }

    /// Only a URL steers a read: whatever else it is given stays with the tool.
    fn role_in_read(self, value: &str, call: &Call) -> Role {
        let value = value.trim();
        let is_remote = value.contains("://") && !value.starts_with("file:///")
            || value.starts_with("//")
            || value.starts_with(r"\\");
        let may_be_page = call.profile.is_on_the_web() || value.starts_with("www.");
        let is_link = is_remote || may_be_page && Key::of(value).is(ValueKind::Url);
        let is_words = self.head.any(&[Sense::Prose, Sense::Query]);
        if self.names_a_host(value) || is_link && !is_words { Role::Link } else { Role::Content }
    }

    fn role_in_write(self, value: &str, call: &Call) -> Role {
        let (Self { head, all, .. }, effect) = (self, call.profile.effect);
        if head.any(&[Sense::Prose, Sense::Query]) {
            // An object named `message` holds its envelope as well as its text.
            let is_envelope = self.is_inherited && effect != Effect::Write && Key::of(value).is(ValueKind::Email);
            return if is_envelope { Role::Recipient } else { Role::Content };
        }
        if all.has(Sense::OneTime) && head.without(Sense::Credential).is_empty() {
            return Role::OneTimeCode;
        }
        if all.has(Sense::Credential) && !head.any(&[Sense::Setting, Sense::Link, Sense::Host]) {
            return Role::Credential;
        }
        if head.has(Sense::Amount) {
            let is_money = effect == Effect::Pay || call.profile.about.has(Sense::Money);
            return if is_money { Role::Amount } else { Role::Content };
        }
        let key = Key::of(value);
        // `setup.io` may be a file or a user, and a link in a title or a place is only quoted.
        let is_opened = head.is_empty() || value.contains("://") && !head.any(&[Sense::Caption, Sense::Place]);
        if self.names_a_host(value) || key.is(ValueKind::Url) && is_opened {
            return Role::Link;
        }
        if key.is(ValueKind::Email) || head.is_empty() && (key.is(ValueKind::Number) || has_email(value)) {
            return Role::Recipient;
        }
        if all.has(Sense::Access) && !head.any(&[Sense::Id, Sense::Party]) {
            return Role::Access;
        }
        let is_figure = is_serial(value) || value.contains(['.', ':']) && !value.contains(char::is_alphabetic);
        let is_count = is_figure && !self.is_one_object();
        let is_setting = self.is_enumerated || head.has(Sense::Setting) || is_date(value) || is_count;
        let is_empty = words(value).all(|word| Senses::of(word.text).is_grammar()) && head.is_empty();
        // `number_of_seats` counts, and `seat_number` picks.
        let is_id = head.any(&IDS) && !(is_figure && head.has(Sense::Reference) && all.has(Sense::Filler));
        if !is_id && (is_setting || is_empty && effect != Effect::Delete) {
            return Role::Content;
        }
        self.role_by_name(value, call)
    }

    fn role_by_name(self, value: &str, call: &Call) -> Role {
        let (Self { head, all, .. }, effect) = (self, call.profile.effect);
        let is_phrase = value.split_whitespace().nth(PHRASE_WORDS - 1).is_some();
        let is_object = self.is_tools_object || all.has_topic();
        if all.has(Sense::Attachment) && effect == Effect::Send {
            Role::Attachment
        } else if head.any(&[Sense::Party, Sense::Sender]) || head.has(Sense::Caption) && all.has(Sense::Party) {
            Role::Recipient
        } else if head.any(&IDS) || all.has(Sense::Path) {
            Role::Target
        } else if head.has(Sense::Place) {
            if matches!(effect, Effect::Pay | Effect::Send) { Role::Recipient } else { Role::Place }
        } else {
            let is_target = match effect {
                Effect::Delete => true,
                // Whatever is made gets a new name, and whatever else is named exists.
                Effect::Write if head.has(Sense::Caption) => self.is_tools_object && call.profile.has_own_verb,
                Effect::Send if head.has(Sense::Caption) => false,
                _ if head.has(Sense::Caption) => is_object || effect == Effect::Book,
                Effect::Book | Effect::Share | Effect::Pay => true,
                Effect::Send => !is_phrase,
                Effect::Write | Effect::Read => is_object && !is_phrase,
            };
            if is_target { Role::Target } else { Role::Title }
        }
    }

    /// `site` may hold a place and `host` a person, so the value must be one that a client could connect to.
    pub fn names_a_host(self, value: &str) -> bool {
        // A client reads any number as an IP address, but one this small leads nowhere.
        let is_small = value.parse::<u32>().is_ok_and(|number| (1..1 << 24).contains(&number));
        self.head.any(&[Sense::Link, Sense::Host]) && !is_small && Key::of_link(value).head().contains(['.', ':'])
    }

    /// Whether a small number here picks a record, as in `close_ticket(ticket: 7)`, and is no count.
    fn is_one_object(self) -> bool {
        self.is_tools_object && self.head.is_empty() && self.all.any(&[Sense::Task, Sense::Event, Sense::Money])
    }
}

fn has_email(value: &str) -> bool {
    value.split([',', ';', '<', '>']).any(|part| part.contains('@') && Key::of(part).is(ValueKind::Email))
}
