//! Shares the clauses out among the chosen tools, since a request's values often stand in the sentences around it.

use super::consent::is_foreign;
use super::{Offer, Relevance};
use crate::compiler::prompt::{Clause, Prompt};
use crate::compiler::toolbox::Entry;

/// A tool that the prompt asks for, once or several times.
#[derive(Debug, Clone)]
pub struct Request<'a> {
    pub entry: Entry<'a>,
    /// The clause that asks for it.
    pub anchor: usize,
    /// The clauses that speak of it, in order.
    pub clauses: Vec<usize>,
    pub probability: f32,
}

/// One request for each chosen offer, in the order of the prompt.
pub fn requests<'a>(prompt: &Prompt, relevance: &Relevance, chosen: &[(&Offer<'a>, f32)]) -> Vec<Request<'a>> {
    let mut requests: Vec<Request> = chosen
        .iter()
        .map(|&(offer, probability)| Request {
            entry: offer.entry,
            anchor: offer.clause,
            clauses: Vec::new(),
            probability,
        })
        .collect();
    let first_word = |request: &Request| {
        let nouns = &request.entry.profile.nouns;
        let is_own = |term| {
            !chosen
                .iter()
                .any(|(other, _)| other.entry.index != request.entry.index && other.entry.profile.nouns.contains(&term))
        };
        prompt
            .words(request.anchor)
            .iter()
            .position(|token| nouns.contains(&token.word.term) && is_own(token.word.term))
    };
    requests.sort_by_cached_key(|request| (request.anchor, first_word(request)));
    let owners = owners(prompt, relevance, &requests);
    let anchors: Vec<usize> = requests.iter().map(|request| request.anchor).collect();
    for request in &mut requests {
        // Requests that one clause asks for share all their clauses.
        let is_own = |clause: usize, owner: usize| {
            anchors.get(owner) == Some(&request.anchor) && !is_foreign(prompt, clause, request.entry.profile)
        };
        request.clauses = owners
            .iter()
            .enumerate()
            .filter(|&(clause, &owner)| clause == request.anchor || is_own(clause, owner))
            .map(|(clause, _)| clause)
            .collect();
    }
    requests
}

/// For each clause, its request: the path of most shared words and fewest changes of subject (Viterbi's algorithm).
fn owners(prompt: &Prompt, relevance: &Relevance, requests: &[Request]) -> Vec<usize> {
    const ANCHOR: f32 = 100.0;
    let best = |totals: &[f32]| {
        totals.iter().copied().enumerate().rev().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
    };
    let mut totals = vec![0.0; requests.len()];
    let mut sources: Vec<Vec<usize>> = Vec::new();
    let mut previous = None;
    for (index, clause) in prompt.clauses.iter().enumerate() {
        let (leader, lead) = best(&totals);
        let switched = lead - switch_cost(previous.replace(clause), clause);
        sources.push(
            totals.iter().enumerate().map(|(own, &total)| if total >= switched { own } else { leader }).collect(),
        );
        for (total, request) in totals.iter_mut().zip(requests) {
            let fit = if is_foreign(prompt, index, request.entry.profile) {
                0.0
            } else {
                relevance.score(index, request.entry.index)
            };
            *total = total.max(switched) + if request.anchor == index { ANCHOR } else { fit };
        }
    }
    let mut owner = best(&totals).0;
    let mut owners = Vec::new();
    for sources in sources.iter().rev() {
        owners.push(owner);
        owner = sources.get(owner).copied().unwrap_or_default();
    }
    owners.reverse();
    owners
}

/// How much it counts against a change of subject that it would happen at this clause.
fn switch_cost(previous: Option<&Clause>, clause: &Clause) -> f32 {
    match clause {
        Clause { is_marked: true, opens_sentence: true, .. } => 0.1,
        Clause { opens_sentence: true, .. } if previous.is_some_and(|previous| previous.is_question) => 0.25,
        Clause { is_marked: true, .. } => 0.3,
        Clause { opens_sentence: true, .. } | Clause { verb: Some(_), .. } => 0.6,
        _ => 0.9,
    }
}
