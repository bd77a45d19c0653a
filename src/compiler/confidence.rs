//! How likely a call is to be right: its tool, and every argument that it gives.

use super::call::{Call, ValueOrigin};
use super::choice::Request;
use super::lexicon::{Class, Term, Topic};
use super::model::{Features, capped};
use super::prompt::{Extent, Kind, Prompt, Token};
use super::toolbox::Profile;
use crate::text::Symbol;

/// Keeps a logarithm finite.
const MIN_PROBABILITY: f32 = 0.01;

/// The features of each call.
pub fn features(prompt: &Prompt, requests: &[Request], calls: &[Call]) -> Vec<Features> {
    let is_used = used_tokens(prompt, calls);
    let is_unused = |extent: Extent| extent.indices().all(|at| is_used.get(at) == Some(&false));
    let describe_request = |request: &Request| {
        let spans = request
            .clauses
            .iter()
            .filter_map(|&clause| prompt.clauses.get(clause))
            .flat_map(|clause| prompt.spans_in(clause.extent));
        let unused = spans.filter(|(_, span)| span.is_salient() && is_unused(span.extent));
        let (names, values) =
            unused.fold(
                (0, 0),
                |(names, values), (_, span)| {
                    if span.kind == Kind::Name { (names + 1, values) } else { (names, values + 1) }
                },
            );
        let mut features = Features::default();
        features.flag("bias", true);
        features.value("tool", surprise(request.probability));
        features.value("tool's probability", request.probability);
        features.case("unused names", capped(names, 2));
        features.case("unused values", capped(values, 2));
        features.case("tools", capped(requests.len(), 3));
        features.value("length", (prompt.tokens.len() as f32).ln() / 3.0);
        let profile = request.entry.profile;
        let words = request
            .clauses
            .iter()
            .filter_map(|&clause| prompt.clauses.get(clause))
            .flat_map(|clause| clause.extent.indices());
        let left = words.filter(|&at| is_used.get(at) == Some(&false) && is_foreign(prompt.tokens.at(at), profile));
        features.value("unexplained", (left.count().min(16) as f32).sqrt() / 2.0);
        let is_said = |noun: &&Term| prompt.tokens.iter().any(|token| token.word.term.likeness(**noun) > 0.0);
        let (said, nouns) = (profile.nouns.iter().filter(is_said).count(), profile.nouns.len());
        features.add(Symbol::of("nouns said").with(said > 0).with(said == nouns).with(profile.makes_changes()), 1.0);
        features.flag("changes", profile.makes_changes());
        features
    };
    let shared: Vec<Features> = requests.iter().map(describe_request).collect();
    let describe = |call: &Call| {
        let mut features = shared.get(call.request).cloned().unwrap_or_default();
        let literals = || call.arguments.iter().filter(|argument| matches!(argument.source, ValueOrigin::Literal(_)));
        let is_repeated =
            calls.iter().filter(|other| other.request == call.request && !other.is_implied).nth(1).is_some();
        // With several calls the values of one are rivals of the others', so their certainty says little.
        let doubt = |certainty: f32| if is_repeated { 0.0 } else { surprise(certainty) };
        features.value("arguments", literals().map(|argument| doubt(argument.certainty)).sum::<f32>().min(4.0));
        features.value("weakest", literals().map(|argument| argument.score).fold(6.0, f32::min).max(-2.0) / 4.0);
        features.value("repeats", surprise(call.repeat_certainty));
        features.value("count", (literals().count() as f32).sqrt());
        let is_plain =
            |words: Extent| prompt.spans_in(words).any(|(_, span)| span.extent == words && span.kind >= Kind::Title);
        features.case(
            "plain words",
            capped(literals().filter_map(|argument| argument.extent).filter(|&words| is_plain(words)).count(), 2),
        );
        let open =
            call.parameters().filter(|&(index, parameter)| !parameter.is_required && call.argument(index).is_none());
        features.value("left out", (open.count() as f32).sqrt());
        features.flag("several calls", is_repeated);
        features.case("near miss", capped((call.near_miss + 5.0).max(0.0) as usize, 6));
        features.value("near miss by", call.near_miss.clamp(-4.0, 4.0) / 4.0);
        for argument in &call.arguments {
            let Some(parameter) = call.entry.profile.parameters.get(argument.parameter) else { continue };
            let ValueOrigin::Literal(value) = &argument.source else { continue };
            let span = argument.extent.and_then(|words| prompt.spans_in(words).find(|(_, span)| span.extent == words));
            let kind = span
                .filter(|_| !parameter.is_closed && !parameter.is_flag)
                .map_or(u32::MAX, |(_, span)| span.kind as u32);
            features.add(Symbol::of("kind").with(kind).with(parameter.is_list), if is_repeated { 0.3 } else { 0.6 });
            features.flag(
                "lacks its region",
                parameter.spelling.wants_region && value.as_str().is_some_and(|text| !text.contains(',')),
            );
            features.flag(
                "guessed year",
                span.and_then(|(_, span)| span.moment().filter(|_| span.kind == Kind::Date))
                    .is_some_and(|moment| !moment.is_definite)
                    && !parameter.spelling.formats.is_empty(),
            );
            features.flag("own notation", parameter.spelling.has_notation);
            let Some(words) = argument.extent.filter(|_| kind != u32::MAX) else { continue };
            if let Some(whole) = span.and_then(|(_, span)| span.inside) {
                features.case("cut piece", whole <= Kind::Path);
            }
            let goes_on =
                |at: usize| is_used.get(at) == Some(&false) && is_foreign(prompt.tokens.at(at), call.entry.profile);
            let open_ends = u32::from(goes_on(words.start.wrapping_sub(1))) + u32::from(goes_on(words.end));
            features.add(Symbol::of("open ends").with(open_ends).with(kind >= Kind::Name as u32), 0.6);
            features.flag("a path for no path", kind == Kind::Path as u32 && !parameter.topics.has(Topic::Path));
        }
        let links = call.arguments.iter().filter(|argument| matches!(argument.source, ValueOrigin::Output { .. }));
        if let Some(certainty) = links.map(|argument| argument.certainty).reduce(f32::min) {
            features.flag("linked", true);
            features.value("link", surprise(certainty));
        }
        features.flag("implied", call.is_implied);
        features.flag("lacks", call.lacking().next().is_some());
        features
    };
    calls.iter().map(describe).collect()
}

/// For each token, whether it is part of some argument.
pub fn used_tokens(prompt: &Prompt, calls: &[Call]) -> Vec<bool> {
    let mut is_used = vec![false; prompt.tokens.len()];
    for extent in calls.iter().flat_map(|call| &call.arguments).filter_map(|argument| argument.extent) {
        is_used.iter_mut().take(extent.end).skip(extent.start).for_each(|used| *used = true);
    }
    is_used
}

/// Whether a word says something that the tool's definition does not speak of.
pub fn is_foreign(token: &Token, profile: &Profile) -> bool {
    let word = token.word;
    token.is_content_word()
        && !word.is_verb()
        && !word.is(Class::Vague)
        && !profile.parameter_words.may_have(word.term)
        && word.term.best_likeness(&profile.description) + word.term.best_likeness(&profile.nouns) == 0.0
}

pub fn surprise(probability: f32) -> f32 {
    -probability.max(MIN_PROBABILITY).ln()
}
