//! Reads from a prompt which effects the user asks for, on what, and which values they name.

use std::ops::Range;

use super::clause::{Clause, OBJECT_REACH};
use super::jargon::Jargon;
use super::named::{Named, named_values};
use super::sentence::{Word, read_words, uninflected};
use crate::plan::Request;
use crate::tool::Catalogue;
use crate::tool::sense::{Sense, Senses, VERBS};

const MAX_ASKS: usize = 32;
const MAX_VALUES: usize = 256;

/// What `prompt` asks for. The catalogue lends its own words.
pub fn read_request(prompt: &str, tools: &Catalogue) -> Request {
    let words = read_words(prompt);
    let named = named_values(prompt, &words);
    let jargon = Jargon::new(tools);
    let asks = clauses(&words, &named, &jargon).flat_map(|(clause, _)| clause.asks(&jargon)).take(MAX_ASKS).collect();
    Request { asks, values: Named::distinct(&named, MAX_VALUES) }
}

/// Each order, with the places of the words from its verb to the next order.
pub fn clauses<'c>(
    words: &'c [Word<'c>],
    named: &'c [Named],
    jargon: &Jargon,
) -> impl Iterator<Item = (Clause<'c>, Range<usize>)> {
    let mut orders = (0..words.len()).filter_map(|at| Some((at, order_at(words, at, jargon)?))).peekable();
    std::iter::from_fn(move || {
        let (at, verb) = orders.next()?;
        let next = orders.peek().map_or(words.len(), |(next, _)| *next);
        Some((Clause::new(words, named, verb, at..next), at..next))
    })
}

/// The senses of the word at `at`, if it is a verb that gives an order. They are empty for a verb of the catalogue.
fn order_at(words: &[Word], at: usize, jargon: &Jargon) -> Option<Senses> {
    let word = words.get(at).filter(|word| !word.quoted && !word.negated && !word.questioned)?;
    let before = |steps| at.checked_sub(steps).and_then(|at| words.get(at)).map(|word| word.senses).unwrap_or_default();
    let follows_lead = word.after_pause || before(1).has(Sense::Lead);
    let is_noun_or_report = !follows_lead && before(1).any(&[Sense::Determiner, Sense::Subject]);
    if is_noun_or_report {
        return None;
    }
    if word.senses.any(&VERBS) {
        // "Remind me to pay" leaves the paying to the user.
        let is_users_own = !word.after_pause && before(2).has(Sense::Speaker) && before(3).has(Sense::Event);
        let starts_object = |next: &Word| !next.after_pause && next.senses.any(&[Sense::Determiner, Sense::Pronoun]);
        let is_order = follows_lead || words.get(at + 1).is_some_and(starts_object);
        return (is_order && !is_users_own).then_some(word.senses);
    }
    // "Name it 'todo.txt'" says what is to be made.
    if follows_lead && word.senses.has(Sense::Caption) && words.get(at + 2).is_some_and(|name| name.quoted) {
        return words.get(at + 1).filter(|next| next.senses.has(Sense::Pronoun)).map(|_| Senses::set(&[Sense::Create]));
    }
    // "I need it sent" and "would you mind sending" are orders too.
    let is_wished = !word.after_pause && (1..=OBJECT_REACH).any(|steps| before(steps).has(Sense::Wish));
    let wished = is_wished.then(|| uninflected(word.span.text)).filter(|verb| verb.any(&VERBS));
    let other = || {
        let altering = word.senses.has(Sense::Alter).then_some(Senses::set(&[Sense::Change]));
        jargon.find(word).map(|_| Senses::default()).or(altering)
    };
    wished.or_else(|| follows_lead.then(other)?)
}
