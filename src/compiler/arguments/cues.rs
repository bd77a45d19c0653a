//! How well the words around a value match each parameter's name and description.

use std::ops::Range;

use crate::compiler::lexicon::Class;
use crate::compiler::model::Features;
use crate::compiler::prompt::{Extent, Form, Prompt, Token};
use crate::compiler::toolbox::Profile;
use crate::text::Symbol;

const REACH: usize = 9;
/// What a match is worth in each [`Place`], on the left and on the right, when parameters compete for a value.
const WORTH: [[f32; PLACES]; 2] = [[1.0, 0.6, 0.15, 0.8], [0.8, 0.35, 0.1, 0.0]];
const DESCRIPTION_WORTH: f32 = 0.5;
const PLACES: usize = 4;

#[derive(Clone, Copy)]
enum Place {
    /// The nearest word that carries meaning.
    Next,
    Near,
    /// Past a comma, an `and` or another number.
    Beyond,
    /// A function word that leads straight to the value, as in `from Oslo` and `a = 2`.
    Leading,
}

/// A token's match with one parameter. A word that several parameters share counts for less.
#[derive(Debug, Clone, Copy, Default)]
pub struct Match {
    pub name: f32,
    pub description: f32,
}

/// The matches of one clause's tokens with one tool.
pub struct Cues<'a> {
    prompt: &'a Prompt<'a>,
    clause: Extent,
    /// A match with each parameter, for each token that has any.
    matches: Vec<Match>,
    /// Where each token's are.
    rows: Vec<Range<usize>>,
    /// For each token, its match with the tool's own name and description.
    own: Vec<Match>,
    parameters: usize,
}

/// The best matches around a value, by side and place.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context {
    matches: [[Match; PLACES]; 2],
    /// All of them as one figure.
    pub strength: f32,
}

impl<'a> Cues<'a> {
    pub fn new(prompt: &'a Prompt<'a>, profile: &Profile, clause: Extent) -> Self {
        let tokens = prompt.tokens.within(clause);
        let mut matches: Vec<Match> = Vec::with_capacity(8 * profile.parameters.len());
        let row = |token: &Token| {
            let (term, first) = (token.word.term, matches.len());
            if token.form != Form::Mark && profile.parameter_words.may_have(term) {
                matches.extend(profile.parameters.iter().map(|parameter| Match {
                    name: term.best_likeness(&parameter.name),
                    description: term.best_likeness(&parameter.description),
                }));
            }
            let row = matches.get_mut(first..).unwrap_or_default();
            let names = row.iter().filter(|found| found.name > 0.0).count().max(1) as f32;
            let descriptions = row.iter().filter(|found| found.description > 0.0).count().max(1) as f32;
            for found in row {
                *found = Match { name: found.name / names.sqrt(), description: found.description / descriptions };
            }
            first..matches.len()
        };
        let rows = tokens.iter().map(row).collect();
        let own = tokens.iter().map(|token| Match {
            name: token.word.term.best_likeness(&profile.nouns),
            description: token.word.term.best_likeness(&profile.description),
        });
        Self { prompt, clause, matches, rows, own: own.collect(), parameters: profile.parameters.len() }
    }

    pub fn at(&self, token: usize, parameter: usize) -> Match {
        self.row(token).get(parameter).copied().unwrap_or_default()
    }

    pub fn own(&self, token: usize) -> Match {
        self.own.get(token.wrapping_sub(self.clause.start)).copied().unwrap_or_default()
    }

    pub fn names_a_parameter(&self, token: usize) -> bool {
        self.row(token).iter().any(|found| found.name > 0.0)
    }

    /// The parameters that are named one after another just before `at`, as in "a width and height of".
    pub fn named_in_a_row(&self, at: usize) -> Vec<usize> {
        let mut named = Vec::new();
        let mut is_joined = true;
        for at in
            (self.clause.start..at).rev().take(REACH).take_while(|&at| self.prompt.tokens.at(at).form != Form::Numeral)
        {
            is_joined |= self.prompt.tokens.at(at).is_any(&["and", ","]);
            let parameter = self.row(at).iter().position(|found| found.name == 1.0);
            if let Some(parameter) = parameter.filter(|parameter| is_joined && !named.contains(parameter)) {
                named.insert(0, parameter);
                is_joined = false;
            }
        }
        named
    }

    fn row(&self, token: usize) -> &[Match] {
        self.rows
            .get(token.wrapping_sub(self.clause.start))
            .and_then(|row| self.matches.get(row.clone()))
            .unwrap_or_default()
    }

    /// Fills `contexts` with one for each parameter.
    pub fn around(&self, extent: Extent, contexts: &mut Vec<Context>) {
        contexts.clear();
        contexts.resize(self.parameters, Context::default());
        if self.matches.is_empty() {
            return;
        }
        self.walk(0, (self.clause.start..extent.start).rev(), contexts);
        self.walk(1, extent.end..self.clause.end, contexts);
    }

    fn walk(&self, side: usize, indices: impl Iterator<Item = usize>, contexts: &mut [Context]) {
        let (mut words, mut small_words, mut is_beyond) = (0, 0, false);
        for at in indices.take(REACH) {
            let token = self.prompt.tokens.at(at);
            let is_suffix =
                token.form == Form::Numeral && token.glued && self.prompt.tokens.before(at, 1).form == Form::Word;
            is_beyond |= token.is_any(&[",", "and", ";", "or"]) || token.form == Form::Numeral && !is_suffix;
            let place = match (token.is_content_word() || is_suffix, words) {
                (false, 0)
                    if !is_beyond
                        && small_words < 2
                        && !(token.is(Class::Article) && self.prompt.tokens.at(at + 1).is_content_word()) =>
                {
                    Some(Place::Leading)
                }
                (false, _) => None,
                (true, _) if is_beyond || words > 2 => Some(Place::Beyond),
                (true, 0) => Some(Place::Next),
                (true, _) => Some(Place::Near),
            };
            // In `max_depth` the two words are as near as one.
            let is_joined = if side == 0 {
                token.glued && !self.prompt.tokens.before(at, 1).is_quote()
            } else {
                self.prompt.tokens.at(at + 1).reads("_")
            };
            words += usize::from(token.is_content_word() && !is_joined && !token.is(Class::Vague));
            small_words += usize::from(token.form == Form::Word);
            let Some(place) = place else { continue };
            let worth = WORTH.get(side).and_then(|worth| worth.get(place as usize)).copied().unwrap_or_default();
            for (context, found) in contexts.iter_mut().zip(self.row(at)) {
                context.strength += worth * (found.name + DESCRIPTION_WORTH * found.description);
                if let Some(best) = context.matches.get_mut(side).and_then(|places| places.get_mut(place as usize)) {
                    *best =
                        Match { name: best.name.max(found.name), description: best.description.max(found.description) };
                }
            }
        }
    }
}

impl Context {
    /// As if the parameter's name, or else nothing of it, stood just before the value.
    pub fn named(is_named: bool) -> Self {
        let mut context = Self { strength: f32::from(is_named), ..Self::default() };
        let [[next, ..], _] = &mut context.matches;
        next.name = context.strength;
        context
    }

    /// `rival` is the strength of the best other parameter that could take the value.
    pub fn describe(&self, rival: f32, features: &mut Features) {
        if self.strength > 0.0 {
            for (found, place) in self.matches.as_flattened().iter().zip(0_u32..) {
                features.add(Symbol::of("name cue").with(place), found.name);
                features.add(Symbol::of("description cue").with(place), found.description);
            }
        }
        features.flag("no cue", self.strength == 0.0);
        features.value("cue lead", (self.strength - rival).clamp(0.0, 1.5));
        features.value("cue lag", (rival - self.strength).clamp(0.0, 1.5));
        features.flag("best cue", self.strength > rival);
    }
}
