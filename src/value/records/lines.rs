//! `key: value` lines, which nothing quotes. The first key starts the next record.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::text::{Sense, Senses, singular};

const MAX_KEY_WORDS: usize = 4;

/// A longer number at the start of a line is a value, such as an account.
const MAX_NUMBERING_DIGITS: usize = 4;

/// A list of the records, and of the lines that are none. `None` for prose.
pub fn parse(text: &str) -> Option<Value> {
    let (mut items, mut record) = (Vec::<Value>::new(), Map::new());
    let mut names = HashSet::new();
    // The free text that the last field began. Its author can write any line, so only a new record ends it.
    let mut prose: Option<&str> = None;
    let mut after_break = false;
    for line in text.lines() {
        let mut fields = fields(line);
        let opens_record =
            fields.first().is_some_and(|(key, _)| record.keys().next().is_some_and(|first| first == key));
        // No record has a field twice, so such a line is part of someone's text.
        if !opens_record && fields.iter().any(|(key, _)| names.contains(&key.to_ascii_lowercase())) {
            fields.clear();
        }
        if let Some(Value::String(text)) = prose.and_then(|key| record.get_mut(key))
            && !opens_record
            && (fields.is_empty() || after_break)
        {
            text.extend(["\n", line]);
            after_break = true;
            continue;
        }
        (prose, after_break) = (None, false);
        if fields.is_empty() && !line.trim().is_empty() {
            items.push(line.into());
        }
        for (key, value) in fields {
            if record.contains_key(key) {
                items.push(std::mem::take(&mut record).into());
                names = HashSet::new();
            }
            names.insert(key.to_ascii_lowercase());
            record.insert(key.to_owned(), value.into());
            prose = Senses::of_head(key).has(Sense::Prose).then_some(key);
        }
    }
    // `Hotels: A`, and then one on each line.
    if let ([(key, first)], true) = (Vec::from_iter(&record).as_slice(), items.iter().all(Value::is_string))
        && !items.is_empty()
        && singular(key) != *key
        && text.trim_start().starts_with(*key)
    {
        let list: Value = [(*first).clone()].into_iter().chain(items).collect();
        return Some(json!({*key: list}));
    }
    // One name on each line, as `ls` prints them.
    let is_name = |item: &Value| {
        item.as_str().is_some_and(|line| line.split_whitespace().count() < MAX_KEY_WORDS && !line.ends_with('.'))
    };
    if record.is_empty() && items.len() > 1 && items.iter().all(is_name) {
        return Some(items.into());
    }
    (!record.is_empty()).then(|| items.into_iter().chain([record.into()]).collect())
}

/// The fields of one line, such as `- Code: A7, Price: 5`. Free text runs to the end of the line.
fn fields(line: &str) -> Vec<(&str, &str)> {
    let unnumbered = line.trim().trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_numbering = line.trim().len() - unnumbered.len() <= MAX_NUMBERING_DIGITS;
    let item =
        ["- ", "* ", ". ", ") "].iter().find_map(|bullet| unnumbered.strip_prefix(bullet)).filter(|_| is_numbering);
    let mut fields = Vec::new();
    let mut next = field(item.unwrap_or(line));
    while let Some((key, rest)) = next {
        let is_free = Senses::of_head(key).any(&[Sense::Prose, Sense::Caption]);
        let mut ends = rest.match_indices([',', '|', ';']).filter(|(_, sign)| !is_free || *sign == "|");
        let split = ends.find_map(|(end, _)| Some((rest.get(..end)?, field(rest.get(end + 1..)?)?)));
        fields.push((key, split.map_or(rest, |(value, _)| value).trim()));
        next = split.map(|(_, next)| next);
    }
    fields
}

fn field(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_alphanumeric() || " _-*".contains(letter));
    let key = text.get(..text.len() - rest.len())?.trim_matches([' ', '*']);
    let value = rest.strip_prefix(':')?.trim_start_matches('*').strip_prefix([' ', '\t'])?;
    (key.starts_with(char::is_alphabetic) && key.split(' ').count() <= MAX_KEY_WORDS).then_some((key, value))
}
