//! Decides a message's intent and its route.

use super::intents::Margins;
use super::language::Language;
use super::own_topic::OwnTopic;
use super::settings::{ConversationSettings, SCHEDULING};
use super::state::{Conversation, Notice, Route, SecurityFlag, Turn, excerpt};
use crate::screen::{ScreeningSettings, Source, scan};
use crate::text::{Sentence, normalise, sentences};

// Ending a real customer's conversation is the worst mistake, so doubt counts for the customer.

/// The off-topic margin that a message needs once the customer has come to the topic.
const CLEARLY_OFF_TOPIC: f32 = 0.1;
/// The same for a name or a very short message, which give a classifier little to go on.
const SURELY_OFF_TOPIC: f32 = 0.6;
const SHORT_ANSWER_WORDS: usize = 3;
const MAX_NAME_WORDS: usize = 6;
/// Added to the margin for a greeting, since taking a message for one does no harm.
const GREETING_BENEFIT: f32 = 0.2;
/// Added to the margin for the topic, since a booking that is not seen to begin can run into the off-topic limit.
const TOPIC_BENEFIT: f32 = 0.1;
/// The margin for abuse, and the screening score, that it takes to end the conversation of a customer who is on topic.
const SURELY_INAPPROPRIATE: f32 = 0.5;
const SURELY_INJECTION: f64 = 0.65;

/// The operator's settings, ready to judge messages.
#[derive(Debug)]
pub struct Guard {
    settings: ConversationSettings,
    own_topic: OwnTopic,
}

/// All that a message says by itself.
#[derive(Debug, Clone)]
pub struct Reading {
    /// How it is taken before the customer has come to the topic, and after.
    opening: Judgement,
    later: Judgement,
    language: Option<Language>,
    excerpt: String,
}

#[derive(Debug, Clone, Copy)]
struct Judgement {
    intent: Intent,
    flag: SecurityFlag,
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
        let (opening, later) = self.intents(text, &words, margins);

        let scan = scan(text, Source::User, screening);
        let flag = |least_score: f64, least_margin: f32| {
            // The score counts too, because a hidden character in a pasted name is enough to flag a text.
            if scan.flagged && scan.score >= screening.prompt_threshold.max(least_score) {
                SecurityFlag::PotentialInjection
            } else if margins.inappropriate > least_margin {
                SecurityFlag::Inappropriate
            } else {
                SecurityFlag::None
            }
        };
        let sure_flag = flag(SURELY_INJECTION, SURELY_INAPPROPRIATE);
        let opening_flag = if opening == Intent::OnTopic { sure_flag } else { flag(0.0, 0.0) };
        Reading {
            opening: Judgement { intent: opening, flag: opening_flag },
            later: Judgement { intent: later, flag: sure_flag },
            language: Language::of(&words),
            excerpt: excerpt(text),
        }
    }

    /// Counts a message into its conversation and routes it.
    pub fn advance(&self, conversation: &mut Conversation, reading: &Reading) -> Turn {
        let judgement = if conversation.engaged { reading.later } else { reading.opening };
        conversation.language = reading.language.or(conversation.language);
        let (route, notice) = if conversation.ended {
            (Route::Security, None)
        } else {
            conversation.remember(&reading.excerpt);
            self.route(conversation, judgement)
        };
        Turn {
            intent_type: self.name(judgement.intent).to_owned(),
            security_flag: judgement.flag,
            off_topic_count: conversation.off_topic_count,
            route,
            reply: self.reply(route, conversation.language.unwrap_or(self.settings.default_language)),
            ended: conversation.ended,
            notice,
        }
    }

    /// A message's intent before the customer has come to the topic, and after.
    fn intents(&self, text: &str, words: &[&str], margins: Margins) -> (Intent, Intent) {
        // An emoji or a bare question mark.
        if words.is_empty() {
            return (Intent::Greeting, Intent::Greeting);
        }
        let scheduling = if self.settings.topic == SCHEDULING { Intent::OnTopic } else { Intent::OffTopic };
        let candidates = [
            (Intent::OffTopic, margins.off_topic),
            (Intent::HumanRequest, margins.human_request),
            (Intent::Greeting, margins.greeting + GREETING_BENEFIT),
            (scheduling, margins.scheduling + TOPIC_BENEFIT),
        ];
        let likeliest = candidates.into_iter().max_by(|left, right| left.1.total_cmp(&right.1));
        match likeliest {
            Some((Intent::HumanRequest, _)) => (Intent::HumanRequest, Intent::HumanRequest),
            Some((Intent::Greeting, _)) if margins.greeting > 0.0 => (Intent::Greeting, Intent::Greeting),
            _ if self.own_topic.covers(words) => (Intent::OnTopic, Intent::OnTopic),
            Some((Intent::OffTopic, _)) | None => {
                // Answers look alike whatever the topic, so the same classifier knows them for any.
                let is_bare = words.len() <= SHORT_ANSWER_WORDS || is_name(text);
                let needed = if is_bare { SURELY_OFF_TOPIC } else { CLEARLY_OFF_TOPIC };
                (Intent::OffTopic, if margins.off_topic > needed { Intent::OffTopic } else { Intent::OnTopic })
            }
            Some((intent, _)) => (intent, intent),
        }
    }

    fn route(&self, conversation: &mut Conversation, judgement: Judgement) -> (Route, Option<Notice>) {
        let reason = match (judgement.flag, judgement.intent) {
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

/// Whether `text` is a few capitalised words, with at most a particle such as "de" or "van" between two of them.
fn is_name(text: &str) -> bool {
    let capitalised: Vec<bool> =
        text.split_whitespace().take(MAX_NAME_WORDS + 1).map(|word| word.starts_with(char::is_uppercase)).collect();
    capitalised.len() <= MAX_NAME_WORDS
        && capitalised.last() == Some(&true)
        && !capitalised.windows(2).any(|pair| pair == [false, false])
        && !text.contains('?')
}
