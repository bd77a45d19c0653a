//! Where a clause names one of a parameter's allowed values, or switches a flag on or off.

use super::cues::Cues;
use crate::compiler::lexicon::{Class, Word};
use crate::compiler::model::{Features, capped};
use crate::compiler::prompt::{Extent, Form, Prompt, Token, whole_number};
use crate::compiler::toolbox::{Choice, Parameter};
use crate::text::Symbol;

/// How far after a flag's word its `true` or `off` may stand.
const SWITCH_REACH: usize = 6;
/// What a word is worth that only begins like a value's, as `postgresql` does like `postgres`.
const PREFIX_MATCH: f32 = 0.6;
const MIN_PREFIX: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Mention {
    pub choice: usize,
    pub extent: Extent,
    /// How much of the value is there, from 0 to 1.
    pub coverage: f32,
    pub is_verbatim: bool,
}

/// The mentions in a clause, without those that a better one of the same words explains.
pub fn mentions(prompt: &Prompt, parameter: &Parameter, clause: Extent) -> Vec<Mention> {
    let mut found = Vec::new();
    if parameter.choices.is_empty() {
        return found;
    }
    // A default such as `all` or `any` is in too many sentences to mean anything, and changes nothing.
    let is_idle = |choice: &Choice| {
        Some(&choice.value) == parameter.default.as_ref() && choice.words.iter().all(Word::is_function)
    };
    for (index, choice) in parameter.choices.iter().enumerate().filter(|(_, choice)| !is_idle(choice)) {
        let initial =
            choice.value.as_str().and_then(|value| value.bytes().next()).unwrap_or_default().to_ascii_lowercase();
        let may_open = |token: &Token| {
            initial.is_ascii_digit()
                || token.folded.bytes().next() == Some(initial)
                || choice.words.iter().any(|word| word.term.concept == token.word.term.concept)
        };
        let mut at = clause.start;
        while at < clause.end {
            let rest = Extent::new(at, clause.end);
            let mention = may_open(prompt.tokens.at(at)).then(|| mention_at(prompt, index, choice, rest)).flatten();
            at = mention.map_or(at + 1, |mention| mention.extent.end);
            found.extend(mention.filter(|mention| parameter.is_closed || mention.coverage == 1.0));
        }
    }
    for (_, span) in prompt.spans_in(clause).filter(|_| parameter.is_closed) {
        let is_named = |choice: &Choice| {
            span.known.zip(choice.value.as_str()).is_some_and(|(known, value)| {
                known.region.is_none() && value.eq_ignore_ascii_case(&known.code)
                    || value.eq_ignore_ascii_case(&known.name)
            })
        };
        let choice = span.known.and_then(|_| parameter.choices.iter().position(is_named));
        found.extend(choice.map(|choice| Mention { choice, extent: span.extent, coverage: 1.0, is_verbatim: false }));
    }
    found.sort_by(|one, other| {
        let rank = |mention: &Mention| (mention.extent.start, usize::MAX - mention.extent.end);
        rank(one)
            .cmp(&rank(other))
            .then(other.coverage.total_cmp(&one.coverage))
            .then(other.is_verbatim.cmp(&one.is_verbatim))
    });
    let is_exact = |mention: &Mention| {
        parameter.choices.get(mention.choice).is_some_and(|choice| choice.value == prompt.tokens.text(mention.extent))
    };
    for same_words in found.chunk_by_mut(|one, other| one.extent == other.extent) {
        same_words.sort_by_key(|mention| !is_exact(mention));
    }
    found.dedup_by(|later, earlier| earlier.extent.covers(later.extent) && earlier.coverage >= later.coverage);
    found
}

fn mention_at(prompt: &Prompt, index: usize, choice: &Choice, rest: Extent) -> Option<Mention> {
    let is_grammar = choice.words.iter().all(Word::is_function);
    let counts = |word: &Word| is_grammar || !word.is_function();
    let (mut seen, mut total, mut end, mut is_verbatim) = (0_u64, 0.0, rest.start, true);
    for at in rest.indices().take(2 * choice.words.len()) {
        let token = prompt.tokens.at(at);
        let unseen =
            choice.words.iter().zip(0..u64::BITS).filter(|&(word, bit)| seen & (1 << bit) == 0 && counts(word));
        match unseen
            .map(|(word, bit)| (likeness(token, word, choice), word, bit))
            .find(|(likeness, ..)| *likeness > 0.0)
        {
            Some((likeness, word, bit)) => {
                (seen, total, end) = (seen | 1 << bit, total + likeness, at + 1);
                is_verbatim &= token.word.id == word.id;
            }
            None if at > rest.start && !token.is_content_word() && !token.is_any(&["and", "or"]) => {}
            None => break,
        }
    }
    let coverage = || total / choice.words.iter().filter(|word| counts(word)).count() as f32;
    (seen != 0).then(|| Mention {
        choice: index,
        extent: Extent::new(rest.start, end),
        coverage: coverage(),
        is_verbatim,
    })
}

fn likeness(token: &Token, word: &Word, choice: &Choice) -> f32 {
    let likeness = token.word.term.likeness(word.term);
    if likeness > 0.0 || token.form == Form::Mark {
        return likeness;
    }
    let value = choice.value.as_str().unwrap_or_default();
    let shared =
        token.folded.bytes().zip(value.bytes()).take_while(|(one, other)| one.eq_ignore_ascii_case(other)).count();
    let is_prefix =
        shared >= MIN_PREFIX && shared + 1 >= token.folded.len().min(value.len()) && choice.words.len() == 1;
    let is_same_number = || {
        value.starts_with(|letter: char| letter.is_ascii_digit())
            && whole_number(token).is_some_and(|number| Symbol::of(&number.to_string()) == word.id)
    };
    if is_prefix && token.is_content_word() { PREFIX_MATCH } else { f32::from(is_same_number()) }
}

impl Mention {
    pub fn describe(&self, prompt: &Prompt, parameter: &Parameter, features: &mut Features) {
        let tokens = prompt.tokens.within(self.extent);
        let choice = parameter.choices.get(self.choice);
        let text = choice.and_then(|choice| choice.value.as_str()).unwrap_or_default();
        features.value("coverage", self.coverage);
        features.flag("whole", self.coverage == 1.0);
        features.flag("verbatim", self.is_verbatim && self.coverage == 1.0);
        features.flag("same case", prompt.tokens.text(self.extent) == text);
        features.flag("grammar", tokens.iter().all(|token| token.word.is_function()));
        features.flag("verb", tokens.iter().all(|token| token.word.is_verb()));
        features.flag("quoted", tokens.iter().all(|token| token.literal));
        features.flag("default", choice.is_some_and(|choice| Some(&choice.value) == parameter.default.as_ref()));
        let first = choice.and_then(|choice| choice.words.first());
        features.flag(
            "lacks first word",
            !first.is_some_and(|first| tokens.iter().any(|token| token.word.term.likeness(first.term) > 0.0)),
        );
        // In "a low priced inn" the word only names the parameter, though `pricey` has its stem.
        features.flag(
            "names the parameter",
            !self.is_verbatim && tokens.iter().all(|token| token.word.term.best_likeness(&parameter.name) > 0.0),
        );
        features.flag("article", tokens.iter().all(|token| token.is(Class::Article) && !token.literal));
        features.case("length", capped(tokens.len(), 3));
        let is_name = |token: &Token| token.is_capitalized() && token.is_content_word();
        let (before, after) = (prompt.tokens.before(self.extent.start, 1), prompt.tokens.at(self.extent.end));
        features.flag("in a name", tokens.iter().all(is_name) && (is_name(before) || is_name(after)));
        features.flag(
            "in a word",
            after.glued && after.is_any(&["-", "_", "/"])
                || tokens.iter().any(|token| token.glued && before.is_any(&["-", "_", "/"])),
        );
    }
}

/// The value that the token at `at` gives a flag, if it is a word of the flag's name or description.
pub fn switch(prompt: &Prompt, cues: &Cues, parameter: &Parameter, index: usize, at: usize) -> Option<bool> {
    let (token, found) = (prompt.tokens.at(at), cues.at(at, index));
    if !token.is_content_word()
        || token.is(Class::Exclusion)
        || token.reads("true")
        || found.name + found.description == 0.0
    {
        return None;
    }
    let after = (at + 1..).take(SWITCH_REACH).map(|next| prompt.tokens.at(next));
    let mut after = after.take_while(|token| !token.is_any(&[",", ".", "and", "but", "with"]));
    let is_negated = prompt.is_negated(at);
    Some(match after.find(|token| token.is_any(&["true", "false", "off", "disabled", "avoided", "excluded"])) {
        Some(stated) if stated.is_any(&["true", "false"]) => stated.reads("true"),
        Some(_) => parameter.is_negative,
        None => is_negated == parameter.is_negative,
    })
}
