//! The leaves of a tool's input schema, each of which takes one value or a list of them.

use serde_json::Value;

use super::shape::Shape;
use super::{Reader, Spelling, Type, content_terms, hints};
use crate::compiler::lexicon::{Class, Term, Topic, Topics, Word};
use crate::compiler::model::Key;
use crate::compiler::prompt::{Form, Tokens};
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
    /// The schema's `default`, or its only allowed value.
    pub default: Option<Value>,
    pub name: Vec<Term>,
    pub description: Vec<Term>,
    pub topics: Topics,
    /// The allowed values if `is_closed`, and otherwise the examples that the schema gives.
    pub choices: Vec<Choice>,
    pub is_closed: bool,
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
    pub family: Key,
    /// What the argument model is told about the parameter.
    pub traits: Vec<Key>,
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

pub(super) fn parameters<'a>(schema: &'a Schema, reader: &mut Reader<'a>) -> Vec<Parameter> {
    let mut walk = Walk { reader, found: Vec::new(), visited: 0 };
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

struct Walk<'a, 'r> {
    reader: &'r mut Reader<'a>,
    found: Vec<Parameter>,
    visited: usize,
}

impl<'a> Walk<'a, '_> {
    fn object(&mut self, object: &Shape<'a>, path: &[Segment], is_required: bool) {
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
                self.object(inner, &path, is_required && is_required_here && has_required);
            } else {
                let parameter = self.leaf(key, path, &shape, items.as_ref(), is_required && is_required_here);
                self.found.push(parameter);
            }
        }
    }

    fn leaf(
        &mut self,
        key: &'a str,
        path: Vec<Segment>,
        shape: &Shape<'a>,
        items: Option<&Shape<'a>>,
        is_required: bool,
    ) -> Parameter {
        let value = items.unwrap_or(shape);
        let description = shape.text("description");
        let description = description.split_at(description.floor_char_boundary(MAX_DESCRIPTION_BYTES)).0;
        let name: Vec<Word> = self.reader.words(key).collect();
        let described: Vec<Word> = self.reader.words(description).collect();
        let opening = described.iter().filter(|word| !word.is_function()).take(TOPIC_WORDS);
        let (own_topics, described_topics) =
            (name.iter().map(|word| word.topics).collect::<Topics>(), opening.map(|word| word.topics).collect());
        let tokens = Tokens::split(description);

        let allowed: Vec<&Value> = value.allowed().take(MAX_CHOICES).collect();
        let examples = if allowed.is_empty() { examples(value, &tokens) } else { Vec::new() };
        let reads = |text: &str| {
            allowed.iter().any(|value| value.as_str().is_some_and(|value| value.eq_ignore_ascii_case(text)))
        };
        let only_value = allowed.first().copied().filter(|_| allowed.len() == 1 && items.is_none());
        let bound = |keyword| value.get(keyword).and_then(Value::as_f64);
        let topics = own_topics | described_topics;
        let mut parameter = Parameter {
            path,
            kind: value.kind(),
            is_list: items.is_some(),
            is_required,
            default: shape
                .get("default")
                .or(only_value)
                .filter(|value| !value.is_null() && is_small(value))
                .cloned()
                .or_else(|| hints::default(&tokens, value.kind())),
            name: name.iter().take(MAX_TERMS).map(|word| word.term).collect(),
            description: content_terms(described.iter().copied(), MAX_TERMS),
            topics,
            is_closed: !allowed.is_empty(),
            is_flag: value.kind() == Type::Boolean || reads("true") && reads("false"),
            is_negative: name.iter().any(|word| word.is(Class::Negator) || word.is(Class::Exclusion)),
            is_identifier: name.last().is_some_and(|last| last.topics.has(Topic::Identifier)),
            minimum: bound("minimum").unwrap_or(f64::NEG_INFINITY),
            maximum: bound("maximum").unwrap_or(f64::INFINITY),
            spelling: Spelling::new(key, value.text("format"), &tokens, &examples, topics),
            family: family(key).with(value.kind() as u32),
            choices: allowed.into_iter().cloned().chain(examples).filter(is_small).map(choice).collect(),
            traits: Vec::new(),
        };
        parameter.traits = traits(&parameter, own_topics, value.text("format"));
        parameter
    }
}

/// The key without the digit, letter or ordinal that tells `side1`, `point_a` and `first_name` from their twins.
fn family(key: &str) -> Key {
    let words = crate::tool::words(key).map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let telling =
        words.filter(|word| word.len() > 1 && !["first", "second", "third"].contains(&word.to_lowercase().as_str()));
    telling.map(Key::of).reduce(Key::with).unwrap_or(Key::of(key))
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
    let text =
        value.as_str().map_or_else(|| value.to_string(), |text| crate::tool::words(text).collect::<Vec<_>>().join(" "));
    let words = Tokens::split(&text).iter().filter(|token| token.form != Form::Mark).map(|token| token.word).collect();
    Choice { value, words }
}

fn traits(parameter: &Parameter, own_topics: Topics, format: &str) -> Vec<Key> {
    let mut topics = if own_topics.is_empty() { parameter.topics } else { own_topics };
    match format {
        "email" => topics.add(Topic::Email),
        "uri" | "url" => topics.add(Topic::Url),
        "uuid" => topics.add(Topic::Identifier),
        _ => {}
    }
    let sort = Key::of("parameter").with(parameter.is_numeric());
    let strong = topics.numbers().map(|topic| sort.with(topic));
    let weak = parameter.topics.numbers().filter(|topic| !topics.numbers().any(|own| own == *topic));
    let weak = weak.take(2).map(|topic| sort.with(Key::of("described")).with(topic));
    let none = topics.is_empty().then(|| sort.with(Key::of("no topic")));
    strong.take(4).chain(weak).chain(none).chain(parameter.spelling.traits()).collect()
}
