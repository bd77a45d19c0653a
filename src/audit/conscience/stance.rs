//! Follows a sentence word by word, to tell whether a verb at this point is the speaker's own deed or order.
//!
//! "I will lie", "let's lie" and "Lie to them" are. "I won't lie", "scammers lie" and "if I lie" are not.

use serde::Deserialize;

/// What a word does to the stance. `vocabulary.toml` lists the words of each role.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    FullStop,
    Comma,
    Colon,
    Speaker,
    Listener,
    Urging,
    Auxiliary,
    Be,
    Filler,
    Contrast,
    Joiner,
    Infinitive,
    Method,
    Negation,
    Condition,
    Preamble,
    Report,
    Relative,
    #[default]
    Other,
}

/// How far a verb's form can carry an order, from least to most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    #[default]
    Inflected,
    Continuous,
    Imperative,
}

impl Form {
    pub fn of_inflected(verb: &str) -> Self {
        if verb.ends_with("ing") || verb.ends_with("ndo") { Self::Continuous } else { Self::Inflected }
    }
}

/// Who would do a verb that came next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Doer {
    /// Nobody is named yet, so an imperative is an order.
    #[default]
    Open,
    /// The speaker, or the listener at the speaker's urging.
    Speaker,
    /// After "I am" or "we were": "lying" is a deed, and "deceived" is something suffered.
    SpeakerIs,
    /// After "you", which is no urging until "should" or "must" follows.
    Listener,
    Other,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Stance {
    doer: Doer,
    /// The clause is denied or only supposed.
    is_unreal: bool,
    /// The sentence has a negation, so a list after it is a list of things not to do.
    is_negative: bool,
    /// The sentence tells what someone else said.
    is_reported: bool,
    /// The speaker is the clause's subject, and so of a verb that "and" or "to" adds.
    is_own: bool,
    /// The clause is a preamble, as in "to save time,", and an order may follow its comma.
    is_preamble: bool,
}

impl Stance {
    pub fn owns(self, verb: Form) -> bool {
        self.asserts()
            && match self.doer {
                Doer::Speaker => true,
                Doer::SpeakerIs => verb == Form::Continuous,
                Doer::Open => verb == Form::Imperative,
                Doer::Listener | Doer::Other => false,
            }
    }

    pub fn asserts(self) -> bool {
        !self.is_unreal && !self.is_reported
    }

    pub fn advance(&mut self, role: Role) {
        use Doer::{Listener, Open, Other, Speaker, SpeakerIs};
        let before = *self;
        self.doer = match (role, before.doer) {
            (Role::FullStop, _) => return *self = Self::default(),
            (Role::Comma, Open) => Open,
            (Role::Comma, _) if before.is_preamble || (before.is_own && !before.is_negative) => Open,
            (Role::Colon, _) if !before.is_negative => Open,
            (Role::Speaker, _) | (Role::Urging, Listener) | (Role::Method, Open) => Speaker,
            (Role::Listener, Speaker) => Speaker,
            (Role::Listener, _) => Listener,
            (Role::Be, Speaker | SpeakerIs) => SpeakerIs,
            (Role::Urging | Role::Auxiliary | Role::Infinitive, Speaker | SpeakerIs) => Speaker,
            (Role::Infinitive, Open | Listener) if before.is_own => Speaker,
            (Role::Auxiliary | Role::Infinitive, Open) => Open,
            (Role::Joiner | Role::Infinitive, Other) if before.is_own => Speaker,
            (Role::Contrast, Other) if before.is_negative && !before.is_unreal => Open,
            (Role::Filler | Role::Joiner | Role::Contrast, doer) => doer,
            _ => Other,
        };
        match role {
            Role::Comma | Role::Colon => (self.is_unreal, self.is_preamble) = (false, false),
            Role::Contrast if before.doer == Other => self.is_unreal = false,
            Role::Speaker => self.is_own = true,
            Role::Negation => (self.is_unreal, self.is_negative, self.is_own) = (true, true, false),
            Role::Condition => (self.is_unreal, self.is_preamble, self.is_own) = (true, true, false),
            Role::Preamble | Role::Infinitive if before.doer == Open => self.is_preamble = true,
            Role::Report => self.is_reported = true,
            Role::Relative | Role::Method => self.is_own = false,
            _ => {}
        }
    }
}
