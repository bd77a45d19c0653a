//! Values tend to be written in the order of their parameters, among those of one sort.

use crate::compiler::model::{Features, capped};
use crate::compiler::prompt::{Kind, Span};
use crate::compiler::toolbox::Parameter;
use crate::text::Symbol;

/// Where a span or a parameter stands among those of its sort.
#[derive(Clone, Copy)]
pub struct Rank {
    sort: Sort,
    index: usize,
    count: usize,
}

pub fn span_ranks<'a>(spans: impl Iterator<Item = &'a Span>) -> Vec<Option<Rank>> {
    ranks(spans.map(|span| span.is_salient().then(|| span_sort(span))))
}

pub fn parameter_ranks(parameters: &[Parameter]) -> Vec<Option<Rank>> {
    ranks(
        parameters
            .iter()
            .map(|parameter| (!parameter.is_flag && !parameter.is_closed).then(|| parameter_sort(parameter))),
    )
}

pub fn describe(span: Rank, parameter: Rank, features: &mut Features) {
    let agreement =
        u32::from(span.index % parameter.count == parameter.index) + u32::from(span.index == parameter.index);
    let is_even = span.count.is_multiple_of(parameter.count);
    let key = Symbol::of("order").with(agreement).with(is_even).with(capped(parameter.count, 2));
    features.add(key, f32::from(span.sort == parameter.sort));
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Number,
    Moment,
    List,
    Text,
}

fn span_sort(span: &Span) -> Sort {
    match span.kind {
        Kind::Number => Sort::Number,
        Kind::Json => Sort::List,
        _ if span.moment().is_some() => Sort::Moment,
        _ => Sort::Text,
    }
}

fn parameter_sort(parameter: &Parameter) -> Sort {
    match parameter {
        _ if parameter.is_list => Sort::List,
        _ if parameter.is_numeric() => Sort::Number,
        _ if parameter.is_temporal() => Sort::Moment,
        _ => Sort::Text,
    }
}

fn ranks(sorts: impl Iterator<Item = Option<Sort>>) -> Vec<Option<Rank>> {
    let mut counts = [0; 4];
    let mut next = |sort: Sort| counts.get_mut(sort as usize).map(|count| (sort, std::mem::replace(count, *count + 1)));
    let indices: Vec<Option<(Sort, usize)>> = sorts.map(|sort| next(sort?)).collect();
    let rank = |(sort, index): (Sort, usize)| Some(Rank { sort, index, count: *counts.get(sort as usize)? });
    indices.into_iter().map(|found| rank(found?)).collect()
}
