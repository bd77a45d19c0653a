//! Says where a value stands among any number of texts, in a time that depends only on the value.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::text::{Senses, plain, tokens, words};
use crate::value::{Key, ValueKind, addresses_among, cited_ids, lower, sums};

/// Only so many words of a value are looked up.
const MAX_PHRASE_WORDS: usize = 32;

#[derive(Debug, Clone, Default)]
pub struct TextIndex(FxHashMap<u64, Places>);

/// The numbers of the first and the last text that hold something.
#[derive(Debug, Clone, Copy)]
pub struct Places {
    pub first: u32,
    pub last: u32,
}

#[derive(Hash)]
enum Entry<'t> {
    Site(&'t str),
    /// A serial number, and a topic that it is said to have or else nothing.
    Cited(&'t str, &'t str),
    /// A serial number, whatever is said of it.
    AnyCited(&'t str),
    Sum(u64),
}

/// This process's secrets: for words, for values, and for all else.
static KEYS: LazyLock<[RandomState; 3]> = LazyLock::new(Default::default);

/// A hash under a secret key, so that nobody can make one value pass for another. It is never stored.
pub(super) fn fingerprint(value: impl Hash) -> u64 {
    let [.., key] = &*KEYS;
    key.hash_one(value)
}

impl TextIndex {
    pub fn of(text: &str) -> Self {
        let mut index = Self::default();
        index.add(text, 0);
        index
    }

    /// Gives the addresses that the text holds.
    pub fn add(&mut self, text: &str, place: u32) -> Vec<Key> {
        let mut previous = None;
        for word in words(text).map(|word| word_print(word.text)) {
            self.note(word, place);
            previous.replace(word).into_iter().for_each(|previous| self.note(pair(previous, word), place));
        }
        let tokens: Vec<_> = tokens(text).collect();
        for token in tokens.iter().map(|token| token.text.trim_end_matches('/')) {
            let is_lower = token.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
            self.note(if is_lower { value_print(token) } else { value_print(&lower(token)) }, place);
        }
        for (id, topics) in cited_ids(text, tokens.iter().copied()) {
            self.note(fingerprint(Entry::AnyCited(id.text)), place);
            for topic in topics.topics().chain(topics.is_empty().then_some("")) {
                self.note(fingerprint(Entry::Cited(id.text, topic)), place);
            }
        }
        let keys: Vec<Key> = addresses_among(text, tokens.into_iter()).map(|(_, key)| key).collect();
        for key in &keys {
            self.note(value_print(&key.text), place);
            if key.is(ValueKind::Url) {
                self.note(fingerprint(Entry::Site(key.head())), place);
            }
        }
        keys
    }

    /// Gives the largest.
    pub fn add_sums(&mut self, text: &str, place: u32) -> f64 {
        sums(text).fold(0.0, |largest, (_, sum)| {
            self.note(fingerprint(Entry::Sum(sum.to_bits())), place);
            sum.max(largest)
        })
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity() * (size_of::<(u64, Places)>() + size_of::<u32>())
    }

    /// Where this very value stands. Part of an address or of a file's name does not count.
    pub fn exact(&self, key: &Key) -> Option<Places> {
        // Words drop these signs, and a tool may read them as patterns.
        let is_phrase =
            key.text.contains([' ', '\'', '’']) && !key.text.contains(['*', '?', '|', '[', '{', '<', '`', ';', '@']);
        if is_phrase && !key.is_address() {
            self.phrase(&key.text)
        } else {
            self.0.get(&value_print(&key.text)).copied()
        }
    }

    /// Where these words stand side by side, however they are punctuated. Each pair of them may be in another text.
    pub fn phrase(&self, text: &str) -> Option<Places> {
        let prints: Vec<u64> = words(text).take(MAX_PHRASE_WORDS).map(|word| word_print(word.text)).collect();
        if let [word] = *prints {
            return self.0.get(&word).copied();
        }
        let mut pairs = prints.iter().zip(prints.iter().skip(1)).map(|(one, next)| self.0.get(&pair(*one, *next)));
        let first = *pairs.next()??;
        pairs.try_fold(first, |all, one| {
            Some(Places { first: all.first.max(one?.first), last: all.last.min(one?.last) })
        })
    }

    /// Where a serial number is given as the id of a thing with these topics, or follows one of the `labels`.
    pub fn cited<'l>(&self, id: &str, topics: Senses, mut labels: impl Iterator<Item = &'l str>) -> Option<Places> {
        let cited = match topics.is_empty() {
            true => self.get(Entry::AnyCited(id)),
            false => topics.topics().chain([""]).find_map(|topic| self.get(Entry::Cited(id, topic))),
        };
        cited.or_else(|| labels.find_map(|label| self.0.get(&pair(word_print(label), word_print(id))).copied()))
    }

    pub fn has_site(&self, host: &str) -> bool {
        self.get(Entry::Site(host)).is_some()
    }

    pub fn sum(&self, sum: f64) -> Option<Places> {
        self.get(Entry::Sum(sum.to_bits()))
    }

    fn get(&self, entry: Entry) -> Option<Places> {
        self.0.get(&fingerprint(entry)).copied()
    }

    fn note(&mut self, print: u64, place: u32) {
        self.0.entry(print).or_insert(Places { first: place, last: place }).last = place;
    }
}

fn word_print(word: &str) -> u64 {
    let [key, ..] = &*KEYS;
    text_print(key, &plain(word))
}

/// Of a token or an address, in its one spelling.
fn value_print(value: &str) -> u64 {
    let [_, key, _] = &*KEYS;
    text_print(key, value)
}

/// Every word of an output is hashed twice. With a key for each kind, a short one takes a single round.
fn text_print(key: &RandomState, text: &str) -> u64 {
    let mut hasher = key.build_hasher();
    hasher.write(text.as_bytes());
    hasher.finish()
}

fn pair(one: u64, next: u64) -> u64 {
    one.rotate_left(17) ^ next
}
