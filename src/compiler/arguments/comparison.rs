//! What the repeat model is told: how a candidate compares with the values that its parameter has already.

use super::{Candidate, Pick, Reading};
use crate::compiler::lexicon::Class;
use crate::compiler::model::{Features, capped};
use crate::compiler::prompt::{Extent, Prompt, Token};
use crate::compiler::toolbox::{Parameter, Profile};
use crate::text::Symbol;

/// How many of a parameter's latest values a candidate is compared with.
const MAX_PEERS: usize = 8;
/// How far from a value its conjunction is looked for.
const JOINT_REACH: usize = 16;

/// What holds for all the candidates of one request.
pub struct Setting<'a> {
    prompt: &'a Prompt<'a>,
    profile: &'a Profile,
    /// What each clause would give as a call of its own.
    local: &'a [Candidate],
    /// The parameters that have a second candidate nearly as good as their first.
    contested: Vec<usize>,
    says_each: bool,
    says_another: bool,
}

impl<'a> Setting<'a> {
    pub fn new(prompt: &'a Prompt<'a>, profile: &'a Profile, local: &'a [Candidate], contested: Vec<usize>) -> Self {
        let says = |class| prompt.tokens.iter().any(|token| token.is(class));
        Self {
            prompt,
            profile,
            local,
            contested,
            says_each: says(Class::Distributive),
            says_another: says(Class::Repetition),
        }
    }

    /// `None` if the candidate's parameter has no value to repeat.
    pub fn describe(&self, candidate: &Candidate, picks: &[Pick]) -> Option<Features> {
        let parameter = self.profile.parameters.get(candidate.parameter)?;
        let taken = picks.iter().rev().map(|pick| &pick.candidate);
        let peers: Vec<&Candidate> =
            taken.filter(|other| other.parameter == candidate.parameter).take(MAX_PEERS).collect();
        let nearest = peers.iter().min_by_key(|peer| peer.extent.start.abs_diff(candidate.extent.start))?;
        let is_listed = peers.iter().any(|peer| peer.is_listed_with(self.prompt, candidate));
        let is_alike = peers.iter().any(|peer| peer.kind(self.prompt) == candidate.kind(self.prompt));

        let mut features = Features::default();
        features.flag("alike", is_alike);
        self.describe_alone(candidate, parameter, &mut features);
        self.describe_likeness(candidate, &peers, &mut features);
        self.describe_gap(nearest.extent.min(candidate.extent), nearest.extent.max(candidate.extent), &mut features);
        self.describe_other_parameters(candidate, parameter, picks, &mut features);
        self.describe_pattern(candidate, &peers, picks, &mut features);
        if peers.iter().any(|peer| peer.clause == candidate.clause) {
            features.flag("same clause", true);
        } else {
            self.describe_clause(candidate, nearest, picks, &mut features);
        }
        let listed = Symbol::of("listed").with(is_listed);
        features.specialize(0, listed);
        features.add(
            listed.with(Symbol::of("sort")).with(is_alike).with(parameter.is_list).with(parameter.is_numeric()),
            1.0,
        );
        Some(features)
    }

    fn describe_alone(&self, candidate: &Candidate, parameter: &Parameter, features: &mut Features) {
        let span = candidate.span(self.prompt);
        let default = parameter.choices.iter().position(|choice| Some(&choice.value) == parameter.default.as_ref());
        features.flag("bias", true);
        features.value("score", candidate.score.clamp(-6.0, 6.0) / 3.0);
        features.flag("sure", candidate.score > 2.0);
        features.flag("is default", default.map(Reading::Choice) == Some(candidate.reading));
        features.flag("flag", parameter.is_flag);
        features.flag("salient", span.is_some_and(|span| span.is_salient()));
        features.flag("inside", span.is_some_and(|span| span.inside.is_some()));
        features.case("kind", span.map_or(u32::MAX, |span| span.kind as u32));
        features.flag("list", parameter.is_list);
        features.flag("required", parameter.is_required);
        features.flag("says each", self.says_each);
        features.flag("says another", self.says_another);
    }

    fn describe_likeness(&self, candidate: &Candidate, peers: &[&Candidate], features: &mut Features) {
        let (prompt, own) = (self.prompt, candidate.extent);
        let best = peers.iter().map(|peer| peer.score).fold(f32::MIN, f32::max);
        features.value("behind", (best - candidate.score).clamp(0.0, 9.0) / 3.0);
        features.flag("has several", peers.len() > 1);
        let stems = |extent| prompt.tokens.within(extent).iter().map(|token| token.word.term.stem);
        let name = |one: &Candidate| Some(&one.span(prompt)?.known?.name);
        let is_same = |peer: &Candidate| {
            peer.reading == candidate.reading
                || stems(peer.extent).eq(stems(own))
                || name(peer).is_some_and(|theirs| name(candidate) == Some(theirs))
        };
        let shares_a_word = |peer: &Candidate| stems(peer.extent).any(|stem| stems(own).any(|other| other == stem));
        let mut like =
            |name, holds: &dyn Fn(&Candidate) -> bool| features.flag(name, peers.iter().any(|peer| holds(peer)));
        like("same value", &is_same);
        like("shares a word", &|peer| !is_same(peer) && shares_a_word(peer));
        like("chained", &|peer| prompt.are_chained(peer.extent.min(own), peer.extent.max(own)));
        like("adjacent", &|peer| peer.extent.end == own.start || peer.extent.start == own.end);
        like("same lead", &|peer| lead(prompt, peer.extent) == lead(prompt, own));
        like("same label", &|peer| label(prompt, own).is_some_and(|own| label(prompt, peer.extent) == Some(own)));
        like("same tail", &|peer| tail(prompt, peer.extent) == tail(prompt, own));
    }

    fn describe_gap(&self, first: Extent, second: Extent, features: &mut Features) {
        let between = self.prompt.tokens.within(Extent::new(first.end, second.start));
        let has = |word| between.iter().rev().take(JOINT_REACH).any(|token| token.reads(word));
        let goes_on = self.prompt.tokens.at(second.end).is_any(&[",", "and"]);
        features.case("gap", capped(between.len().isqrt(), 4));
        features.flag("or between", has("or"));
        features.flag("and between", has("and"));
        features.flag("comma alone", between.len() == 1 && has(",") && !goes_on);
    }

    fn describe_other_parameters(
        &self,
        candidate: &Candidate,
        own: &Parameter,
        picks: &[Pick],
        features: &mut Features,
    ) {
        let count = |index: usize| picks.iter().filter(|pick| pick.candidate.parameter == index).count();
        let others = || self.profile.parameters.iter().enumerate().filter(|&(index, _)| index != candidate.parameter);
        let lacks =
            |(index, other): (usize, &Parameter)| other.is_required && other.kind == own.kind && count(index) == 0;
        let own_count = count(candidate.parameter);
        features.flag("others have more", others().any(|(index, _)| count(index) > own_count));
        features.flag("another lacks", others().any(lacks));
        features.case("other repeats", capped(others().filter(|(index, _)| self.contested.contains(index)).count(), 2));
    }

    /// Calls tend to be written alike, so a value stands among the other parameters' values as its peers do.
    fn describe_pattern(&self, candidate: &Candidate, peers: &[&Candidate], picks: &[Pick], features: &mut Features) {
        let (prompt, own) = (self.prompt, candidate.extent);
        let taken = || picks.iter().map(|pick| &pick.candidate);
        let before = |at: Extent| {
            taken().filter(|other| other.extent < at).max_by_key(|other| other.extent).map(|other| other.parameter)
        };
        let after = |at: Extent| {
            taken().filter(|other| other.extent > at).min_by_key(|other| other.extent).map(|other| other.parameter)
        };
        let is_other = |side: &Option<usize>| side.is_some_and(|side| side != candidate.parameter);
        let (left, right) = (before(own), after(own));
        features.flag("same left", is_other(&left) && peers.iter().any(|peer| before(peer.extent) == left));
        features.flag("same right", is_other(&right) && peers.iter().any(|peer| after(peer.extent) == right));
        let mut others = taken()
            .filter(|other| other.parameter != candidate.parameter && other.kind(prompt) == candidate.kind(prompt));
        let setting = |extent| (lead(prompt, extent), label(prompt, extent));
        let is_like = |other: &Candidate| setting(other.extent) == setting(own);
        features.flag("set like another's", !peers.iter().any(|peer| is_like(peer)) && others.any(is_like));
        let is_theirs = |other: &Candidate| other.parameter != candidate.parameter && other.collides(candidate);
        features.flag("locally another's", self.local.iter().any(is_theirs));
        features.flag("locally its own", self.local.contains(candidate));
        let categories = |one: &Candidate| one.span(prompt).map(|span| span.categories).unwrap_or_default();
        let shares = peers.iter().any(|peer| categories(peer).meets(categories(candidate)));
        let is_known = peers.iter().any(|peer| !categories(peer).is_empty());
        features.add(Symbol::of("category").with(shares).with(is_known).with(categories(candidate).is_empty()), 1.0);
        let first = peers.iter().filter(|peer| peer.is_listed_with(prompt, candidate)).map(|peer| peer.extent.min(own));
        features.flag(
            "a pair",
            first.into_iter().any(|first| (1..=2).any(|back| prompt.tokens.before(first.start, back).reads("between"))),
        );
    }

    /// Whether the candidate's clause reads like a call of its own.
    fn describe_clause(&self, candidate: &Candidate, nearest: &Candidate, picks: &[Pick], features: &mut Features) {
        let (prompt, later) = (self.prompt, candidate.clause.max(nearest.clause));
        let is_repeat = |own: &&Candidate| {
            picks.iter().any(|pick| pick.candidate.parameter == own.parameter && pick.candidate.clause != own.clause)
        };
        let repeats =
            self.local.iter().filter(|own| own.clause == candidate.clause && own.score > 0.0).filter(is_repeat);
        features.add(Symbol::of("own call").with(capped(repeats.count(), 3)).with(self.local.contains(candidate)), 1.0);

        let verb = prompt.clauses.get(candidate.clause).and_then(|clause| clause.verb).map(|at| prompt.tokens.at(at));
        let is_own_verb = |token: &Token| self.profile.verb.is_some_and(|own| own.term.likeness(token.word.term) > 0.0);
        let is_own_noun = |token: &Token| token.word.term.best_likeness(&self.profile.nouns) > 0.0;
        let names_tool = prompt.words(candidate.clause).iter().any(is_own_noun);
        features.add(Symbol::of("clause names the tool").with(names_tool).with(verb.is_some()), 1.0);
        features.case("clause's verb", verb.map_or(0, |verb| 1 + u32::from(is_own_verb(verb))));
        features.flag("marked clause", prompt.clauses.get(later).is_some_and(|clause| clause.is_marked));
        features.flag("clause says another", prompt.has(later, Class::Repetition));
    }
}

/// The token before a value.
fn lead(prompt: &Prompt, extent: Extent) -> Symbol {
    prompt.tokens.before(extent.start, 1).word.term.stem
}

/// The last word that carries meaning before a value.
fn label(prompt: &Prompt, extent: Extent) -> Option<Symbol> {
    let mut before = (1..=4).map(|back| prompt.tokens.before(extent.start, back));
    before.find(|token| token.is_content_word()).map(|token| token.word.term.stem)
}

/// The token after a value.
fn tail(prompt: &Prompt, extent: Extent) -> Symbol {
    prompt.tokens.at(extent.end).word.term.stem
}
