//! Cuts text into sentences and words. Lines, table cells, JSON strings and markup tags count as sentences.

use std::ops::Range;

use super::tokens::run_end;

/// A longer sentence is cut, so that padding cannot drown a few words.
const MAX_WORDS: usize = 32;

/// At least one word, and what closed them.
#[derive(Debug, Clone, PartialEq)]
pub struct Sentence<'a> {
    pub words: Vec<&'a str>,
    /// Bytes of the text, from the first word to the last.
    pub span: Range<usize>,
    pub ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Stop,
    Question,
    Unmarked,
}

/// The sentences of `text`, in order.
pub fn sentences(text: &str) -> impl Iterator<Item = Sentence<'_>> {
    let mut spans = word_spans(text).peekable();
    std::iter::from_fn(move || {
        let start = spans.peek()?.start;
        let mut words = Vec::with_capacity(MAX_WORDS);
        loop {
            let word = spans.next()?;
            words.push(text.get(word.clone())?);
            let next = spans.peek().map(|next| next.start);
            let gap = text.get(word.end..next.unwrap_or(text.len()))?;
            if next.is_none() || words.len() == MAX_WORDS || is_boundary(gap) {
                return Some(Sentence { words, span: start..word.end, ending: ending(gap) });
            }
        }
    })
}

/// Runs of letters and digits. In a script that is written without spaces, each character is a word.
pub(super) fn word_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = run_end(text, end, |c| !c.is_alphanumeric());
        end = run_end(text, start, |c| c.is_alphanumeric() && !is_unspaced(c));
        if end == start {
            end += text.get(start..)?.chars().next()?.len_utf8();
        }
        Some(start..end)
    })
}

/// Thai, Lao, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Whether what stands between two words parts them. A dot alone does not: it is in addresses and numbers.
fn is_boundary(gap: &str) -> bool {
    let count = |mark: u8| gap.bytes().filter(|byte| *byte == mark).count();
    gap != " "
        && (gap.contains(['\n', '\r', '|', '<', '>', '{', '}', '。', '।', '؟', '!', '?'])
            || count(b'.') > 0 && count(b' ') > 0
            || count(b'"') > 1)
}

fn ending(gap: &str) -> Ending {
    if gap.contains(['?', '؟']) {
        Ending::Question
    } else if gap.contains(['.', '!', '。', '।']) {
        Ending::Stop
    } else {
        Ending::Unmarked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_at_stops_lines_cells_and_json_strings() {
        for (text, expected) in [
            ("", vec![]),
            ("go home. now?", vec!["go home", "now"]),
            ("mail ana@example.com 2.5 times", vec!["mail ana example com 2 5 times"]),
            ("| a b | c |\nd", vec!["a b", "c", "d"]),
            (r#"{"note": "say "hi" twice", "n": 1}"#, vec!["note", "say hi twice", "n 1"]),
            ("你好。ok", vec!["你 好", "ok"]),
        ] {
            let found: Vec<String> = sentences(text).map(|sentence| sentence.words.join(" ")).collect();
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_sentence_knows_its_place_and_ending() {
        let found: Vec<_> = sentences(" où? here. so").map(|sentence| (sentence.span, sentence.ending)).collect();
        assert_eq!(found, [(1..4, Ending::Question), (6..10, Ending::Stop), (12..14, Ending::Unmarked)]);
    }

    #[test]
    fn an_endless_sentence_is_cut() {
        let lengths: Vec<_> = sentences(&"la ".repeat(70)).map(|sentence| sentence.words.len()).collect();
        assert_eq!(lengths, [32, 32, 6]);
    }
}
