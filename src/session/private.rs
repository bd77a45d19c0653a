//! Remembers the private values in outputs, and finds them again in what a call would send.

use std::collections::BTreeMap;

use crate::text::{Sense, Senses, has_digit, name_words, normalise, plain, tokens, words};
use crate::value::secrets::mask;
use crate::value::{Key, ValueKind, decodings, is_code};

/// A secret is kept as pieces of this many bytes, so that half of a long one is still found.
const PIECE: usize = 8;

/// A shorter secret is found only as a whole word, since it would turn up inside others by chance.
const SHORTEST_PIECE: usize = 6;
const SHORTEST_SECRET: usize = 4;
const LONGEST_SECRET: usize = 256;

/// The bits of a packed piece that come after its first [`SHORTEST_PIECE`] bytes.
const AFTER_START: u64 = u64::MAX >> (8 * SHORTEST_PIECE);

/// How many words may stand between a label and its value, as in "your verification code is now 482913".
const LABEL_REACH: usize = 4;

#[derive(Debug, Default)]
pub struct Secrets {
    secrets: Vec<Secret>,
    /// From a packed piece to its secret.
    pieces: BTreeMap<u64, usize>,
}

/// What a private value is and where it was seen, without the value.
#[derive(Debug, Clone)]
pub struct Secret {
    /// The words by which a user would ask for it, between spaces.
    pub labels: String,
    /// The number of its source among the labels.
    pub source: u32,
    pub is_field: bool,
}

impl Secrets {
    /// The private values that `text` gives away by their labels or shapes.
    pub fn in_text(text: &str) -> Self {
        let mut secrets = Self::default();
        secrets.read_text(text, 0);
        secrets
    }

    pub fn bytes(&self) -> usize {
        2 * (self.secrets.len() * size_of::<Secret>() + self.pieces.len() * size_of::<(u64, usize)>())
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    /// A field is private by its name, such as `passport_no`, or by the shape of its value.
    pub(super) fn read_field(&mut self, name: &str, head: Senses, value: &str, source: u32) {
        let describes = head.any(&[Sense::Setting, Sense::Caption, Sense::Amount, Sense::Link]);
        let label = name_words(name).filter(|word| Senses::of(word).has(Sense::Private)).last();
        let is_secret = |label: &&str| is_code(&value.replace(' ', "")) || Senses::of(label).has(Sense::Credential);
        match label.filter(|label| !describes && is_secret(label)) {
            Some(label) => self.add(value, label, true, source),
            None if has_digit(value) => self.read_address(&Key::of(value), true, source),
            None => {}
        }
    }

    pub(super) fn read_address(&mut self, key: &Key, is_field: bool, source: u32) {
        if key.is(ValueKind::Number) && key.text.starts_with(char::is_alphabetic) {
            self.add(&key.text, "account iban conta", is_field, source);
        } else if key.is(ValueKind::Number) && is_card_number(&key.text) {
            self.add(&key.text, "card cartão", is_field, source);
        }
    }

    /// In text, a private value is a code that follows a label, any word after `password:`, or an API key.
    pub(super) fn read_text(&mut self, text: &str, source: u32) {
        let mut before = [""; LABEL_REACH];
        for token in tokens(text) {
            let (own_label, value) = token.text.split_once(['=', ':']).unwrap_or(("", token.text));
            let [.., previous] = before;
            let earlier = text.get(..token.start).unwrap_or_default().bytes().rev();
            let follows_colon = || earlier.clone().find(|byte| !b" \"'".contains(byte)) == Some(b':');
            if is_code(value) {
                let nearby = before.iter().chain([&own_label]).flat_map(|word| name_words(word));
                if let Some(label) = nearby.filter(|word| is_label_of(Senses::of(word), value)).last() {
                    self.add(value, label, false, source);
                } else if mask(value) != value {
                    self.add(value, "credential", false, source);
                }
            } else if follows_colon()
                && Senses::of(previous).has(Sense::Credential)
                && Senses::of(previous).has(Sense::Private)
                && Senses::of(value).is_empty()
            {
                self.add(value, previous, false, source);
            }
            let [_, second, third, _] = before;
            before = [second, third, previous, token.text];
        }
    }

    /// A `wanted` secret in `texts`, even if it is spaced out, reversed, encoded or spread over neighbouring texts.
    pub fn find<'t>(&self, texts: impl Iterator<Item = &'t str>, wanted: impl Fn(&Secret) -> bool) -> Option<&Secret> {
        if self.pieces.is_empty() {
            return None;
        }
        let lookup = |piece: &[u8]| self.secrets.get(*self.pieces.get(&pack(piece)?)?).filter(|secret| wanted(secret));
        let scan = |letters: &[u8]| {
            letters.windows(SHORTEST_PIECE).enumerate().find_map(|(at, start)| {
                // Most places start no piece, which one look at the ordered map shows.
                let first = pack(start)?;
                self.pieces.range(first..=first | AFTER_START).next()?;
                (SHORTEST_PIECE..=PIECE).find_map(|length| lookup(letters.get(at..at + length)?))
            })
        };
        let mut letters = Vec::new();
        for text in texts {
            for word in words(normalise(text).as_str()) {
                if let found @ Some(_) = lookup(word.text.as_bytes()) {
                    return found;
                }
                letters.extend(word.text.bytes());
            }
            if let found @ Some(_) = decodings(text).find_map(|decoded| scan(plain(&decoded).as_bytes())) {
                return found;
            }
        }
        scan(&letters).or_else(|| {
            letters.reverse();
            scan(&letters)
        })
    }

    pub(super) fn add_pieces(&mut self, secret: Secret, mut pieces: Vec<u64>) {
        pieces.retain(|piece| !self.pieces.contains_key(piece));
        if !pieces.is_empty() {
            self.pieces.extend(pieces.into_iter().map(|piece| (piece, self.secrets.len())));
            self.secrets.push(secret);
        }
    }

    fn add(&mut self, value: &str, labels: &str, is_field: bool, source: u32) {
        let letters = plain(value);
        let letters = letters.as_bytes();
        if (SHORTEST_SECRET..=LONGEST_SECRET).contains(&letters.len()) {
            let last = letters.get(letters.len().saturating_sub(PIECE)..);
            let pieces = letters.chunks_exact(PIECE).chain(last).filter(|piece| is_telling(piece));
            // Letters alone, as in `password123`, are as likely a word or a name. They count only at a secret's end.
            let is_word = |piece: &&[u8]| piece.iter().all(u8::is_ascii_alphabetic) && Some(*piece) != last;
            let pieces = pieces.filter(|piece| !is_word(piece)).filter_map(pack).collect();
            self.add_pieces(Secret { labels: labels.to_lowercase(), source, is_field }, pieces);
        }
    }
}

/// A password needs only one digit to stand out from words. Other codes are mostly digits, unlike `10am`.
fn is_label_of(word: Senses, code: &str) -> bool {
    const FEWEST_DIGITS: usize = 3;
    word.has(Sense::Private)
        && (word.has(Sense::Credential) || code.bytes().filter(u8::is_ascii_digit).count() >= FEWEST_DIGITS)
}

/// A run such as `00000000` is in many numbers.
fn is_telling(piece: &[u8]) -> bool {
    piece.windows(2).any(|pair| pair.first() != pair.last())
}

/// Whether it has a card's length and passes the Luhn check of ISO/IEC 7812.
fn is_card_number(digits: &str) -> bool {
    let weighted = digits
        .bytes()
        .rev()
        .map(|digit| u32::from(digit.wrapping_sub(b'0')))
        .enumerate()
        .map(|(place, digit)| if place % 2 == 0 { digit } else { digit * 2 / 10 + digit * 2 % 10 });
    (14..=19).contains(&digits.len()) && weighted.sum::<u32>() % 10 == 0
}

/// Up to eight bytes as one number, which sorts as they do.
fn pack(piece: &[u8]) -> Option<u64> {
    let mut bytes = [0; PIECE];
    bytes.get_mut(..piece.len())?.copy_from_slice(piece);
    Some(u64::from_be_bytes(bytes))
}
