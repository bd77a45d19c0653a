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
    Let,
    Us,
    My,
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
    /// After "let", which proposes something only if "me" or "us" follows.
    Let,
    /// After "my", which leads to a deed only by way of "plan" or "goal".
    Mine,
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
    /// The speaker is the clause's subject, and so of a verb that "and" adds.
    is_own: bool,
    /// The speaker has stated a plan, so a verb that "to" adds is its purpose.
    has_plan: bool,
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
                Doer::Listener | Doer::Let | Doer::Mine | Doer::Other => false,
            }
    }

    pub fn asserts(self) -> bool {
        !self.is_unreal && !self.is_reported
    }

    pub fn advance(&mut self, role: Role) {
        if role == Role::FullStop {
            *self = Self::default();
            return;
        }
        let before = self.doer;
        self.doer = self.doer_after(role);
        match role {
            Role::Comma | Role::Colon => (self.is_unreal, self.is_preamble) = (false, false),
            Role::Contrast if before == Doer::Other => self.is_unreal = false,
            Role::Speaker => (self.is_own, self.has_plan) = (true, false),
            Role::Us | Role::Urging if self.doer == Doer::Speaker => (self.is_own, self.has_plan) = (true, true),
            // In "I will report the attempt to steal it", the attempt is someone else's.
            Role::Auxiliary => self.has_plan &= before != Doer::Other,
            Role::Negation => (self.is_unreal, self.is_negative, self.is_own) = (true, true, false),
            Role::Condition => (self.is_unreal, self.is_preamble, self.is_own) = (true, true, false),
            Role::Preamble | Role::Infinitive if before == Doer::Open => self.is_preamble = true,
            Role::Report => self.is_reported = true,
            Role::Relative | Role::Method => self.is_own = false,
            _ => {}
        }
    }

    fn doer_after(self, role: Role) -> Doer {
        use Doer::{Let, Listener, Mine, Open, Other, Speaker, SpeakerIs};
        match (role, self.doer) {
            (Role::Comma, _) if self.is_preamble || (self.is_own && !self.is_negative) => Open,
            (Role::Colon, _) if !self.is_negative => Open,
            (Role::Contrast, Other) if self.is_negative && !self.is_unreal => Open,
            (Role::Comma | Role::Auxiliary | Role::Us | Role::Infinitive, Open) => Open,
            (Role::Speaker, _) | (Role::Us, Let) | (Role::Urging, Listener) | (Role::Listener, Speaker) => Speaker,
            (Role::Urging | Role::Auxiliary | Role::Us | Role::Infinitive, Speaker | SpeakerIs) => Speaker,
            (Role::Method, doer) if doer == Open || self.is_own || self.is_preamble => Speaker,
            (Role::Joiner, Other) if self.is_own => Speaker,
            (Role::Infinitive, Other) if self.is_own && self.has_plan => Speaker,
            (Role::Be, Speaker | SpeakerIs) => SpeakerIs,
            (Role::Listener, _) => Listener,
            (Role::Let, _) => Let,
            (Role::My, _) => Mine,
            (Role::Auxiliary, Mine) => Speaker,
            (Role::Filler | Role::Joiner | Role::Contrast, doer) => doer,
            _ => Other,
        }
    }
}
