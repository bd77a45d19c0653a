//! A stretch of the prompt that could be a value.

use serde_json::Value;

use super::{Extent, Moment, Notation, Number};
use crate::compiler::lexicon::{Categories, Known};
use crate::text::Symbol;

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Quoted,
    Json,
    Url,
    Email,
    Path,
    DateTime,
    Date,
    Month,
    Time,
    Number,
    Formula,
    /// Letters with digits or marks, such as `XK-42`.
    Code,
    /// Words with hyphens.
    Compound,
    Address,
    /// Names with commas between them.
    Place,
    /// Capitalised words.
    Name,
    /// Names with small words between them.
    Title,
    /// A number and its unit, as text.
    Measure,
    Phrase,
    /// Free text, such as a query or a message.
    Free,
}

#[derive(Debug, Clone)]
pub enum Meaning {
    Text,
    Number(Number),
    Moment(Moment),
    Json(Value),
}

#[derive(Debug, Clone)]
pub struct Span {
    pub kind: Kind,
    pub extent: Extent,
    /// The list that it is an item of, or else its own extent.
    pub list: Extent,
    /// It is a town with its state or country, and no list of names.
    pub is_region: bool,
    pub meaning: Meaning,
    pub known: Option<&'static Known>,
    /// What it is an example of; for a number, what its unit measures.
    pub categories: Categories,
    /// The kind of a longer, more telling span that this one is part of.
    pub inside: Option<Kind>,
    /// What the span is and what stands next to it. These weigh differently for each topic of parameter.
    pub traits: Vec<Symbol>,
    /// How cleanly it is cut out, which matters alike for every parameter.
    pub edges: Vec<Symbol>,
}

impl Span {
    pub fn new(kind: Kind, extent: Extent, meaning: Meaning) -> Self {
        Self {
            kind,
            extent,
            list: extent,
            is_region: false,
            meaning,
            known: None,
            categories: Categories::default(),
            inside: None,
            traits: Vec::new(),
            edges: Vec::new(),
        }
    }

    pub fn text(kind: Kind, extent: Extent) -> Self {
        Self::new(kind, extent, Meaning::Text)
    }

    pub fn number(&self) -> Option<&Number> {
        if let Meaning::Number(number) = &self.meaning { Some(number) } else { None }
    }

    pub fn moment(&self) -> Option<&Moment> {
        if let Meaning::Moment(moment) = &self.meaning { Some(moment) } else { None }
    }

    pub(super) fn is_item(&self) -> bool {
        self.is_salient() || self.inside.is_none() && (self.is_region || self.kind == Kind::Code)
    }

    /// Whether this is plainly data, so that a plan which leaves it unused has probably missed something.
    pub fn is_salient(&self) -> bool {
        let is_figure =
            self.number().is_some_and(|number| !matches!(number.notation, Notation::Implied | Notation::Ordinal));
        self.inside.is_none() && (is_figure || self.kind <= Kind::Time || self.kind == Kind::Name)
    }
}
