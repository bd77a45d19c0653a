//! Words, numerals and marks.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::LazyLock;

use unicode_normalization::char::is_combining_mark;

use crate::compiler::lexicon::{Class, Word, fold, gloss};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    Word,
    /// Digits, with their grouping, decimals and exponent.
    Numeral,
    Mark,
    /// Before the first token or after the last.
    #[default]
    Edge,
}

#[derive(Debug, Clone, Default)]
pub struct Token<'a> {
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
    pub form: Form,
    /// Lower case, without accents, and in English if the prompt is in Portuguese.
    pub folded: Cow<'a, str>,
    pub word: Word,
    /// No space stands between this token and the one before.
    pub glued: bool,
    pub opens_line: bool,
    /// Part of a quotation, a path or an address: data, and never a request.
    pub literal: bool,
}

impl Token<'_> {
    pub fn is(&self, class: Class) -> bool {
        self.word.is(class)
    }

    #[inline(always)]
    pub fn reads(&self, folded: &str) -> bool {
        self.folded == folded
    }

    #[inline(always)]
    pub fn is_any(&self, folded: &[&str]) -> bool {
        folded.iter().any(|word| self.reads(word))
    }

    pub fn is_alphanumeric(&self) -> bool {
        matches!(self.form, Form::Word | Form::Numeral)
    }

    pub fn is_content_word(&self) -> bool {
        self.form == Form::Word && !self.word.is_function()
    }

    pub fn is_capitalized(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    pub fn is_quote(&self) -> bool {
        matches!(self.text, "\"" | "'" | "`" | "“" | "”" | "‘" | "’")
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

#[derive(Debug, Default)]
pub struct Tokens<'a> {
    source: &'a str,
    list: Vec<Token<'a>>,
    pub is_portuguese: bool,
}

impl<'a> Tokens<'a> {
    /// Splits text that is taken to be English.
    pub fn split(source: &'a str) -> Self {
        Self::split_as(source, false)
    }

    /// Splits a prompt in English or Portuguese.
    pub fn of_prompt(source: &'a str) -> Self {
        let english = Self::split(source);
        let words = || english.iter().filter(|token| token.form == Form::Word && token.text.len() > 1);
        let is_english = |token: &&Token| token.word.is_function() || token.word.is_verb();
        let is_name = |token: &&Token| token.is_capitalized() && token.start > 0;
        let portuguese =
            words().filter(|token| !is_english(token) && !is_name(token) && gloss(&token.folded).is_some());
        let english_only = words().filter(is_english).filter(|token| gloss(&token.folded).is_none());
        let portuguese = portuguese.count();
        if portuguese > 0 && portuguese > english_only.count() { Self::split_as(source, true) } else { english }
    }

    fn split_as(source: &'a str, is_portuguese: bool) -> Self {
        let mut list: Vec<Token> = Vec::with_capacity(source.len() / 3);
        let mut rest = source;
        loop {
            let (space, from) = rest.split_at(rest.len() - rest.trim_start().len());
            let glued = space.is_empty() && !list.is_empty();
            let follows_word = glued && list.last().is_some_and(Token::is_alphanumeric);
            let Some((form, length)) = next_token(from, follows_word, is_portuguese) else { break };
            let (text, after) = from.split_at(length);
            let mut folded = fold(text);
            if is_portuguese && let Some(english) = portuguese_word(text, &folded) {
                folded = english.into();
            }
            let (word, start) = (Word::new(&folded), source.len() - from.len());
            list.push(Token {
                text,
                start,
                form,
                folded,
                word,
                glued,
                opens_line: space.contains('\n'),
                literal: false,
            });
            rest = after;
        }
        Self { source, list, is_portuguese }
    }

    /// The token at `index`, or an edge. `index.wrapping_sub(1)` is thus always safe to ask for.
    pub fn at(&self, index: usize) -> &Token<'a> {
        static EDGE: LazyLock<Token> = LazyLock::new(Token::default);
        self.list.get(index).unwrap_or_else(|| &EDGE)
    }

    /// The token `steps` before `index`, or an edge.
    pub fn before(&self, index: usize, steps: usize) -> &Token<'a> {
        self.at(index.wrapping_sub(steps))
    }

    pub fn within(&self, range: Extent) -> &[Token<'a>] {
        self.list.get(range.start..range.end.min(self.list.len())).unwrap_or_default()
    }

    /// The source's own text for a range of tokens.
    pub fn text(&self, range: Extent) -> &'a str {
        self.source.get(self.at(range.start).start..self.before(range.end, 1).end()).unwrap_or_default()
    }

    pub fn quotations(&self) -> impl Iterator<Item = &'a str> {
        super::literals::quotations(self).into_iter().map(|span| self.text(span.extent))
    }

    pub fn mark_literal(&mut self, range: Extent) {
        self.list.iter_mut().take(range.end).skip(range.start).for_each(|token| token.literal = true);
    }
}

impl<'a> Deref for Tokens<'a> {
    type Target = [Token<'a>];

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

/// A range of tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    pub start: usize,
    pub end: usize,
}

impl Extent {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn len(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// Accents tell these words from `e` (and) and from the articles.
fn portuguese_word(text: &str, folded: &str) -> Option<&'static str> {
    match text {
        "é" | "É" | "está" => Some("is"),
        "à" | "às" | "À" | "Às" => Some("at"),
        _ => gloss(folded),
    }
}

/// The form and the length in bytes of the token that `text` starts with.
fn next_token(text: &str, follows_word: bool, is_portuguese: bool) -> Option<(Form, usize)> {
    let first = text.chars().next()?;
    Some(match first {
        '0'..='9' => (Form::Numeral, numeral_length(text, is_portuguese)),
        _ if follows_word && is_possessive(text) => (Form::Word, first.len_utf8() + 1),
        _ if first.is_alphabetic() => (Form::Word, word_length(text)),
        _ => (Form::Mark, first.len_utf8()),
    })
}

fn is_possessive(text: &str) -> bool {
    let after = text.strip_prefix(['\'', '’']).and_then(|rest| rest.strip_prefix('s'));
    after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
}

fn word_length(text: &str) -> usize {
    let continues = |&(at, letter): &(usize, char)| match letter {
        '\'' | '’' => {
            let rest = text.split_at(at).1;
            !is_possessive(rest) && rest.chars().nth(1).is_some_and(char::is_alphabetic)
        }
        _ => letter.is_alphabetic() || (!letter.is_ascii() && is_combining_mark(letter)),
    };
    text.char_indices().find(|letter| !continues(letter)).map_or(text.len(), |(at, _)| at)
}

fn numeral_length(text: &str, is_portuguese: bool) -> usize {
    let bytes = text.as_bytes();
    let digits = |from: usize| bytes.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let (group, point) = if is_portuguese { (b'.', b',') } else { (b',', b'.') };
    let mut length = digits(0);
    if length <= 3 && !text.starts_with('0') {
        while bytes.get(length) == Some(&group) && digits(length + 1) == 3 {
            length += 4;
        }
    }
    if bytes.get(length).is_some_and(|&mark| mark == point || mark == b'.') && digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    let exponent = length + 1 + usize::from(matches!(bytes.get(length + 1), Some(b'-' | b'+')));
    let end = exponent + digits(exponent);
    let is_exponent = matches!(bytes.get(length), Some(b'e' | b'E')) && (1..=2).contains(&digits(exponent));
    if is_exponent && !bytes.get(end).is_some_and(u8::is_ascii_alphabetic) { end } else { length }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_splits_into_words_numerals_and_marks() {
        for (text, folded) in [
            ("Don’t touch Ana's O'Neil", "don't|touch|ana|'s|o'neil"),
            ("$1,200.50 or 1,2 at 3e-4kg", "$|1,200.50|or|1|,|2|at|3|e|-|4|kg"),
            ("set x=6.6e-11.", "set|x|=|6.6e-11|."),
            ("Não pague 1.200,50 à Inês", "not|pay|1.200,50|at|ines"),
            ("fly to Rio de Janeiro", "fly|to|rio|de|janeiro"),
        ] {
            let tokens = Tokens::of_prompt(text);
            assert_eq!(tokens.iter().map(|token| token.folded.as_ref()).collect::<Vec<_>>().join("|"), folded);
        }
    }
}
