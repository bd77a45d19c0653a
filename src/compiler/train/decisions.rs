//! Runs each stage on a row with the right answers at hand, and records what it had to decide.

use super::fit::Decision;
use super::rows::{Row, is_same};
use crate::compiler::arguments::{Candidate, Pick, Sheet, each_candidate, render};
use crate::compiler::call::{Call, Source};
use crate::compiler::choice::{self, Offer, Relevance, Request, Round};
use crate::compiler::model::{Features, Model};
use crate::compiler::prompt::Prompt;
use crate::compiler::synthesis::synthesize;
use crate::compiler::toolbox::Entry;
use crate::compiler::{confidence, filling, flow};

const MAX_CALLS: usize = 64;
/// The weight of a decision that is made up by hiding the right value, to teach when to leave a parameter open.
const HIDDEN_WEIGHT: f32 = 0.3;
/// Log odds that stand for certainty.
const SURE: f32 = 10.0;

pub fn arguments(row: &Row, prompt: &Prompt, _: &Model) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for entry in row.entries().filter(|_| row.has_arguments()) {
        let mut candidates: Vec<(Candidate, Features)> = Vec::new();
        for clause in 0..prompt.clauses.len() {
            each_candidate(prompt, entry.profile, clause, |candidate, features| {
                candidates.push((candidate, features.clone()))
            });
        }
        for (index, parameter) in entry.profile.parameters.iter().enumerate() {
            let own = candidates.iter().filter(|(candidate, _)| candidate.parameter == index);
            let rendered: Vec<_> = own
                .filter_map(|(candidate, features)| Some((render(prompt, parameter, candidate)?, candidate, features)))
                .collect();
            let calls: Vec<_> = row.calls(entry).map(|call| call.accepted(parameter)).collect();
            let is_any = |value| {
                calls.iter().any(|call| call.count(value) > 0)
                    || calls.iter().all(|call| call.may_be_absent) && parameter.default.as_ref() == Some(value)
            };
            let weight = row.weight / (calls.len() as f32).sqrt();
            for call in &calls {
                // Another call's value is neither right nor wrong for this one.
                let options = rendered.iter().filter(|(value, ..)| call.count(value) > 0 || !is_any(value));
                let options =
                    options.map(|(value, _, features)| ((*features).clone(), call.count(value) > 0)).collect();
                decisions.push(Decision { options, none_is_right: call.may_be_absent, weight });
            }
            let right: Vec<&Candidate> =
                rendered.iter().filter(|(value, ..)| is_any(value)).map(|&(_, candidate, _)| candidate).collect();
            if parameter.is_required && !right.is_empty() {
                let others =
                    rendered.iter().filter(|(_, candidate, _)| !right.iter().any(|right| right.collides(candidate)));
                let options = others.map(|(.., features)| ((*features).clone(), false)).collect();
                decisions.push(Decision { options, none_is_right: true, weight: HIDDEN_WEIGHT * row.weight });
            }
        }
    }
    decisions
}

pub fn choices(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Decision> {
    let relevance = Relevance::new(prompt, &row.toolbox);
    let offers = choice::offers(&row.toolbox, &relevance, &mut Sheet::new(prompt, &model.argument));
    // Such a row names the right tool and withholds an argument, for which `needs_input` is a better answer than none.
    if row.expected.is_empty() && offers.iter().any(|offer| offer.missing > 0 && offer.name_coverage > 0.6) {
        return Vec::new();
    }
    choose_rightly(row, prompt, &relevance, &offers, model).1
}

/// Takes the best offer of an expected tool for as long as there is one.
fn choose_rightly<'o, 'a>(
    row: &Row,
    prompt: &Prompt,
    relevance: &Relevance,
    offers: &'o [Offer<'a>],
    model: &Model,
) -> (Vec<(&'o Offer<'a>, f32)>, Vec<Decision>) {
    let is_implied = |entry: Entry| {
        row.entries().any(|consumer| row.feeds(entry, consumer) && flow::supplies(entry.profile, consumer.profile))
    };
    let mut round = Round::new(prompt, relevance, offers);
    let (mut chosen, mut decisions): (Vec<(&Offer, f32)>, _) = (Vec::new(), Vec::new());
    loop {
        let open: Vec<(&Offer, Features)> = round
            .open()
            .map(|(_, offer, overlap)| {
                let mut features = choice::own_features(offer, chosen.is_empty());
                if !chosen.is_empty() {
                    overlap.describe(&mut features);
                }
                (offer, features)
            })
            .collect();
        // A step that is only implied is right to take just where a clause of its own asks for it.
        let is_asked = |offer: &Offer| {
            !is_implied(offer.entry)
                || !offers.iter().any(|other| {
                    other.clause == offer.clause
                        && row.feeds(offer.entry, other.entry)
                        && relevance.score(other.clause, other.entry.index)
                            >= relevance.score(offer.clause, offer.entry.index)
                })
        };
        let is_right = |offer: &Offer| row.calls(offer.entry).next().is_some() && is_asked(offer);
        let merit = |(offer, features): &(&Offer, Features)| {
            model.choice.score(features) + 0.1 * relevance.score(offer.clause, offer.entry.index)
        };
        let best = open
            .iter()
            .filter(|(offer, _)| is_right(offer))
            .max_by(|one, other| merit(one).total_cmp(&merit(other)))
            .map(|&(offer, _)| offer);
        let may_stop = open.iter().all(|(offer, _)| !is_right(offer) || !chosen.is_empty() && is_implied(offer.entry));
        if best.is_some() || !chosen.is_empty() || row.expected.is_empty() {
            let options = open.into_iter().map(|(offer, features)| (features, is_right(offer))).collect();
            decisions.push(Decision { options, none_is_right: may_stop, weight: row.weight });
        }
        let Some(best) = best else { return (chosen, decisions) };
        round.take(best);
        chosen.push((best, 1.0));
    }
}

fn right_requests<'a>(row: &'a Row, sheet: &mut Sheet, model: &Model) -> Vec<Request<'a>> {
    let prompt = sheet.prompt;
    let relevance = Relevance::new(prompt, &row.toolbox);
    let offers = choice::offers(&row.toolbox, &relevance, sheet);
    choice::requests(prompt, &relevance, &choose_rightly(row, prompt, &relevance, &offers, model).0)
}

pub fn repeats(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Decision> {
    let mut sheet = Sheet::new(prompt, &model.argument);
    let requests = right_requests(row, &mut sheet, model);
    let mut decisions = Vec::new();
    filling::fill(&mut sheet, &requests, MAX_CALLS, |request, picks, candidate, features| {
        let Some(is_right) = is_further_value(row, prompt, request.entry, picks, candidate) else { return -SURE };
        decisions.push(Decision::yes_or_no(features.clone(), is_right, row.weight));
        if is_right { SURE } else { -SURE }
    });
    decisions
}

/// `None` where the row does not tell, or the parameter's first value is wrong already.
fn is_further_value(row: &Row, prompt: &Prompt, entry: Entry, picks: &[Pick], candidate: &Candidate) -> Option<bool> {
    let parameter = entry.profile.parameters.get(candidate.parameter)?;
    if !row.has_arguments() {
        return (row.calls(entry).count() == 1 && !parameter.is_list).then_some(false);
    }
    let wanted = |value| row.calls(entry).map(|call| call.accepted(parameter).count(value)).sum::<usize>();
    let taken = picks.iter().filter(|pick| pick.candidate.parameter == candidate.parameter);
    let taken: Vec<_> = taken.filter_map(|pick| render(prompt, parameter, &pick.candidate)).collect();
    let value = render(prompt, parameter, candidate)?;
    let is_alias = |other| {
        is_same(&value, other)
            || !parameter.is_list
                && row
                    .calls(entry)
                    .any(|call| call.accepted(parameter).is(&value) && call.accepted(parameter).is(other))
    };
    taken
        .iter()
        .all(|value| wanted(value) > 0)
        .then(|| wanted(&value) > taken.iter().filter(|other| is_alias(other)).count())
}

pub fn links(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Decision> {
    let mut sheet = Sheet::new(prompt, &model.argument);
    let requests = right_requests(row, &mut sheet, model);
    let calls = filling::fill(&mut sheet, &requests, MAX_CALLS, |_, _, _, features| model.repeat.score(features));
    let mut decisions = Vec::new();
    flow::link(prompt, calls.unwrap_or_default(), MAX_CALLS, |source, call, features| {
        let is_right = row.feeds(source.entry, call.entry);
        decisions.push(Decision::yes_or_no(features.clone(), is_right, row.weight));
        if is_right { SURE } else { -SURE }
    });
    decisions
}

pub fn confidences(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Decision> {
    let (requests, calls) =
        synthesize(prompt, &row.toolbox, model, MAX_CALLS).filter(|_| row.has_arguments()).unwrap_or_default();
    let is_right = |call: &Call| {
        row.calls(call.entry).any(|expected| {
            call.parameters().all(|(index, parameter)| match call.argument(index).map(|argument| &argument.source) {
                Some(Source::Literal(value)) => {
                    expected.accepted(parameter).is(value) || parameter.default.as_ref() == Some(value)
                }
                Some(Source::Output { call: source, .. }) => {
                    calls.get(*source).is_some_and(|source| row.feeds(source.entry, call.entry))
                }
                None => parameter.is_required || expected.accepted(parameter).may_be_absent,
            })
        })
    };
    let features = confidence::features(prompt, &requests, &calls);
    let told =
        calls.iter().zip(features).filter(|(call, _)| !row.expected.is_empty() || call.lacking().next().is_none());
    told.map(|(call, features)| Decision::yes_or_no(features, is_right(call), row.weight)).collect()
}
