//! From requests to calls with literal arguments.

use super::arguments::{Candidate, Pick, Sheet, add_repeats, assign, fan_out};
use super::call::{self, Call};
use super::choice::Request;
use super::lexicon::{Class, Topic};
use super::model::Features;
use super::prompt::Prompt;
use super::toolbox::Profile;

/// How many clauses before and after its own a request may borrow values from.
const REACH_BACK: usize = 6;
const REACH_AHEAD: usize = 2;
/// What a value loses, in log odds, for standing in another request's clause, and what more if that clause is later.
const BORROWED_REQUIRED: f32 = 2.5;
const BORROWED_OPTIONAL: f32 = 5.0;
const BORROWED_AHEAD: f32 = 1.5;
/// What it loses instead if an earlier call gives it to a parameter of the same name.
const SHARED: f32 = 1.0;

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
        let mut pool = pool(sheet, request, &calls);
        if !sheet.affords(pool.len()) {
            break;
        }
        let mut picks = assign(profile, &pool);
        // "For each" spreads a request over the values of the clause that it borrows from.
        let spreads = prompt.has(request.anchor, Class::Distributive);
        let lenders: Vec<(usize, usize)> =
            picks.iter().map(|pick| (pick.candidate.parameter, pick.candidate.clause)).filter(|_| spreads).collect();
        let is_own = |clause: usize| request.clauses.binary_search(&clause).is_ok();
        pool.retain(|candidate| is_own(candidate.clause) || lenders.contains(&(candidate.parameter, candidate.clause)));
        let local = assign_by_clause(profile, &pool);
        let repeat_certainty = add_repeats(prompt, profile, &pool, &local, &mut picks, |picks, candidate, features| {
            judge(request, picks, candidate, features)
        });

        let is_left = |candidate: &&Candidate| !picks.iter().any(|pick| pick.candidate.collides(candidate));
        let near_miss = pool.iter().filter(is_left).map(|candidate| candidate.score).fold(f32::MIN, f32::max);
        let groups = fan_out(prompt, profile, picks, max_calls)?;
        let (first, is_single) = (calls.len(), groups.len() == 1);
        for picks in groups {
            let latest = picks.iter().map(|pick| pick.candidate.clause).filter(|&clause| is_own(clause) && !is_single);
            let is_request = |&clause: &usize| {
                prompt.clauses.get(clause).is_some_and(|clause| clause.verb.is_some() || clause.is_marked)
            };
            let clause = latest.filter(is_request).max().unwrap_or(request.anchor);
            let arguments = call::arguments(prompt, request.entry, &picks);
            let call = Call {
                entry: request.entry,
                request: index,
                clause,
                arguments,
                is_implied: false,
                repeat_certainty,
                near_miss,
            };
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

/// What each clause would give if it were a call of its own.
fn assign_by_clause(profile: &Profile, pool: &[Candidate]) -> Vec<Candidate> {
    let blocks = pool.chunk_by(|one, other| one.clause == other.clause);
    blocks.flat_map(|block| assign(profile, block)).map(|pick| pick.candidate).collect()
}

/// The candidates in a request's own clauses, and at a discount those in the clauses around them. A value that an
/// `earlier` call gives to a parameter of the same name is discounted least.
pub fn pool(sheet: &mut Sheet, request: &Request, earlier: &[Call]) -> Vec<Candidate> {
    let says_same = sheet.prompt.words(request.anchor).iter().any(|token| token.reads("same"));
    let may_borrow = says_same || may_borrow(sheet.prompt, request);
    let mut clauses = request.clauses.clone();
    clauses.extend(
        request.anchor.saturating_sub(REACH_BACK)..sheet.prompt.clauses.len().min(request.anchor + REACH_AHEAD + 1),
    );
    clauses.sort_unstable();
    clauses.dedup();
    let mut pool = Vec::new();
    for clause in clauses {
        let is_own = request.clauses.binary_search(&clause).is_ok();
        if !is_own && !may_borrow {
            continue;
        }
        for candidate in sheet.candidates(request.entry, clause) {
            let Some(parameter) = request.entry.profile.parameters.get(candidate.parameter) else { continue };
            let is_shared =
                || earlier.iter().rev().take(REACH_BACK).any(|call| call.gives(parameter, candidate.extent));
            let score = match parameter.is_required {
                _ if is_own => candidate.score,
                true if is_shared() => (candidate.score - SHARED).max(0.0),
                false if says_same && is_shared() => candidate.score - SHARED,
                true if clause > request.anchor => candidate.score - BORROWED_REQUIRED - BORROWED_AHEAD,
                true => candidate.score - BORROWED_REQUIRED,
                false => candidate.score - BORROWED_OPTIONAL,
            };
            pool.push(Candidate { score, ..*candidate });
        }
    }
    pool
}

/// A change takes another clause's value only where a word points at it. In "save the result" that word is about what
/// to write, and in "read a.txt, then delete the logs" there is none.
fn may_borrow(prompt: &Prompt, request: &Request) -> bool {
    let profile = request.entry.profile;
    let takes_text =
        profile.parameters.iter().any(|parameter| parameter.is_required && parameter.topics.has(Topic::Text));
    let points_back = prompt.has(request.anchor, Class::Anaphor) || prompt.has(request.anchor, Class::Distributive);
    !profile.makes_changes() || points_back && !takes_text
}
