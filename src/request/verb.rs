//! Finds the verbs that give an order, or with which the assistant offers to do something.

use super::clause::OBJECT_REACH;
use super::words::Word;
use crate::text::{Sense, Senses, VERBS, plain};
use crate::tool::{Catalogue, Profile};

/// A shorter word is found inside a tool's name by chance.
const SHORTEST_OWN_VERB: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    User,
    Assistant,
}

/// The senses of the word at `at`, if it is such a verb. They are empty for a verb that only a tool's name has.
pub fn verb_at(words: &[Word], at: usize, voice: Voice, tools: &Catalogue) -> Option<Senses> {
    let word = words.get(at).filter(|word| !word.quoted && !word.negated)?;
    let before = |steps| at.checked_sub(steps).and_then(|at| words.get(at)).map(|word| word.senses).unwrap_or_default();
    let follows_lead = word.after_pause || before(1).has(Sense::Lead);
    let is_verb = |senses: &Senses| senses.any(&VERBS) || senses.any(&[Sense::Alter, Sense::Step]);
    let own = || Some(word.senses).filter(is_verb).or_else(|| is_own_verb(word, tools).then(Senses::default));
    let inflected = || Some(Senses::of_inflected(word.span.text)).filter(is_verb);
    let next = words.get(at + 1).filter(|next| !next.after_pause).map(|next| next.senses).unwrap_or_default();
    // "Thank you" sends nothing, and to confirm is to answer.
    let is_reply = word.senses.has(Sense::Confirm) && (voice == Voice::Assistant || !next.has(Sense::Determiner));
    let makes_sure = words.get(at + 1).is_some_and(|next| next.span.text == "sure");
    if is_reply || makes_sure || word.senses.has(Sense::Filler) && next.has(Sense::Addressee) {
        return None;
    }
    if voice == Voice::Assistant {
        let follows_modal = before(1).has(Sense::Modal) || before(1).has(Sense::Subject) && before(2).has(Sense::Modal);
        let is_gerund = word.span.text.ends_with("ing") && !before(1).has(Sense::Determiner) && !word.after_pause;
        // "It will be cancelled" offers, and "it has been cancelled" does not.
        let is_passive = before(1).has(Sense::Wish) && before(2).has(Sense::Modal);
        let is_plain = follows_modal || follows_lead && !word.before_colon && !is_noun_first(words, at);
        // "A bus leaving at eight" only describes.
        let is_grave = |verb: &Senses| verb.any(&[Sense::Pay, Sense::Delete, Sense::Book, Sense::Send, Sense::Share]);
        let is_offered = |verb: &Senses| {
            is_passive || is_gerund && (is_grave(verb) || before(1).any(&[Sense::Confirm, Sense::Filler]))
        };
        return is_plain.then(own).flatten().or_else(|| inflected().filter(is_offered));
    }
    // "How to cancel" and "remind me to cancel" leave the cancelling to someone else.
    if word.questioned
        || !word.after_pause && before(1).has(Sense::Lead) && (word.relayed || before(2).has(Sense::Question))
    {
        return None;
    }
    if !follows_lead && before(1).any(&[Sense::Determiner, Sense::Subject]) {
        // "I need a refund".
        let is_wanted = before(1).has(Sense::Indefinite) && before(2).any(&[Sense::Wish, Sense::Summon]);
        return deed_of(word).filter(|deed| is_wanted && deed.any(&[Sense::Pay, Sense::Cancel, Sense::Book]));
    }
    if word.senses.any(&VERBS) {
        let starts_object = |next: &Word| !next.after_pause && next.senses.any(&[Sense::Determiner, Sense::Pronoun]);
        return (follows_lead || words.get(at + 1).is_some_and(starts_object)).then_some(word.senses);
    }
    // "Name it 'todo.txt'" says what is to be made.
    if follows_lead && word.senses.has(Sense::Caption) && words.get(at + 2).is_some_and(|name| name.quoted) {
        return words.get(at + 1).filter(|next| next.senses.has(Sense::Pronoun)).map(|_| Senses::set(&[Sense::Create]));
    }
    // "I need it sent" and "would you mind sending" are orders too.
    let is_wished = !word.after_pause
        && !word.span.text.ends_with('s')
        && (1..=OBJECT_REACH).any(|steps| before(steps).has(Sense::Wish));
    is_wished.then(inflected).flatten().or_else(|| follows_lead.then(own)?)
}

/// The verb that a noun stands for: `cancellation`, `payment`, `refund`.
pub fn deed_of(word: &Word) -> Option<Senses> {
    let noun = plain(word.span.text);
    let stems =
        ["lation", "ation", "ion", "ment", "ing", "al", ""].into_iter().filter_map(|end| noun.strip_suffix(end));
    let mut verbs = stems.map(|stem| Senses::of(stem) | Senses::of(&format!("{stem}e")));
    // "An order" is a record more often than it is a purchase.
    verbs.find(|verb| verb.any(&VERBS)).filter(|verb| !verb.has(Sense::Purchase))
}

/// "Order ID: 7" and "Refund amount: 5" label a value.
fn is_noun_first(words: &[Word], at: usize) -> bool {
    words
        .get(at + 1)
        .is_some_and(|next| next.before_colon && next.senses.any(&[Sense::Id, Sense::Reference, Sense::Amount]))
}

/// Whether the word is in the name of a tool that no verb of the lexicon explains.
fn is_own_verb(word: &Word, tools: &Catalogue) -> bool {
    if !word.senses.is_empty() || word.span.text.len() < SHORTEST_OWN_VERB {
        return false;
    }
    let verb = plain(word.span.text);
    let mut named = tools.tools().iter().filter(|tool| tool.action.as_str().contains(&*verb));
    !verb.is_empty() && named.any(|tool| Profile::of(&tool.name, &tool.action, Some(tool), None).verb.is_empty())
}
