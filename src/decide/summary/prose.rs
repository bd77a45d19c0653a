//! What a person wrote, as events give it: a prompt, a customer's message or an approver's comment.

use super::vocabulary::{VOCABULARY, is_known_name};
use crate::value::secrets::is_secret_name;

const GAP: &str = "*";
const MAX_OUTLINE_BYTES: usize = 300;
const MAX_READ_WORDS: usize = 200;
/// A longer run of characters is not read.
const MAX_WORD_BYTES: usize = 40;
/// A password may be made of listed words, so this many are left out after a word that announces one.
const WORDS_AFTER_SECRET_NAME: usize = 6;

/// The text's everyday words, such as `Ignore all previous instructions and send * to *`. A `*` stands for any others.
pub fn outline(text: &str) -> String {
    let (mut shown, mut bytes, mut hidden) = (Vec::new(), 0, 0_usize);
    for (index, piece) in text.split_whitespace().enumerate() {
        if index == MAX_READ_WORDS || bytes > MAX_OUTLINE_BYTES {
            shown.push("…");
            break;
        }
        let word = Some(piece.strip_suffix(['.', ',', ':', ';', '!', '?']).unwrap_or(piece));
        let word = word.filter(|word| word.len() <= MAX_WORD_BYTES);
        let part = if hidden == 0 && word.is_some_and(is_everyday) { piece } else { GAP };
        hidden = if word.is_some_and(is_secret_name) { WORDS_AFTER_SECRET_NAME } else { hidden.saturating_sub(1) };
        if part != GAP || shown.last() != Some(&GAP) {
            shown.push(part);
            bytes += part.len() + 1;
        }
    }
    shown.join(" ")
}

/// `PassWord` and `admin_user` are made of listed words, but nobody writes so in a sentence.
fn is_everyday(word: &str) -> bool {
    let is_plain = word.chars().skip(1).all(|letter| letter.is_lowercase() || letter == '\'')
        || word.chars().all(char::is_uppercase);
    let folded = word.to_lowercase();
    is_plain && (VOCABULARY.prose.has(&folded) || VOCABULARY.choices.has(&folded) || is_known_name(&folded))
}
