//! How likely a whole plan is to be right: every call, and nothing that was asked for left out.

use std::collections::BTreeMap;

use super::call::Call;
use super::choice::Request;
use super::confidence::{is_foreign, surprise, used_tokens};
use super::model::{Features, capped};
use super::prompt::Prompt;
use crate::text::Symbol;

/// `confidences` are those of the calls, and `next_tool` is the probability that a further tool was asked for.
pub fn features(
    prompt: &Prompt,
    requests: &[Request],
    calls: &[Call],
    confidences: &[f32],
    next_tool: f32,
) -> Features {
    let is_used = used_tokens(prompt, calls);
    let is_free = |at: usize| is_used.get(at) == Some(&false);
    let is_unexplained =
        |at: &usize| is_free(*at) && calls.iter().all(|call| is_foreign(prompt.tokens.at(*at), call.entry.profile));
    let unexplained = (0..prompt.tokens.len()).filter(is_unexplained).count() as f32;
    let content = prompt.tokens.iter().filter(|token| token.is_content_word()).count().max(1) as f32;
    let unused = prompt.spans.iter().filter(|span| span.is_salient() && span.extent.indices().all(is_free)).count();
    let is_served = |clause: usize| {
        calls.iter().any(|call| call.clause == clause) || requests.iter().any(|request| request.anchor == clause)
    };
    let unserved = prompt.clauses.iter().enumerate().filter(|(at, clause)| {
        clause.verb.is_some() && !clause.is_negated && !is_served(*at) && clause.extent.indices().all(is_free)
    });
    let (marked, plain): (Vec<_>, Vec<_>) = unserved.partition(|(_, clause)| clause.is_marked);

    let mut features = Features::default();
    let least = confidences.iter().copied().fold(1.0, f32::min);
    features.flag("bias", true);
    features.value("least sure call", (surprise(1.0 - least) - surprise(least)) / 2.0);
    // Calls of one tool are right or wrong together, so each tool counts by its least sure call.
    let mut doubts = BTreeMap::new();
    for (call, &confidence) in calls.iter().zip(confidences) {
        let doubt = doubts.entry(call.entry.index).or_insert(0.0_f32);
        *doubt = doubt.max(surprise(confidence));
    }
    features.value("other tools", (doubts.values().sum::<f32>() - surprise(least)).min(3.0));
    let words_per_call = content / calls.len().max(1) as f32;
    features.value("words per call", words_per_call.min(32.0).ln_1p() - 2.0);
    let is_linked = calls.iter().any(|call| call.sources().next().is_some());
    let is_all_used = unexplained == 0.0 && unused == 0 && marked.is_empty() && plain.is_empty();
    features.add(Symbol::of("all used").with(is_all_used).with(calls.len() > 1), 1.0);
    features.add(Symbol::of("terse").with(words_per_call <= 4.0).with(is_linked).with(calls.len() > 1), 1.0);
    features.value("next tool", next_tool.sqrt());
    features.value("unexplained", unexplained.min(16.0).sqrt() / 2.0);
    features.value("share unexplained", unexplained / content);
    features.case("unused values", capped(unused, 3));
    features.case("unserved steps", capped(marked.len(), 2));
    features.case("unserved orders", capped(plain.len(), 2));
    features.case("calls", capped(calls.len(), 4));
    features.flag("one tool again", calls.len() > requests.len() && !calls.iter().any(|call| call.is_implied));
    features.flag("linked", is_linked);
    features
}
