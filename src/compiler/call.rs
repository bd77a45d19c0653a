//! A call while it is being put together.

use serde_json::Value;

use super::arguments::{Pick, render};
use super::prompt::{Extent, Kind, Prompt};
use super::toolbox::{Entry, Parameter};

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub entry: Entry<'a>,
    /// The index of the request that it is for.
    pub request: usize,
    /// The clause that places it in the order of steps.
    pub clause: usize,
    pub arguments: Vec<Argument>,
    /// The prompt does not ask for it, but another call needs its output.
    pub is_implied: bool,
    /// The probability of the least sure decision about further values.
    pub repeat_certainty: f32,
    /// The best log odds among the values that no parameter took.
    pub near_miss: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Argument {
    pub parameter: usize,
    pub source: ValueOrigin,
    /// The words behind it.
    pub extent: Option<Extent>,
    /// Log odds against leaving it out.
    pub score: f32,
    pub certainty: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ValueOrigin {
    Literal(Value),
    /// A part of the output of the call with this index.
    Output {
        call: usize,
        pointer: String,
    },
}

impl<'a> Call<'a> {
    pub fn argument(&self, parameter: usize) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.parameter == parameter)
    }

    pub fn set(&mut self, argument: Argument) {
        self.arguments.retain(|other| other.parameter != argument.parameter);
        self.arguments.push(argument);
    }

    pub fn parameters(&self) -> impl Iterator<Item = (usize, &'a Parameter)> + use<'a> {
        self.entry.profile.parameters.iter().enumerate()
    }

    /// The required parameters that have neither a value nor a default.
    pub fn lacking(&self) -> impl Iterator<Item = (usize, &'a Parameter)> {
        self.parameters().filter(|&(index, parameter)| {
            parameter.is_required && parameter.default.is_none() && self.argument(index).is_none()
        })
    }

    /// Whether it takes these words for a parameter with the name of `like`.
    pub fn gives(&self, like: &Parameter, words: Extent) -> bool {
        let given = self.arguments.iter().filter(|argument| argument.extent == Some(words));
        given
            .filter_map(|argument| self.entry.profile.parameters.get(argument.parameter))
            .any(|own| own.name == like.name)
    }

    /// The calls whose outputs it takes.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.arguments.iter().filter_map(|argument| {
            if let ValueOrigin::Output { call, .. } = argument.source { Some(call) } else { None }
        })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let is_shared = |argument: &Argument| {
            other.argument(argument.parameter).is_some_and(|theirs| theirs.source == argument.source)
        };
        self.entry.index == other.entry.index
            && self.arguments.len() == other.arguments.len()
            && self.arguments.iter().all(is_shared)
    }
}

/// Renders one call's picks, in which the items of a list are next to each other.
pub fn arguments(prompt: &Prompt, entry: Entry, picks: &[Pick]) -> Vec<Argument> {
    let argument = |picks: &[Pick]| {
        let (first, last) = (&picks.first()?.candidate, &picks.last()?.candidate);
        let parameter = entry.profile.parameters.get(first.parameter)?;
        let mut values: Vec<Value> =
            picks.iter().filter_map(|pick| render(prompt, parameter, &pick.candidate)).collect();
        let is_whole_list = first.kind(prompt) == Some(Kind::Json) && values.first()?.is_array();
        if parameter.is_closed {
            values.dedup();
        }
        let value =
            if parameter.is_list && !is_whole_list { Value::Array(values) } else { values.into_iter().next()? };
        Some(Argument {
            parameter: first.parameter,
            source: ValueOrigin::Literal(value),
            extent: Some(Extent::new(first.extent.start, last.extent.end)),
            score: picks.iter().map(|pick| pick.candidate.score).fold(f32::MIN, f32::max),
            certainty: picks.iter().map(|pick| pick.certainty).fold(0.0, f32::max),
        })
    };
    picks.chunk_by(|one, other| one.candidate.parameter == other.candidate.parameter).filter_map(argument).collect()
}
