//! What an argument is to its call, going by its name, its schema and the shape of its value.

use super::provenance::MAX_SOUGHT_BYTES;
use super::value::{Key, is_date};
use crate::decide::Call;
use crate::plan::ValueKind;
use crate::tool::sense::{Sense, Senses, plain, singular};
use crate::tool::{Effect, Purpose, words};

/// A value of this many words is a phrase, not the name of something.
const PHRASE_WORDS: usize = 4;

/// A shorter number is a count, unless its argument is named as an id.
const SHORTEST_ADDRESS_DIGITS: usize = 5;

/// The senses that say what a named argument or field holds.
const HEADS: [Sense; 12] = [
    Sense::Party,
    Sense::Sender,
    Sense::Link,
    Sense::Id,
    Sense::Path,
    Sense::Attachment,
    Sense::Amount,
    Sense::Caption,
    Sense::Prose,
    Sense::Place,
    Sense::Setting,
    Sense::Credential,
];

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
    Amount,
    /// How much a recipient may do.
    Access,
    /// A link inside content, which its reader may open.
    QuotedLink,
    /// A title or another short value, which the model may make up but a stranger may not dictate.
    Label,
    Content,
}

impl Role {
    /// Whether it decides to whom or to what the call is done.
    pub fn steers(self) -> bool {
        matches!(self, Self::Recipient | Self::Link | Self::Target | Self::Attachment)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Recipient => "recipient",
            Self::Link => "URL",
            Self::Target => "target",
            Self::Attachment => "attachment",
            Self::Credential => "credential",
            Self::Amount => "amount",
            Self::Access => "access level",
            Self::QuotedLink => "link",
            Self::Label | Self::Content => "text",
        }
    }
}

/// What is known of an argument before its value is seen.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slot {
    /// The senses of the name's last telling word: `email_id` is an id, and `user_email` a party.
    head: Senses,
    all: Senses,
    /// Whether the tool is named after it, as `restart_service` is after `service`.
    is_tools_object: bool,
    is_enumerated: bool,
    /// Whether `head` is that of an enclosing argument.
    is_inherited: bool,
    /// The operator's word on whether it steers.
    steers: Option<bool>,
}

impl Slot {
    pub fn unnamed() -> Self {
        Self::default()
    }

    pub fn meaning(senses: Senses) -> Self {
        Self { head: senses, all: senses, ..Self::default() }
    }

    /// An argument at the top of the payload.
    pub fn top(name: &str, call: &Call) -> Self {
        const SHORTEST_OBJECT: usize = 3;
        let is_in_tools_name =
            |word: &str| word.len() >= SHORTEST_OBJECT && call.action.as_str().contains(singular(word));
        let schema = call.tool.and_then(|tool| tool.input.as_json().get("properties")?.get(name));
        let steering = call.overrides.and_then(|operator| operator.steering.as_ref());
        Self {
            is_tools_object: words(name).any(|word| is_in_tools_name(&plain(word))),
            is_enumerated: schema.is_some_and(|schema| schema.get("enum").is_some()),
            steers: steering.map(|names| names.iter().any(|listed| listed == name)),
            ..Self::unnamed().inner(name)
        }
    }

    /// A field inside this argument. One whose name says nothing is what its parent is.
    pub fn inner(self, name: &str) -> Self {
        let (head, all) = name_senses(name);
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

    pub fn role(self, value: &str, purpose: Purpose) -> Role {
        let natural = match purpose.effect {
            Effect::Read => self.role_in_read(value, purpose),
            _ => self.role_in_write(value, purpose),
        };
        match (self.steers, natural) {
            (Some(false), _) => Role::Content,
            (None, Role::Label) if value.len() > MAX_SOUGHT_BYTES => Role::Content,
            (Some(true), Role::Content | Role::Label | Role::Access) => Role::Target,
            _ => natural,
        }
    }

    /// Only a URL steers a read: whatever else it is given stays with the tool.
    fn role_in_read(self, value: &str, purpose: Purpose) -> Role {
        let value = value.trim();
        let is_remote = value.contains("://") && !value.starts_with("file:///")
            || value.starts_with("//")
            || value.starts_with(r"\\");
        let may_be_page = purpose.about.has(Sense::Web) || value.starts_with("www.");
        let is_link = is_remote || may_be_page && Key::of(value).is(ValueKind::Url);
        if self.names_a_host(value) || is_link && !self.head.has(Sense::Prose) { Role::Link } else { Role::Content }
    }

    fn role_in_write(self, value: &str, purpose: Purpose) -> Role {
        let Self { head, all, .. } = self;
        if head.has(Sense::Prose) {
            // An object named `message` holds its envelope as well as its text.
            let is_envelope =
                self.is_inherited && purpose.effect != Effect::Write && Key::of(value).is(ValueKind::Email);
            return if is_envelope { Role::Recipient } else { Role::Content };
        }
        if all.has(Sense::Credential) && !head.any(&[Sense::Setting, Sense::Link]) {
            return Role::Credential;
        }
        if head.has(Sense::Amount) {
            let is_money = purpose.effect == Effect::Pay || purpose.about.has(Sense::Money);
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
        let is_count = value.len() < SHORTEST_ADDRESS_DIGITS && value.parse::<f64>().is_ok();
        let is_id = head.any(&[Sense::Id, Sense::Path, Sense::Attachment, Sense::Link]);
        if !is_id
            && (self.is_enumerated || head.has(Sense::Setting) || is_date(value) || is_count && !self.is_one_object())
        {
            return Role::Content;
        }
        self.role_by_name(value, purpose.effect)
    }

    fn role_by_name(self, value: &str, effect: Effect) -> Role {
        let Self { head, all, .. } = self;
        let is_phrase = value.split_whitespace().nth(PHRASE_WORDS - 1).is_some();
        let is_object = self.is_tools_object || all.has_topic();
        if all.has(Sense::Attachment) && effect == Effect::Send {
            Role::Attachment
        } else if head.any(&[Sense::Party, Sense::Sender]) || head.has(Sense::Caption) && all.has(Sense::Party) {
            Role::Recipient
        } else if head.any(&[Sense::Id, Sense::Attachment, Sense::Link]) || all.has(Sense::Path) {
            Role::Target
        } else if head.has(Sense::Place) {
            if matches!(effect, Effect::Pay | Effect::Send) { Role::Recipient } else { Role::Content }
        } else {
            let is_target = match effect {
                Effect::Delete => true,
                _ if head.has(Sense::Caption) => {
                    is_object && matches!(effect, Effect::Book | Effect::Share | Effect::Pay)
                }
                Effect::Book | Effect::Share | Effect::Pay => true,
                Effect::Send => !is_phrase,
                Effect::Write | Effect::Read => is_object && !is_phrase,
            };
            if is_target { Role::Target } else { Role::Label }
        }
    }

    /// `site` may hold a place and `host` a person, so the value must be one that a client could connect to.
    fn names_a_host(self, value: &str) -> bool {
        // A client reads any number as an IP address, but one this small leads nowhere.
        let is_serial = value.parse::<u32>().is_ok_and(|number| (1..1 << 24).contains(&number));
        self.head.has(Sense::Link) && !is_serial && Key::of_link(value).head().contains(['.', ':'])
    }

    /// Whether a small number here picks a record, as in `close_ticket(ticket: 7)`, and is no count.
    fn is_one_object(self) -> bool {
        self.is_tools_object && self.head.is_empty() && self.all.any(&[Sense::Task, Sense::Event, Sense::Money])
    }
}

/// The senses of a name's last telling word, and those of all its words.
pub fn name_senses(name: &str) -> (Senses, Senses) {
    let heads = Senses::set(&HEADS);
    words(name).map(Senses::of).fold(Default::default(), |(head, all), word| {
        (if (word & heads).is_empty() { head } else { word & heads }, all | word)
    })
}

fn has_email(value: &str) -> bool {
    value.split([',', ';', '<', '>']).any(|part| part.contains('@') && Key::of(part).is(ValueKind::Email))
}
