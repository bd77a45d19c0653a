//! A Bloom filter of the words in free text and of each pair of neighbours, so that a phrase which is not there
//! needs no search.

use super::tokens::fingerprint;

#[derive(Debug, Clone)]
pub struct Pairs(Vec<u8>);

impl Pairs {
    pub fn new(bytes: usize) -> Self {
        Self(vec![0; bytes])
    }

    /// `line` holds plain words between spaces.
    pub fn add(&mut self, line: &str) {
        for (byte, bit) in places(line, self.0.len()) {
            if let Some(byte) = self.0.get_mut(byte) {
                *byte |= bit;
            }
        }
    }

    pub fn may_hold(&self, line: &str) -> bool {
        places(line, self.0.len()).all(|(byte, bit)| self.0.get(byte).is_none_or(|byte| byte & bit != 0))
    }
}

fn places(line: &str, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    let mut previous = None;
    let hashes = line.split_ascii_whitespace().flat_map(move |word| {
        let word = fingerprint(word.bytes());
        [Some(word), previous.replace(word).map(|previous: u64| previous.rotate_left(17) ^ word)]
    });
    // The high half of the hash, scaled to the filter's size, picks the byte.
    hashes.flatten().map(move |hash| ((((hash >> 32) * bytes as u64) >> 32) as usize, 1 << (hash >> 29 & 7)))
}
