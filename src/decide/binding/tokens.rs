//! Cuts text into tokens, words and quotations. Every function is one pass.

use std::ops::Range;

use crate::tool::sense::plain;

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
    text.split(is_break).filter_map(move |piece| {
        let piece = piece.trim_start_matches(['\'', '‘', '#', '@']).trim_end_matches(['.', ':', '!', '?', '\'', '’']);
        let piece = piece.strip_suffix("'s").or_else(|| piece.strip_suffix("’s")).unwrap_or(piece);
        (!piece.is_empty()).then(|| Span::within(text, piece))
    })
}

/// Runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = Span<'_>> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| Span::within(text, word))
}

/// The plain words of `text` with a space around each, so that a search for one in another matches whole words.
pub fn spaced_words(text: &str) -> String {
    if text.is_ascii() {
        let mut line = spaced(words(text).map(|word| word.text));
        line.make_ascii_lowercase();
        return line;
    }
    spaced(words(text).map(|word| plain(word.text)))
}

pub fn spaced(pieces: impl Iterator<Item = impl AsRef<str>>) -> String {
    pieces.fold(String::from(" "), |line, piece| line + piece.as_ref() + " ")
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

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A hash that is the same in every build, as a stored ledger needs: FNV-1a, with one more round to fill its high bits.
pub fn fingerprint(bytes: impl Iterator<Item = u8>) -> u64 {
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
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
