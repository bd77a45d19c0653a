//! How well the words around a value match each parameter's name and description.

use crate::compiler::lexicon::Class;
use crate::compiler::model::{Features, Key};
use crate::compiler::prompt::{Extent, Form, Prompt};
use crate::compiler::toolbox::Profile;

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
    /// For each token, a match for each parameter; empty if it matches none.
    matches: Vec<Vec<Match>>,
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
        let matches = tokens.iter().map(|token| {
            let term = token.word.term;
            let each = profile.parameters.iter().map(|parameter| Match {
                name: term.best_likeness(&parameter.name),
                description: term.best_likeness(&parameter.description),
            });
            let count = |(names, descriptions): (f32, f32), found: Match| {
                (names + found.name.ceil(), descriptions + found.description.ceil())
            };
            let (names, descriptions) =
                if token.form == Form::Mark { (0.0, 0.0) } else { each.clone().fold((0.0, 0.0), count) };
            let shared = |found: Match| Match {
                name: found.name / names.max(1.0).sqrt(),
                description: found.description / descriptions.max(1.0),
            };
            if names + descriptions > 0.0 { each.map(shared).collect() } else { Vec::new() }
        });
        let own = tokens.iter().map(|token| Match {
            name: token.word.term.best_likeness(&profile.nouns),
            description: token.word.term.best_likeness(&profile.description),
        });
        Self { prompt, clause, matches: matches.collect(), own: own.collect(), parameters: profile.parameters.len() }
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

    fn row(&self, token: usize) -> &[Match] {
        self.matches.get(token.wrapping_sub(self.clause.start)).map_or(&[], Vec::as_slice)
    }

    /// Fills `contexts` with one for each parameter.
    pub fn around(&self, extent: Extent, contexts: &mut Vec<Context>) {
        contexts.clear();
        contexts.resize(self.parameters, Context::default());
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
    /// `rival` is the strength of the best other parameter that could take the value.
    pub fn describe(&self, rival: f32, features: &mut Features) {
        if self.strength > 0.0 {
            for (found, place) in self.matches.as_flattened().iter().zip(0_u32..) {
                features.add(Key::of("name cue").with(place), found.name);
                features.add(Key::of("description cue").with(place), found.description);
            }
        }
        features.flag("no cue", self.strength == 0.0);
        features.value("cue lead", (self.strength - rival).clamp(0.0, 1.5));
        features.value("cue lag", (rival - self.strength).clamp(0.0, 1.5));
        features.flag("best cue", self.strength > rival);
    }
}
