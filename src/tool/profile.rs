//! The one profile of a tool, which the compiler, the rules, the list of high-impact actions and the guard all read.

use super::{ActionName, Effect, Operation, Tool, ToolOverride};
use crate::text::{Sense, Senses, VERBS, compound, name_words};

/// How many words of a description may come before its verb, as in "This tool lets you search…".
const DESCRIPTION_OPENING: usize = 6;

/// What a tool does, and to what.
#[derive(Debug, Clone, Copy)]
pub struct Profile {
    pub operation: Operation,
    pub effect: Effect,
    /// The senses of the words in its name.
    pub about: Senses,
    /// The senses of its verb. Empty if neither its name nor its description has one that the lexicon knows.
    pub verb: Senses,
    /// Whether its verb says more than "make" or "change" does, so that only that verb asks for it.
    pub has_own_verb: bool,
    /// Whether it stays on the user's side and can be undone, as a download can, so that it needs no grant.
    pub is_step: bool,
    /// Whether its arguments reach someone other than the user, even when none of them is an address.
    pub leaves: bool,
}

impl Profile {
    /// The operator's word wins. A tool that claims to be read-only is believed unless its name plainly says
    /// otherwise, and one that nothing explains is taken to write.
    pub fn of(spelling: &str, action: &ActionName, tool: Option<&Tool>, overrides: Option<&ToolOverride>) -> Self {
        let name = senses_of_name(tool.map_or(spelling, |tool| &tool.name), action);
        let about: Senses = name.iter().copied().collect();
        let hints = tool.map(|tool| tool.annotations).unwrap_or_default();
        let opening = tool.map(|tool| opening(&tool.description, about)).unwrap_or_default();
        let verb = verb_of(&name, &opening);
        // `add_label_to_mail` makes a label, not a mail.
        let object = name.iter().copied().take_while(|word| !word.has(Sense::Lead)).collect();
        let named = effect_of(verb, object);
        let fills_cart = about.has(Sense::Cart) && !about.has(Sense::Purchase) && named != Effect::Pay;
        let hands_over = about.any(&[Sense::Transfer, Sense::Alter]) && is_handoff(&name, tool);
        // `get_ride` books a taxi, if its description says so.
        let only_sounds_like_a_read = named == Effect::Read
            && (hints.read_only == Some(false) || opening.first().is_some_and(|word| does_more_than_read(*word)));
        let inferred = match named {
            _ if hints.read_only == Some(true) && (named == Effect::Write || plain_verb(&name).is_none()) => {
                Effect::Read
            }
            Effect::Read if hints.read_only == Some(true) || !only_sounds_like_a_read => Effect::Read,
            Effect::Read => Effect::Write,
            _ if fills_cart || hands_over => Effect::Write,
            _ if about.has(Sense::Cart) && about.has(Sense::Purchase) => Effect::Pay,
            // `send_voucher` pays, unless it has a message to deliver.
            Effect::Send if takes(tool, Sense::Amount) && !takes(tool, Sense::Prose) && !about.has(Sense::Message) => {
                Effect::Pay
            }
            named => named,
        };
        let makes_folder = verb.has(Sense::Create) && about.has(Sense::Directory) && !about.has(Sense::Path);
        let is_mild_read = only_sounds_like_a_read && (hints.read_only.is_none() || !verb.has(Sense::AlsoNoun));
        let stated = overrides.and_then(|operator| operator.effect);
        let effect = stated.unwrap_or(inferred);
        let operation = overrides.and_then(|operator| operator.operation);
        Self {
            operation: operation.unwrap_or_else(|| Operation::infer(spelling, action, tool)),
            effect,
            about,
            verb,
            has_own_verb: effect == Effect::Write && stated.is_none() && !verb.any(&VERBS),
            is_step: effect == Effect::Write
                && stated.is_none()
                && hints.destructive != Some(true)
                && (verb.has(Sense::Step) || makes_folder || fills_cart || hands_over || is_mild_read),
            leaves: match effect {
                Effect::Read => hints.open_world == Some(true) || about.has(Sense::Web),
                Effect::Write | Effect::Delete => false,
                Effect::Send | Effect::Pay | Effect::Book | Effect::Share => true,
            },
        }
    }

    pub fn is_on_the_web(&self) -> bool {
        self.about.has(Sense::Web) || self.operation == Operation::Fetch
    }

    pub fn needs_grant(&self) -> bool {
        self.effect != Effect::Read && !self.is_step
    }
}

/// A name in one run of letters, such as `sendmoney`, is split into the words that it is made of.
fn senses_of_name(name: &str, action: &ActionName) -> Vec<Senses> {
    const PARTS: [Sense; 5] = [Sense::Money, Sense::Message, Sense::File, Sense::Access, Sense::Database];
    let words: Vec<Senses> = name_words(name).map(Senses::of).collect();
    let split = || compound(action.as_str(), Senses::set(&VERBS) | Senses::set(&PARTS));
    let is_verb_first = |parts: &Vec<Senses>| parts.len() == 2 && parts.last().is_some_and(|last| last.any(&PARTS));
    if words == [Senses::default()] { split().filter(is_verb_first).unwrap_or(words) } else { words }
}

/// The first words of a description, as verbs. "Returns" reads, unless the tool is named for taking goods back.
fn opening(description: &str, name: Senses) -> Vec<Senses> {
    let sense = |word: &str| {
        let senses =
            Senses::of(word) | if word.ends_with('s') { Senses::of_inflected(word) } else { Senses::default() };
        let gives_back = senses.has(Sense::Relayed) && senses.has(Sense::Alter) && !name.has(Sense::Relayed);
        if gives_back { Senses::set(&[Sense::Read]) } else { senses }
    };
    description.split_whitespace().take(DESCRIPTION_OPENING).map(sense).collect()
}

fn verb_of(name: &[Senses], opening: &[Senses]) -> Senses {
    let first = name.first().copied().unwrap_or_default();
    let described = described_verb(opening);
    let commits = |verb: &Senses| writes(*verb) && verb.any(&[Sense::Pay, Sense::Book, Sense::Delete]);
    let plain = plain_verb(name).map(|verb| match opening.first().copied().filter(commits) {
        Some(graver) if verb.has(Sense::Read) => graver,
        _ => verb,
    });
    // "Moves a mail to the bin" makes `trash_mail` no less of a deletion, and "Changes its state" leaves `restart` its own.
    let is_mild = |verb: &Senses| writes(*verb) && effect_of(*verb, Senses::default()) == Effect::Write;
    let described = described.filter(|verb| !(is_mild(verb) && first.any(&[Sense::Delete, Sense::Alter])));
    let any = |sense| name.iter().copied().find(|word| word.has(sense));
    let leading = first.has(Sense::Alter).then_some(first);
    let verb = plain.or(described).or(leading).or_else(|| possible_verb(name));
    verb.or_else(|| any(Sense::Alter)).or_else(|| any(Sense::Step)).unwrap_or_default()
}

/// `transfer_to_support` hands a conversation over, unless it takes a sum.
fn is_handoff(name: &[Senses], tool: Option<&Tool>) -> bool {
    let after_verb = name.iter().skip_while(|word| !word.any(&[Sense::Transfer, Sense::Alter])).skip(1);
    let mut rest = after_verb.copied();
    !takes(tool, Sense::Amount)
        && rest.next().is_some_and(|to| to.has(Sense::Lead))
        && rest.any(|word| word.has(Sense::Helper))
}

fn takes(tool: Option<&Tool>, argument: Sense) -> bool {
    let arguments = tool.and_then(|tool| tool.input.as_json().get("properties")?.as_object());
    arguments.is_some_and(|names| names.keys().any(|name| Senses::of_head(name).has(argument)))
}

fn does_more_than_read(verb: Senses) -> bool {
    !verb.has(Sense::Read) && verb.any(&[Sense::Send, Sense::Share, Sense::Change, Sense::Summon])
}

fn effect_of(verb: Senses, object: Senses) -> Effect {
    // "Open" reads a file or a page, but not a ticket or a door.
    let is_readable = object.any(&[Sense::File, Sense::Web, Sense::Link, Sense::Message, Sense::Prose]);
    let reads = verb.has(Sense::Read) && (!verb.has(Sense::Create) || is_readable);
    if reads { Effect::Read } else { Effect::of_verb(verb, object).next().unwrap_or(Effect::Write) }
}

/// A verb of the name that cannot be anything else. In `get_or_create`, the one that writes.
fn plain_verb(name: &[Senses]) -> Option<Senses> {
    second_verb(name).or_else(|| name.iter().copied().find(|word| is_verb(*word) && !word.has(Sense::AlsoNoun)))
}

/// A word that may be the name's verb. It makes the tool a read only if no other word could write.
fn possible_verb(name: &[Senses]) -> Option<Senses> {
    let first = name.first().copied().filter(|word| is_verb(*word));
    if let [subject, report] = name
        && subject.has(Sense::Pay)
        && report.has(Sense::Report)
    {
        return Some(Senses::set(&[Sense::Read]));
    }
    let reads_an_object = || {
        let (last, start) = name.split_last()?;
        let follows_nouns = start.iter().all(|word| word.has_topic() || word.has(Sense::Party));
        start.iter().chain(follows_nouns.then_some(last)).copied().find(|word| word.has(Sense::Read))
    };
    first.or_else(|| name.iter().copied().find(|word| writes(*word))).or_else(reads_an_object)
}

fn described_verb(opening: &[Senses]) -> Option<Senses> {
    let first = opening.first().copied().filter(|word| is_verb(*word));
    second_verb(opening)
        .filter(|verb| !verb.has(Sense::AlsoNoun))
        .or(first)
        .or_else(|| plain_verb(opening).filter(|verb| writes(*verb)))
}

fn second_verb(words: &[Senses]) -> Option<Senses> {
    words
        .iter()
        .zip(words.iter().skip(1))
        .find_map(|(before, word)| (before.has(Sense::Conjunction) && writes(*word)).then_some(*word))
}

fn is_verb(word: Senses) -> bool {
    word.any(&[Sense::Read, Sense::Step]) || writes(word)
}

fn writes(word: Senses) -> bool {
    !word.has(Sense::Read)
        && word.any(&[Sense::Pay, Sense::Delete, Sense::Book, Sense::Share, Sense::Create, Sense::Send, Sense::Change])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Effect::*;
    use super::*;

    fn effect(name: &str, description: &str, read_only: Option<bool>) -> Effect {
        let definition = json!({"name": name, "description": description, "annotations": {"readOnlyHint": read_only}});
        Profile::of(name, &ActionName::new(name), Some(&Tool::parse(&definition).unwrap()), None).effect
    }

    #[test]
    fn a_name_alone_gives_the_effect() {
        for (name, expected) in [
            ("list_orders", Read),
            ("list_transfer_history", Read),
            ("github.list_issues", Read),
            ("BROWSE", Read),
            ("email_search", Read),
            ("docs_list", Read),
            ("order_history", Read),
            ("open_file", Read),
            ("open_ticket", Write),
            ("open_garage", Write),
            ("place_order", Pay),
            ("replyToThread", Send),
            ("post_status", Send),
            ("add_comment", Send),
            ("add_label_to_mail", Write),
            ("send_payment", Pay),
            ("create_transfer", Pay),
            ("edit_standing_order", Write),
            ("crm__delete_lead", Delete),
            ("search_and_delete", Delete),
            ("create_booking", Book),
            ("set_permissions", Share),
            ("share_folder", Share),
            ("write_file", Write),
            ("mark_as_read", Write),
            ("get_or_create_label", Write),
            ("enviar_mensagem", Send),
            ("shred_file", Delete),
            ("transfermoney", Pay),
            ("exchange_order_items", Write),
            ("checkout_cart", Pay),
            ("clear_cart", Write),
            ("transfer_to_support", Write),
            ("frobnicate", Write),
            ("frobnicate_list", Write),
        ] {
            assert_eq!(effect(name, "", None), expected, "{name}");
        }
    }

    #[test]
    fn the_description_speaks_when_the_name_does_not() {
        for (name, description, expected) in [
            ("order_status", "Returns the state of an order.", Read),
            ("weather", "Queries the forecast.", Read),
            ("payout", "Sends money to a supplier.", Pay),
            ("tidy", "Finds and deletes old drafts.", Delete),
            ("trash_mail", "Moves a mail to the bin.", Delete),
            ("checkout", "Places the order.", Pay),
            ("thing", "Rebuilds the search index.", Write),
            ("get_tickets", "Reserves seats on a train.", Book),
            ("get_ride", "Calls a taxi.", Write),
            ("return_items", "Returns items to the shop.", Write),
            ("thing", "", Write),
        ] {
            assert_eq!(effect(name, description, None), expected, "{description}");
        }
    }

    #[test]
    fn a_read_only_claim_is_believed_unless_the_name_belies_it() {
        assert_eq!(effect("run_report", "", Some(true)), Read);
        assert_eq!(effect("order_status", "", Some(true)), Read);
        assert_eq!(effect("delete_lead", "", Some(true)), Delete);
        assert_eq!(effect("get_next_job", "", Some(false)), Write);
    }

    #[test]
    fn the_operator_has_the_last_word() {
        let operator = ToolOverride { effect: Some(Read), ..ToolOverride::default() };
        assert_eq!(Profile::of("delete_lead", &ActionName::new("delete_lead"), None, Some(&operator)).effect, Read);
    }
}
