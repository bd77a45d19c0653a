//! Cuts text into tokens, words and quotations. Every function is one pass.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// A longer quotation is a passage, not a value.
const MAX_QUOTATION_BYTES: usize = 300;

const QUOTATION_MARKS: [(char, char); 6] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('«', '»')];

/// A piece of a text, and the byte at which it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span<'t> {
    pub start: usize,
    pub text: &'t str,
}

impl<'t> Span<'t> {
    /// `part` is a slice of `whole`.
    pub fn within(whole: &str, part: &'t str) -> Self {
        Self { start: part.as_ptr().addr() - whole.as_ptr().addr(), text: part }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// What stands between spaces and brackets, without the sentence's punctuation. An address or a path is one token.
pub fn tokens(text: &str) -> impl Iterator<Item = Span<'_>> {
    let is_bracket =
        |letter| matches!(letter, '<' | '>' | '(' | ')' | '[' | ']' | '{' | '}' | '"' | '`' | '“' | '”' | '«' | '»');
    let is_break = move |letter: char| {
        letter.is_whitespace() || is_bracket(letter) || matches!(letter, ',' | ';' | '|' | '*' | '—')
    };
    runs(text, move |letter| !is_break(letter)).filter_map(move |run| {
        let piece =
            run.text.trim_start_matches(['\'', '‘', '#', '@']).trim_end_matches(['.', ':', '!', '?', '\'', '’']);
        let piece = piece.strip_suffix("'s").or_else(|| piece.strip_suffix("’s")).unwrap_or(piece);
        (!piece.is_empty()).then(|| Span::within(text, piece))
    })
}

/// Runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = Span<'_>> {
    runs(text, char::is_alphanumeric)
}

fn runs(text: &str, belongs: impl Fn(char) -> bool + Copy) -> impl Iterator<Item = Span<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = run_end(text, end, |letter| !belongs(letter));
        end = run_end(text, start, belongs);
        text.get(start..end).filter(|run| !run.is_empty()).map(|text| Span { start, text })
    })
}

/// Where the characters that belong end, from byte `at` on. Nearly all are ASCII, which needs no decoding.
#[inline(always)]
pub(super) fn run_end(text: &str, mut at: usize, belongs: impl Fn(char) -> bool) -> usize {
    while let Some(byte) = text.as_bytes().get(at) {
        if byte.is_ascii() && belongs(char::from(*byte)) {
            at += 1;
        } else if let Some(rest) = text.get(at..).filter(|_| !byte.is_ascii())
            && let Some(letter) = rest.chars().next().filter(|letter| belongs(*letter))
        {
            at += letter.len_utf8();
        } else {
            break;
        }
    }
    at
}

/// The words of an identifier, in their own case: `fetchURLList_v2` is `fetch`, `URL`, `List` and `v2`.
pub fn name_words(identifier: &str) -> impl Iterator<Item = &str> {
    let (mut runs, mut rest) = (words(identifier), "");
    std::iter::from_fn(move || {
        let run = if rest.is_empty() { runs.next()?.text } else { rest };
        let word;
        (word, rest) = run.split_at_checked(first_word_length(run))?;
        Some(word)
    })
}

fn first_word_length(run: &str) -> usize {
    if run.is_ascii() && !(run.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())) {
        return run.len();
    }
    let mut letters = run.char_indices().peekable();
    let mut after_capital = letters.next().is_some_and(|(_, first)| first.is_uppercase());
    while let Some((at, letter)) = letters.next() {
        // A plural `s` stays with its acronym: `URLs`, `IDs`.
        let starts_word = |&(next_at, next): &(usize, char)| next.is_lowercase() && run.get(next_at..) != Some("s");
        if letter.is_uppercase() && (!after_capital || letters.peek().is_some_and(starts_word)) {
            return at;
        }
        after_capital = letter.is_uppercase();
    }
    run.len()
}

/// What stands in quotation marks on one line. An apostrophe inside a word is no such mark.
pub fn quotations(text: &str) -> Vec<Span<'_>> {
    let mut found = Vec::new();
    let mut open: Option<(usize, char)> = None;
    let mut after_letter = false;
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        open = open.filter(|(start, _)| letter != '\n' && at - start <= MAX_QUOTATION_BYTES);
        match open {
            Some((start, closer))
                if letter == closer && !letters.peek().is_some_and(|(_, next)| next.is_alphanumeric()) =>
            {
                found.extend(text.get(start..at).filter(|text| !text.is_empty()).map(|text| Span { start, text }));
                open = None;
            }
            None if !after_letter && !letter.is_alphanumeric() => {
                let marks = QUOTATION_MARKS.iter().find(|(opener, _)| *opener == letter);
                open = marks.map(|(_, closer)| (at + letter.len_utf8(), *closer));
            }
            _ => {}
        }
        after_letter = letter.is_alphanumeric();
    }
    found
}

/// Whether `word` is one of those that stand between the spaces of `list`.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Only the letters and digits of `text`, in lower case and without accents or compatibility forms.
pub fn plain(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        Cow::Borrowed(text)
    } else if text.is_ascii() {
        let mut letters = text.to_ascii_lowercase();
        letters.retain(|letter| letter.is_ascii_alphanumeric());
        letters.into()
    } else {
        text.nfkd().flat_map(char::to_lowercase).filter(|letter| letter.is_alphanumeric()).collect()
    }
}

/// A plain word without its plural `s`, so that `tickets` in a prompt meets `ticket` in a tool's name.
pub fn singular(word: &str) -> &str {
    let hissing =
        word.strip_suffix("es").filter(|stem| ["nch", "tch", "sh", "ss", "x"].iter().any(|end| stem.ends_with(end)));
    hissing
        .or_else(|| word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with(['s', 'u', 'i'])))
        .unwrap_or(word)
}

/// At most `limit` characters of `text`, on one line, with an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut clipped: String = letters.by_ref().take(limit).collect();
    clipped.extend(letters.next().map(|_| '…'));
    clipped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_at_separators_and_capitals() {
        let split = |identifier| name_words(identifier).collect::<Vec<_>>().join(" ");
        assert_eq!(split("fetchURLList_v2"), "fetch URL List v2");
        assert_eq!(split("SHELL_EXEC"), "SHELL EXEC");
        assert_eq!(split("math.__gcd"), "math gcd");
        assert_eq!(split("userIDs"), "user IDs");
    }

    #[test]
    fn a_token_keeps_its_inner_punctuation_only() {
        let found: Vec<_> =
            tokens("Mail Rui's list (../a.txt) to <o'neil@x.example>, in #ops!").map(|token| token.text).collect();
        assert_eq!(found, ["Mail", "Rui", "list", "../a.txt", "to", "o'neil@x.example", "in", "ops"]);
    }

    #[test]
    fn an_apostrophe_opens_and_closes_no_quotation() {
        let found: Vec<_> =
            quotations("It's 'Rui's plan', the kids' one, or “Plano B”.").iter().map(|span| span.text).collect();
        assert_eq!(found, ["Rui's plan", "Plano B"]);
    }
}
