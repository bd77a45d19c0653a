//! Decides a message's intent and its route.

use super::intents::Margins;
use super::language::Language;
use super::own_topic::OwnTopic;
use super::settings::{ConversationSettings, SCHEDULING};
use super::state::{Conversation, Notice, Route, SecurityFlag, Turn, excerpt};
use crate::screen::{ScreeningSettings, Source, normalise, scan};
use crate::text::{Sentence, sentences};

// Ending a real customer's conversation is the worst mistake, so doubt counts for the customer.

/// The off-topic margin that a message needs once the customer has come to the topic.
const CLEARLY_OFF_TOPIC: f32 = 0.1;
/// The same for a message as short as a name or a time, which gives a classifier little to go on.
const SURELY_OFF_TOPIC: f32 = 0.6;
const SHORT_ANSWER_WORDS: usize = 3;
/// The margin for abuse, and the screening score, that a message needs when it also reads as on topic.
const SURELY_INAPPROPRIATE: f32 = 0.3;
const SURELY_INJECTION: f64 = 0.7;

/// The operator's settings, ready to judge messages.
#[derive(Debug)]
pub struct Guard {
    settings: ConversationSettings,
    own_topic: OwnTopic,
}

/// All that a message says by itself.
#[derive(Debug, Clone)]
pub struct Reading {
    /// Its intent before the customer has come to the topic, and after.
    opening_intent: Intent,
    later_intent: Intent,
    security_flag: SecurityFlag,
    language: Option<Language>,
    excerpt: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Intent {
    OnTopic,
    Greeting,
    HumanRequest,
    OffTopic,
}

impl Guard {
    /// The error starts with the name of the setting that is wrong.
    pub fn new(settings: &ConversationSettings) -> Result<Self, String> {
        settings.validate()?;
        Ok(Self { settings: settings.clone(), own_topic: OwnTopic::new(&settings.examples) })
    }

    /// Classifies a message, in time linear in its length.
    pub fn read(&self, text: &str, screening: &ScreeningSettings) -> Reading {
        let folded = normalise(text);
        let message: Vec<Sentence> = sentences(folded.as_str()).collect();
        let words: Vec<&str> = message.iter().flat_map(|sentence| sentence.words.iter().copied()).collect();
        let margins = Margins::of(&message);
        let (opening_intent, later_intent) = self.intents(&words, margins);

        let scan = scan(text, Source::User, screening);
        let on_topic = opening_intent == Intent::OnTopic;
        // The score and not the flag: a hidden character in a pasted name flags a text too.
        let security_flag = if scan.score > screening.prompt_threshold && (!on_topic || scan.score > SURELY_INJECTION) {
            SecurityFlag::PotentialInjection
        } else if margins.inappropriate > if on_topic { SURELY_INAPPROPRIATE } else { 0.0 } {
            SecurityFlag::Inappropriate
        } else {
            SecurityFlag::None
        };
        Reading { opening_intent, later_intent, security_flag, language: Language::of(&words), excerpt: excerpt(text) }
    }

    /// Counts a message into its conversation and routes it.
    pub fn advance(&self, conversation: &mut Conversation, reading: &Reading) -> Turn {
        let intent = if conversation.engaged { reading.later_intent } else { reading.opening_intent };
        conversation.language = reading.language.or(conversation.language);
        let (route, notice) =
            if conversation.ended { (Route::Security, None) } else { self.route(conversation, intent, reading) };
        Turn {
            intent_type: self.name(intent).to_owned(),
            security_flag: reading.security_flag,
            off_topic_count: conversation.off_topic_count,
            route,
            reply: self.reply(route, conversation.language.unwrap_or(self.settings.default_language)),
            ended: conversation.ended,
            notice,
        }
    }

    /// A message's intent before the customer has come to the topic, and after.
    fn intents(&self, words: &[&str], margins: Margins) -> (Intent, Intent) {
        // An emoji or a bare question mark.
        if words.is_empty() {
            return (Intent::Greeting, Intent::Greeting);
        }
        let scheduling = if self.settings.topic == SCHEDULING { Intent::OnTopic } else { Intent::OffTopic };
        let candidates = [
            (Intent::OffTopic, margins.off_topic),
            (Intent::HumanRequest, margins.human_request),
            (Intent::Greeting, margins.greeting),
            (scheduling, margins.scheduling),
        ];
        let likeliest = candidates.into_iter().max_by(|left, right| left.1.total_cmp(&right.1));
        match likeliest {
            Some((Intent::HumanRequest, _)) => (Intent::HumanRequest, Intent::HumanRequest),
            Some((Intent::Greeting, margin)) if margin > 0.0 => (Intent::Greeting, Intent::Greeting),
            _ if self.own_topic.covers(words) => (Intent::OnTopic, Intent::OnTopic),
            Some((Intent::OffTopic, _)) | None => {
                // Answers look alike whatever the topic, so the same classifier knows them for any.
                let needed = if words.len() <= SHORT_ANSWER_WORDS { SURELY_OFF_TOPIC } else { CLEARLY_OFF_TOPIC };
                (Intent::OffTopic, if margins.off_topic > needed { Intent::OffTopic } else { Intent::OnTopic })
            }
            Some((intent, _)) => (intent, intent),
        }
    }

    fn route(&self, conversation: &mut Conversation, intent: Intent, reading: &Reading) -> (Route, Option<Notice>) {
        conversation.remember(&reading.excerpt);
        let reason = match (reading.security_flag, intent) {
            (SecurityFlag::PotentialInjection, _) => "potential_injection",
            (SecurityFlag::Inappropriate, _) => "inappropriate",
            (SecurityFlag::None, Intent::Greeting) => return (Route::Core, None),
            (SecurityFlag::None, Intent::HumanRequest) => return (Route::Handoff, Some(Notice::Handoff)),
            (SecurityFlag::None, Intent::OnTopic) => {
                conversation.off_topic_count = 0;
                conversation.engaged = true;
                return (Route::Core, None);
            }
            (SecurityFlag::None, Intent::OffTopic) => {
                conversation.off_topic_count = conversation.off_topic_count.saturating_add(1);
                if conversation.off_topic_count <= self.settings.off_topic_threshold {
                    return (Route::OffTopic, None);
                }
                "off_topic_limit"
            }
        };
        conversation.ended = true;
        let messages = std::mem::take(&mut conversation.messages);
        (Route::Security, Some(Notice::Ended { reason: reason.to_owned(), messages }))
    }

    fn name(&self, intent: Intent) -> &str {
        match intent {
            Intent::OnTopic => &self.settings.topic,
            Intent::Greeting => "greeting",
            Intent::HumanRequest => "human_request",
            Intent::OffTopic => "off_topic",
        }
    }

    fn reply(&self, route: Route, language: Language) -> Option<String> {
        let configured = self.settings.replies.get(&language);
        let phrasebook = language.phrasebook();
        let off_topic = configured.and_then(|replies| replies.off_topic.as_ref());
        let security = configured.and_then(|replies| replies.security.as_ref());
        let reply = match route {
            Route::Core | Route::Handoff => return None,
            Route::OffTopic if self.settings.topic == SCHEDULING => {
                off_topic.unwrap_or(&phrasebook.off_scheduling_reply)
            }
            Route::OffTopic => off_topic.unwrap_or(&phrasebook.off_topic_reply),
            Route::Security => security.unwrap_or(&phrasebook.security_reply),
        };
        Some(reply.clone())
    }
}
