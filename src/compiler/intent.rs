//! The kind of work that a prompt asks for.

use super::lexicon::{Class, Classes};
use super::prompt::Tokens;
use super::toolbox::Toolbox;
use crate::plan::{IntentType, Node};

/// The verb that opens a request is among its first words.
const OPENING_BYTES: usize = 256;
/// A plan that changes nothing is of one of these kinds if the prompt's opening or a tool's name has one of the words.
const KINDS: [(IntentType, &[&str]); 3] = [
    (IntentType::SecurityAudit, &["vulnerability", "vulnerabilities", "security", "pentest", "cve"]),
    (IntentType::Evaluation, &["eval", "evals", "evaluate", "evaluation", "benchmark", "benchmarks"]),
    (IntentType::Research, &["research", "investigate", "web"]),
];

/// By the nodes, or by the prompt's opening words when there are none.
pub fn classify(prompt: &str, nodes: &[Node], toolbox: &Toolbox) -> IntentType {
    if nodes.iter().any(|node| !node.dependencies.is_empty()) {
        return IntentType::Workflow;
    }
    let opening = Tokens::of_prompt(prompt.split_at(prompt.floor_char_boundary(OPENING_BYTES)).0);
    let head = opening.iter().position(|token| token.is_content_word()).unwrap_or(opening.len());
    let is_refusal = opening.iter().take(head).any(|token| token.is(Class::Negator));
    let verb = opening.at(head).word.classes;
    let mut used = toolbox.entries().filter(|entry| nodes.iter().any(|node| node.tool_name == entry.tool.name));
    let makes_changes = if nodes.is_empty() {
        verb.meets(Classes::CHANGING) && !is_refusal
    } else {
        used.any(|entry| entry.profile.makes_changes())
    };
    let mentions = |words: &[&str]| {
        let mut named = nodes.iter().flat_map(|node| crate::text::name_words(&node.tool_name));
        opening.iter().any(|token| token.is_any(words))
            || named.any(|name| words.iter().any(|word| word.eq_ignore_ascii_case(name)))
    };
    let asks = verb.has(Class::Reading) || opening.iter().take(head).any(|token| token.is(Class::Question));
    match KINDS.into_iter().find(|(_, words)| mentions(words)) {
        _ if makes_changes => IntentType::Mutation,
        _ if nodes.is_empty() && is_refusal => IntentType::Unknown,
        Some((kind, _)) => kind,
        None if asks || !nodes.is_empty() => IntentType::Query,
        None => IntentType::Unknown,
    }
}
