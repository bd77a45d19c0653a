//! `approvals.actions`: the actions that need a human. Any entry matches by name, and a default one also by behaviour.

use serde::Deserialize;

use crate::text::{Sense, Senses, VERBS, WordList, embedded, name_words, plain, singular};
use crate::tool::{ActionName, ActionPatterns, Call, Effect, Operation, PatternError};

#[derive(Debug)]
pub(super) struct HighImpact {
    names: ActionPatterns,
    rows: Vec<Row>,
    has_deleting_files: bool,
}

#[derive(Debug, Deserialize)]
struct Row {
    entry: ActionName,
    effect: Option<Effect>,
    verbs: Option<WordList>,
    objects: Option<WordList>,
    #[cfg(test)]
    matches: String,
    #[cfg(test)]
    #[serde(default)]
    spares: String,
}

impl HighImpact {
    pub fn new(entries: &[String]) -> Result<Self, PatternError> {
        let has_entry = |entry: &ActionName| entries.iter().any(|listed| ActionName::new(listed) == *entry);
        Ok(Self {
            names: ActionPatterns::new(entries)?,
            rows: rows().into_iter().filter(|row| has_entry(&row.entry)).collect(),
            has_deleting_files: has_entry(&ActionName::new("DELETE_FILE")),
        })
    }

    pub fn lists(&self, call: &Call) -> bool {
        self.lists_by_name(call)
            || self.has_deleting_files && call.profile.operation == Operation::Delete
            || call.profile.effect != Effect::Read && self.has_behaviour_of(call)
    }

    pub fn lists_by_name(&self, call: &Call) -> bool {
        self.names.matches_on_any_server(call.spelling, call.action)
    }

    fn has_behaviour_of(&self, call: &Call) -> bool {
        let words: Vec<_> = name_words(call.name()).map(plain).collect();
        let is_verb = |word: &str| {
            let senses = Senses::of(word);
            (senses.any(&VERBS) || senses.has(Sense::Alter)) && !senses.has(Sense::AlsoNoun)
        };
        self.rows.iter().any(|row| {
            let leads = |verbs: &WordList| {
                words.iter().find(|word| verbs.has(word) || is_verb(word)).is_some_and(|word| verbs.has(word))
            };
            row.effect.is_none_or(|effect| effect == call.profile.effect)
                && row
                    .objects
                    .as_ref()
                    .is_none_or(|objects| words.iter().any(|word| objects.has(word) || objects.has(singular(word))))
                && row.verbs.as_ref().is_none_or(leads)
        })
    }
}

fn rows() -> Vec<Row> {
    #[derive(Deserialize)]
    struct File {
        row: Vec<Row>,
    }
    embedded::<File>(include_str!("high_impact.toml")).row
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn lists(entries: &[&str], name: &str) -> bool {
        let list = HighImpact::new(&entries.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
        list.lists(&Call::new(name, &ActionName::new(name), &Value::Null, None, None))
    }

    #[test]
    fn a_default_entry_matches_what_a_tool_does() {
        let rows = rows();
        let all: Vec<_> = rows.iter().map(|row| row.entry.as_str()).collect();
        for row in &rows {
            for name in row.matches.split(' ') {
                assert!(lists(&[row.entry.as_str()], name), "{name}");
                assert!(!lists(&["OTHER"], name), "{name}");
            }
            for name in row.spares.split_whitespace() {
                assert!(!lists(&all, name), "{name}");
            }
        }
    }

    #[test]
    fn a_glob_matches_on_any_server() {
        for (name, expected) in [("send_fax", true), ("office__sendFax", true), ("resend_fax", false)] {
            assert_eq!(lists(&["send_*"], name), expected, "{name}");
        }
    }

    #[test]
    fn an_entry_that_can_never_match_is_refused() {
        for entry in ["", "_", "^send_.+$", "deploy, restart", "send_[a-z]"] {
            assert!(HighImpact::new(&[entry.into()]).is_err(), "{entry}");
        }
    }
}
