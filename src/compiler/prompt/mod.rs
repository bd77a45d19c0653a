//! The first stage: a prompt as tokens, clauses and typed spans. Nothing here depends on a tool's schema.

mod clauses;
mod dates;
mod literals;
mod numbers;
mod phrases;
mod schedule;
mod span;
mod times;
mod tokens;
mod traits;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

pub use clauses::Clause;
pub use dates::Moment;
pub use numbers::{Notation, Number, Unit, tidy, whole_number};
pub use schedule::Schedule;
pub use span::{Kind, Meaning, Span};
pub use tokens::{Extent, Form, Token, Tokens};
pub use traits::surroundings;

use super::lexicon::{Class, Known, Word};

#[derive(Debug)]
pub struct Prompt<'a> {
    pub tokens: Tokens<'a>,
    pub clauses: Vec<Clause>,
    /// In the order of their starts. They overlap freely: the later stages choose among them.
    pub spans: Vec<Span>,
    /// The indices of the negated clauses.
    pub refusals: Vec<usize>,
    pub time_zone: TimeZone,
}

impl<'a> Prompt<'a> {
    /// `is_verb` knows the verbs of the tools at hand.
    pub fn read(text: &'a str, now: &ZonedDateTime, is_verb: &dyn Fn(&Word) -> bool) -> Self {
        let mut tokens = Tokens::of_prompt(text);
        let mut spans = marked_spans(&mut tokens, now);
        let clauses = clauses::clauses(&tokens, is_verb);
        let units = units(&tokens, &spans);
        let mut found = Vec::with_capacity(2 * tokens.len());
        found.extend(spans.iter().filter(|span| span.kind != Kind::Number).map(|span| (span.extent, span.kind)));
        for clause in &clauses {
            let first = units.partition_point(|unit| unit.extent.start < clause.extent.start);
            let end = units.partition_point(|unit| unit.extent.start < clause.extent.end);
            phrases::phrases(&tokens, clause, units.get(first..end).unwrap_or_default(), &mut found);
        }
        // Where two kinds claim the same words, the more telling one stays.
        found.sort_unstable();
        found.dedup_by_key(|(extent, _)| *extent);
        spans.extend(
            found.iter().filter(|(_, kind)| *kind >= Kind::Address).map(|&(extent, kind)| Span::text(kind, extent)),
        );
        spans.sort_by_cached_key(|span| (span.extent, span.kind));
        for span in spans.iter_mut().filter(|span| matches!(span.meaning, Meaning::Text) && span.kind != Kind::Free) {
            span.known = Known::find(tokens.text(span.extent));
        }
        traits::nest(&tokens, &mut spans);
        // Quoted text is a value as a whole.
        spans.retain(|span| span.inside != Some(Kind::Quoted) || !matches!(span.meaning, Meaning::Text));
        join_lists(&tokens, &mut spans);
        traits::describe(&tokens, &mut spans);
        let refusals =
            clauses.iter().enumerate().filter(|(_, clause)| clause.is_negated).map(|(index, _)| index).collect();
        Self { tokens, clauses, spans, refusals, time_zone: now.time_zone().clone() }
    }

    /// The spans that start within `extent`, with their indices.
    pub fn spans_in(&self, extent: Extent) -> impl Iterator<Item = (usize, &Span)> + Clone {
        let first = self.spans.partition_point(|span| span.extent.start < extent.start);
        let rest = (first..).zip(self.spans.get(first..).unwrap_or_default());
        rest.take_while(move |(_, span)| span.extent.start < extent.end)
    }

    /// The tokens of the clause with this index.
    pub fn words(&self, clause: usize) -> &[Token<'a>] {
        self.clauses.get(clause).map_or(&[], |clause| self.tokens.within(clause.extent))
    }

    /// Whether the clause has a word of this class outside its quotations.
    pub fn has(&self, clause: usize, class: Class) -> bool {
        self.words(clause).iter().any(|token| !token.literal && token.is(class))
    }

    /// Whether the words just before `at` turn it into its opposite.
    pub fn is_negated(&self, at: usize) -> bool {
        const REACH: usize = 4;
        let before = (1..=REACH).map(|back| self.tokens.before(at, back));
        let before =
            before.take_while(|token| !token.is_any(&[",", ".", "but", "and", "with", ";", "?", "forget", "than"]));
        before.filter(|token| !token.literal && (token.is(Class::Negator) || token.is(Class::Exclusion))).count() % 2
            == 1
    }

    /// Whether only a joint and a few words part the two, as the counts and the names in `2 pears and 3 ripe figs`,
    /// or they are the ends of a range.
    pub fn are_chained(&self, first: Extent, second: Extent) -> bool {
        let gap = self.tokens.within(Extent::new(first.end, second.start));
        let is_grammar =
            |token: &Token| token.word.is_function() && !token.is(Class::Article) && !token.is_any(&["and", "of"]);
        let is_range = matches!(gap, [only] if only.is_any(&["to", "-"]));
        is_range || gap.len() <= 5 && gap.iter().any(|token| token.is_any(&[",", "and"])) && !gap.iter().any(is_grammar)
    }

    /// Whether `second` is the item after `first` in a list, such as `3 kg, 4 kg and 5 kg`.
    pub fn are_listed(&self, first: Extent, second: Extent) -> bool {
        are_listed(&self.tokens, first, second)
    }
}

fn are_listed(tokens: &Tokens, first: Extent, second: Extent) -> bool {
    const MAX_GAP: usize = 7;
    let gap = tokens.within(Extent::new(first.end, second.start));
    let is_joint = |token: &Token| token.is_any(&[",", "and", "or", "&"]);
    let Some(joint) = gap.iter().take(MAX_GAP).position(is_joint).filter(|_| gap.len() <= MAX_GAP) else {
        return false;
    };
    let (unit, rest) = gap.split_at(joint);
    let is_repeated = |(token, at): (&Token, usize)| token.folded == tokens.at(at).folded;
    let has_shared_unit =
        unit.iter().zip(second.end..).all(is_repeated) || unit.iter().all(|token| token.is_quote() || token.reads("."));
    has_shared_unit && rest.iter().all(|token| is_joint(token) || token.is_quote() || token.is(Class::Article))
}

/// Gives each span the extent of the list of its kind that it is an item of, whose surroundings are then its own.
fn join_lists(tokens: &Tokens, spans: &mut [Span]) {
    let mut items: Vec<&mut Span> = spans.iter_mut().filter(|span| span.is_item()).collect();
    let sort = |span: &Span| if span.kind == Kind::Code || span.kind == Kind::Place { Kind::Name } else { span.kind };
    for list in
        items.chunk_by_mut(|one, other| sort(one) == sort(other) && are_listed(tokens, one.extent, other.extent))
    {
        if let [first, .., last] = list {
            let extent = Extent::new(first.extent.start, last.extent.end);
            list.iter_mut().for_each(|span| span.list = extent);
        }
    }
}

/// The spans that punctuation, digits or the calendar mark. Quotations, paths and addresses become literal.
fn marked_spans(tokens: &mut Tokens, now: &ZonedDateTime) -> Vec<Span> {
    let mut spans = literals::quotations(tokens);
    spans.extend(literals::brackets(tokens));
    let compounds = literals::compounds(tokens);
    let mut is_opaque = vec![false; tokens.len()];
    for span in compounds.iter().filter(|span| matches!(span.kind, Kind::Url | Kind::Email | Kind::Path)) {
        is_opaque.iter_mut().take(span.extent.end).skip(span.extent.start).for_each(|opaque| *opaque = true);
        tokens.mark_literal(span.extent);
    }
    spans.iter().for_each(|span| tokens.mark_literal(span.extent));
    let moments = dates::moments(tokens, now);
    let mut numbers = numbers::numbers(tokens);
    // The 12 of `2031-12-09` and the 30 of `6:30` are no numbers of their own, though a year may be.
    for at in moments.iter().flat_map(|moment| moment.extent.indices()) {
        let is_part = tokens.at(at).text.len() <= 2 && (tokens.at(at).glued || tokens.at(at + 1).is_any(&["/", ":"]));
        if let Ok(index) = numbers.binary_search_by_key(&at, |number| number.extent.start)
            && is_part
        {
            numbers.remove(index);
        }
    }
    let typed = [moments, numbers, literals::formulas(tokens)];
    spans.extend(typed.into_iter().flatten().filter(|span| is_opaque.get(span.extent.start) == Some(&false)));
    spans.extend(compounds);
    spans.sort_by_key(|span| (span.extent.start, usize::MAX - span.extent.end, span.kind));
    spans
}

/// The prompt as units that phrases are made of. `spans` are sorted by start, the longest first.
fn units(tokens: &Tokens, spans: &[Span]) -> Vec<phrases::Unit> {
    let mut units = Vec::with_capacity(tokens.len());
    let mut spans = spans.iter().filter(|span| span.kind != Kind::Formula).peekable();
    let mut at = 0;
    while at < tokens.len() {
        while spans.next_if(|span| span.extent.start < at).is_some() {}
        let span = spans.next_if(|span| span.extent.start == at);
        let extent = span.map_or(Extent::new(at, at + 1), |span| span.extent);
        units.push(phrases::Unit { extent, kind: span.map(|span| span.kind) });
        at = extent.end;
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::tests::now;

    pub fn read(text: &str) -> Prompt<'_> {
        Prompt::read(text, &now(), &|_| false)
    }

    pub fn texts(text: &str, kind: Kind) -> Vec<&str> {
        let prompt = read(text);
        prompt.spans.iter().filter(|span| span.kind == kind).map(|span| prompt.tokens.text(span.extent)).collect()
    }

    #[test]
    fn items_of_a_list_share_their_unit() {
        for (text, is_list) in
            [("3 kg, and 4 kg", true), ("3 or 4 kg", true), ("3 kg and 4 m", false), ("3 by 4", false)]
        {
            let prompt = read(text);
            let numbers: Vec<Extent> =
                prompt.spans.iter().filter(|span| span.kind == Kind::Number).map(|span| span.extent).collect();
            assert_eq!(prompt.are_listed(numbers[0], numbers[1]), is_list, "{text}");
        }
    }
}
