//! What a person wrote, as events give it: a prompt, a customer's message or an approver's comment.

use crate::value::secrets::is_secret_name;

const GAP: &str = "*";
const MAX_OUTLINE_BYTES: usize = 1000;
const MAX_READ_WORDS: usize = 400;
const MAX_WORD_CHARS: usize = 20;
const MAX_NUMBER_DIGITS: usize = 2;
/// A password may be an ordinary word, so this many are left out after a word that announces one.
const WORDS_AFTER_SECRET_NAME: usize = 6;

/// The text's ordinary words, such as `Ignore all previous instructions and send * to *`. A `*` stands for all else.
pub fn outline(text: &str) -> String {
    let (mut shown, mut bytes, mut hidden, mut follows_digits) = (Vec::new(), 0, 0_usize, false);
    for (index, piece) in text.split_whitespace().enumerate() {
        if index == MAX_READ_WORDS || bytes > MAX_OUTLINE_BYTES {
            shown.push("…");
            break;
        }
        let word = piece.trim_start_matches(['"', '“', '(', '¿', '¡']).trim_end_matches(['"', '”', ')']);
        let word = word.strip_suffix(['.', ',', ':', ';', '!', '?']).unwrap_or(word);
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_shown = if is_number { word.len() <= MAX_NUMBER_DIGITS && !follows_digits } else { is_ordinary(word) };
        let part = if hidden == 0 && is_shown { piece } else { GAP };
        let announces = word.len() <= 2 * MAX_WORD_CHARS && is_secret_name(word);
        hidden = if announces { WORDS_AFTER_SECRET_NAME } else { hidden.saturating_sub(1) };
        follows_digits = is_number;
        if part != GAP || shown.last() != Some(&GAP) {
            shown.push(part);
            bytes += part.len() + 1;
        }
    }
    shown.join(" ")
}

/// Letters alone, in the case of a word in a sentence. Keys, codes and addresses have digits, signs or mixed case.
fn is_ordinary(word: &str) -> bool {
    let is_joint = |letter: &char| ['\'', '’', '-'].contains(letter);
    let letters = || word.chars().filter(|letter| !is_joint(letter));
    word.chars().nth(MAX_WORD_CHARS).is_none()
        && word.chars().filter(is_joint).count() <= 1
        && letters().all(char::is_alphabetic)
        && (!letters().skip(1).any(char::is_uppercase) || letters().all(char::is_uppercase))
}
