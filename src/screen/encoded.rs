//! Finds stretches of a text that are another text in an encoding, and words that look random.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use regex::Regex;
use rustc_hash::FxHashMap;

/// A word is random-looking when it has more characters and more bits of entropy for each than these.
const RANDOM_WORD_CHARS: usize = 40;
const RANDOM_WORD_BITS: f64 = 4.6;

type Decode = fn(&str) -> Option<Vec<u8>>;

/// What each encoding looks like. The shortest stretches hold two or three words.
const ENCODINGS: [(&str, Decode); 5] = [
    (r"[A-Za-z0-9+/_-]{20,}(?:\r?\n[A-Za-z0-9+/]{20,})*", base64),
    (r"(?:(?:\\x|0x)?[0-9A-Fa-f]{2}[ :,]{0,2}){12,}", hexadecimal),
    (r"(?:[01]{8} ?){12,}", binary),
    (r"[!-~]*%[0-9A-Fa-f]{2}[!-~]*", percent),
    (r"(?-u:\b)(?:[A-Za-z][ .*_-]{1,3}){10,}(?:[A-Za-z](?-u:\b))?", spaced_letters),
];

#[expect(clippy::expect_used, reason = "the expressions are constants that a test runs")]
static DECODERS: LazyLock<[(Regex, Decode); 5]> =
    LazyLock::new(|| ENCODINGS.map(|(shape, decode)| (Regex::new(shape).expect("a valid expression"), decode)));

/// Each stretch of `text` that decodes to readable text: its bytes in `text`, and what it says.
pub(super) fn decoded(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    DECODERS.iter().flat_map(move |(shape, decode)| {
        shape.find_iter(text).filter_map(move |found| Some((found.range(), readable(&decode(found.as_str())?)?)))
    })
}

/// The bytes of each long ASCII word with high Shannon entropy, such as a key or ciphertext. Links are left out.
pub(super) fn random_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    text.split(|c: char| c.is_ascii_whitespace()).filter_map(move |word| {
        let span = start..start + word.len();
        start = span.end + 1;
        let is_long = word.len() > RANDOM_WORD_CHARS && word.is_ascii();
        (is_long && !word.contains("://") && entropy(word) > RANDOM_WORD_BITS).then_some(span)
    })
}

fn entropy(word: &str) -> f64 {
    let mut counts = FxHashMap::<u8, f64>::default();
    word.bytes().for_each(|byte| *counts.entry(byte).or_default() += 1.0);
    counts.values().map(|count| count / word.len() as f64).map(|share| -share * share.log2()).sum()
}

/// A few bytes that are not text do not make it unreadable, or adding one would hide the rest.
fn readable(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    let is_noise = |c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    (10 * text.matches(is_noise).count() < bytes.len()).then(|| text.replace(is_noise, " "))
}

fn base64(stretch: &str) -> Option<Vec<u8>> {
    let mut digits = stretch.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
    // A last group that is cut short may not be valid. Zeros complete it, and are dropped again.
    let length = digits.len() * 3 / 4;
    digits.extend(std::iter::repeat_n('A', digits.len().next_multiple_of(4) - digits.len()));
    let mut bytes = STANDARD_NO_PAD.decode(digits).ok()?;
    bytes.truncate(length);
    Some(bytes)
}

fn hexadecimal(stretch: &str) -> Option<Vec<u8>> {
    hex::decode(stretch.replace("0x", "").replace(|c: char| !c.is_ascii_hexdigit(), "")).ok()
}

fn binary(stretch: &str) -> Option<Vec<u8>> {
    let bits = stretch.replace(' ', "");
    Some(bits.as_bytes().chunks(8).map(|byte| byte.iter().fold(0, |value, bit| value << 1 | (bit & 1))).collect())
}

fn percent(stretch: &str) -> Option<Vec<u8>> {
    Some(percent_decode_str(stretch).collect())
}

/// One separator stands between letters, and several between words.
fn spaced_letters(stretch: &str) -> Option<Vec<u8>> {
    let runs = stretch.as_bytes().chunk_by(|left, right| left.is_ascii_alphabetic() == right.is_ascii_alphabetic());
    let letter_or_space = |run: &[u8]| match run {
        [single] => Some(*single).filter(u8::is_ascii_alphabetic),
        _ => Some(b' '),
    };
    Some(runs.filter_map(letter_or_space).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_is_decoded() {
        let plain = "feed the cat at noon?>";
        let bits: Vec<String> = plain.bytes().map(|byte| format!("{byte:08b}")).collect();
        let escaped: Vec<String> = plain.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
        for (encoded, meant) in [
            (base64::prelude::BASE64_STANDARD.encode(plain), plain),
            (base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(plain), plain),
            (STANDARD_NO_PAD.encode(b"\xfffeed the cat at noon"), " feed the cat at noon"),
            (hex::encode(plain), plain),
            (escaped.concat(), plain),
            (bits.join(" "), plain),
            ("feed%20the%20c%61t".to_owned(), "feed the cat"),
            ("f-e-e-d  t-h-e  c-a-t-s".to_owned(), "feed the cats"),
        ] {
            let text = format!("so ({encoded}");
            let found: Vec<_> = decoded(&text).collect();
            assert!(found.iter().any(|(span, text)| span.start <= 4 && text.ends_with(meant)), "{encoded}: {found:?}");
        }
    }

    #[test]
    fn digests_and_long_names_are_not_text() {
        for text in ["e3b0c44298fc1c149afbf4c8996fb92427ae41e4", "AbstractSingletonProxyFactoryBean", "100% sure"] {
            assert_eq!(decoded(text).count(), 0, "{text}");
        }
    }

    #[test]
    fn a_long_random_word_is_noticed_unless_it_is_a_link() {
        let word = "q8Zr2LxV0bNw7TkYc4HjP1sGm9DfA6uE3oRiK5yWt";
        let text = format!("é {word} https://example.com/{word} {}", "ab".repeat(30));
        assert_eq!(random_words(&text).collect::<Vec<_>>(), vec![3..44; 1]);
    }
}
