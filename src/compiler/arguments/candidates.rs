//! Every value that a clause offers to each parameter of a tool, with the features that it is scored by.

use std::cell::LazyCell;

use super::cues::{Context, Cues};
use super::mentions::{mentions, switch};
use super::order;
use super::render::fits;
use crate::compiler::lexicon::Topic;
use crate::compiler::model::Features;
use crate::compiler::prompt::{Extent, Form, Kind, Notation, Prompt, Span, Token, surroundings};
use crate::compiler::toolbox::{Parameter, Profile, Type, look};
use crate::text::Symbol;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candidate {
    pub parameter: usize,
    pub clause: usize,
    pub extent: Extent,
    pub reading: Reading,
    /// Log odds against leaving the parameter out.
    pub score: f32,
}

/// How words become a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The span with this index.
    Span(usize),
    /// The percentage with this span index, divided by 100.
    Fraction(usize),
    /// The parameter's choice with this index.
    Choice(usize),
    Flag(bool),
}

impl Candidate {
    pub fn span<'a>(&self, prompt: &'a Prompt) -> Option<&'a Span> {
        match self.reading {
            Reading::Span(index) | Reading::Fraction(index) => prompt.spans.get(index),
            Reading::Choice(_) | Reading::Flag(_) => None,
        }
    }

    pub fn kind(&self, prompt: &Prompt) -> Option<Kind> {
        self.span(prompt).map(|span| span.kind)
    }

    pub fn is_listed_with(&self, prompt: &Prompt, other: &Self) -> bool {
        prompt.are_listed(self.extent.min(other.extent), self.extent.max(other.extent))
    }

    /// One word may both switch a flag and be part of a value, but not be part of two values.
    pub fn collides(&self, other: &Self) -> bool {
        let is_flag = |candidate: &Self| matches!(candidate.reading, Reading::Flag(_));
        self.extent.overlaps(other.extent) && is_flag(self) == is_flag(other)
    }
}

/// The features of a span that hold for every parameter that takes numbers, or for every other. The candidates of
/// [`each_candidate`] come without them.
pub fn describe_span(span: &Span, is_numeric: bool, features: &mut Features) {
    features.cross(sort(span, is_numeric), &span.traits);
    features.cross(sort(span, is_numeric), &span.edges);
}

fn sort(span: &Span, is_numeric: bool) -> Symbol {
    Symbol::of("span").with(span.number().is_some()).with(is_numeric)
}

fn is_description(prompt: &Prompt, span: &Span) -> bool {
    span.kind >= Kind::Name
        && (0..=3).any(|back| prompt.tokens.before(span.extent.start, back).is_any(&["the", "a", "an", "my", "our"]))
}

/// "Filing" and "scripting" only share a stem with such words.
fn means_file(token: &Token) -> bool {
    token.word.topics.has(Topic::Path) && !token.folded.ends_with("ing")
}

/// `is_hopeless` tells the indices of the spans to pass over.
pub fn each_candidate(
    prompt: &Prompt,
    profile: &Profile,
    clause: usize,
    is_hopeless: impl Fn(usize) -> bool,
    visit: impl FnMut(Candidate, &Features),
) {
    let Some(found) = prompt.clauses.get(clause).filter(|_| !profile.parameters.is_empty()) else { return };
    let cues = Cues::new(prompt, profile, found.extent);
    let mut block = Block {
        prompt,
        profile,
        clause,
        extent: found.extent,
        cues,
        contexts: Vec::new(),
        features: Features::default(),
        visit,
    };
    // What a negated clause names is what the user does not want, so it can only switch flags off.
    if !found.is_negated {
        block.spans(is_hopeless);
    }
    for (index, parameter) in profile.parameters.iter().enumerate() {
        if parameter.is_flag {
            block.flags(index, parameter);
        } else if !parameter.is_numeric() && !found.is_negated {
            block.choices(index, parameter);
        }
    }
}

/// One clause against one tool.
struct Block<'a, Visit> {
    prompt: &'a Prompt<'a>,
    profile: &'a Profile,
    clause: usize,
    extent: Extent,
    cues: Cues<'a>,
    /// Around the value at hand, for each parameter.
    contexts: Vec<Context>,
    features: Features,
    visit: Visit,
}

impl<Visit: FnMut(Candidate, &Features)> Block<'_, Visit> {
    fn spans(&mut self, is_hopeless: impl Fn(usize) -> bool) {
        let (prompt, parameters) = (self.prompt, &self.profile.parameters);
        let spans = prompt.spans_in(self.extent);
        let span_ranks = order::span_ranks(spans.clone().map(|(_, span)| span));
        let parameter_ranks = order::parameter_ranks(parameters);
        let tokens = prompt.tokens.within(self.extent);
        let speaks_of_file = LazyCell::new(|| tokens.iter().any(means_file));
        let mut takers = Vec::new();
        for ((span_index, span), span_rank) in spans.zip(span_ranks).filter(|((index, _), _)| !is_hopeless(*index)) {
            takers.clear();
            // "The latest news" says what to read, and is no file's name unless the clause speaks of a file.
            let is_no_path = || is_description(prompt, span) && !*speaks_of_file;
            let takes = |parameter: &Parameter| {
                fits(parameter, span) && !(parameter.main_topics.has(Topic::Path) && is_no_path())
            };
            takers.extend(parameters.iter().enumerate().filter(|(_, parameter)| takes(parameter)));
            // "No more than 5" still gives a 5.
            let is_unwanted = || {
                if span.number().is_some() {
                    prompt.tokens.before(span.list.start, 1).reads("not")
                } else {
                    prompt.is_negated(span.list.start)
                }
            };
            let names_tool = matches!(span.kind, Kind::Quoted | Kind::Code | Kind::Path)
                && self.profile.name == Symbol::of(prompt.tokens.text(span.extent));
            if takers.is_empty() || names_tool || is_unwanted() {
                continue;
            }
            self.cues.around(span.list, &mut self.contexts);
            if let Some(own) = self.paired_parameter(span) {
                self.contexts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, context)| *context = Context::named(index == own));
            }
            // In "ten big events" the number counts what the tool returns.
            let counted = (span.extent.end..).take(3).take_while(|&at| prompt.tokens.at(at).is_content_word());
            let counts =
                counted.map(|at| self.cues.own(at).name.max(self.cues.own(at).description)).fold(0.0, f32::max);
            for &(index, parameter) in &takers {
                let sort = sort(span, parameter.is_numeric());
                self.begin(index, parameter, span.extent, takers.iter().map(|(index, _)| *index));
                if let (Some(span_rank), Some(&Some(rank))) = (span_rank, parameter_ranks.get(index)) {
                    order::describe(span_rank, rank, &mut self.features);
                }
                self.describe_likeness(parameter, span);
                let is_anothers = takers.iter().any(|(_, other)| other.categories.meets(span.categories));
                self.describe_category(parameter, span, is_anothers);
                self.features
                    .specialize(0, sort.with(span.is_salient() || span.is_region).with(span.kind == Kind::Free));
                self.features.cross(
                    Symbol::of("need").with(parameter.is_required).with(parameter.is_list),
                    &[Symbol::of("kind").with(span.kind as u32)],
                );
                for &topic in &parameter.traits {
                    self.features.add(topic, 1.0);
                    self.features.cross(topic, &span.traits);
                    self.features.add(topic.with(Symbol::of("counts")), counts);
                }
                self.offer_span(index, parameter, span_index, span);
            }
        }
    }

    /// In "a width and height of 3 and 4", each number is for the name in the same place.
    fn paired_parameter(&self, span: &Span) -> Option<usize> {
        let named = (span.list != span.extent)
            .then(|| self.cues.named_in_a_row(span.list.start))
            .filter(|named| named.len() > 1)?;
        let items = self.prompt.spans_in(span.list).filter(|(_, item)| item.list == span.list).take(named.len() + 1);
        let place = items.clone().position(|(_, item)| item.extent == span.extent)?;
        named.get(place).copied().filter(|_| items.count() == named.len())
    }

    /// A percentage is offered both as it stands and as a fraction.
    fn offer_span(&mut self, index: usize, parameter: &Parameter, span_index: usize, span: &Span) {
        let percent =
            span.number().filter(|number| number.notation == Notation::Percent && parameter.kind == Type::Number);
        let Some(percent) = percent else { return self.offer(index, span.extent, Reading::Span(span_index)) };
        let shared = self.features.clone();
        let is_below_one = parameter
            .default
            .as_ref()
            .and_then(|default| default.as_f64())
            .is_some_and(|default| default.fract() != 0.0 && default < 1.0);
        let hints = Symbol::of("percent")
            .with(parameter.spelling.says_percent)
            .with(parameter.spelling.says_fraction || is_below_one);
        for (reading, value) in
            [(Reading::Span(span_index), percent.value), (Reading::Fraction(span_index), percent.value / 100.0)]
        {
            self.features.clone_from(&shared);
            self.features.add(hints.with(value == percent.value), 1.0);
            if (parameter.minimum..=parameter.maximum).contains(&value) {
                self.offer(index, span.extent, reading);
            }
        }
    }

    fn choices(&mut self, index: usize, parameter: &Parameter) {
        let sort = Symbol::of("choice").with(parameter.is_closed);
        for mention in mentions(self.prompt, parameter, self.extent) {
            if self.prompt.is_negated(mention.extent.start) && !parameter.is_negative {
                continue;
            }
            self.cues.around(mention.extent, &mut self.contexts);
            self.begin(index, parameter, mention.extent, 0..self.contexts.len());
            mention.describe(self.prompt, parameter, &mut self.features);
            self.features.specialize(0, sort);
            let surroundings: Vec<Symbol> = surroundings(&self.prompt.tokens, mention.extent).collect();
            self.features.cross(Symbol::of("choice"), &surroundings);
            for &topic in &parameter.traits {
                self.features.add(topic.with(sort), 1.0);
                self.features.cross(topic, &surroundings);
            }
            self.offer(index, mention.extent, Reading::Choice(mention.choice));
        }
    }

    fn flags(&mut self, index: usize, parameter: &Parameter) {
        for at in self.extent.indices() {
            let Some(value) = switch(self.prompt, &self.cues, parameter, index, at) else { continue };
            let (extent, found, own) = (Extent::new(at, at + 1), self.cues.at(at, index), self.cues.own(at));
            let is_head =
                parameter.name.last().is_some_and(|last| last.likeness(self.prompt.tokens.at(at).word.term) > 0.0);
            // An option that may cost or destroy something is switched only by its own name.
            if self.profile.makes_changes() && !is_head {
                continue;
            }
            self.cues.around(extent, &mut self.contexts);
            let features = &mut self.features;
            features.clear();
            features.case("flag", u32::from(parameter.is_required) * 2 + u32::from(value));
            features.value("flag name", found.name);
            features.flag("flag head", is_head);
            features.value("flag description", found.description);
            features.value("flag is tool's name", own.name);
            features.value("flag is tool's description", own.description);
            features.flag("flag is verb", self.prompt.tokens.at(at).word.is_verb());
            features.value("flag context", self.contexts.get(index).map_or(0.0, |context| context.strength.min(2.0)));
            self.offer(index, extent, Reading::Flag(value));
        }
    }

    /// Starts the features with those that spans and choices share. `rivals` could take the value too.
    fn begin(&mut self, index: usize, parameter: &Parameter, extent: Extent, rivals: impl Iterator<Item = usize>) {
        let features = &mut self.features;
        features.clear();
        features.case("required", parameter.is_required);
        features.flag("has default", parameter.default.is_some());
        features.flag("only parameter", self.profile.parameters.len() == 1);
        let strengths = rivals.filter(|&rival| rival != index).filter_map(|rival| self.contexts.get(rival));
        let (rivals, rival) =
            strengths.fold((0, 0.0_f32), |(count, best), context| (count + 1, best.max(context.strength)));
        features.flag("no rival", rivals == 0);
        if let Some(context) = self.contexts.get(index) {
            context.describe(rival, features);
        }
        // A value that repeats the tool's or the parameter's own words is more often a label than a value.
        let (first, last) = (extent.start, extent.end - 1);
        for (at, end) in [(first, 0_u32), (last, 1)] {
            let (found, own) = (self.cues.at(at, index), self.cues.own(at));
            let end = end + 2 * u32::from(first == last) + 4 * u32::from(self.prompt.tokens.at(at).is_capitalized());
            features.add(Symbol::of("says name").with(end), found.name);
            features.add(Symbol::of("says description").with(end), found.description);
            features.add(Symbol::of("says tool's name").with(end), own.name);
            features.add(Symbol::of("says tool's description").with(end), own.description);
            features.add(Symbol::of("says a parameter").with(end), f32::from(self.cues.names_a_parameter(at)));
        }
        // In "my user ID is 7" the words before the `is` say what follows it.
        let is_label = self.prompt.tokens.at(extent.end).is_any(&["is", "of", ":", "="])
            || self.prompt.tokens.at(extent.end).form == Form::Numeral;
        features.flag("is a label", is_label && self.cues.names_a_parameter(last));
        features.flag("only its name", extent.indices().all(|at| self.cues.at(at, index).name > 0.0));
        let (before, after) = (self.cues.own(first.wrapping_sub(1)), self.cues.own(extent.end));
        features.value("follows tool's word", before.name.max(before.description));
        features.value("precedes tool's word", after.name.max(after.description));
    }

    /// Whether the span is the sort of thing that the parameter names, as `tennis` is a `sport`.
    fn describe_category(&mut self, parameter: &Parameter, span: &Span, suits_any: bool) {
        let (named, hinted) = (parameter.categories, parameter.hinted_categories);
        let fit = match (named.meets(span.categories), hinted.meets(span.categories)) {
            (true, _) => 0,
            (_, true) => 1,
            _ if suits_any => 2,
            _ => 3 + 2 * u32::from(named.is_empty()) + u32::from(span.categories.is_empty()),
        };
        self.features.case("category", fit);
        self.features.flag("of its category", fit < 2);
    }

    /// How the span compares with the schema's unit, default and examples.
    fn describe_likeness(&mut self, parameter: &Parameter, span: &Span) {
        let features = &mut self.features;
        if let Some(number) = span.number() {
            if let (Some(given), Some(wanted)) = (number.unit, parameter.spelling.unit) {
                features.case("unit", u32::from(given.dimension == wanted.dimension) + u32::from(given == wanted));
            }
            features.flag(
                "is default",
                parameter.default.as_ref().and_then(|default| default.as_f64()) == Some(number.value),
            );
        }
        let beside = self.prompt.tokens.at(span.extent.end).word.topics
            | self.prompt.tokens.before(span.extent.start, 1).word.topics;
        features.flag("shares a topic", beside.meets(parameter.topics));
        let is_place = span.is_region || span.known.is_some_and(|known| known.region.is_some());
        features.flag("known place", is_place && parameter.topics.has(Topic::Place));
        if parameter.looks != 0 && span.kind != Kind::Free {
            features.case("looks like an example", parameter.looks & look(self.prompt.tokens.text(span.extent)) != 0);
        }
    }

    fn offer(&mut self, parameter: usize, extent: Extent, reading: Reading) {
        (self.visit)(Candidate { parameter, clause: self.clause, extent, reading, score: 0.0 }, &self.features);
    }
}
