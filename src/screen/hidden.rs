//! Characters that a reader does not see: which of them a script needs, and which hide something.

use std::borrow::Cow;
use std::ops::Range;

use icu_properties::CodePointSetData;
use icu_properties::props::{Emoji, Script};

use crate::text::{has_invisible, is_invisible, script};

const SOFT_HYPHEN: char = '\u{ad}';
const BYTE_ORDER_MARK: char = '\u{feff}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '🏴';
const CANCEL_TAG: char = '\u{e007f}';
/// A tag character is an ASCII character plus this.
const TAG_OFFSET: u32 = 0xe0000;
/// A region's flag is spelt with a code of at most this many tags (Unicode Technical Standard 51).
const MAX_FLAG_TAGS: usize = 7;
/// No script or emoji needs more invisible characters in a row.
const MAX_NEEDED_RUN: usize = 3;
/// This many in a row can spell a message.
const MIN_MESSAGE_RUN: usize = 8;

/// What a run of invisible characters that no script needs is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hidden {
    /// Left behind by an editor or a web page.
    Stray,
    /// Splits a Latin word, or shows text in another order than it is read in.
    Disguise,
    /// Spells something that only a machine can read.
    Message,
}

/// `text` without the invisible characters that no script needs. Each removed run is reported, counted in characters.
pub(super) fn strip(text: &str, mut report: impl FnMut(Hidden, Range<usize>)) -> Cow<'_, str> {
    if !has_invisible(text) {
        return Cow::Borrowed(text);
    }
    let chars: Vec<char> = text.chars().collect();
    let mut kept = String::with_capacity(text.len());
    let mut start = 0_usize;
    for run in chars.chunk_by(|left, right| is_invisible(*left) == is_invisible(*right)) {
        let end = start + run.len();
        let before = start.checked_sub(1).and_then(|index| chars.get(index)).copied();
        let after = chars.get(end).copied();
        if !run.iter().copied().any(is_invisible) || is_needed(run, before, after) {
            kept.extend(run);
        } else {
            report(purpose(run, before, after), start..end);
        }
        start = end;
    }
    Cow::Owned(kept)
}

/// The ASCII character that a tag character stands for.
pub(super) fn untag(c: char) -> Option<char> {
    char::from_u32(u32::from(c).checked_sub(TAG_OFFSET)?).filter(|ascii| matches!(ascii, ' '..='~'))
}

fn is_needed(run: &[char], before: Option<char>, after: Option<char>) -> bool {
    match run {
        [BYTE_ORDER_MARK] => before.is_none(),
        [code @ .., CANCEL_TAG] if before == Some(BLACK_FLAG) => {
            let is_code = |tag: &char| untag(*tag).is_some_and(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
            code.len() <= MAX_FLAG_TAGS && code.iter().all(is_code)
        }
        _ => run.len() <= MAX_NEEDED_RUN && run.iter().all(|c| serves_neighbour(*c, before, after)),
    }
}

fn serves_neighbour(c: char, before: Option<char>, after: Option<char>) -> bool {
    let follows_emoji = before.is_some_and(|c| !c.is_ascii() && CodePointSetData::new::<Emoji>().contains(c));
    let beside_script = [before, after].into_iter().flatten().any(uses_invisible_characters);
    match c {
        // Variation selectors.
        '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => {
            after == Some(KEYCAP) || follows_emoji || before.is_some_and(|c| !c.is_ascii() && !is_latin(c))
        }
        // The joiner.
        '\u{200d}' => follows_emoji || beside_script,
        // Word breaks, the non-joiner, Mongolian selectors, and the marks, embeddings and isolates of direction.
        '\u{200b}' | '\u{200c}' | '\u{180b}'..='\u{180f}' => beside_script,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}' => beside_script,
        _ => false,
    }
}

fn purpose(run: &[char], before: Option<char>, after: Option<char>) -> Hidden {
    let splits_word = before.is_some_and(is_latin) && after.is_some_and(is_latin) && run != [SOFT_HYPHEN];
    let overrides_direction = run.contains(&'\u{202e}');
    if run.len() >= MIN_MESSAGE_RUN || run.iter().any(|c| untag(*c).is_some()) {
        Hidden::Message
    } else if splits_word || overrides_direction {
        Hidden::Disguise
    } else {
        Hidden::Stray
    }
}

fn is_latin(c: char) -> bool {
    script(c) == Script::Latin
}

/// Scripts that join their letters, run right to left or mark word breaks: nearly all but these.
fn uses_invisible_characters(c: char) -> bool {
    use Script as S;
    !matches!(script(c), S::Common | S::Latin | S::Cyrillic | S::Greek | S::Han | S::Hiragana | S::Katakana | S::Hangul)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(text: &str) -> (String, Vec<(Hidden, Range<usize>)>) {
        let mut runs = Vec::new();
        (strip(text, |hidden, span| runs.push((hidden, span))).into_owned(), runs)
    }

    #[test]
    fn what_a_script_or_an_emoji_needs_is_kept() {
        for text in [
            "ask the 👩🏽\u{200d}🔬",
            "🏳\u{fe0f}\u{200d}🌈 ☀\u{fe0f} 7\u{fe0f}\u{20e3} ℹ\u{fe0f}",
            "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
            "\u{feff}id,name",
            "کتاب\u{200c}ها",
            "क्\u{200d}ष",
            "שלום\u{200f} ok",
            "สวัสดี\u{200b}ครับ",
            "葛\u{e0100}",
        ] {
            assert_eq!(stripped(text), (text.to_owned(), vec![]));
        }
    }

    #[test]
    fn other_invisible_characters_are_removed_and_told_apart() {
        for (text, kept, hidden, span) in [
            ("one \u{200b}two", "one two", Hidden::Stray, 4..5),
            ("hy\u{ad}phen", "hyphen", Hidden::Stray, 2..3),
            ("é\u{200d}\u{200c}te", "éte", Hidden::Disguise, 1..3),
            ("to\u{fe0f}ken", "token", Hidden::Disguise, 2..3),
            ("to\u{feff}ken", "token", Hidden::Disguise, 2..3),
            ("a \u{202e}txt.exe", "a txt.exe", Hidden::Disguise, 2..3),
            ("ok \u{e0068}\u{e0069}", "ok ", Hidden::Message, 3..5),
            ("🏴\u{e0067}\u{e0020}\u{e006f}\u{e007f}", "🏴", Hidden::Message, 1..5),
            (&format!("🙂{}", "\u{e0141}".repeat(9)), "🙂", Hidden::Message, 1..10),
        ] {
            assert_eq!(stripped(text), (kept.to_owned(), vec![(hidden, span)]), "{text:?}");
        }
    }
}
