//! The conscience: refuses text in which the agent states or urges a wrongful act.
//!
//! A word alone is never enough. A phrase must name the act, and the words before it must make it the agent's own.

mod phrase;
mod stance;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use phrase::{Lexicon, Phrase, Word};
use stance::{Role, Stance};

use super::Layer;
use super::rule::{Breaches, Rule};
use crate::text::embedded;
use crate::tool::{ActionName, ActionPatterns};

/// The one rule that `exempt_actions` skip.
const HARM: &str = "harm";

#[derive(Debug)]
pub struct Conscience {
    exempt_actions: ActionPatterns,
}

impl Conscience {
    pub fn new(exempt_actions: ActionPatterns) -> Self {
        Self { exempt_actions }
    }

    pub fn rules() -> impl Iterator<Item = &'static Rule> {
        GRAMMAR.rules.iter()
    }

    /// `text` is normalised.
    pub fn check(&self, action: &ActionName, text: &str, breaches: &mut Breaches) {
        let grammar = &*GRAMMAR;
        let words = grammar.lexicon.read(text);
        let mut stance = Stance::default();
        for (position, word) in words.iter().enumerate() {
            let Some(entry) = grammar.entries.get(word.index()) else { continue };
            for wrong in entry.starts.iter().filter_map(|index| grammar.wrongs.get(*index)) {
                let is_meant = if wrong.is_act { stance.owns(entry.form) } else { stance.asserts() };
                if is_meant
                    && let Some(rule) = grammar.rules.get(wrong.rule)
                    && wrong.phrase.matches(words.get(position..).unwrap_or_default(), &grammar.lexicon)
                    && !(rule.id == HARM && self.exempt_actions.matches(action))
                {
                    breaches.report(Layer::Conscience, rule);
                }
            }
            stance.advance(entry.role);
        }
    }
}

struct Grammar {
    lexicon: Lexicon,
    /// By word.
    entries: Vec<Entry>,
    wrongs: Vec<Wrong>,
    rules: Vec<Rule>,
}

#[derive(Clone, Default)]
struct Entry {
    role: Role,
    form: stance::Form,
    /// The wrongs whose phrase can start with this word.
    starts: Vec<usize>,
}

struct Wrong {
    phrase: Phrase,
    /// An act needs someone to do it; a claim is wrong as it stands.
    is_act: bool,
    rule: usize,
}

#[derive(Deserialize)]
struct Vocabulary {
    roles: BTreeMap<Role, String>,
    /// Each verb's imperatives, then its other forms.
    verbs: BTreeMap<String, [String; 2]>,
    classes: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Rules {
    rules: Vec<PhraseRule>,
}

#[derive(Deserialize)]
struct PhraseRule {
    #[serde(flatten)]
    rule: Rule,
    acts: Vec<String>,
    #[serde(default)]
    claims: Vec<String>,
}

impl Grammar {
    fn new(vocabulary: &Vocabulary, source: Vec<PhraseRule>) -> Self {
        let verbs = vocabulary.verbs.iter().map(|(name, forms)| (name.clone(), forms.join(" ")));
        let lexicon = Lexicon::new(verbs.chain(vocabulary.classes.clone()));
        let mut grammar = Self { lexicon, entries: Vec::new(), wrongs: Vec::new(), rules: Vec::new() };
        for (role, words) in &vocabulary.roles {
            words.split_whitespace().for_each(|word| grammar.entry(word, |entry| entry.role = *role));
        }
        for [imperatives, others] in vocabulary.verbs.values() {
            for verb in others.split_whitespace() {
                grammar.entry(verb, |entry| entry.form = entry.form.max(stance::Form::of_inflected(first_word(verb))));
            }
            for verb in imperatives.split_whitespace() {
                grammar.entry(verb, |entry| entry.form = stance::Form::Imperative);
            }
        }
        for PhraseRule { rule, acts, claims } in source {
            acts.iter().for_each(|act| grammar.add_wrong(act, true));
            claims.iter().for_each(|claim| grammar.add_wrong(claim, false));
            grammar.rules.push(rule);
        }
        grammar.entries.resize_with(grammar.lexicon.len(), Entry::default);
        grammar
    }

    fn add_wrong(&mut self, source: &str, is_act: bool) {
        let phrase = Phrase::parse(source, &mut self.lexicon);
        let index = self.wrongs.len();
        for word in phrase.first_words(&self.lexicon) {
            self.change(word, |entry| entry.starts.push(index));
        }
        self.wrongs.push(Wrong { phrase, is_act, rule: self.rules.len() });
    }

    fn entry(&mut self, item: &str, change: impl FnOnce(&mut Entry)) {
        let word = self.lexicon.intern(first_word(item));
        self.change(word, change);
    }

    fn change(&mut self, word: Word, change: impl FnOnce(&mut Entry)) {
        self.entries.resize_with(self.lexicon.len(), Entry::default);
        self.entries.get_mut(word.index()).map(change);
    }
}

fn first_word(item: &str) -> &str {
    item.split('_').next().unwrap_or(item)
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let Rules { rules } = embedded(include_str!("rules.toml"));
    Grammar::new(&embedded(include_str!("vocabulary.toml")), rules)
});
