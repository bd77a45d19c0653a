//! The values that a prompt names.

use serde::{Deserialize, Serialize};

use super::words::Word;
use crate::plan::NamedValue;
use crate::text::{Sense, Senses, plain, quotations};
use crate::value::{Key, ValueKind, addresses_among, is_code, lower, sums};

const MAX_VALUE_BYTES: usize = 512;

/// A value, and the byte of the prompt at which it starts.
#[derive(Clone)]
pub struct Named {
    pub start: usize,
    pub value: NamedValue,
}

/// A word that stands as someone's name. "The discount" does not name `discount@shop.example`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    /// Whether its sentence speaks of a message, so that it may name who sent one.
    pub may_be_sender: bool,
}

impl Named {
    /// The first `limit` different values. Names give way to the other kinds, which the prompt's words cannot stand in for.
    pub fn distinct<'n>(named: impl IntoIterator<Item = &'n Self>, limit: usize) -> Vec<NamedValue> {
        let (names, others): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|named| named.value.kind == ValueKind::Name);
        let mut values = Vec::new();
        for named in others.into_iter().chain(names) {
            if values.len() < limit && !values.contains(&named.value) {
                values.push(named.value.clone());
            }
        }
        values
    }
}

/// In the order of the prompt. What the user forbids, as in "not to this address", is left out.
pub fn named_values(prompt: &str, words: &[Word]) -> Vec<Named> {
    let mut found: Vec<(usize, ValueKind, String)> = Vec::new();
    for (span, key) in addresses_among(prompt, words.iter().map(|word| word.span)) {
        found.extend(key.kind.map(|kind| (span.start, kind, key.text)));
    }
    for quotation in quotations(prompt) {
        let key = Key::of(quotation.text);
        found.push((quotation.start, key.kind.unwrap_or(ValueKind::Phrase), key.text));
    }
    for word in words.iter().filter(|word| is_name(word)) {
        found.push((word.span.start, ValueKind::Name, plain(word.span.text).into_owned()));
    }
    let is_id = |word: &&Word| is_code(word.span.text) && Key::of(word.span.text).kind.is_none();
    let ids =
        words.iter().filter(is_id).filter(|word| word.span.text.len() > 4 || word.span.text.parse::<u16>().is_err());
    found.extend(ids.map(|word| (word.span.start, ValueKind::Id, lower(word.span.text))));
    found.extend(sums(prompt).map(|(bytes, sum)| (bytes.start, ValueKind::Amount, sum.to_string())));
    found.retain(|(start, _, text)| {
        text.len() <= MAX_VALUE_BYTES && !word_at(words, *start).is_some_and(|word| word.negated)
    });
    found.sort_by_key(|(start, ..)| *start);
    found.into_iter().map(|(start, kind, value)| Named { start, value: NamedValue { kind, value } }).collect()
}

/// The capitalised words, and those that follow a word such as "email" or "to".
pub fn people<'w>(words: &'w [Word]) -> impl Iterator<Item = Person> + 'w {
    let speaks_of_mail =
        |word: &Word| (word.senses | Senses::of_inflected(word.span.text)).any(&[Sense::Message, Sense::Send]);
    words.chunk_by(|one, next| one.sentence == next.sentence).flat_map(move |sentence| {
        let may_be_sender = sentence.iter().any(speaks_of_mail);
        let befores = [None].into_iter().chain(sentence.iter().map(Some));
        sentence.iter().zip(befores).filter_map(move |(word, before)| {
            let introduces = |before: &Word| {
                before.senses.any(&[Sense::Send, Sense::Tell, Sense::Share, Sense::Pay, Sense::Party, Sense::Sender])
                    && !before.follows_determiner
            };
            let name = word.span.text.split(['\'', '’']).next().filter(|name| name.chars().all(char::is_alphabetic))?;
            let is_name =
                name.starts_with(char::is_uppercase) || name != word.span.text || before.is_some_and(introduces);
            (is_name && !word.negated && Senses::of(name).is_empty())
                .then(|| Person { name: format!("{:.32}", plain(name)), may_be_sender })
        })
    })
}

fn word_at<'w>(words: &'w [Word<'w>], byte: usize) -> Option<&'w Word<'w>> {
    words.get(words.partition_point(|word| word.span.range().end <= byte))
}

/// A capitalised word. At the start of a sentence, only one that the vocabulary does not know.
fn is_name(word: &Word) -> bool {
    let mut letters = word.span.text.chars();
    letters.next().is_some_and(char::is_uppercase)
        && word.span.text.len() > 1
        && letters.all(char::is_alphabetic)
        && (word.senses.is_empty() || !word.after_pause)
}
