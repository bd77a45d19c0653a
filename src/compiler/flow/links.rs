//! Links between calls that the prompt asks for: "save the result", "translate it", "the converted amount".

use super::{is_assignable, name_match};
use crate::compiler::call::{Argument, Call, Source};
use crate::compiler::lexicon::{Class, Term, Topic};
use crate::compiler::model::{Features, Key, capped, probability};
use crate::compiler::prompt::{Extent, Kind, Prompt};
use crate::compiler::toolbox::{Output, Parameter};

/// How many requests back a call may reach.
const REACH: usize = 6;
/// A field whose name matches this well is taken for every required argument that is absent.
const SAME_NAME: f32 = 0.8;

/// Links calls, which are in the order of their steps. `judge` gives the log odds that the second call takes an argument
/// from the first.
///
/// A call that refers to several results of one request with "each" becomes one call for each of them.
pub fn link<'a>(
    prompt: &Prompt,
    calls: Vec<Call<'a>>,
    max_calls: usize,
    mut judge: impl FnMut(&Call, &Call, &Features) -> f32,
) -> Option<Vec<Call<'a>>> {
    let mut linked: Vec<Call> = Vec::with_capacity(calls.len());
    for mut call in calls {
        let mut spread: Option<(Link, Vec<usize>)> = None;
        let mut sources = sources(&linked, &call);
        while let Some((at, link, score)) = best_link(prompt, &linked, &call, &sources, &mut judge) {
            let group = sources.remove(at);
            let Some((&first, source)) = group.first().and_then(|first| Some((first, linked.get(*first)?))) else {
                break;
            };
            let link = Link { score, ..link };
            if group.len() > 1 {
                spread = Some((link, group));
                break;
            }
            link.apply(&mut call, first, source);
        }
        match spread {
            None => linked.push(call),
            Some((link, group))
                if prompt.has(call.clause, Class::Distributive) || !call.entry.profile.makes_changes() =>
            {
                for index in group {
                    let mut copy = call.clone();
                    link.apply(&mut copy, index, linked.get(index)?);
                    linked.push(copy);
                }
            }
            // One write cannot take several results, and picking one of them would be a guess.
            Some((link, _)) => {
                call.arguments.retain(|argument| argument.parameter != link.parameter);
                linked.push(call);
            }
        }
        if linked.len() > max_calls {
            return None;
        }
    }
    Some(linked)
}

/// The earlier calls that `call` could refer to, the nearest first. Calls that one clause asks of one tool go together.
fn sources(earlier: &[Call], call: &Call) -> Vec<Vec<usize>> {
    let indices: Vec<(usize, &Call)> =
        earlier.iter().enumerate().filter(|(_, other)| other.request != call.request).collect();
    let groups = indices.chunk_by(|(_, one), (_, other)| (one.request, one.clause) == (other.request, other.clause));
    groups.rev().take(REACH).map(|group| group.iter().map(|&(index, _)| index).collect()).collect()
}

fn best_link(
    prompt: &Prompt,
    linked: &[Call],
    call: &Call,
    sources: &[Vec<usize>],
    judge: &mut impl FnMut(&Call, &Call, &Features) -> f32,
) -> Option<(usize, Link, f32)> {
    let earlier: Vec<&Call> = sources.iter().filter_map(|group| linked.get(*group.first()?)).collect();
    let pairs: Vec<Pair> = earlier.iter().map(|source| Pair::new(prompt, source, call)).collect();
    let best_echo = pairs.iter().map(|pair| pair.echo).fold(0.0, f32::max);
    let scored = pairs.iter().enumerate().filter_map(|(distance, pair)| {
        let (link, mut features) = pair.propose()?;
        features.case("distance", capped(distance, 2));
        features.add(Key::of("pronoun at").with(capped(distance, 1)), f32::from(pair.anaphor.is_some()));
        features.value("another is echoed", (best_echo - pair.echo).min(2.0));
        features.flag("most echoed", best_echo > 0.0 && pair.echo == best_echo);
        Some((distance, link, judge(pair.source, call, &features)))
    });
    scored.filter(|(.., score)| *score > 0.0).reduce(|best, other| if other.2 > best.2 { other } else { best })
}

#[derive(Debug, Clone)]
struct Link {
    parameter: usize,
    pointer: String,
    extent: Option<Extent>,
    score: f32,
}

impl Link {
    fn apply(&self, call: &mut Call, index: usize, source: &Call) {
        let argument = |parameter, pointer: &str| Argument {
            parameter,
            source: Source::Output { call: index, pointer: pointer.to_owned() },
            extent: self.extent,
            score: self.score,
            certainty: probability(self.score),
        };
        call.set(argument(self.parameter, &self.pointer));
        let profile = source.entry.profile;
        for (other, parameter) in call.parameters().filter(|(_, parameter)| parameter.is_required) {
            let is_open = call.argument(other).is_none();
            let output = profile.outputs.iter().find(|output| name_match(parameter, profile, output) >= SAME_NAME);
            if let Some(output) = output.filter(|_| is_open) {
                call.set(argument(other, &output.pointer));
            }
        }
    }
}

/// An earlier call and a later one.
struct Pair<'p, 'a> {
    prompt: &'p Prompt<'p>,
    source: &'p Call<'a>,
    call: &'p Call<'a>,
    /// The later clause's first word such as `it` or `result`.
    anaphor: Option<usize>,
    /// The later clause's words that name the earlier tool or its output, and their weights.
    echoes: Vec<(usize, f32)>,
    echo: f32,
}

impl<'p, 'a> Pair<'p, 'a> {
    fn new(prompt: &'p Prompt<'p>, source: &'p Call<'a>, call: &'p Call<'a>) -> Self {
        let tokens = &prompt.tokens;
        let clause = prompt.clauses.get(call.clause).cloned().unwrap_or_default();
        let words = || clause.extent.indices().filter(|&at| !tokens.at(at).literal && Some(at) != clause.verb);
        let is_anaphor = |&at: &usize| {
            let is_relative = tokens.at(at).reads("that")
                && (tokens.before(at, 1).is_content_word() && Some(at - 1) != clause.verb
                    || tokens.before(at, 1).reads("after"));
            tokens.at(at).is(Class::Anaphor) && !is_relative
        };
        let (theirs, own) = (source.entry.profile, call.entry.profile);
        let weight = |at: usize| {
            let term = tokens.at(at).word.term;
            let in_outputs = theirs.outputs.iter().map(|output| term.best_likeness(&output.name)).fold(0.0, f32::max);
            let in_name =
                term.best_likeness(&theirs.nouns).max(theirs.verb.map_or(0.0, |verb| verb.term.likeness(term)));
            let is_definite = (1..=3).any(|back| {
                tokens.before(at, back).is_any(&["the", "that", "those", "this", "these", "each", "its", "their"])
            });
            in_name.max(in_outputs) * (1.0 - 0.7 * term.best_likeness(&own.nouns)) * if is_definite { 1.0 } else { 0.4 }
        };
        let is_elsewhere = source.clause != call.clause;
        let echoes: Vec<(usize, f32)> = words()
            .filter(|&at| is_elsewhere && tokens.at(at).is_content_word())
            .map(|at| (at, weight(at)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        Self {
            prompt,
            source,
            call,
            anaphor: words().find(is_anaphor),
            echo: echoes.iter().map(|(_, weight)| weight).sum(),
            echoes,
        }
    }

    /// The likeliest link between the two, and what speaks for it.
    fn propose(&self) -> Option<(Link, Features)> {
        let open = self.call.parameters().filter(|&(index, parameter)| {
            !parameter.is_flag
                && self.call.argument(index).is_none_or(|given| matches!(given.source, Source::Literal(_)))
        });
        let options = open.filter_map(|(index, parameter)| Some((index, parameter, self.output_for(parameter)?)));
        let appeal = |&(index, parameter, (_, fit)): &(usize, &Parameter, (Option<&Output>, f32))| {
            2.0 * self.need(index, parameter)
                + 1.5 * fit
                + self.cue(parameter)
                + 0.5 * f32::from(parameter.topics.has(Topic::Text))
        };
        let (index, parameter, (output, fit)) =
            options.reduce(|best, other| if appeal(&other) > appeal(&best) { other } else { best })?;

        let mut features = Features::default();
        let (given, tokens) = (self.call.argument(index), &self.prompt.tokens);
        let step = |call: &Call| self.prompt.clauses.get(call.clause).map(|clause| clause.step);
        features.flag("bias", true);
        features.value("need", self.need(index, parameter));
        features.flag("absent", given.is_none() && parameter.is_required);
        features.flag("optional", !parameter.is_required);
        features.value("fit", fit);
        features.flag("same name", fit >= SAME_NAME);
        features.value("cue", self.cue(parameter));
        features.value("echo", self.echo.min(2.0));
        features.flag("no reference", self.echo < 0.5 && self.anaphor.is_none());
        features.flag("takes text", parameter.topics.has(Topic::Text));
        features.flag("same clause", self.source.clause == self.call.clause);
        features.flag("later step", step(self.call) > step(self.source));
        features.flag("has a link", self.call.sources().next().is_some());
        features.flag(
            "acts on a finding",
            self.source.entry.profile.only_reads() && self.call.entry.profile.makes_changes(),
        );
        features.flag(
            "sibling",
            self.call.entry.profile.nouns.iter().any(|noun| self.source.entry.profile.nouns.contains(noun)),
        );
        if let Some(at) = self.anaphor {
            features.case("anaphor", tokens.at(at).word.term.stem);
            features.flag("any anaphor", true);
        }
        let is_participle = |&(at, _): &(usize, f32)| tokens.at(at).folded.ends_with("ed");
        features.flag("participle", self.echoes.iter().any(is_participle));
        features.specialize(0, Key::of("needed").with(self.need(index, parameter) > 0.5));

        let word = self.echoes.iter().max_by(|one, other| one.1.total_cmp(&other.1)).map(|&(at, _)| at);
        let extent = self.anaphor.or(word).map(|at| Extent::new(at, at + 1));
        let pointer = output.map(|output| output.pointer.clone()).unwrap_or_default();
        Some((Link { parameter: index, pointer, extent, score: 0.0 }, features))
    }

    /// How much the parameter wants for a value: 1 if it is required and has none, down to 0 if the prompt gives one.
    fn need(&self, index: usize, parameter: &Parameter) -> f32 {
        let Some(Argument { extent: Some(extent), score, .. }) = self.call.argument(index) else {
            return if parameter.is_required { 1.0 } else { 0.3 };
        };
        let is_data = self.prompt.spans_in(*extent).any(|(_, span)| span.is_salient() || span.kind == Kind::Code);
        let is_own = self.prompt.clauses.get(self.call.clause).is_some_and(|clause| clause.extent.covers(*extent));
        let refers = self
            .anaphor
            .into_iter()
            .chain(self.echoes.iter().map(|&(at, _)| at))
            .any(|at| extent.indices().contains(&at));
        let doubt = probability(1.0 - score);
        match (is_own, is_data) {
            (true, false) if refers => 1.0,
            (true, true) => 0.5 * doubt,
            (true, false) => doubt,
            // The earlier call's own argument: "read a.txt and delete it" means the file, not what it holds.
            (false, _) if self.shares_argument(parameter, *extent) => 0.2,
            (false, _) => doubt.max(0.8),
        }
    }

    fn shares_argument(&self, parameter: &Parameter, extent: Extent) -> bool {
        let theirs = self
            .source
            .parameters()
            .filter(|&(index, _)| self.source.argument(index).is_some_and(|given| given.extent == Some(extent)));
        !parameter.topics.has(Topic::Text)
            && !parameter.is_numeric()
            && theirs.into_iter().any(|(_, other)| other.name == parameter.name || other.topics.meets(parameter.topics))
    }

    /// Whether the parameter is named beside the reference, as in "with the result as the body".
    fn cue(&self, parameter: &Parameter) -> f32 {
        let references =
            self.anaphor.into_iter().chain(self.echoes.iter().filter(|echo| echo.1 > 0.5).map(|&(at, _)| at));
        let near = references.flat_map(|at| self.prompt.tokens.within(Extent::new(at.saturating_sub(4), at + 4)));
        near.filter(|token| token.is_content_word())
            .map(|token| token.word.term.best_likeness(&parameter.name))
            .fold(0.0, f32::max)
    }

    /// The field to take, or `None` for the whole output, and how well its name fits. Nothing if no field has the type.
    fn output_for(&self, parameter: &Parameter) -> Option<(Option<&'a Output>, f32)> {
        let profile = self.source.entry.profile;
        let said = |terms: &[Term]| {
            let found = terms.iter().filter(|term| {
                self.echoes.iter().any(|&(at, _)| self.prompt.tokens.at(at).word.term.likeness(**term) > 0.0)
            });
            found.count() as f32 / terms.len().max(1) as f32
        };
        let fields = profile.outputs.iter().filter(|output| is_assignable(output.kind, parameter));
        let scored = fields.clone().map(|output| (output, name_match(parameter, profile, output), said(&output.name)));
        match scored.reduce(|best, other| if other.1 + other.2 > best.1 + best.2 { other } else { best }) {
            Some((output, fit, said)) if fit + said > 0.0 || fields.count() == 1 || parameter.is_numeric() => {
                Some((Some(output), fit))
            }
            None if !profile.outputs.is_empty() && parameter.is_numeric() => {
                profile.outputs.first().map(|output| (Some(output), 0.0))
            }
            _ => Some((None, 0.0)),
        }
    }
}
