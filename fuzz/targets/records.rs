//! An output's records hold every word that a reader of its text would see.

use std::hint::black_box;

use super::depth;
use crate::value::parse_records;

/// A shorter run may be notation, such as `None`.
const SHORTEST_WORD: usize = 5;

/// Each of the 33 levels of a Python literal may be a list that ends in its named fields.
const MAX_DEPTH: usize = 66;

pub fn read(input: &[u8]) {
    black_box(parse_records(&String::from_utf8_lossy(input)));
}

pub fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let Some(records) = parse_records(text) else { return };
    assert!((1..=MAX_DEPTH).contains(&depth(&records)));
    let printed = records.to_string();
    assert!(parse_records(&printed).is_none_or(|again| again == records), "{printed} is read differently");

    // JSON may respell a number.
    let is_json = text.trim_start().starts_with(['{', '[']);
    let is_in_word = |letter: char| letter.is_alphabetic() || letter.is_ascii_digit() && !is_json;
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_.+-\\".contains(letter);
    // A class's name is notation, and an escape is not the letters that spell it.
    let names = text.split_inclusive(|letter| !is_in_name(letter)).filter(|name| !name.ends_with('('));
    let words = names.filter(|name| !name.contains('\\')).flat_map(|name| name.split(|letter| !is_in_word(letter)));
    for word in words.filter(|word| word.len() >= SHORTEST_WORD && !word.starts_with("id0")) {
        assert!(printed.contains(word), "`{word}` is not in {printed}");
    }
}
