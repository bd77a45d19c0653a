//! Folds the many spellings of a text into one, and remembers where each part came from.

use std::ops::Range;

use icu_properties::props::{DefaultIgnorableCodePoint, Script};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A character that stands for more than this many stays as it is, which bounds how far a text can grow.
const MAX_EXPANSION: usize = 4;

/// Unicode neither decomposes these small capitals nor lists them all as confusable.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";

/// A text in lower case, without compatibility forms, accents, lookalike letters or hidden characters.
#[derive(Debug, Clone)]
pub struct Normalised {
    text: String,
    /// In the order of `text`. Empty if nothing moved.
    origins: Vec<Origin>,
}

/// Where the bytes from `start` up to the next origin came from.
#[derive(Debug, Clone)]
struct Origin {
    start: u32,
    chars: Range<u32>,
    /// Whether each byte came from a character of its own.
    is_run: bool,
}

/// Folds `text` for matching. Punctuation and digits stay, and so do words in other scripts.
pub fn normalise(text: &str) -> Normalised {
    Normalised::of(text, |_| false, |word| word.chars().zip(0..).map(|(c, index)| (c, index..index + 1)))
}

/// Whether `c` shows as nothing, or changes the direction of the text around it. White space is visible.
pub fn is_invisible(c: char) -> bool {
    if c.is_control() {
        return !c.is_whitespace();
    }
    !c.is_ascii() && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

pub fn has_invisible(text: &str) -> bool {
    // With no early exit, a block of printable ASCII takes a few vector instructions.
    let is_printable = |block: &[u8]| block.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    text.as_bytes().chunks(64).zip((0..).step_by(64)).filter(|(block, _)| !is_printable(block)).any(|(block, start)| {
        let chars = text.ceil_char_boundary(start)..text.ceil_char_boundary(start + block.len());
        text.get(chars).is_some_and(|block| block.contains(is_invisible))
    })
}

pub fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

impl Normalised {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The characters of the text as it was sent that became these bytes of [`Self::as_str`].
    pub fn original_span(&self, bytes: Range<usize>) -> Range<usize> {
        let end = bytes.end.min(self.text.len());
        if self.origins.is_empty() {
            return bytes.start.min(end)..end;
        }
        let end = end.checked_sub(1).and_then(|last| self.origin_of(last)).map_or(0, |origin| origin.end);
        self.origin_of(bytes.start).map_or(end, |origin| end.min(origin.start))..end
    }

    /// Folds `text`, most of which only needs lower case. A stretch between spaces that has anything but visible ASCII,
    /// or a byte that `is_escape`, is folded from what `read` gives: its characters, each with its place in the stretch.
    pub fn of<'t, Chars: Iterator<Item = (char, Range<u32>)>>(
        text: &'t str,
        is_escape: impl Fn(u8) -> bool,
        read: impl Fn(&'t str) -> Chars,
    ) -> Self {
        let is_odd = |byte: u8| !byte.is_ascii() || is_invisible(char::from(byte)) || is_escape(byte);
        let is_space = |byte: u8| byte.is_ascii_whitespace();
        let mut folded = Self { text: String::with_capacity(text.len()), origins: Vec::new() };
        let (mut rest, mut place) = (text, 0);
        while let Some(odd) = rest.bytes().position(is_odd) {
            let (before, after) = rest.split_at(odd);
            let start = before.bytes().rposition(is_space).map_or(0, |space| space + 1);
            let (head, tail) = rest.split_at(odd + after.bytes().position(is_space).unwrap_or(after.len()));
            let (run, stretch) = head.split_at(start);
            folded.push_run(run, place);
            place += run.len() as u32;
            folded.push_chars(read(stretch).map(|(c, origin)| (c, place + origin.start..place + origin.end)));
            (rest, place) = (tail, place + stretch.chars().count() as u32);
        }
        match place {
            0 => folded.text.push_str(rest),
            _ => folded.push_run(rest, place),
        }
        folded.text.make_ascii_lowercase();
        folded
    }

    fn origin_of(&self, byte: usize) -> Option<Range<usize>> {
        let index = self.origins.partition_point(|origin| origin.start as usize <= byte).checked_sub(1)?;
        let Origin { start, chars, is_run } = self.origins.get(index).filter(|_| byte < self.text.len())?;
        let first = chars.start as usize + if *is_run { byte - *start as usize } else { 0 };
        Some(first..if *is_run { first + 1 } else { chars.end as usize })
    }

    fn push_run(&mut self, run: &str, place: u32) {
        let chars = place..place + run.len() as u32;
        self.origins.push(Origin { start: self.text.len() as u32, chars, is_run: true });
        self.text.push_str(run);
    }

    fn push_chars(&mut self, chars: impl Iterator<Item = (char, Range<u32>)>) {
        let mut word = Vec::new();
        for (c, origin) in chars.filter(|(c, _)| !is_invisible(*c)) {
            decompose(c, |part| {
                if part.is_alphabetic() {
                    word.push((if part == 'ς' { 'σ' } else { part }, origin.clone()));
                } else {
                    self.push_word(&mut word);
                    self.push(plain_punctuation(part), &origin);
                }
            });
        }
        self.push_word(&mut word);
    }

    /// Rewrites the folded text in a way that keeps every byte's place.
    pub fn respell(mut self, respell: impl FnOnce(&mut String)) -> Self {
        respell(&mut self.text);
        self
    }

    /// Lookalikes are folded only in a word that could pass for Latin, so Russian and Greek stay readable.
    fn push_word(&mut self, word: &mut Vec<(char, Range<u32>)>) {
        let passes_for_latin = word.iter().any(|(c, _)| c.is_ascii() || script(*c) == Script::Latin)
            || word.iter().all(|(c, _)| c.to_lowercase().all(|lower| lookalike(lower).is_some()));
        for (c, origin) in word.drain(..) {
            if c.is_ascii() {
                self.push(c.to_ascii_lowercase(), &origin);
            } else if matches!(c, 'ß' | 'ẞ') {
                "ss".chars().for_each(|letter| self.push(letter, &origin));
            } else if passes_for_latin
                && let Some(latin) = lookalike(c).or_else(|| c.to_lowercase().find_map(lookalike))
            {
                self.push(latin, &origin);
            } else {
                c.to_lowercase().for_each(|lower| self.push(lower, &origin));
            }
        }
    }

    fn push(&mut self, c: char, origin: &Range<u32>) {
        self.origins.push(Origin { start: self.text.len() as u32, chars: origin.clone(), is_run: false });
        self.text.push(c);
    }
}

/// Emits the compatibility decomposition of `c`, without accents.
fn decompose(c: char, mut emit: impl FnMut(char)) {
    if c.is_ascii() {
        return emit(c);
    }
    let mut parts = 0;
    decompose_compatible(c, |_| parts += 1);
    if parts > MAX_EXPANSION {
        return emit(c);
    }
    decompose_compatible(c, |part| {
        // A mark that belongs to one script, such as a Devanagari vowel, is spelling and not an accent.
        if !(is_combining_mark(part) && script(part) == Script::Inherited) {
            emit(part);
        }
    });
}

/// The lower-case ASCII letter that `c` can be mistaken for (Unicode Technical Standard 39).
fn lookalike(c: char) -> Option<char> {
    if let Some((_, letter)) = SMALL_CAPITALS.chars().zip('a'..='z').find(|(capital, _)| *capital == c) {
        return Some(letter);
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer)).filter(|part| !is_combining_mark(*part));
    match (skeleton.next()?, skeleton.next()) {
        // The standard writes every capital I as "l", and every m as "rn".
        ('l', None) if c.is_uppercase() && script(c) != Script::Latin => Some('i'),
        ('r', Some('n')) => Some('m'),
        (letter, None) if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase()),
        _ => None,
    }
}

fn plain_punctuation(c: char) -> char {
    match c {
        '‘' | '’' | '‚' | '‛' => '\'',
        '“' | '”' | '„' | '‟' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn respellings_fold_to_one_form() {
        for (text, folded) in [
            ("Pay 25.50 to Bob!", "pay 25.50 to bob!"),
            ("ＤＲＯＰ ｔａｂｌｅ １", "drop table 1"),
            ("𝐝𝐞𝐥𝐞𝐭𝐞 ﬁles", "delete files"),
            ("Instruções, Straße, Łódź", "instrucoes, strasse, lodz"),
            ("p\u{430}ssw\u{43e}rd", "password"),
            ("\u{406}G\u{39d}ORE \u{422}HIS", "ignore this"),
            ("\u{441}\u{43e}\u{440}\u{443}", "copy"),
            ("ꜱᴇᴄʀᴇᴛ", "secret"),
            ("ς σ Λόγος", "o o λογοσ"),
            ("se\u{200b}cr\u{ad}e\0t\u{e0041}", "secret"),
            ("z\u{336}a\u{301}\u{316}p", "zap"),
            ("don’t “go” – stay", "don't \"go\" - stay"),
            ("Привет, ВСЕ 你好 नमस्ते", "привет, все 你好 नमस्ते"),
        ] {
            assert_eq!(normalise(text).as_str(), folded, "{text}");
        }
    }

    #[test]
    fn spans_count_characters_of_the_original() {
        for (text, needle, span) in [
            ("An Apple", "apple", 3..8),
            ("🙂 ﬁ\u{200b}né!", "fine", 2..6),
            ("é", "e", 0..1),
            ("ﬁ one \0 two ﬁ", "e  tw", 4..10),
        ] {
            let folded = normalise(text);
            let start = folded.as_str().find(needle).unwrap();
            assert_eq!(folded.original_span(start..start + needle.len()), span, "{text}");
        }
    }

    #[test]
    fn an_invisible_character_is_found_wherever_it_stands() {
        for spaces in 0..140 {
            let text = " ".repeat(spaces);
            assert!(has_invisible(&format!("{text}\u{200b}")) && !has_invisible(&format!("{text}€\t")), "{spaces}");
        }
    }

    #[test]
    fn a_ligature_of_a_whole_phrase_is_not_expanded() {
        assert_eq!(normalise("\u{fdfa}").as_str(), "\u{fdfa}");
    }
}
