//! What the argument model is told about a span, whatever the parameter.

use super::{Extent, Form, Kind, Notation, Span, Token, Tokens};
use crate::compiler::lexicon::{Categories, Class, Known, NameKind, Topics, Word};
use crate::compiler::model::capped;
use crate::text::Symbol;

const YEARS: std::ops::RangeInclusive<f64> = 1000.0..=2100.0;

/// Fills in `inside`.
pub fn nest(tokens: &Tokens, spans: &mut [Span]) {
    for span in spans.iter_mut().filter(|span| span.kind == Kind::Place) {
        span.is_region = is_region(tokens, span.extent);
    }
    // Spans are sorted by start, so those that can hold one are a short list that moves along with it.
    let outer: Vec<(Extent, Kind)> =
        spans.iter().filter(|span| encloses(tokens, span)).map(|span| (span.extent, span.kind)).collect();
    let (mut waiting, mut open) = (outer.into_iter().peekable(), Vec::new());
    for span in spans {
        open.extend(std::iter::from_fn(|| waiting.next_if(|(extent, _)| extent.start <= span.extent.start)));
        open.retain(|(extent, _)| extent.end > span.extent.start);
        let holds = |&&(extent, kind): &&(Extent, Kind)| {
            extent.covers(span.extent) && (extent != span.extent || kind < span.kind)
        };
        span.inside = open.iter().filter(holds).map(|&(_, kind)| kind).min();
    }
}

/// Fills in `categories`, `traits` and `edges`.
pub fn describe(tokens: &Tokens, spans: &mut [Span]) {
    // How many plain values start before each token.
    let mut starts = spans
        .iter()
        .filter(|span| span.is_salient() && span.kind != Kind::Name)
        .map(|span| span.extent.start)
        .peekable();
    let count = |seen: &mut usize, at: usize| {
        *seen += std::iter::from_fn(|| starts.next_if(|&start| start < at)).count();
        Some(*seen)
    };
    let values: Vec<usize> = (0..tokens.len() + 4).scan(0, count).collect();
    let has_value = |start: usize, end: usize| values.get(start) != values.get(end);
    for span in spans {
        span.categories = categories(tokens, span);
        span.traits = traits(tokens, span);
        span.edges = edges(tokens, span);
        if span.kind == Kind::Free {
            let Extent { start, end } = span.extent;
            let is_action = tokens.at(start).word.is_verb() && tokens.before(start, 1).is_any(&["to", "of"]);
            span.edges.push(Symbol::of("between values").with(has_value(start, end)).with(has_value(end, end + 3)));
            span.edges.extend(is_action.then(|| Symbol::of("action")));
        }
    }
}

fn is_year(tokens: &Tokens, extent: Extent, value: f64) -> bool {
    YEARS.contains(&value) && tokens.text(extent).len() == 4
}

fn categories(tokens: &Tokens, span: &Span) -> Categories {
    let Extent { start, end } = span.extent;
    let last = tokens.before(end, 1).word.is_a;
    match span.kind {
        Kind::Number => {
            let unit = span.list.end + usize::from(tokens.at(span.list.end).reads("-"));
            let is_rate = tokens.at(unit + 1).is_any(&["/", "per"]);
            let is_year = span.number().is_some_and(|number| is_year(tokens, span.extent, number.value));
            match tokens.at(unit).word.is_a {
                _ if span.number().is_some_and(|number| number.notation == Notation::Money) => Word::new("price").names,
                _ if is_rate && tokens.at(unit + 3).is_any(&["^", "²"]) => Word::new("acceleration").names,
                measured if is_rate && measured.meets(Word::new("length").names) => Word::new("speed").names,
                measured if measured.is_empty() && is_year => Word::new("year").names,
                measured => measured,
            }
        }
        Kind::Place if span.is_region => Word::new("city").names,
        Kind::Compound => Word::new(&tokens.text(span.extent).to_ascii_lowercase()).is_a,
        Kind::Name => last | tokens.at(start).word.is_a | span.known.map(Known::categories).unwrap_or_default(),
        Kind::Free => Categories::default(),
        _ => last | span.known.map(Known::categories).unwrap_or_default(),
    }
}

/// Whether the parts of this span are seldom values of their own.
fn encloses(tokens: &Tokens, span: &Span) -> bool {
    match span.kind {
        Kind::Code => !is_measure(tokens, span.extent),
        Kind::Place => span.is_region,
        Kind::Phrase | Kind::Title => span.known.is_some(),
        Kind::Measure | Kind::Free => false,
        _ => true,
    }
}

/// `5kg` and `3-day`.
fn is_measure(tokens: &Tokens, extent: Extent) -> bool {
    tokens.at(extent.start).form == Form::Numeral
        && tokens.within(extent).iter().skip(1).all(|token| token.form != Form::Numeral)
}

/// Whether the last part of a place is a state or a country and the first is not, so that it is no list of names.
fn is_region(tokens: &Tokens, extent: Extent) -> bool {
    let text = tokens.text(extent);
    let is_wide = |name: &str| {
        Known::find(name.trim()).is_some_and(|known| matches!(known.kind, NameKind::State | NameKind::Country))
    };
    let (first, last) =
        (text.split(',').next().unwrap_or_default(), text.rsplit(',').next().unwrap_or_default().trim());
    let is_code = last.len() == 2 && last.bytes().all(|letter| letter.is_ascii_uppercase()) && first.len() > 2;
    // A list has an `and`, so what follows a well-known city with none is its region.
    let is_city = |name: &str| Known::find(name).is_some_and(|known| known.kind == NameKind::City);
    let is_listed = tokens.before(extent.start, 1).reads(",")
        || (extent.end..extent.end + 2).any(|at| tokens.at(at).is_any(&["and", "or"]))
        || (tokens.at(extent.end).reads(",") && tokens.at(extent.end + 1).is_capitalized());
    let follows_city = is_city(first) && !is_listed;
    (is_code || is_wide(last) && !is_wide(first) || follows_city) && text.matches(',').count() == 1
}

fn traits(tokens: &Tokens, span: &Span) -> Vec<Symbol> {
    let mut traits = Vec::with_capacity(12);
    traits.push(Symbol::of("kind").with(span.kind as u32));
    match span.number() {
        Some(number) => {
            let size = match number.value {
                value if value.fract() != 0.0 => u32::from(value.abs() < 1.0),
                value if is_year(tokens, span.extent, value) => 2,
                value => {
                    3 + u32::from(value > 1.0)
                        + u32::from(value > 12.0)
                        + u32::from(value > 100.0)
                        + u32::from(value > 9999.0)
                }
            };
            if number.notation == Notation::Words {
                // "Two numbers: 4 and 9" announces values, and is none.
                let announces = (span.extent.end..).take(8).any(|at| tokens.at(at).form == Form::Numeral);
                traits.push(Symbol::of("announces").with(announces));
            }
            traits.extend([Symbol::of("notation").with(number.notation as u32), Symbol::of("size").with(size)]);
        }
        None => {
            if matches!(span.kind, Kind::Free | Kind::Phrase | Kind::Name) {
                let next = tokens.at(span.extent.end);
                traits
                    .push(Symbol::of("runs to the end").with(!next.is_alphanumeric() || next.is_any(&["and", "then"])));
            }
            traits.push(Symbol::of("shape").with(shape(tokens.within(span.extent))));
            let topics = tokens.before(span.extent.end, 1).word.topics;
            traits.extend(topics.numbers().map(|topic| Symbol::of("ends with").with(topic)));
        }
    }
    traits.extend(span.known.map(|known| Symbol::of("known").with(known.kind as u32)));
    traits.extend(span.inside.map(|kind| Symbol::of("inside").with(kind as u32)));
    if span.kind == Kind::Place {
        traits.push(Symbol::of("region").with(span.is_region));
    }
    if span.list != span.extent {
        let is_pair = (1..=2).any(|back| tokens.before(span.list.start, back).reads("between"));
        traits.push(Symbol::of("listed").with(span.list.start == span.extent.start).with(is_pair));
    }
    traits.extend(surroundings(tokens, span.list));
    traits
}

/// The function word that leads up to `extent`, and what the words beside it are about.
pub fn surroundings(tokens: &Tokens, extent: Extent) -> impl Iterator<Item = Symbol> {
    let is_skipped = |token: &&Token| token.is_quote() || token.is(Class::Article) && !token.reads("'s");
    let before = (1..=3).map(|back| tokens.before(extent.start, back)).find(|token| !is_skipped(token));
    let after = (0..2)
        .map(|ahead| tokens.at(extent.end + ahead))
        .find(|token| !(token.is_quote() || token.glued && token.reads("-")));
    let topics = |token: Option<&Token>| token.map_or(Topics::default(), |token| token.word.topics).numbers();
    let before_topics = topics(before).map(|topic| Symbol::of("after topic").with(topic));
    let after_topics = topics(after).map(|topic| Symbol::of("before topic").with(topic));
    let words = [
        before.map(|token| Symbol::of("follows").with(outline(token))),
        after.map(|token| Symbol::of("precedes").with(outline(token))),
    ];
    words.into_iter().flatten().chain(before_topics).chain(after_topics)
}

fn edges(tokens: &Tokens, span: &Span) -> Vec<Symbol> {
    let Extent { start, end } = span.extent;
    let words = tokens.within(span.extent);
    let kind = Symbol::of("edge").with(span.kind as u32);
    let (left, right) = (coarse(tokens.before(start, 1)), coarse(tokens.at(end)));
    let mut edges = Vec::with_capacity(12);
    edges.extend([
        kind.with(0_u32).with(left),
        kind.with(1_u32).with(right),
        kind.with(2_u32).with(capped(words.len(), 6)),
        Symbol::of("left edge").with(left).with(coarse(tokens.at(start))),
        Symbol::of("right edge").with(right).with(coarse(tokens.before(end, 1))),
        Symbol::of("both edges").with(left).with(right),
    ]);
    edges.extend(span.inside.map(|outer| kind.with(3_u32).with(outer as u32)));
    if matches!(span.kind, Kind::Title | Kind::Phrase | Kind::Free) {
        let joints = words.iter().filter(|token| !token.is_content_word()).take(2);
        edges.extend(joints.map(|token| kind.with(4_u32).with(outline(token))));
    }
    if matches!(span.kind, Kind::Name | Kind::Phrase) && words.len() > 1 {
        // "Red tennis" is two things, and "roast chicken" one.
        let [first, last] = [start, end - 1].map(|at| tokens.at(at).word.is_a);
        edges.push(kind.with(5_u32).with(first.is_empty()).with(last.is_empty()).with(first.meets(last)));
    }
    if span.kind == Kind::Code {
        edges.push(Symbol::of("measure").with(is_measure(tokens, span.extent)));
    }
    edges
}

/// A function word or a mark as itself, and any other token by its look.
fn outline(token: &Token) -> Symbol {
    let is_closed = token.form == Form::Mark || token.word.is_function() || token.is(Class::Introducer);
    if is_closed { token.word.id } else { Symbol::of("open").with(coarse(token)) }
}

fn coarse(token: &Token) -> u32 {
    match token.form {
        Form::Edge => 0,
        Form::Mark if token.is_quote() => 1,
        Form::Mark if token.is_any(&[".", ",", "?", "!", ";"]) => 0,
        Form::Mark => 2,
        Form::Numeral => 3,
        Form::Word if token.is(Class::Article) => 4,
        Form::Word if token.is(Class::Preposition) => 5,
        Form::Word if token.word.is_function() => 6,
        Form::Word if token.is_capitalized() => 7,
        Form::Word if token.is(Class::Vague) => 12,
        Form::Word if token.word.is_verb() => 8,
        Form::Word if token.folded.ends_with("ing") || token.folded.ends_with("ed") => 9,
        Form::Word if token.is(Class::Anaphor) || token.is(Class::Repetition) || token.is(Class::Distributive) => 10,
        Form::Word => 11,
    }
}

/// Which kinds of letters the tokens have, and whether there are several words.
fn shape(tokens: &[Token]) -> u32 {
    let words = || tokens.iter().filter(|token| token.form == Form::Word);
    let is_upper = |token: &Token| token.text.len() > 1 && !token.text.contains(char::is_lowercase);
    let case = match (words().any(Token::is_capitalized), words().all(Token::is_capitalized)) {
        (false, true) => 4,
        (false, false) => 0,
        (true, false) => 1,
        (true, true) => 2 + u32::from(words().all(is_upper)),
    };
    let has_digits = tokens.iter().any(|token| token.form == Form::Numeral);
    case * 4 + u32::from(has_digits) * 2 + u32::from(tokens.iter().skip(1).any(|token| !token.glued))
}
