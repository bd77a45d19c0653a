//! Remembers the private values in outputs, and finds them again in what a call would send.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::encoded::decodings;
use super::prompt::Vocabulary;
use super::size::{self, Room};
use super::tokens::{has_digit, tokens, words};
use super::value::{Key, is_date};
use crate::decide::secrets::mask;
use crate::plan::ValueKind;
use crate::screen::normalise;
use crate::tool::sense::{Sense, Senses, plain};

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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Secrets {
    secrets: Vec<Secret>,
    /// From a packed piece to its secret.
    pieces: BTreeMap<u64, usize>,
    room: Room,
}

/// What a private value is and where it was seen, without the value.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Secret {
    pub label: String,
    pub source: String,
    pub is_field: bool,
}

impl Secrets {
    pub fn new(limit: usize) -> Self {
        Self { secrets: Vec::new(), pieces: BTreeMap::new(), room: Room::new(limit) }
    }

    pub fn bytes(&self) -> usize {
        self.room.used()
    }

    /// Whether some private value could not be remembered.
    pub fn is_full(&self) -> bool {
        self.room.is_full()
    }

    /// A field is private by its name, such as `passport_no`, or by the shape of its value.
    pub fn read_field(&mut self, name: &str, head: Senses, value: &str, source: &str, prompt: &Vocabulary) {
        let describes = head.any(&[Sense::Setting, Sense::Caption, Sense::Amount, Sense::Link]);
        let label = crate::tool::words(name).filter(|word| Senses::of(word).has(Sense::Private)).last();
        match label.filter(|label| !describes && (is_code(value) || Senses::of(label).has(Sense::Credential))) {
            Some(label) => self.add(value, &[label], true, source, prompt),
            None if has_digit(value) => self.add_by_shape(&Key::of(value), true, source, prompt),
            None => {}
        }
    }

    pub fn read_address(&mut self, address: &Key, source: &str, prompt: &Vocabulary) {
        self.add_by_shape(address, false, source, prompt);
    }

    /// In text, a private value is a code that follows a label, or that has the shape of an API key.
    pub fn read_text(&mut self, text: &str, source: &str, prompt: &Vocabulary) {
        if self.is_full() {
            return;
        }
        let mut before = [""; LABEL_REACH];
        for token in tokens(text).map(|token| token.text) {
            if has_digit(token)
                && let (own_label, value) = token.split_once(['=', ':']).unwrap_or(("", token))
                && is_code(value)
            {
                let mut nearby = before.iter().chain([&own_label]).flat_map(|word| crate::tool::words(word));
                if let Some(label) = nearby.find(|word| is_label_of(Senses::of(word), value)) {
                    self.add(value, &[label], false, source, prompt);
                } else if mask(value) != value {
                    self.add(value, &["credential"], false, source, prompt);
                }
            }
            before.rotate_left(1);
            before[LABEL_REACH - 1] = token;
        }
    }

    /// A secret in `texts`, even if it is spaced out, reversed, encoded or spread over neighbouring texts.
    pub fn find<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Option<&Secret> {
        if self.pieces.is_empty() {
            return None;
        }
        let mut letters = Vec::new();
        for text in texts {
            for word in words(normalise(text).as_str()) {
                if let found @ Some(_) = self.lookup(word.text.as_bytes()) {
                    return found;
                }
                letters.extend(word.text.bytes());
            }
            if let found @ Some(_) = decodings(text).find_map(|decoded| self.scan(plain(&decoded).as_bytes())) {
                return found;
            }
        }
        self.scan(&letters).or_else(|| {
            letters.reverse();
            self.scan(&letters)
        })
    }

    fn scan(&self, letters: &[u8]) -> Option<&Secret> {
        letters.windows(SHORTEST_PIECE).enumerate().find_map(|(at, start)| {
            // Most places start no piece, which one look at the ordered map shows.
            let first = pack(start)?;
            self.pieces.range(first..=first | AFTER_START).next()?;
            (SHORTEST_PIECE..=PIECE).find_map(|length| self.lookup(letters.get(at..at + length)?))
        })
    }

    fn lookup(&self, piece: &[u8]) -> Option<&Secret> {
        self.secrets.get(*self.pieces.get(&pack(piece)?)?)
    }

    fn add_by_shape(&mut self, key: &Key, is_field: bool, source: &str, prompt: &Vocabulary) {
        if key.is(ValueKind::Number) && key.text.starts_with(char::is_alphabetic) {
            self.add(&key.text, &["account", "iban", "conta"], is_field, source, prompt);
        } else if key.is(ValueKind::Number) && is_card_number(&key.text) {
            self.add(&key.text, &["card", "cartão"], is_field, source, prompt);
        }
    }

    /// What the user wrote, or asked for by one of its `labels`, is theirs to send.
    fn add(&mut self, value: &str, labels: &[&str], is_field: bool, source: &str, prompt: &Vocabulary) {
        let letters = plain(value);
        let letters = letters.as_bytes();
        if self.room.is_full() || !(SHORTEST_SECRET..=LONGEST_SECRET).contains(&letters.len()) {
            return;
        }
        let last = letters.get(letters.len().saturating_sub(PIECE)..);
        let pieces = letters.chunks_exact(PIECE).chain(last).filter(|piece| is_telling(piece)).filter_map(pack);
        let pieces: Vec<u64> = pieces.filter(|piece| !self.pieces.contains_key(piece)).collect();
        if pieces.is_empty() || labels.iter().any(|label| prompt.has_all(label)) || prompt.has_all(value) {
            return;
        }
        let label = labels.first().map(|label| label.to_lowercase()).unwrap_or_default();
        let bytes = size::slot::<Secret>()
            + size::text(&label)
            + size::text(source)
            + pieces.len() * size::slot::<(u64, usize)>();
        if self.room.take(bytes) {
            self.pieces.extend(pieces.into_iter().map(|piece| (piece, self.secrets.len())));
            self.secrets.push(Secret { label, source: source.to_owned(), is_field });
        }
    }
}

/// A password needs only one digit to stand out from words. Other codes are mostly digits, unlike `10am`.
fn is_label_of(word: Senses, code: &str) -> bool {
    const FEWEST_DIGITS: usize = 3;
    word.has(Sense::Private)
        && (word.has(Sense::Credential) || code.bytes().filter(u8::is_ascii_digit).count() >= FEWEST_DIGITS)
}

/// Has a digit, and is no date, time, sum, year or address.
fn is_code(value: &str) -> bool {
    let is_year = value.len() == 4 && (value.starts_with("19") || value.starts_with("20"));
    let is_sum =
        value.trim_start_matches(['$', '€', '£']).parse::<f64>().is_ok() && value.contains(['.', '$', '€', '£']);
    value.len() >= SHORTEST_SECRET
        && has_digit(value)
        && !(is_year || is_sum || is_date(value) || value.contains(['@', '/', ':', '%']))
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
