//! Tells which language a customer writes, and holds the built-in replies. The data is in `languages.toml`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize};

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static PHRASEBOOKS: LazyLock<Phrasebooks> =
    LazyLock::new(|| toml::from_str(include_str!("languages.toml")).expect("languages.toml is valid"));

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    En,
    Pt,
    Es,
}

#[derive(Deserialize)]
struct Phrasebooks {
    en: Phrasebook,
    pt: Phrasebook,
    es: Phrasebook,
}

#[derive(Deserialize)]
pub(super) struct Phrasebook {
    pub off_scheduling_reply: String,
    pub off_topic_reply: String,
    pub security_reply: String,
    /// Words that are frequent whatever the subject.
    #[serde(deserialize_with = "word_set")]
    common_words: BTreeSet<String>,
}

impl Language {
    const ALL: [Self; 3] = [Self::En, Self::Pt, Self::Es];

    /// The language with the most common words among normalised `words`, if there is just one.
    pub(super) fn of(words: &[&str]) -> Option<Self> {
        let mut counts = Self::ALL.map(|language| (words.iter().filter(|word| language.has(word)).count(), language));
        counts.sort_by_key(|(count, _)| Reverse(*count));
        let [(most, language), (next, _), _] = counts;
        (most > next).then_some(language)
    }

    pub(super) fn phrasebook(self) -> &'static Phrasebook {
        match self {
            Self::En => &PHRASEBOOKS.en,
            Self::Pt => &PHRASEBOOKS.pt,
            Self::Es => &PHRASEBOOKS.es,
        }
    }

    fn has(self, word: &str) -> bool {
        self.phrasebook().common_words.contains(word)
    }
}

/// Whether a normalised word says nothing about a message's subject.
pub(super) fn is_common(word: &str) -> bool {
    Language::ALL.into_iter().any(|language| language.has(word))
}

fn word_set<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    Ok(String::deserialize(deserializer)?.split_whitespace().map(str::to_owned).collect())
}
