//! What speaks for one call taking an argument from an earlier one, and which argument that would be.

use super::links::Link;
use super::{SAME_NAME, is_assignable, name_match};
use crate::compiler::call::{Argument, Call, ValueOrigin};
use crate::compiler::lexicon::{Class, Term, Topic};
use crate::compiler::model::{Features, probability};
use crate::compiler::prompt::{Extent, Kind, Prompt};
use crate::compiler::toolbox::{Output, Parameter};
use crate::text::Symbol;

/// What parameters are about that take one particular kind of value.
const SPECIFIC: [Topic; 7] =
    [Topic::Language, Topic::Currency, Topic::Unit, Topic::Date, Topic::Phone, Topic::Place, Topic::Path];

/// An earlier call and a later one.
pub struct Pair<'p, 'a> {
    prompt: &'p Prompt<'p>,
    pub source: &'p Call<'a>,
    call: &'p Call<'a>,
    /// The later clause's first word such as `it` or `result`.
    pub anaphor: Option<usize>,
    /// The later clause's words that name the earlier tool or its output, and their weights.
    echoes: Vec<(usize, f32)>,
    /// The sum of those weights.
    pub echo: f32,
}

impl<'p, 'a> Pair<'p, 'a> {
    pub fn new(prompt: &'p Prompt<'p>, source: &'p Call<'a>, call: &'p Call<'a>) -> Self {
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
    pub fn propose(&self) -> Option<(Link, Features)> {
        let open = self.call.parameters().filter(|&(index, parameter)| {
            !parameter.is_flag && self.call.argument(index).is_none_or(|given| self.is_replaceable(parameter, given))
        });
        let options = open.filter_map(|(index, parameter)| Some((index, parameter, self.output_for(parameter)?)));
        // A field's name alone is no reason to fill an option, and an identifier is not just any result.
        let options = options.filter(|&(_, parameter, (output, fit))| {
            let is_referred_to = self.anaphor.is_some() || self.echo >= 0.5;
            let needs_it_too = self.source.lacking().any(|(_, own)| own.name == parameter.name);
            (parameter.is_required || is_referred_to)
                && (!parameter.is_identifier || (output.is_none() || fit >= SAME_NAME) && !needs_it_too)
        });
        // A result is no language or date just because the call lacks one.
        let options = options.filter(|&(_, parameter, (_, fit))| {
            fit > 0.0
                || parameter.main_topics.has(Topic::Text)
                || !SPECIFIC.iter().any(|&topic| parameter.main_topics.has(topic))
        });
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
        let is_borrowed = given.and_then(|given| given.extent).is_some_and(|words| !self.is_own(words));
        features.flag("absent", (given.is_none() || is_borrowed) && parameter.is_required);
        features.flag("borrowed", is_borrowed);
        features.flag("has a field", output.is_some());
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
        let is_given = given.is_some() && !is_borrowed;
        features.add(
            Symbol::of("replaces")
                .with(is_given)
                .with(self.source.entry.profile.outputs.is_empty())
                .with(self.anaphor.is_some()),
            1.0,
        );
        features.flag(
            "passes on",
            output.is_some_and(|output| self.source.parameters().any(|(_, own)| own.name == output.name)),
        );
        features.flag("participle", self.has_participle());
        features.specialize(0, Symbol::of("needed").with(self.need(index, parameter) > 0.5));

        let word = self.echoes.iter().max_by(|one, other| one.1.total_cmp(&other.1)).map(|&(at, _)| at);
        let extent = self.anaphor.or(word).map(|at| Extent::new(at, at + 1));
        let pointer = output.map(|output| output.pointer.clone()).unwrap_or_default();
        Some((Link { parameter: index, pointer, extent, score: 0.0 }, features))
    }

    /// A link replaces neither another link, nor a value that the clause spells out, nor one that the two calls share.
    fn is_replaceable(&self, parameter: &Parameter, given: &Argument) -> bool {
        let (ValueOrigin::Literal(_), Some(words)) = (&given.source, given.extent) else { return false };
        let is_spelt = self.is_own(words)
            && self.prompt.spans_in(words).any(|(_, span)| {
                span.extent == words
                    && span.kind < Kind::Name
                    && given.score > if span.kind == Kind::Quoted { -0.5 } else { 1.0 }
            });
        !is_spelt && (self.has_participle() || !self.shares_argument(parameter, words))
    }

    fn is_own(&self, words: Extent) -> bool {
        self.prompt.clauses.get(self.call.clause).is_some_and(|clause| clause.extent.covers(words))
    }

    /// As in "the converted amount".
    fn has_participle(&self) -> bool {
        self.echoes.iter().any(|&(at, _)| self.prompt.tokens.at(at).folded.ends_with("ed"))
    }

    /// How much the parameter wants for a value: 1 if it is required and has none, down to 0 if the prompt gives one.
    fn need(&self, index: usize, parameter: &Parameter) -> f32 {
        let Some(Argument { extent: Some(extent), score, .. }) = self.call.argument(index) else {
            return if parameter.is_required { 1.0 } else { 0.3 };
        };
        let is_data = self.prompt.spans_in(*extent).any(|(_, span)| span.is_salient() || span.kind == Kind::Code);
        let refers = self
            .anaphor
            .into_iter()
            .chain(self.echoes.iter().map(|&(at, _)| at))
            .any(|at| extent.indices().contains(&at));
        let doubt = probability(1.0 - score);
        match (self.is_own(*extent), is_data) {
            (true, false) if refers => 1.0,
            (true, true) => 0.5 * doubt,
            (true, false) => doubt,
            (false, _) if self.anaphor.is_some() => 1.0,
            (false, _) => doubt.max(0.8),
        }
    }

    /// Whether the words are the earlier call's own argument: "read a.txt and delete it" means the file itself.
    fn shares_argument(&self, parameter: &Parameter, extent: Extent) -> bool {
        let is_place = |parameter: &Parameter| parameter.topics.has(Topic::Path) || parameter.topics.has(Topic::Url);
        let mut theirs = self
            .source
            .parameters()
            .filter(|&(index, _)| self.source.argument(index).is_some_and(|given| given.extent == Some(extent)));
        !parameter.topics.has(Topic::Text)
            && !parameter.is_numeric()
            && theirs.any(|(_, other)| other.name == parameter.name || is_place(other) && is_place(parameter))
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
