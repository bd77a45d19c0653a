//! From requests to calls with literal arguments.

use super::arguments::{Candidate, Pick, Sheet, add_repeats, assign, fan_out};
use super::call::{self, Call};
use super::choice::Request;
use super::lexicon::Class;
use super::model::Features;

/// How many clauses before and after its own a request may borrow values from.
const REACH_BACK: usize = 6;
const REACH_AHEAD: usize = 2;
/// What a value loses, in log odds, for standing in another request's clause.
const BORROWED_REQUIRED: f32 = 3.0;
const BORROWED_OPTIONAL: f32 = 6.0;
const BORROWED_AHEAD: f32 = 1.5;

/// The calls of all requests in the order of their steps, or `None` if there are more than `max_calls`.
///
/// `judge` gives the log odds that a candidate is a further value of its parameter.
pub fn fill<'a>(
    sheet: &mut Sheet,
    requests: &[Request<'a>],
    max_calls: usize,
    mut judge: impl FnMut(&Request, &[Pick], &Candidate, &Features) -> f32,
) -> Option<Vec<Call<'a>>> {
    let prompt = sheet.prompt;
    let mut calls: Vec<Call> = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let profile = request.entry.profile;
        let mut pool = pool(sheet, request);
        let mut picks = assign(profile, &pool);
        // "For each" spreads a request over the values of the clause that it borrows from.
        let spreads = prompt.has(request.anchor, Class::Distributive);
        let lenders: Vec<(usize, usize)> =
            picks.iter().map(|pick| (pick.candidate.parameter, pick.candidate.clause)).filter(|_| spreads).collect();
        let is_own = |clause: usize| request.clauses.binary_search(&clause).is_ok();
        pool.retain(|candidate| is_own(candidate.clause) || lenders.contains(&(candidate.parameter, candidate.clause)));
        let repeat_certainty = add_repeats(prompt, profile, &pool, &mut picks, |picks, candidate, features| {
            judge(request, picks, candidate, features)
        });

        let groups = fan_out(prompt, profile, picks, max_calls)?;
        let (first, is_single) = (calls.len(), groups.len() == 1);
        for picks in groups {
            let latest = picks.iter().map(|pick| pick.candidate.clause).filter(|&clause| is_own(clause) && !is_single);
            let is_request = |&clause: &usize| {
                prompt.clauses.get(clause).is_some_and(|clause| clause.verb.is_some() || clause.is_marked)
            };
            let clause = latest.filter(is_request).max().unwrap_or(request.anchor);
            let arguments = call::arguments(prompt, request.entry, &picks);
            let call =
                Call { entry: request.entry, request: index, clause, arguments, is_implied: false, repeat_certainty };
            if !calls.iter().skip(first).any(|earlier| earlier.is_same(&call)) {
                calls.push(call);
            }
        }
        if calls.len() > max_calls {
            return None;
        }
    }
    calls.sort_by_key(|call| (prompt.clauses.get(call.clause).map(|clause| clause.step), call.clause));
    Some(calls)
}

/// The candidates in a request's own clauses, and at a discount those in the clauses around them.
pub fn pool(sheet: &mut Sheet, request: &Request) -> Vec<Candidate> {
    let mut clauses = request.clauses.clone();
    clauses.extend(
        request.anchor.saturating_sub(REACH_BACK)..sheet.prompt.clauses.len().min(request.anchor + REACH_AHEAD + 1),
    );
    clauses.sort_unstable();
    clauses.dedup();
    let mut pool = Vec::new();
    for clause in clauses {
        let is_own = request.clauses.binary_search(&clause).is_ok();
        pool.extend(sheet.candidates(request.entry, clause).iter().map(|&candidate| {
            let is_required = request
                .entry
                .profile
                .parameters
                .get(candidate.parameter)
                .is_some_and(|parameter| parameter.is_required);
            let discount = if is_required { BORROWED_REQUIRED } else { BORROWED_OPTIONAL }
                + if clause > request.anchor { BORROWED_AHEAD } else { 0.0 };
            Candidate { score: candidate.score - if is_own { 0.0 } else { discount }, ..candidate }
        }));
    }
    pool
}
