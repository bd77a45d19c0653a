//! Rules that no score overrides: what a clause must say before it can ask for a tool.

use crate::compiler::lexicon::{Class, Classes, Word};
use crate::compiler::prompt::{Kind, Prompt, Token};
use crate::compiler::toolbox::Profile;

/// Whether this clause can be a request for the tool at all.
pub fn may_ask_for(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    let Some(found) = prompt.clauses.get(clause).filter(|found| !found.is_negated) else { return false };
    if is_taken_back(prompt, clause, profile) {
        return false;
    }
    if !profile.makes_changes() {
        return true;
    }
    let verb = found.verb.map(|verb| prompt.tokens.at(verb));
    // In "show the deleted files" and "read my email" the change is only a noun or an adjective.
    let only_asks = verb.is_some_and(|verb| {
        verb.is(Class::Reading) && !verb.is_any(&["get", "give", "tell", "let"]) && !does(&verb.word, profile)
    });
    let mut words = prompt.words(clause).iter().filter(|token| !token.literal);
    let names_deletion = |token: &Token| {
        token.is(Class::Deleting)
            || token.folded.ends_with("ing") && token.word.effects().has(Class::Deleting)
            || profile.verb.is_some_and(|verb| verb.id == token.word.id)
    };
    !found.is_hypothetical && !only_asks && (!profile.changes.has(Class::Deleting) || words.any(names_deletion))
}

/// Whether the clause asks for something else than the tool does, so that its values are not the tool's to repeat.
pub fn is_foreign(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    let Some(found) = prompt.clauses.get(clause) else { return true };
    let verb = found.verb.map(|verb| prompt.tokens.at(verb)).filter(|verb| !does(&verb.word, profile));
    match verb {
        _ if profile.makes_changes() && found.is_hypothetical => true,
        Some(verb) if profile.changes.has(Class::Deleting) => !verb.is_any(&["repeat"]),
        Some(verb) if profile.makes_changes() => verb.is(Class::Reading) || verb.is(Class::Deleting),
        Some(verb) => verb.is(Class::Deleting) || verb.is(Class::Sending) || verb.is_any(&["save", "write", "store"]),
        None => false,
    }
}

/// Whether `word` is the tool's verb, a synonym, or a verb for the same kind of change.
pub fn does(word: &Word, profile: &Profile) -> bool {
    profile.verb.is_some_and(|verb| verb.term.likeness(word.term) > 0.0)
        || word.effects().shared(Classes::CHANGING).meets(profile.changes)
}

/// "Delete it. Actually, don't." A refusal that names its own object leaves other requests standing.
fn is_taken_back(prompt: &Prompt, clause: usize, profile: &Profile) -> bool {
    prompt.refusals.iter().filter(|&&later| later > clause).filter_map(|&later| prompt.clauses.get(later)).any(
        |refusal| {
            let words = prompt.tokens.within(refusal.extent);
            let is_bare = words.iter().all(|token| !token.is_content_word() || token.is_any(&["mind", "wait"]))
                && !prompt.spans_in(refusal.extent).any(|(_, span)| span.is_salient());
            let is_same_verb = refusal.verb.is_some_and(|verb| does(&prompt.tokens.at(verb).word, profile));
            let own = prompt.clauses.get(clause).map(|own| prompt.tokens.within(own.extent)).unwrap_or_default();
            let is_repeated = |token: &Token| own.iter().any(|other| other.word.term == token.word.term);
            let mut objects =
                prompt.spans_in(refusal.extent).filter(|(_, span)| span.kind != Kind::Free && span.inside.is_none());
            is_bare
                || is_same_verb
                    && objects.all(|(_, span)| {
                        prompt
                            .tokens
                            .within(span.extent)
                            .iter()
                            .all(|token| is_repeated(token) || token.word.is_function())
                    })
        },
    )
}
