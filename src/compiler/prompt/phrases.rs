//! Values that only their words mark: names, places, noun phrases, measures and free text.

use super::{Clause, Extent, Form, Kind, Token, Tokens, whole_number};
use crate::compiler::lexicon::{Class, Classes, Known, Topic};

/// A phrase of such words alone is no value.
const EMPTY: Classes = Classes::of(&[Class::Vague, Class::Anaphor]);
/// The longest part of a run of words that is offered apart from the whole run.
const MAX_PART: usize = 3;
const MAX_NAME_UNITS: usize = 10;
/// Free text is offered from this many places in a clause, each with this many endings.
const MAX_TEXT_STARTS: usize = 5;
const MAX_TEXT_ENDS: usize = 3;

/// Adds to `spans`. `units` are the clause's words, with each compound, quotation or date as one.
pub fn phrases(tokens: &Tokens, clause: &Clause, units: &[Unit], spans: &mut Vec<(Extent, Kind)>) {
    let mut phrases = Phrases { tokens, clause, units, roles: Vec::new() };
    phrases.roles = (0..units.len()).map(|at| phrases.role(at)).collect();
    for at in 0..units.len() {
        phrases.place(at, spans);
        phrases.names(at, spans);
        phrases.noun_phrases(at, spans);
        phrases.measures(at, spans);
    }
    phrases.free_texts(spans);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Part of a name.
    Proper,
    Common,
    Other,
}

/// One token, or several that do not come apart.
#[derive(Debug, Clone, Copy)]
pub struct Unit {
    pub extent: Extent,
    pub kind: Option<Kind>,
}

struct Phrases<'a> {
    tokens: &'a Tokens<'a>,
    clause: &'a Clause,
    units: &'a [Unit],
    roles: Vec<Role>,
}

impl Phrases<'_> {
    fn token(&self, at: usize) -> &Token<'_> {
        self.tokens.at(self.units.get(at).map_or(usize::MAX, |unit| unit.extent.start))
    }

    fn kind(&self, at: usize) -> Option<Kind> {
        self.units.get(at)?.kind
    }

    fn span(&self, kind: Kind, first: usize, end: usize) -> Option<(Extent, Kind)> {
        let (first, last) = (self.units.get(first)?, self.units.get(end.checked_sub(1)?)?);
        (first.extent.start < last.extent.end).then(|| (Extent::new(first.extent.start, last.extent.end), kind))
    }

    fn is_wordlike(&self, at: usize) -> bool {
        match self.kind(at) {
            None => self.token(at).form == Form::Word,
            Some(Kind::Number) => {
                self.token(at).is_capitalized()
                    || self.token(at).form == Form::Word && whole_number(self.token(at)).is_none()
            }
            Some(kind) => matches!(kind, Kind::Compound | Kind::Code),
        }
    }

    fn is_verb(&self, at: usize) -> bool {
        self.units.get(at).is_some_and(|unit| Some(unit.extent.start) == self.clause.verb && unit.kind.is_none())
    }

    fn role(&self, at: usize) -> Role {
        let token = self.token(at);
        let is_first = at <= 2 && (0..at).all(|earlier| self.token(earlier).form == Form::Mark);
        let is_grammar = token.word.is_function() && is_first || token.is_any(&["i", "i'm", "i'd", "i've", "i'll"]);
        match self.is_wordlike(at) && !self.is_verb(at) {
            true if token.is_capitalized() && !is_grammar => Role::Proper,
            true if self.kind(at).is_some()
                || !token.word.is_function() && !token.is_any(&["named", "called", "titled", "saying"]) =>
            {
                Role::Common
            }
            _ => Role::Other,
        }
    }

    fn is_proper(&self, at: usize) -> bool {
        self.roles.get(at) == Some(&Role::Proper)
    }

    fn is_content(&self, at: usize) -> bool {
        self.roles.get(at).is_some_and(|&role| role != Role::Other)
    }

    /// The end of the capitalised words that start at `at`, with their initials and numbers.
    fn name_end(&self, at: usize) -> usize {
        let continues = |&next: &usize| {
            let (token, previous) = (self.token(next), self.token(next.wrapping_sub(1)));
            let is_initial =
                token.reads(".") && previous.text.len() <= 2 && previous.is_capitalized() && self.is_proper(next + 1);
            let is_particle =
                matches!(token.text, "del" | "van" | "von" | "bin" | "di" | "le") && self.is_proper(next + 1);
            let is_shop = token.reads("'s") && !self.is_content(next + 1) && self.kind(next + 1).is_none();
            self.is_proper(next) || next > at && (is_initial || is_particle || is_shop)
        };
        at + (at..at + MAX_NAME_UNITS).take_while(continues).count()
    }

    fn starts_name(&self, at: usize) -> bool {
        self.is_proper(at) && !self.is_proper(at.wrapping_sub(1))
    }

    /// `Gulf Shores`, and with what joins it to the next name: `Bank of the West`, `Ana's Diner`, `Apollo 13`.
    fn names(&self, at: usize, spans: &mut Vec<(Extent, Kind)>) {
        if !self.starts_name(at) {
            return;
        }
        let mut end = self.name_end(at);
        spans.extend(self.span(Kind::Name, at, end));
        if self.token(end).reads("'s") || self.kind(end) == Some(Kind::Number) {
            spans.extend(self.span(Kind::Title, at, end + 1));
        }
        while end - at < MAX_NAME_UNITS {
            let joins = |&next: &usize| {
                self.token(next).is_any(&[
                    "of", "the", "and", "&", "'s", "in", "on", "a", "to", "for", "de", "da", "van", "von", "v", "vs",
                    ".", ":",
                ]) && !self.is_proper(next)
            };
            let next = end + (end..end + 2).take_while(joins).count();
            if next == end || !self.is_proper(next) {
                break;
            }
            end = self.name_end(next);
            spans.extend(self.span(Kind::Title, at, end));
        }
    }

    /// `Tupelo, MS`, and a street address with as many such parts as follow it.
    fn place(&self, at: usize, spans: &mut Vec<(Extent, Kind)>) {
        let is_street = self.token(at).form == Form::Numeral && self.is_proper(at + 1);
        let is_known = || self.is_content(at) && Known::find(self.token(at).text).is_some();
        if !(is_street || self.is_proper(at) || self.token(at + 1).reads(",") && is_known()) {
            return;
        }
        let mut end = self.name_end(at + usize::from(is_street)).max(at + 1);
        for _ in 0..if is_street { 4 } else { 2 } {
            let is_known = self.is_content(end + 1) && Known::find(self.token(end + 1).text).is_some();
            if !self.token(end).reads(",") || !(self.is_proper(end + 1) || is_known) {
                break;
            }
            end = self.name_end(end + 1).max(end + 2);
            end += usize::from(is_street && self.token(end).form == Form::Numeral);
            spans.extend(self.span(Kind::Place, at, end).filter(|_| !is_street));
        }
        spans.extend(self.span(Kind::Address, at, end).filter(|_| is_street && end > at + 2));
    }

    /// The short parts of a run of content words, the whole run, and the run with a following `of` phrase.
    fn noun_phrases(&self, at: usize, spans: &mut Vec<(Extent, Kind)>) {
        let run_end =
            |from: usize| from + (from..from + MAX_NAME_UNITS).take_while(|&next| self.is_content(next)).count();
        let end = run_end(at);
        let starts_run = !self.is_content(at.wrapping_sub(1));
        let ends = (at + 1..=end).filter(|&part| part - at <= MAX_PART || part == end && starts_run);
        let ends = ends.filter(|&part| {
            !(at..part).all(|word| self.token(word).word.classes.meets(EMPTY) && !self.is_proper(word))
        });
        spans.extend(ends.filter_map(|part| self.span(Kind::Phrase, at, part)));
        if end > at && end - at <= 2 && self.token(end).reads("of") {
            let next = end + 1 + usize::from(self.token(end + 1).reads("the"));
            spans.extend(self.span(Kind::Phrase, at, run_end(next)).filter(|_| run_end(next) > next));
        }
    }

    /// A number with the word after it, such as `6 weeks`, and with the one before it in `last 6 weeks`.
    fn measures(&self, at: usize, spans: &mut Vec<(Extent, Kind)>) {
        let is_number = self.kind(at) == Some(Kind::Number) || self.token(at).form == Form::Numeral;
        if !is_number || !self.is_content(at + 1) {
            return;
        }
        let is_relative = self.token(at.wrapping_sub(1)).is_any(&["last", "past", "next"]);
        let starts = [Some(at), is_relative.then(|| at - 1)];
        spans.extend(starts.into_iter().flatten().filter_map(|first| self.span(Kind::Measure, first, at + 2)));
    }

    /// What follows a verb or a word such as `about`, up to a preposition or the end of the clause.
    fn free_texts(&self, spans: &mut Vec<(Extent, Kind)>) {
        let is_closing = |at: usize| {
            self.kind(at).is_none() && (self.token(at).form == Form::Mark || self.token(at).is_any(&["please", "and"]))
        };
        let end = (0..self.units.len()).rev().find(|&at| !is_closing(at)).map_or(0, |last| last + 1);
        let introduces = |at: usize| {
            self.is_verb(at)
                || self.token(at).is(Class::Introducer)
                || self.token(at).word.topics.has(Topic::Text)
                || self.token(at).reads(":")
                || self.token(at).reads("of") && self.is_verb(at.wrapping_sub(1))
        };
        let first_word =
            (0..end).find(|&at| !is_closing(at)).filter(|_| self.clause.opens_sentence && self.clause.verb.is_none());
        let is_after_verb =
            |&at: &usize| self.clause.verb.is_none_or(|verb| self.token(at).start > self.tokens.at(verb).start);
        let starts = (1..end)
            .filter(|&at| introduces(at - 1) && !self.token(at).is(Class::Preposition) && !self.token(at).reads("me"))
            .filter(is_after_verb);
        for start in first_word.into_iter().chain(starts.take(MAX_TEXT_STARTS)) {
            let breaks = (start + 2..end).filter(|&at| {
                self.token(at).is(Class::Preposition) && !self.token(at).reads("of")
                    || self.token(at).is_any(&[",", "and"])
            });
            let ends = breaks.take(MAX_TEXT_ENDS - 1).chain([end]).filter(|&end| end > start + 1);
            spans.extend(ends.filter_map(|end| self.span(Kind::Free, start, end)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::compiler::prompt::{Kind, tests::texts};

    #[test]
    fn words_mark_values() {
        for (prompt, kind, expected) in [
            ("Call Ana B. Costa in Gulf Shores", Kind::Name, "Ana B. Costa"),
            ("Find the Bank of the West", Kind::Title, "Bank of the West"),
            ("drive to Tupelo, MS today", Kind::Place, "Tupelo, MS"),
            ("ship to 12 Elm Road, Tupelo, MS 38801 today", Kind::Address, "12 Elm Road, Tupelo, MS 38801"),
            ("explain the rule of thirds", Kind::Phrase, "rule of thirds"),
            ("show the last 6 weeks", Kind::Measure, "last 6 weeks"),
            ("search for how to prune a fig tree, please.", Kind::Free, "how to prune a fig tree"),
        ] {
            assert!(texts(prompt, kind).contains(&expected), "{prompt}: {:?}", texts(prompt, kind));
        }
    }
}
