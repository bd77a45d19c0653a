//! Runs each stage on a row with the right answers at hand, and records what it had to decide.

use serde_json::Value;

use super::fit::{Alternative, Decision, Group};
use super::rows::{Row, is_same};
use crate::compiler::arguments::{Candidate, Pick, Reading, Sheet, describe_span, each_candidate, render};
use crate::compiler::call::{Call, ValueOrigin};
use crate::compiler::choice::{self, Offer, Relevance, Request, Round};
use crate::compiler::model::{Features, Model};
use crate::compiler::prompt::Prompt;
use crate::compiler::synthesis::{Synthesis, synthesize};
use crate::compiler::toolbox::Entry;
use crate::compiler::{Proposal, confidence, filling, flow};

const MAX_CALLS: usize = 64;
/// The weight of a decision that is made up by hiding the right value, to teach when to leave a parameter open.
const HIDDEN_WEIGHT: f32 = 0.4;
/// Log odds that stand for certainty.
const SURE: f32 = 10.0;

pub fn arguments(row: &Row, prompt: &Prompt) -> Vec<Group> {
    let mut groups = Vec::new();
    for entry in row.entries().filter(|_| row.has_arguments()) {
        let mut offered: Vec<Vec<Offered>> = entry.profile.parameters.iter().map(|_| Vec::new()).collect();
        for clause in 0..prompt.clauses.len() {
            each_candidate(
                prompt,
                entry.profile,
                clause,
                |_| false,
                |candidate, features| {
                    let Some(parameter) = entry.profile.parameters.get(candidate.parameter) else { return };
                    let mut features = features.clone();
                    if let Some(span) = candidate.span(prompt) {
                        describe_span(span, parameter.is_numeric(), &mut features);
                    }
                    if let (Some(value), Some(list)) =
                        (render(prompt, parameter, &candidate), offered.get_mut(candidate.parameter))
                    {
                        list.push(Offered { candidate, value, features });
                    }
                },
            );
        }
        let weight = row.weight / (row.calls(entry).count() as f32).sqrt();
        let by_parameter = || entry.profile.parameters.iter().zip(&offered);
        let is_any_calls = |parameter, offered: &Offered| {
            row.calls(entry).any(|call| call.accepted(parameter).count(&offered.value) > 0)
        };
        for call in row.calls(entry) {
            let decide = |(parameter, offered): (_, &Vec<Offered>)| {
                let accepted = call.accepted(parameter);
                let is_right = |one: &Offered| {
                    accepted.count(&one.value) > 0
                        || accepted.may_be_absent && parameter.default.as_ref() == Some(&one.value)
                };
                // Another call's value is neither right nor wrong for this one.
                let options = offered.iter().filter(|one| is_right(one) || !is_any_calls(parameter, one));
                Decision {
                    options: options.map(|one| one.alternative(is_right(one))).collect(),
                    none_is_right: accepted.may_be_absent,
                    weight,
                }
            };
            groups.push(by_parameter().map(decide).collect());
        }
        for (parameter, offered) in by_parameter().filter(|(parameter, _)| parameter.is_required) {
            let right: Vec<&Offered> = offered.iter().filter(|one| is_any_calls(parameter, one)).collect();
            let others = offered
                .iter()
                .filter(|one| !right.is_empty() && !right.iter().any(|right| right.candidate.collides(&one.candidate)));
            let options = others.map(|one| one.alternative(false)).collect();
            groups.push(vec![Decision { options, none_is_right: true, weight: HIDDEN_WEIGHT * row.weight }]);
        }
    }
    groups
}

struct Offered {
    candidate: Candidate,
    value: Value,
    features: Features,
}

impl Offered {
    fn alternative(&self, is_right: bool) -> Alternative {
        let takes_words = !matches!(self.candidate.reading, Reading::Flag(_));
        Alternative { features: self.features.clone(), is_right, words: takes_words.then_some(self.candidate.extent) }
    }
}

pub fn choices(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Group> {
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
) -> (Vec<(&'o Offer<'a>, f32)>, Vec<Group>) {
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
            let options = open
                .into_iter()
                .map(|(offer, features)| Alternative { features, is_right: is_right(offer), words: None })
                .collect();
            decisions.push(vec![Decision { options, none_is_right: may_stop, weight: row.weight }]);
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

pub fn repeats(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Group> {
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

pub fn links(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Group> {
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

pub fn confidences(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Group> {
    let Synthesis { requests, calls, .. } = synthesize(prompt, &row.toolbox, model, MAX_CALLS).unwrap_or_default();
    let is_right = |call: &Call| {
        row.calls(call.entry).any(|expected| {
            call.parameters().all(|(index, parameter)| match call.argument(index).map(|argument| &argument.source) {
                Some(ValueOrigin::Literal(_)) if !row.has_arguments() => true,
                Some(ValueOrigin::Literal(value)) => {
                    expected.accepted(parameter).is(value) || parameter.default.as_ref() == Some(value)
                }
                Some(ValueOrigin::Output { call: source, .. }) => {
                    calls.get(*source).is_some_and(|source| row.feeds(source.entry, call.entry))
                }
                None => parameter.is_required || expected.accepted(parameter).may_be_absent,
            })
        })
    };
    let features = confidence::features(prompt, &requests, &calls);
    let told = calls.iter().zip(features).filter(|(call, _)| match row.has_arguments() {
        true => !row.expected.is_empty() || call.lacking().next().is_none(),
        // Such a row can only tell whether a link or an added step is right.
        false => call.is_implied || call.sources().next().is_some(),
    });
    told.map(|(call, features)| Decision::yes_or_no(features, is_right(call), row.weight)).collect()
}

pub fn plans(row: &Row, prompt: &Prompt, model: &Model) -> Vec<Group> {
    let proposal = Proposal::of(&row.prompt, prompt, &row.toolbox, model, MAX_CALLS);
    let whole = proposal.filter(|proposal| !proposal.nodes.is_empty() && proposal.missing.is_empty());
    Vec::from_iter(whole.map(|plan| Decision::yes_or_no(plan.features, row.is_met_by(&plan.nodes), row.weight)))
}
