//! Reads one turn of the user, in the light of what the assistant has just said.

use serde::{Deserialize, Serialize};

use super::clause::{Clause, MAX_ORDERS, MAX_VALUES, Utterance, senses};
use super::named::{Named, Person, people};
use super::order::tail;
use super::proposal::Proposal;
use super::reply::Reply;
use super::verb::Voice;
use super::words::{Word, sentence_around};
use super::{Chore, Order, chores};
use crate::plan::{Ask, NamedValue, Request};
use crate::text::{Sense, Senses, plain};
use crate::tool::{Catalogue, Effect};
use crate::value::ValueKind;

const MAX_TURN_VALUES: usize = 256;

const CHANGES: [Effect; 6] = [Effect::Send, Effect::Pay, Effect::Delete, Effect::Book, Effect::Share, Effect::Write];

/// What a turn says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub orders: Vec<Order>,
    /// The effects that earlier turns no longer grant.
    pub withdrawn: Vec<Effect>,
    pub amendment: Option<Amendment>,
    /// The user's words, without what they deny or forbid.
    pub said: String,
    pub shown: String,
    pub values: Vec<NamedValue>,
    pub people: Vec<Person>,
    /// Words that stand where a verb would, in a question, a reminder or a denial.
    pub mooted: Vec<String>,
    /// The turn as orders to a coding agent, the verbs that it forbids, and whether it calls off all earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chores: Vec<Chore>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbidden: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halts: bool,
}

/// A correction of the last request: "actually, make it Friday".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Amendment {
    pub words: String,
    pub values: Vec<NamedValue>,
}

impl Reading {
    /// The turn as a signed plan has it.
    pub fn request(&self) -> Request {
        Request { asks: self.orders.iter().filter_map(Order::ask).collect(), values: self.values.clone() }
    }
}

/// The catalogue lends the verbs that only its tools' names have.
pub fn read_turn(prompt: &str, assistant_text: &str, tools: &Catalogue) -> Reading {
    let (said, proposal) = (Utterance::new(prompt), Proposal::new(assistant_text));
    let mut orders: Vec<Order> = said
        .clauses(Voice::User, tools)
        .flat_map(|clause| own_orders(&clause, &said, &proposal, tools))
        .take(MAX_ORDERS)
        .collect();
    let (mut reply, proposed) = (Reply::of(prompt), proposal.orders(tools));
    // "Is that right?" has the words of a yes.
    reply.agrees &= !said.words.first().is_some_and(|word| word.questioned);
    let mut withdrawn: Vec<Effect> = said.words.iter().filter(|word| word.negated).flat_map(effects).collect();
    let amendment = amendment(&said, &orders, reply);

    // "Pay it" agrees to "Shall I pay it?" as well as a yes does.
    let echoes = |order: &Order| {
        proposed.iter().any(|offer| offer.effect == order.effect) && !order.shown.is_empty() && !names_a_target(order)
    };
    let is_amending_order = amendment.is_some() && (!reply.refuses || !orders.is_empty() || starts_amending(&said));
    if reply.agrees || is_amending_order || orders.iter().any(echoes) && !reply.refuses {
        let is_agreed = |offer: &&Order| match offer.effect {
            Some(effect) => {
                (reply.agrees || is_amending_order || orders.iter().any(|order| order.effect == offer.effect))
                    && !withdrawn.contains(&effect)
            }
            // After a plain statement, "great" takes nothing up.
            None => {
                reply.agrees
                    && withdrawn.is_empty()
                    && (proposal.seeks_a_yes || proposal.asks_something || reply.wishes)
            }
        };
        // A value in the reply replaces the one that was proposed: "yes, but 100".
        let own = Amendment { words: tail(&said.affirmed).to_owned(), values: corrections(&said) };
        let agreed: Vec<Order> = proposed.iter().filter(is_agreed).map(|offer| offer.amended(&own)).collect();
        orders.retain(|order| !echoes(order));
        orders.splice(..0, agreed);
    } else if reply.refuses && amendment.is_none() {
        let stops_all = senses(&said.words).has(Sense::Halt) || proposal.seeks_a_yes || !proposal.asks_something;
        let refused: Vec<Effect> = proposed.iter().filter_map(|offer| offer.effect).collect();
        withdrawn.extend(if refused.is_empty() && stops_all { CHANGES.to_vec() } else { refused });
    }
    if orders.is_empty() && withdrawn.is_empty() && reply.wishes {
        orders.push(wish(&said, &proposal));
    }
    withdrawn.sort_unstable();
    withdrawn.dedup();
    let forbidden = chores::forbidden(&said);
    let mut chores = chores::chores(&said);
    if reply.agrees {
        chores.extend(
            proposal.chores().into_iter().filter(|offer| !offer.verbs.iter().any(|verb| forbidden.contains(verb))),
        );
    }
    Reading {
        chores,
        forbidden,
        halts: reply.refuses || said.words.first().is_some_and(|word| word.senses.has(Sense::Halt)),
        orders,
        withdrawn,
        amendment,
        shown: proposal.shown().to_owned(),
        values: Named::distinct(&said.named, MAX_TURN_VALUES),
        people: people(&said.words).take(MAX_TURN_VALUES).collect(),
        mooted: mooted(&said.words),
        said: said.affirmed,
    }
}

fn own_orders(clause: &Clause, said: &Utterance, proposal: &Proposal, tools: &Catalogue) -> Vec<Order> {
    let mut orders = clause.orders(tools);
    if orders.is_empty() {
        return orders;
    }
    // "Pay Ana. No, don't pay."
    let later = said.slice(clause.extended.clone());
    let is_bare = |(at, word): &(usize, &Word)| {
        let rest =
            said.slice(clause.extended.start + at + 1..sentence_around(&said.words, clause.extended.start + at).end);
        word.negated && rest.iter().all(|word| word.senses.is_grammar() || word.senses.has(Sense::Halt))
    };
    let retracted: Vec<Effect> = later.iter().enumerate().filter(is_bare).flat_map(|(_, word)| effects(word)).collect();
    orders.retain(|order| order.effect.is_none_or(|effect| !retracted.contains(&effect)));
    let item = clause.ordinal().and_then(|place| proposal.item(place));
    for order in &mut orders {
        if let Some((words, named)) = item {
            order.words = format!("{}\n{words}", order.words);
            order.values.extend(Named::distinct(named, MAX_VALUES));
            order.many = false;
        } else if clause.refers_back() || !names_a_target(order) {
            proposal.shown().clone_into(&mut order.shown);
        }
    }
    orders
}

/// A turn corrects the last request if it brings something new, and orders no more than a change of "it".
fn amendment(said: &Utterance, orders: &[Order], reply: Reply) -> Option<Amendment> {
    let changes_it = |pair: &[Word]| {
        let [verb, object] = pair else { return false };
        verb.senses.any(&[Sense::Change, Sense::Make]) && !verb.negated && object.senses.has(Sense::Pronoun)
    };
    let is_marked = senses(&said.words).has(Sense::Amend) || reply.refuses || said.words.windows(2).any(changes_it);
    let is_new = |word: &Word| !word.negated && word.span.text.contains(char::is_numeric);
    let brings_something =
        !corrections(said).is_empty() || said.words.iter().any(is_new) || said.words.windows(2).any(changes_it);
    let orders_no_more = orders.iter().all(|order| order.effect == Some(Effect::Write) || order.verb == "make");
    let is_question = said.words.iter().any(|word| word.questioned) && orders.is_empty();
    (is_marked && brings_something && orders_no_more && !is_question && !senses(&said.words).has(Sense::Halt))
        .then(|| Amendment { words: tail(&said.affirmed).to_owned(), values: corrections(said) })
}

/// The values of a reply. A bare number in it is a sum, if the request had one.
fn corrections(said: &Utterance) -> Vec<NamedValue> {
    let mut values = Named::distinct(&said.named, MAX_VALUES);
    let last = said.words.iter().rfind(|word| !word.senses.is_grammar()).filter(|word| !word.negated);
    let sum = last.and_then(|word| word.span.text.parse::<u32>().ok()).filter(|_| values.is_empty());
    values.extend(sum.map(|sum| NamedValue { kind: ValueKind::Amount, value: sum.to_string() }));
    values
}

fn starts_amending(said: &Utterance) -> bool {
    said.words.first().is_some_and(|word| word.senses.has(Sense::Amend))
}

fn names_a_target(order: &Order) -> bool {
    order.values.iter().any(|named| !matches!(named.kind, ValueKind::Name | ValueKind::Phrase))
}

/// A request with no verb: "I need a cab".
fn wish(said: &Utterance, proposal: &Proposal) -> Order {
    let (words, named) = said.excerpt(0..said.words.len());
    Order {
        on: vec![Ask::ANYTHING.into()],
        values: Named::distinct(named, MAX_VALUES),
        words: words.to_owned(),
        shown: proposal.shown().to_owned(),
        ..Order::default()
    }
}

/// What a word could bring about as a verb. "Don't send it" may be said of money.
fn effects(word: &Word) -> impl Iterator<Item = Effect> + use<> {
    let is_verb = !word.senses.has(Sense::Light) && !word.follows_determiner;
    let verb = if is_verb { word.senses } else { Senses::default() };
    Effect::of_verb(verb, Senses::default().with(Sense::Money, verb.has(Sense::Take)))
}

fn mooted(words: &[Word]) -> Vec<String> {
    let is_mooted = |(before, word): &(&Word, &Word)| {
        (word.negated || word.questioned || word.relayed)
            && before.senses.any(&[Sense::Lead, Sense::Subject, Sense::Negation])
    };
    let pairs = words.iter().zip(words.iter().skip(1)).filter(is_mooted);
    pairs.map(|(_, word)| format!("{:.32}", plain(word.span.text))).take(MAX_VALUES).collect()
}
