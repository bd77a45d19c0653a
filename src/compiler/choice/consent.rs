//! Rules that no score overrides: what a clause must say before it can ask for a tool.

use crate::compiler::lexicon::{Class, Classes, Topic, Word};
use crate::compiler::prompt::{Prompt, Token};
use crate::compiler::toolbox::Profile;

/// How many words of a refusal are compared with an earlier request.
const MAX_OBJECT_WORDS: usize = 12;
/// Verbs that may stand for any change but a deletion, as in "make a payment" and "run the migration".
const DOING: Classes = Classes::of(&[Class::Writing, Class::Acting]);
/// "I need a taxi" asks for a booking with no verb for it.
const WISHES: &[&str] = &["want", "need", "like", "get", "give", "tell"];

/// Whether this clause can be a request for the tool at all.
pub fn may_ask_for(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    let Some(found) = prompt.clauses.get(clause).filter(|found| !found.is_negated) else { return false };
    if is_taken_back(prompt, clause, profile) {
        return false;
    }
    let verb = found.verb.map(|verb| prompt.tokens.at(verb));
    let words = || found.extent.indices().map(|at| (at, prompt.tokens.at(at))).filter(|(_, token)| !token.literal);
    // Whoever asks to copy or keep a file wants it neither read nor written over.
    let is_unknown_to_tool = |verb: &Token| !profile.terms().any(|(term, _)| term.concept == verb.word.term.concept);
    let is_file_tool = profile.parameters.iter().any(|parameter| parameter.main_topics.has(Topic::Path));
    if verb.is_some_and(|verb| {
        verb.is_any(&["copy", "move", "rename", "keep", "leave"]) && is_file_tool && is_unknown_to_tool(verb)
    }) && !prompt.has(clause, Class::Anaphor)
    {
        return false;
    }
    if !profile.makes_changes() {
        // A deletion that is refused here must not fall to the next best tool.
        let deletes = |token: &Token| {
            token.word.effects.has(Class::Deleting) && token.word.term.best_likeness(&profile.description) == 0.0
        };
        return verb.is_some_and(|verb| verb.is(Class::Reading)) || !words().any(|(_, token)| deletes(token));
    }
    // To open a ticket is to create one; to open the ticket, or a file, is not.
    let opens_one = found
        .verb
        .is_some_and(|at| prompt.tokens.at(at).reads("open") && prompt.tokens.at(at + 1).is_any(&["a", "an"]))
        && !is_file_tool
        && profile.verb.is_some_and(|own| own.term.concept == Word::new("create").term.concept);
    // In "show the deleted files" and "read my email" the change is only a noun or an adjective.
    let only_asks = verb.is_some_and(|verb| {
        verb.is(Class::Reading) && !verb.is_any(&["get", "give", "tell"]) && !does(&verb.word, profile)
    });
    let is_denied = words().any(|(at, token)| does(&token.word, profile) && prompt.is_negated(at));
    let is_asked = words().any(|(_, token)| match profile.changes.has(Class::Deleting) {
        true => {
            (token.is(Class::Deleting) || token.folded.ends_with("ing") || Some(token.word) == profile.verb)
                && does(&token.word, profile)
        }
        false => {
            does(&token.word, profile)
                || token.word.classes.meets(DOING)
                || token.is_any(WISHES)
                || token.reads("send") && profile.changes.has(Class::Paying)
        }
    });
    (is_asked && !only_asks || opens_one) && !is_denied && !found.is_hypothetical()
}

/// Whether the clause asks for something else than the tool does, so that its values are not the tool's to repeat.
pub fn is_foreign(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    let Some(found) = prompt.clauses.get(clause) else { return true };
    let verb = found.verb.map(|verb| prompt.tokens.at(verb)).filter(|verb| !does(&verb.word, profile));
    match verb {
        _ if profile.makes_changes() && found.is_hypothetical() => true,
        Some(verb) if profile.changes.has(Class::Deleting) => !verb.is_any(&["repeat"]),
        Some(verb) if profile.makes_changes() => verb.is(Class::Reading) || verb.is(Class::Deleting),
        Some(verb) => verb.is(Class::Deleting) || verb.is(Class::Sending) || verb.is_any(&["save", "write", "store"]),
        None => false,
    }
}

/// Whether `word` is the tool's verb, a synonym, or a verb for the same kind of change.
pub fn does(word: &Word, profile: &Profile) -> bool {
    profile.verb.is_some_and(|verb| verb.term.likeness(word.term) > 0.0)
        || word.effects.shared(Classes::CHANGING).meets(profile.changes)
}

/// "Delete it. Actually, don't." A refusal that names something else leaves the request standing.
fn is_taken_back(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    let later = prompt.refusals.iter().filter(|&&refusal| refusal > clause);
    later.filter_map(|&refusal| prompt.clauses.get(refusal)).any(|refusal| {
        let words = prompt.tokens.within(refusal.extent);
        let is_object =
            |token: &&Token| token.is_alphanumeric() && !token.word.is_function() && !token.is_any(&["mind", "wait"]);
        let mut objects = words.iter().filter(is_object);
        let is_repeated = |token: &Token| prompt.words(clause).iter().any(|own| own.word.term == token.word.term);
        match refusal.verb {
            Some(verb) => {
                does(&prompt.tokens.at(verb).word, profile) && objects.skip(1).take(MAX_OBJECT_WORDS).all(is_repeated)
            }
            None => objects.next().is_none() && words.iter().any(|token| token.is_any(&["do", "don't", "never"])),
        }
    })
}
