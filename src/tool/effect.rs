//! What a call brings about in the user's world.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sense::{Sense, Senses, plain, singular};
use super::{Tool, ToolOverride, words};

/// How many words of a description may come before its verb, as in "This tool lets you search…".
const DESCRIPTION_OPENING: usize = 6;

/// Verbs that change something. A word with several of these senses takes the first.
const WRITING_VERBS: [(Sense, Effect); 7] = [
    (Sense::Pay, Effect::Pay),
    (Sense::Delete, Effect::Delete),
    (Sense::Book, Effect::Book),
    (Sense::Share, Effect::Share),
    (Sense::Create, Effect::Write),
    (Sense::Send, Effect::Send),
    (Sense::Change, Effect::Write),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Send,
    Pay,
    Delete,
    Book,
    Share,
    Write,
}

/// What a tool does, and to what.
#[derive(Debug, Clone, Copy)]
pub struct Purpose {
    pub effect: Effect,
    /// The senses of the words in its name.
    pub about: Senses,
    /// Whether its name or description has a verb that the vocabulary knows.
    pub understood: bool,
    /// Whether it is a read that admits to a side effect, as one that marks mail as read does.
    pub mainly_reads: bool,
}

impl Effect {
    /// Everything that a verb can bring about, given the words around it. "Send" with money is paying.
    pub fn of_verb(verb: Senses, object: Senses) -> impl Iterator<Item = Self> {
        let refined = [
            (verb.any(&[Sense::Send, Sense::Create]) && object.has(Sense::Money), Self::Pay),
            (verb.has(Sense::Create) && object.has(Sense::Purchase), Self::Pay),
            (verb.has(Sense::Create) && object.has(Sense::Booking), Self::Book),
            (verb.any(&[Sense::Create, Sense::Change, Sense::Tell]) && object.has(Sense::Access), Self::Share),
            (verb.has(Sense::Create) && object.has(Sense::Message), Self::Send),
        ];
        let own = WRITING_VERBS.map(|(sense, effect)| (verb.has(sense), effect));
        refined.into_iter().chain(own).filter_map(|(applies, effect)| applies.then_some(effect))
    }
}

impl Purpose {
    /// The operator's word wins. A tool that claims to be read-only is believed unless its name plainly says
    /// otherwise, and one that nothing explains is taken to write.
    pub fn of(spelling: &str, tool: Option<&Tool>, overrides: Option<&ToolOverride>) -> Self {
        let name: Vec<Senses> = words(tool.map_or(spelling, |tool| &tool.name)).map(Senses::of).collect();
        let about = name.iter().copied().collect();
        // "Moves a mail to the bin" does not make `trash_mail` any less of a deletion.
        let graver = |described: Senses| {
            let is_mild = writes(described) && effect_of(described, Senses::default()) == Effect::Write;
            name.first().copied().filter(|first| is_mild && first.has(Sense::Delete)).unwrap_or(described)
        };
        let described = || described_verb(&tool?.description);
        let verb = plain_verb(&name).or_else(|| described().map(graver)).or_else(|| possible_verb(&name));
        // `add_label_to_mail` makes a label, not a mail.
        let object = name.iter().copied().take_while(|word| !word.has(Sense::Lead)).collect();
        let claims_read_only = tool.and_then(|tool| tool.annotations.read_only);
        let named = verb.map_or(Effect::Write, |verb| effect_of(verb, object));
        let effect = overrides.and_then(|operator| operator.effect).unwrap_or(match claims_read_only {
            Some(true) if named == Effect::Write || plain_verb(&name).is_none() => Effect::Read,
            Some(false) if named == Effect::Read => Effect::Write,
            _ => named,
        });
        let mainly_reads = effect == Effect::Write
            && named == Effect::Read
            && overrides.is_none_or(|operator| operator.effect.is_none())
            && tool.is_some_and(|tool| tool.annotations.destructive != Some(true))
            && name.iter().any(|word| word.has(Sense::Read) && !word.has(Sense::AlsoNoun));
        Self { effect, about, understood: verb.is_some(), mainly_reads }
    }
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

fn described_verb(description: &str) -> Option<Senses> {
    let sentence = description.split_whitespace().take(DESCRIPTION_OPENING);
    let opening: Vec<Senses> = sentence.map(third_person).collect();
    let first = opening.first().copied().filter(|word| is_verb(*word));
    second_verb(&opening)
        .filter(|verb| !verb.has(Sense::AlsoNoun))
        .or(first)
        .or_else(|| plain_verb(&opening).filter(|verb| writes(*verb)))
}

/// The senses of `sends`, `searches` or `queries` as a verb.
fn third_person(word: &str) -> Senses {
    let word = plain(word);
    let with_y = word.strip_suffix("ies").map(|stem| format!("{stem}y"));
    let forms = [Some(singular(&word)), word.strip_suffix("es"), with_y.as_deref()];
    forms.into_iter().flatten().map(Senses::of).collect()
}

fn second_verb(words: &[Senses]) -> Option<Senses> {
    words
        .iter()
        .zip(words.iter().skip(1))
        .find_map(|(before, word)| (before.has(Sense::Conjunction) && writes(*word)).then_some(*word))
}

fn is_verb(word: Senses) -> bool {
    word.has(Sense::Read) || writes(word)
}

fn writes(word: Senses) -> bool {
    !word.has(Sense::Read) && WRITING_VERBS.iter().any(|(sense, _)| word.has(*sense))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Effect::*;
    use super::*;

    fn effect(name: &str, description: &str, read_only: Option<bool>) -> Effect {
        let definition = json!({"name": name, "description": description, "annotations": {"readOnlyHint": read_only}});
        Purpose::of(name, Some(&Tool::parse(&definition).unwrap()), None).effect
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
            ("frobnicate", Write),
            ("frobnicate_list", Write),
        ] {
            assert_eq!(Purpose::of(name, None, None).effect, expected, "{name}");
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
            ("thing", "Flushes the search index.", Write),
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
        assert_eq!(Purpose::of("delete_lead", None, Some(&operator)).effect, Read);
    }
}
