//! The leaves of a tool's input schema, each of which takes one value or a list of them.

use serde_json::Value;

use super::shape::Shape;
use super::{Spelling, Type, content_terms, hints, words};
use crate::compiler::lexicon::{Categories, Class, Term, Topic, Topics, Word};
use crate::compiler::prompt::{Form, Kind, Tokens};
use crate::text::Symbol;
use crate::tool::Schema;

/// Parameters past these bounds are never filled from a prompt.
const MAX_PARAMETERS: usize = 48;
const MAX_DEPTH: usize = 4;
const MAX_KEY_BYTES: usize = 128;
const MAX_CHOICES: usize = 256;
const MAX_CHOICE_BYTES: usize = 80;
/// Bounds the work on a schema whose references multiply.
const MAX_SCHEMAS_VISITED: usize = 256;
const MAX_DESCRIPTION_BYTES: usize = 400;
const MAX_TERMS: usize = 12;
/// A description says what a parameter is in its first few words.
const TOPIC_WORDS: usize = 3;

#[derive(Debug)]
pub struct Parameter {
    pub path: Vec<Segment>,
    /// For a list, the type of its items.
    pub kind: Type,
    pub is_list: bool,
    pub is_required: bool,
    /// Required and nullable, which is how OpenAI's strict mode says optional.
    pub is_null_if_absent: bool,
    /// The schema's `default`, or its only allowed value.
    pub default: Option<Value>,
    pub name: Vec<Term>,
    pub description: Vec<Term>,
    pub topics: Topics,
    /// The topics of its name, or else those of its description.
    pub main_topics: Topics,
    /// What its name says that it takes, and what its description and examples do.
    pub categories: Categories,
    pub hinted_categories: Categories,
    /// The kind of span that its `format` demands.
    pub demands: Option<Kind>,
    /// The allowed values if `is_closed`, and otherwise the examples that the schema gives.
    pub choices: Vec<Choice>,
    pub is_closed: bool,
    /// The [`look`] of each choice that is a text.
    pub looks: u16,
    /// A boolean, or a choice of `"true"` and `"false"`.
    pub is_flag: bool,
    /// `true` means that something is left out, as in `skip_tests`.
    pub is_negative: bool,
    /// Its name says that it is an id or a code.
    pub is_identifier: bool,
    pub minimum: f64,
    pub maximum: f64,
    pub spelling: Spelling,
    /// The same for parameters whose names differ only by a number, such as `side1` and `side2`.
    pub family: Symbol,
    /// What the argument model is told about the parameter.
    pub traits: Vec<Symbol>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    Key(String),
    /// The one item of a list of objects.
    Item,
}

#[derive(Debug)]
pub struct Choice {
    pub value: Value,
    pub words: Vec<Word>,
}

pub(super) fn parameters(schema: &Schema) -> Vec<Parameter> {
    let mut walk = Walk { found: Vec::new(), visited: 0 };
    walk.object(&Shape::new(schema.as_json(), schema.as_json()), &[], true);
    walk.found.shrink_to_fit();
    walk.found
}

impl Parameter {
    /// Its own key, or the dotted keys that lead to it.
    pub fn label(&self) -> String {
        let keys = self
            .path
            .iter()
            .filter_map(|segment| if let Segment::Key(key) = segment { Some(key.as_str()) } else { None });
        keys.collect::<Vec<_>>().join(".")
    }

    pub fn is_temporal(&self) -> bool {
        !self.spelling.formats.is_empty() || self.topics.has(Topic::Date) || self.topics.has(Topic::Time)
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Type::Integer | Type::Number)
    }
}

struct Walk {
    found: Vec<Parameter>,
    visited: usize,
}

impl Walk {
    fn object(&mut self, object: &Shape, path: &[Segment], is_required: bool) {
        for (key, shape, is_required_here) in object.properties() {
            self.visited += 1;
            if self.found.len() == MAX_PARAMETERS || self.visited > MAX_SCHEMAS_VISITED {
                return;
            }
            let mut path = [path, &[Segment::Key(format!("{key:.MAX_KEY_BYTES$}"))]].concat();
            if key.len() > MAX_KEY_BYTES || key == "$from" || self.found.iter().any(|earlier| earlier.path == path) {
                continue;
            }
            let items = (shape.kind() == Type::Array).then(|| shape.items());
            let inner = items.as_ref().unwrap_or(&shape);
            if inner.properties().next().is_some() && path.len() < MAX_DEPTH {
                path.extend(items.is_some().then_some(Segment::Item));
                let has_required = inner.properties().take(MAX_PARAMETERS).any(|(.., is_required)| is_required);
                self.object(inner, &path, is_required && is_required_here && has_required && !shape.is_nullable());
            } else {
                let parameter = self.leaf(key, path, &shape, items.as_ref(), is_required && is_required_here);
                self.found.push(parameter);
            }
        }
    }

    fn leaf(
        &mut self,
        key: &str,
        path: Vec<Segment>,
        shape: &Shape,
        items: Option<&Shape>,
        is_required: bool,
    ) -> Parameter {
        let value = items.unwrap_or(shape);
        let description = shape.text("description");
        let description = description.split_at(description.floor_char_boundary(MAX_DESCRIPTION_BYTES)).0;
        let name: Vec<Word> = words(key).collect();
        let described: Vec<Word> = words(description).collect();
        let opening = described.iter().filter(|word| !word.is_function()).take(TOPIC_WORDS);
        let own_topics: Topics = name.iter().map(|word| word.topics).collect();
        let described_topics: Topics = opening.clone().map(|word| word.topics).collect();
        let tokens = Tokens::split(description);

        let allowed: Vec<&Value> = value.allowed().take(MAX_CHOICES).collect();
        let examples = if allowed.is_empty() { examples(value, &tokens) } else { Vec::new() };
        let reads = |text: &str| {
            allowed.iter().any(|value| value.as_str().is_some_and(|value| value.eq_ignore_ascii_case(text)))
        };
        let only_value = allowed.first().copied().filter(|_| allowed.len() == 1 && items.is_none());
        let bound = |keyword| value.get(keyword).and_then(Value::as_f64);
        let topics = own_topics | described_topics;
        let choices: Vec<Choice> =
            allowed.iter().copied().cloned().chain(examples.iter().cloned()).filter(is_small).map(choice).collect();
        let shown = choices.iter().filter_map(|choice| choice.words.last()).map(|word| word.is_a);
        let mut parameter = Parameter {
            path,
            kind: value.kind(),
            is_list: items.is_some(),
            is_required: is_required && !shape.is_nullable(),
            is_null_if_absent: is_required && shape.is_nullable(),
            default: shape
                .get("default")
                .or(only_value)
                .filter(|value| !value.is_null() && is_small(value))
                .cloned()
                .or_else(|| hints::default(&tokens, value.kind())),
            name: name.iter().take(MAX_TERMS).map(|word| word.term).collect(),
            description: content_terms(described.iter().copied(), MAX_TERMS),
            topics,
            main_topics: if own_topics.is_empty() { topics } else { own_topics },
            categories: name.iter().map(|word| word.names).collect(),
            hinted_categories: opening.map(|word| word.names).chain(shown).collect(),
            demands: match value.text("format") {
                "email" => Some(Kind::Email),
                "uri" | "url" => Some(Kind::Url),
                _ => None,
            },
            is_closed: !allowed.is_empty(),
            is_flag: value.kind() == Type::Boolean || reads("true") && reads("false"),
            is_negative: name.iter().any(|word| word.is(Class::Negator) || word.is(Class::Exclusion)),
            is_identifier: name.last().is_some_and(|last| last.topics.has(Topic::Identifier)),
            minimum: bound("minimum").unwrap_or(f64::NEG_INFINITY),
            maximum: bound("maximum").unwrap_or(f64::INFINITY),
            spelling: Spelling::new(key, value.text("format"), &tokens, &examples, topics),
            family: family(key).with(value.kind() as u32),
            looks: choices.iter().filter_map(|choice| choice.value.as_str()).map(look).fold(0, |all, one| all | one),
            choices,
            traits: Vec::new(),
        };
        parameter.traits = traits(&parameter, &name, value.text("format"));
        parameter
    }
}

/// The key without the digit, letter or ordinal that tells `side1`, `point_a` and `first_name` from their twins.
fn family(key: &str) -> Symbol {
    let words = crate::text::name_words(key).map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let telling =
        words.filter(|word| word.len() > 1 && !["first", "second", "third"].contains(&word.to_lowercase().as_str()));
    let series = match key {
        "a" | "b" | "c" | "d" => "a",
        "x" | "y" | "z" => "x",
        _ => key.trim_end_matches(|letter: char| letter.is_ascii_digit()),
    };
    telling.map(Symbol::of).reduce(Symbol::with).unwrap_or(Symbol::of(series))
}

/// One bit for each mix of a capital at the start, small letters, digits and commas.
pub fn look(text: &str) -> u16 {
    let has = |letter: char| {
        u32::from(letter.is_lowercase()) | u32::from(letter.is_numeric()) << 1 | u32::from(letter == ',') << 2
    };
    1 << text.chars().map(has).fold(u32::from(text.starts_with(char::is_uppercase)) << 3, |all, one| all | one)
}

fn is_small(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() <= MAX_CHOICE_BYTES,
        Value::Array(items) => items.len() <= MAX_TERMS && items.iter().all(|item| !item.is_array() && is_small(item)),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    }
}

/// The schema's `examples`, and what its description quotes.
fn examples(shape: &Shape, description: &Tokens) -> Vec<Value> {
    let listed = shape.get("examples").and_then(Value::as_array).into_iter().flatten();
    let listed = listed.take(MAX_TERMS).filter(|example| example.is_string() && is_small(example)).cloned();
    listed.chain(hints::examples(description).into_iter().map(Value::from)).take(MAX_TERMS).collect()
}

fn choice(value: Value) -> Choice {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), |text| crate::text::name_words(text).collect::<Vec<_>>().join(" "));
    let words = Tokens::split(&text).iter().filter(|token| token.form != Form::Mark).map(|token| token.word).collect();
    Choice { value, words }
}

fn traits(parameter: &Parameter, name: &[Word], format: &str) -> Vec<Symbol> {
    let mut topics = parameter.main_topics;
    match format {
        "email" => topics.add(Topic::Email),
        "uri" | "url" => topics.add(Topic::Url),
        "uuid" => topics.add(Topic::Identifier),
        _ => {}
    }
    let sort = Symbol::of("parameter").with(parameter.is_numeric());
    let strong = topics.numbers().map(|topic| sort.with(topic));
    let weak = parameter.topics.numbers().filter(|topic| !topics.numbers().any(|own| own == *topic));
    let weak = weak.take(2).map(|topic| sort.with(Symbol::of("described")).with(topic));
    let none = topics.is_empty().then(|| sort.with(Symbol::of("no topic")));
    let head = name.iter().rfind(|word| !word.is_function()).or(name.last());
    let head = head.map(|word| sort.with(Symbol::of("called")).with(word.term.concept));
    strong.take(4).chain(weak).chain(none).chain(head).chain(parameter.spelling.traits()).collect()
}
