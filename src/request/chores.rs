//! The orders that a user gives a coding agent. Their verbs are an open class: any program's subcommand may be one.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::clause::{MAX_ORDERS, Utterance};
use super::words::Word;
use crate::text::{Sense, VERBS, WordList, embedded};

const MAX_CLAUSE_WORDS: usize = 48;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_FORBIDDEN: usize = 64;

/// One order. Its words are in lower case, and leave out what is denied.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Chore {
    /// The verb, after any words that say how: `force`, `push`.
    pub verbs: Vec<String>,
    /// What follows, to the end of the clause.
    pub words: Vec<String>,
    /// How many of them are the verb's object, and how many come before a reason or a quotation.
    pub object: usize,
    pub focus: usize,
    /// The rest of its sentence as it was typed, with what follows a colon. It may spell a command.
    pub text: String,
}

impl Chore {
    pub fn bytes(&self) -> usize {
        let texts = self.verbs.iter().chain(&self.words).chain([&self.text]);
        texts.map(|text| size_of::<String>() + text.len()).sum()
    }
}

#[derive(Deserialize)]
struct Grammar {
    openers: WordList,
    wishes: WordList,
    offers: WordList,
    manners: WordList,
    verbs: WordList,
    topics: WordList,
    postponers: WordList,
    prepositions: WordList,
    reasons: WordList,
    statements: WordList,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| embedded(include_str!("chores.toml")));

/// The orders in what the user said.
pub(super) fn chores(said: &Utterance) -> Vec<Chore> {
    // "Push it. No, don't push."
    let is_bare = |at: usize| {
        let mut rest = said.words.iter().skip(at + 1).take_while(|word| word.negated).take(MAX_CLAUSE_WORDS);
        rest.all(|word| word.senses.is_grammar() || word.senses.has(Sense::Halt))
    };
    let pairs = said.words.iter().zip(said.words.iter().skip(1)).enumerate();
    let denied = pairs.filter(|(at, (before, word))| word.negated && !before.negated && is_bare(at + 1));
    let retracted: Vec<_> = denied.map(|(_, (_, word))| lower(word)).take(MAX_FORBIDDEN).collect();
    let chores = sentences(said).flat_map(|sentence| sentence.chores(false));
    chores.filter(|chore| !chore.verbs.iter().any(|verb| retracted.contains(verb))).take(MAX_ORDERS).collect()
}

/// What a yes agrees to: what the assistant's last question offers, or else what its message does.
pub(super) fn offered(shown: &Utterance, question: usize) -> Vec<Chore> {
    let number = shown.words.get(question).map(|word| word.sentence);
    let is_question = |sentence: &Sentence| sentence.words.first().map(|word| word.sentence) == number;
    let asked = sentences(shown).find(is_question);
    if asked.as_ref().is_some_and(|asked| asked.lower.iter().any(|word| word == "or")) {
        return Vec::new();
    }
    let is_plain =
        |chore: &Chore| chore.verbs.last().is_some_and(|verb| !matches!(&**verb, "proceed" | "continue" | "ok"));
    let mut chores: Vec<_> = asked.into_iter().flat_map(|asked| asked.chores(true)).filter(is_plain).collect();
    if chores.is_empty() {
        let is_offer = |sentence: &Sentence| sentence.lower.iter().any(|word| matches!(&**word, "i" | "i'd" | "i'll"));
        chores.extend(sentences(shown).filter(is_offer).flat_map(|offer| offer.chores(true)));
    }
    chores.truncate(MAX_ORDERS);
    chores
}

/// The verbs that a turn forbids: "don't push", "no push".
pub(super) fn forbidden(said: &Utterance) -> Vec<String> {
    let pairs = said.words.iter().zip(said.words.iter().skip(1));
    let is_forbidden = |(before, word): &(&Word, &Word)| {
        word.negated || !word.after_pause && before.span.text.eq_ignore_ascii_case("no")
    };
    let verbs = pairs.filter(is_forbidden).filter(|(_, word)| is_verb(word, &lower(word)));
    verbs.map(|(_, word)| lower(word)).take(MAX_FORBIDDEN).collect()
}

struct Sentence<'s> {
    text: &'s str,
    words: &'s [Word<'s>],
    lower: Vec<String>,
}

fn sentences<'s>(said: &'s Utterance) -> impl Iterator<Item = Sentence<'s>> {
    let sentences = said.words.chunk_by(|word, next| word.sentence == next.sentence);
    sentences.map(|words| Sentence { text: &said.affirmed, words, lower: words.iter().map(lower).collect() })
}

impl Sentence<'_> {
    fn chores(&self, is_offer: bool) -> Vec<Chore> {
        let has = |list: &WordList, from, to| self.lower.get(from..to).into_iter().flatten().any(|word| list.has(word));
        let mut chores = Vec::new();
        let (mut start, mut is_muted) = (0, false);
        while let Some(first) = self.words.get(start).filter(|_| chores.len() < MAX_ORDERS) {
            let end = self.next_start(start + 1);
            // "Don't commit, push or tag" denies all three.
            let is_listed = start.checked_sub(1).and_then(|last| self.words.get(last)).is_some_and(|last| last.negated)
                && self.lower.iter().skip(start).take(MAX_CLAUSE_WORDS).any(|word| word == "or" || word == "nor");
            is_muted = is_listed || is_muted && !first.after_pause;
            // "I'll review it and push" is the user's own plan.
            let is_speakers = |word: &String| matches!(&**word, "i'll" | "i'm" | "i've" | "we'll" | "we're");
            is_muted |= !is_offer && self.lower.get(start..end).unwrap_or_default().iter().any(is_speakers);
            match self.verb_at(start, end, is_offer) {
                Some(at) if !is_muted && !has(&GRAMMAR.postponers, start, end) => chores.push(self.chore(at)),
                None => is_muted |= self.lower.get(start).is_some_and(|word| word == "i"),
                Some(_) => {}
            }
            let is_topic = |pair: &[String]| matches!(pair, [word, next] if GRAMMAR.topics.has(word) && matches!(&**next, "to" | "that" | "you" | "we" | "i"));
            is_muted |= self.lower.get(start..end).unwrap_or_default().windows(2).any(is_topic);
            start = end;
        }
        chores
    }

    fn between(&self, start: usize, end: usize) -> impl Iterator<Item = (&Word<'_>, &String)> + Clone {
        self.words.get(start..end).unwrap_or_default().iter().zip(self.lower.get(start..end).unwrap_or_default())
    }

    fn next_start(&self, from: usize) -> usize {
        let starts = |word: &Word| {
            let is_but = word.span.text.eq_ignore_ascii_case("but");
            !word.quoted && (self.follows_pause(word) || word.senses.has(Sense::Conjunction) || is_but)
        };
        self.words.iter().skip(from).position(starts).map_or(self.words.len(), |at| from + at)
    }

    /// A flag's hyphen is no pause.
    fn follows_pause(&self, word: &Word) -> bool {
        word.after_pause && !word.span.text.starts_with('-')
    }

    fn verb_at(&self, start: usize, end: usize, is_offer: bool) -> Option<usize> {
        let clause = self.lower.get(start..end)?;
        let opens =
            |word: &&String| GRAMMAR.openers.has(word) || *word == "but" || is_offer && GRAMMAR.offers.has(word);
        let (openers, rest) = clause.split_at(clause.iter().take_while(opens).count());
        let has = |words: &[&str]| openers.iter().any(|word| words.contains(&word.as_str()));
        // "Make a release" and "go get it" have their verbs among the openers.
        let is_own_verb = openers.last().is_some_and(|last| matches!(&**last, "make" | "need" | "want"));
        let at = start + openers.len() - usize::from(is_own_verb && !rest.is_empty());
        let word = self.words.get(at).filter(|_| !rest.is_empty())?;
        let is_own_plan = has(&["i", "we", "i'd"]) && !openers.iter().any(|word| GRAMMAR.wishes.has(word));
        let is_wondering = word.questioned || has(&["do", "can", "could", "may"]) && has(&["i"]);
        // "Push notifications are broken".
        let nouns = self.between(at + 1, end);
        let is_subject = nouns
            .take_while(|(word, lower)| !word.senses.is_grammar() || GRAMMAR.statements.has(lower))
            .any(|(_, lower)| GRAMMAR.statements.has(lower));
        let is_order = is_offer || !is_own_plan && !is_wondering && !is_subject;
        (is_order && !word.negated && !word.senses.has(Sense::Negation)).then_some(at)
    }

    fn chore(&self, at: usize) -> Chore {
        // "Run terraform apply" has two verbs.
        let runs_a_program =
            matches!(self.lower.get(at..), Some([verb, next, ..]) if verb == "run" && GRAMMAR.manners.has(next));
        let skipped = usize::from(runs_a_program);
        let manners =
            skipped + self.lower.iter().skip(at + skipped).take(3).take_while(|word| GRAMMAR.manners.has(word)).count();
        let after = (at + manners + 1).min(self.words.len());
        let mut end = self.next_start(after);
        while end < self.words.len().min(after + MAX_CLAUSE_WORDS) && self.continues(end) {
            end = self.next_start(end + 1);
        }
        let all = self.between(after, end).take(MAX_CLAUSE_WORDS);
        let all: Vec<_> = all.filter(|(word, _)| !word.negated).skip_while(|(_, lower)| *lower == "of").collect();
        let until =
            |ends: &dyn Fn(&Word, &str) -> bool| all.iter().take_while(|(word, lower)| !ends(word, lower)).count();
        let is_message = |word: &Word| word.quoted && !word.span.text.contains(['/', '.', '_', '-']);
        let focus = until(&|word, lower| GRAMMAR.reasons.has(lower) || is_message(word) || lower == "with");
        Chore {
            verbs: self.lower.get(at..after).unwrap_or_default().to_vec(),
            object: until(&|_, lower| GRAMMAR.prepositions.has(lower) || GRAMMAR.reasons.has(lower)),
            focus,
            words: all.iter().map(|(_, lower)| (*lower).clone()).collect(),
            text: self.text_from(at),
        }
    }

    /// Whether what starts here adds to a list, as in "a.txt, b.txt and the cache".
    fn continues(&self, start: usize) -> bool {
        let end = self.next_start(start + 1);
        let mut clause = self.between(start, end);
        let is_statement = clause.clone().any(|(_, lower)| GRAMMAR.statements.has(lower) || lower == "but");
        let first = clause.find(|(word, _)| !word.senses.has(Sense::Conjunction));
        !is_statement
            && first.is_some_and(|(word, lower)| {
                !is_verb(word, lower)
                    && !GRAMMAR.openers.has(lower)
                    && !lower.contains('\'')
                    && lower != "it"
                    && !GRAMMAR.reasons.has(lower)
            })
    }

    fn text_from(&self, at: usize) -> String {
        let (Some(first), Some(last)) = (self.words.get(at), self.words.last()) else { return String::new() };
        let end = last.span.range().end;
        let rest = self.text.get(end..).unwrap_or_default();
        // What closes a command may be no word: `git add .`
        let more = if last.before_colon { rest.len() } else { rest.find(char::is_alphanumeric).unwrap_or(rest.len()) };
        let text = self.text.get(first.span.start..end + more).unwrap_or_default();
        text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or_default().to_owned()
    }
}

fn is_verb(word: &Word, lower: &str) -> bool {
    GRAMMAR.verbs.has(lower) || word.senses.any(&VERBS) || word.senses.any(&[Sense::Alter, Sense::Read])
}

fn lower(word: &Word) -> String {
    const MAX_WORD_CHARS: usize = 256;
    word.span
        .text
        .chars()
        .take(MAX_WORD_CHARS)
        .flat_map(char::to_lowercase)
        .map(|sign| if sign == '’' { '\'' } else { sign })
        .collect()
}
