//! Further values for parameters that have one: the other items of a list, or the arguments of another call.

use super::{Candidate, Pick, Reading};
use crate::compiler::lexicon::Class;
use crate::compiler::model::{Features, Key, capped, probability};
use crate::compiler::prompt::{Extent, Kind, Prompt, Token};
use crate::compiler::toolbox::{Parameter, Profile};

/// A candidate below these log odds is asked about only if it is listed with a value that was taken.
const MIN_SCORE: f32 = -2.0;
const LISTED_BONUS: f32 = 4.0;
/// How many of a parameter's latest values a candidate is compared with.
const MAX_PEERS: usize = 8;

/// Asks `judge` about the candidates that `picks` left over, the likeliest first. It answers in log odds.
///
/// Returns the probability of the least sure answer.
pub fn add_repeats(
    prompt: &Prompt,
    profile: &Profile,
    pool: &[Candidate],
    picks: &mut Vec<Pick>,
    mut judge: impl FnMut(&[Pick], &Candidate, &Features) -> f32,
) -> f32 {
    let mut waiting: Vec<(f32, &Candidate)> = pool.iter().map(|candidate| (candidate.score, candidate)).collect();
    let mut setting = Setting {
        prompt,
        profile,
        strong: Vec::new(),
        words: [Class::Distributive, Class::Repetition].map(|class| prompt.tokens.iter().any(|token| token.is(class))),
    };
    let (mut certainty, mut features, mut settled) = (1.0_f32, Features::default(), 0);
    loop {
        for Pick { candidate: taken, .. } in picks.iter().skip(settled) {
            waiting.retain(|(_, candidate)| !taken.collides(candidate));
            for (priority, candidate) in
                waiting.iter_mut().filter(|(_, candidate)| candidate.parameter == taken.parameter)
            {
                if are_listed(prompt, taken.extent, candidate.extent) {
                    *priority = candidate.score.max(taken.score - 1.0)
                        + LISTED_BONUS
                        + 0.1 * candidate.score
                        + f32::from(kind(prompt, taken) == kind(prompt, candidate));
                }
            }
        }
        if settled == 0 {
            let is_strong = |pick: &&Pick| {
                waiting.iter().any(|(_, other)| {
                    other.parameter == pick.candidate.parameter && other.score > (pick.candidate.score - 3.0).max(0.0)
                })
            };
            setting.strong = picks.iter().filter(is_strong).map(|pick| pick.candidate.parameter).collect();
        }
        settled = picks.len();
        let best = waiting.iter().enumerate().max_by(|(_, one), (_, other)| one.0.total_cmp(&other.0));
        let Some((at, _)) = best.filter(|(_, (priority, _))| *priority > MIN_SCORE && settled > 0) else {
            return certainty;
        };
        let (_, candidate) = waiting.swap_remove(at);
        let Some(parameter) = profile.parameters.get(candidate.parameter) else { continue };
        features.clear();
        if setting.describe(parameter, candidate, picks, &mut features).is_none() {
            continue;
        }
        let score = judge(picks, candidate, &features);
        certainty = certainty.min(probability(score.abs()));
        if score > 0.0 {
            picks.push(Pick { candidate: *candidate, certainty: probability(score) });
        }
    }
}

struct Setting<'a> {
    prompt: &'a Prompt<'a>,
    profile: &'a Profile,
    /// The parameters that have a second candidate nearly as good as their first.
    strong: Vec<usize>,
    /// Whether the prompt has a word such as `each`, and one such as `another`.
    words: [bool; 2],
}

impl Setting<'_> {
    /// `None` if the parameter has no value to repeat.
    fn describe(
        &self,
        parameter: &Parameter,
        candidate: &Candidate,
        picks: &[Pick],
        features: &mut Features,
    ) -> Option<()> {
        let (prompt, tokens) = (self.prompt, &self.prompt.tokens);
        let taken = || picks.iter().map(|pick| &pick.candidate);
        let peers: Vec<&Candidate> =
            taken().rev().filter(|other| other.parameter == candidate.parameter).take(MAX_PEERS).collect();
        let nearest = peers.iter().min_by_key(|peer| peer.extent.start.abs_diff(candidate.extent.start))?;
        let best = peers.iter().map(|peer| peer.score).fold(f32::MIN, f32::max);
        let like = |same: &dyn Fn(&Candidate) -> bool| peers.iter().any(|peer| same(peer));
        let is_listed = like(&|peer| are_listed(prompt, peer.extent, candidate.extent));
        let is_alike = like(&|peer| kind(prompt, peer) == kind(prompt, candidate));
        let words = |candidate: &Candidate| {
            tokens.within(candidate.extent).iter().map(|token| token.word.term.stem).collect::<Vec<_>>()
        };
        let own = words(candidate);
        let is_same = |peer: &Candidate| peer.reading == candidate.reading || words(peer) == own;

        features.flag("bias", true);
        features.value("score", candidate.score.clamp(-6.0, 6.0) / 3.0);
        features.value("behind", (best - candidate.score).clamp(0.0, 9.0) / 3.0);
        features.flag("alike", is_alike);
        features.flag("same value", like(&is_same));
        features
            .flag("shares a word", like(&|peer| !is_same(peer) && words(peer).iter().any(|word| own.contains(word))));
        features.flag("salient", candidate.span(prompt).is_some_and(|span| span.is_salient()));
        features.flag("inside", candidate.span(prompt).is_some_and(|span| span.inside.is_some()));
        features.flag("list", parameter.is_list);
        features.flag("required", parameter.is_required);
        features.case("kind", kind(prompt, candidate).map_or(u32::MAX, |kind| kind as u32));
        for (name, neighbour) in
            [("same lead", lead as fn(&Prompt, Extent) -> Key), ("same label", label), ("same tail", tail)]
        {
            features.flag(name, like(&|peer| neighbour(prompt, peer.extent) == neighbour(prompt, candidate.extent)));
        }
        let count = |index: usize| taken().filter(|other| other.parameter == index).count();
        let others = (0..self.profile.parameters.len()).filter(|&index| index != candidate.parameter);
        features.flag("others have more", others.clone().any(|index| count(index) > count(candidate.parameter)));
        features.flag("has several", peers.len() > 1);
        features.case(
            "other repeats",
            capped(self.strong.iter().filter(|&&index| index != candidate.parameter).count(), 2),
        );
        features.flag("says each", self.words[0]);
        features.flag("says another", self.words[1]);

        let (first, second) = (nearest.extent.min(candidate.extent), nearest.extent.max(candidate.extent));
        let between = tokens.within(Extent::new(first.end, second.start));
        features.case("gap", capped(between.len().isqrt(), 4));
        features.flag("or between", between.iter().take(MAX_PEERS).any(|token| token.reads("or")));
        features.flag("and between", between.iter().rev().take(2 * MAX_PEERS).any(|token| token.reads("and")));
        features.flag(
            "comma alone",
            matches!(between, [only] if only.reads(",")) && !tokens.at(second.end).is_any(&[",", "and"]),
        );
        let clause = prompt.clauses.get(candidate.clause)?;
        if like(&|peer| peer.clause == candidate.clause) {
            features.flag("same clause", true);
        } else {
            let is_tools =
                |token: &Token| self.profile.verb.is_some_and(|verb| verb.term.likeness(token.word.term) > 0.0);
            let later = prompt.clauses.get(candidate.clause.max(nearest.clause))?;
            features.flag("marked clause", later.is_marked);
            features.flag("clause says another", prompt.has(candidate.clause.max(nearest.clause), Class::Repetition));
            features.case("clause's verb", clause.verb.map_or(0, |verb| 1 + u32::from(is_tools(tokens.at(verb)))));
        }
        features.specialize(0, Key::of("listed").with(is_listed));
        features.add(
            Key::of("listed alike").with(is_listed).with(is_alike).with(parameter.is_list).with(parameter.is_numeric()),
            1.0,
        );
        features.flag("flag", matches!(candidate.reading, Reading::Flag(_)));
        Some(())
    }
}

fn are_listed(prompt: &Prompt, one: Extent, other: Extent) -> bool {
    prompt.are_listed(one.min(other), one.max(other))
}

fn kind(prompt: &Prompt, candidate: &Candidate) -> Option<Kind> {
    candidate.span(prompt).map(|span| span.kind)
}

/// The token before a value.
fn lead(prompt: &Prompt, extent: Extent) -> Key {
    prompt.tokens.before(extent.start, 1).word.term.stem
}

/// The last word that carries meaning before a value.
fn label(prompt: &Prompt, extent: Extent) -> Key {
    let before = (1..=4).map(|back| prompt.tokens.before(extent.start, back));
    before
        .filter(|token| token.is_content_word())
        .map(|token| token.word.term.stem)
        .next()
        .unwrap_or(Key::of("none").with(extent.start as u32))
}

/// The token after a value.
fn tail(prompt: &Prompt, extent: Extent) -> Key {
    prompt.tokens.at(extent.end).word.term.stem
}
