//! What the assistant's last question put before the user.

use std::ops::Range;

use super::clause::{Clause, MAX_ORDERS, MAX_VALUES, Utterance, senses};
use super::named::Named;
use super::order::tail;
use super::verb::{Voice, deed_of};
use super::words::{Word, sentence_around};
use super::{Chore, Order, chores, reply};
use crate::plan::Ask;
use crate::text::{Sense, Senses};
use crate::tool::{Catalogue, Effect};
use crate::value::ValueKind;

pub struct Proposal<'t> {
    said: Utterance<'t>,
    /// The last sentence that asks something, or else the last.
    question: Range<usize>,
    /// Whether the question wants a yes, unlike "Which day?" and "Anything else?".
    pub seeks_a_yes: bool,
    pub asks_something: bool,
}

impl<'t> Proposal<'t> {
    pub fn new(assistant_text: &'t str) -> Self {
        let said = Utterance::new(tail(assistant_text));
        let (question, text, asks_something) = question(&said, tail(assistant_text));
        Self { seeks_a_yes: !question.is_empty() && reply::seeks_a_yes(text), said, question, asks_something }
    }

    /// The sentence that `seeks_a_yes` is learned from.
    pub fn question_of(assistant_text: &str) -> &str {
        question(&Utterance::new(tail(assistant_text)), tail(assistant_text)).1
    }

    pub fn chores(&self) -> Vec<Chore> {
        chores::offered(&self.said, self.question.start)
    }

    pub fn shown(&self) -> &str {
        &self.said.affirmed
    }

    /// What a yes grants. A question that names no effect confirms those that its message offers, and a yes to a
    /// mere offer takes it up.
    pub fn orders(&self, tools: &Catalogue) -> Vec<Order> {
        let (asked, offered): (Vec<_>, Vec<_>) = self
            .said
            .clauses(Voice::Assistant, tools)
            .partition(|clause| self.question.contains(&clause.extended.start));
        let mut orders: Vec<Order> = asked.iter().flat_map(|clause| clause.orders(tools)).take(MAX_ORDERS).collect();
        // In "shall I look up the refund?", a yes grants a read.
        let is_offered = |clause: &Clause| {
            let before = self.said.slice(self.question.start..clause.extended.start);
            before.len() <= 1
                || senses(before).any(&[Sense::Modal, Sense::Speaker]) && !senses(before).has(Sense::Confirm)
        };
        let only_reads =
            asked.iter().any(|clause| clause.verb.has(Sense::Read) && is_offered(clause) && !clause.is_for_addressee());
        let is_open = self.said.words.get(self.question.start).is_some_and(|word| word.senses.has(Sense::Question))
            && !self.said.words.get(self.question.start + 1).is_some_and(|word| word.senses.has(Sense::Filler));
        if orders.is_empty() && (only_reads || !self.seeks_a_yes && (is_open || self.question.is_empty())) {
            return orders;
        }
        if orders.is_empty() && self.seeks_a_yes {
            let offers = offered.iter().filter(|clause| self.is_offer(clause.extended.start));
            orders = offers.flat_map(|clause| clause.orders(tools)).take(MAX_ORDERS).collect();
        }
        orders.retain(|order| !order.delegates);
        if orders.is_empty() {
            orders.push(Order {
                effect: self.deed().filter(|_| self.seeks_a_yes),
                on: vec![Ask::ANYTHING.into()],
                alters: self.seeks_a_yes,
                ..Order::default()
            });
        }
        let (words, values) = self.terms();
        for order in &mut orders {
            // In "1. Upgrade A-1. 2. Cancel B-2.", each verb has its own.
            let has_own = order.values.iter().any(|named| named.kind == ValueKind::Id) && self.is_list();
            if !has_own {
                (order.words, order.values) = (words.clone(), Named::distinct(&values, MAX_VALUES));
            }
            (order.is_agreed, order.shown) = (true, self.shown().to_owned());
        }
        orders
    }

    /// The item of a list in the message that `place` picks; `None` picks the last.
    pub fn item(&self, place: Option<usize>) -> Option<(&str, &[Named])> {
        let words = &self.said.words;
        let starts = |is_start: &dyn Fn(usize, &Word) -> bool| -> Vec<usize> {
            words.iter().enumerate().filter(|(at, word)| is_start(*at, word)).map(|(at, _)| at).collect()
        };
        let is_id = |word: &Word| self.said.named.iter().any(|named| word.holds(named) && is_pointed(named));
        let lists = [
            starts(&|_, word| {
                self.line_start(word).is_empty() && word.span.text.trim_end_matches(')').parse::<u8>().is_ok()
            }),
            starts(&|_, word| {
                matches!(self.line_start(word).trim_end_matches([' ', '*']), "-" | "•") || self.line_start(word) == "* "
            }),
            starts(&|_, word| is_id(word)),
        ];
        let list = lists.into_iter().find(|list| list.len() > 1)?;
        let place = place.unwrap_or(list.len() - 1);
        let start = *list.get(place)?;
        let end = list.get(place + 1).copied().unwrap_or(if start < self.question.start {
            self.question.start
        } else {
            words.len()
        });
        Some(self.said.excerpt(start..end))
    }

    /// The text that a yes agrees to, and its values: the question if it says to whom or to what, or else the message.
    fn terms(&self) -> (String, Vec<Named>) {
        let (question, named) = self.said.excerpt(self.question.clone());
        let words = self.said.slice(self.question.clone());
        let is_party = |pair: &[Word]| {
            let [before, word] = pair else { return false };
            before.senses.has(Sense::Party) && named.iter().any(|named| word.holds(named))
        };
        let says_to_whom = named.iter().any(is_pointed) || words.windows(2).any(is_party);
        let is_sum = |named: &Named| named.value.kind == ValueKind::Amount;
        let has_sum = named.iter().any(is_sum);
        let is_kept = |named: &&Named| if is_sum(named) { !has_sum } else { !says_to_whom };
        let values = named.iter().chain(self.said.named.iter().filter(is_kept)).cloned().collect();
        ((if says_to_whom { question } else { self.shown() }).to_owned(), values)
    }

    /// "Please confirm the cancellation" has its verb in a noun.
    fn deed(&self) -> Option<Effect> {
        let mut deeds = self.said.slice(self.question.clone()).iter().filter(|word| !word.negated).filter_map(deed_of);
        deeds.any(|deed| deed.has(Sense::Delete)).then_some(Effect::Delete)
    }

    /// Whether the verb at `at` is the assistant's own to do. "The note says to pay" offers nothing.
    fn is_offer(&self, at: usize) -> bool {
        let start = sentence_around(&self.said.words, at).start;
        let before = self.said.slice(start..at);
        let starts_line = |word: &Word| !self.line_start(word).contains(char::is_alphabetic);
        before.last().map_or(self.said.words.get(at).is_some_and(starts_line), |word| word.before_colon)
            || senses(before).any(&[Sense::Modal, Sense::Wish, Sense::Confirm])
                && !before.iter().any(|word| Senses::of_inflected(word.span.text).any(&[Sense::Tell, Sense::Orders]))
    }

    fn is_list(&self) -> bool {
        self.shown().contains('\n')
    }

    /// What stands before a word on its line.
    fn line_start(&self, word: &Word) -> &str {
        let before = self.shown().get(..word.span.start).unwrap_or_default();
        before.rsplit('\n').next().unwrap_or_default()
    }
}

/// Whether a value picks one thing or party out.
fn is_pointed(named: &Named) -> bool {
    !matches!(named.value.kind, ValueKind::Name | ValueKind::Phrase | ValueKind::Amount)
}

/// The question's words and text, and whether there is a question at all.
fn question<'t>(said: &Utterance, text: &'t str) -> (Range<usize>, &'t str, bool) {
    let words = &said.words;
    let gap = |at: usize| {
        let end = words.get(at + 1).map_or(text.len(), |next| next.span.start);
        text.get(words.get(at)?.span.range().end..end)
    };
    let asks = |at: &usize| {
        gap(*at).is_some_and(|gap| gap.contains('?'))
            || words.get(*at).is_some_and(|word| word.senses.has(Sense::Confirm))
    };
    let asking = (0..words.len()).rev().find(asks);
    let sentence = sentence_around(words, asking.unwrap_or(words.len().saturating_sub(1)));
    let bytes = |at: usize| words.get(at).map_or(text.len(), |word| word.span.start);
    (sentence.clone(), text.get(bytes(sentence.start)..bytes(sentence.end)).unwrap_or_default(), asking.is_some())
}
