//! Rows in the scorer's format, and whether a value is one that a row accepts.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::compiler::Toolbox;
use crate::compiler::toolbox::{Entry, Parameter, Segment};
use crate::tool::{Catalogue, ToolOverrides};

#[derive(Deserialize)]
struct Written {
    prompt: String,
    tools: Vec<Value>,
    expected: Vec<Expected>,
    #[serde(default)]
    edges: Vec<(usize, usize)>,
}

pub struct Row {
    pub prompt: String,
    pub toolbox: Toolbox,
    pub expected: Vec<Expected>,
    /// Pairs of indices into `expected`: the second takes an argument from the first.
    edges: Vec<(usize, usize)>,
    /// Less for a tool that many rows share, so that no one tool's wording is learned.
    pub weight: f32,
}

#[derive(Deserialize)]
pub struct Expected {
    pub tool: String,
    /// For each argument the values that are right; `""` among them means that it may be left out. Not every row says.
    arguments: Option<Map<String, Value>>,
}

impl Row {
    pub fn parse(row: &Value, weight: f32) -> Result<Self, String> {
        let Written { prompt, tools, expected, edges } =
            Written::deserialize(row).map_err(|error| error.to_string())?;
        let catalogue = Catalogue::parse(&tools, &ToolOverrides::new()).map_err(|error| error.to_string())?;
        Ok(Self { prompt, toolbox: Toolbox::new(catalogue), expected, edges, weight })
    }

    /// The tools that are expected, each once.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.toolbox.entries().filter(|entry| self.calls(*entry).next().is_some())
    }

    pub fn calls(&self, entry: Entry) -> impl Iterator<Item = &Expected> {
        self.expected.iter().filter(move |call| call.tool == entry.tool.name)
    }

    pub fn has_arguments(&self) -> bool {
        self.expected.iter().all(|call| call.arguments.is_some())
    }

    pub fn feeds(&self, source: Entry, consumer: Entry) -> bool {
        let is = |index: usize, entry: Entry| self.expected.get(index).is_some_and(|call| call.tool == entry.tool.name);
        self.edges.iter().any(|&(from, to)| is(from, source) && is(to, consumer))
    }
}

/// What one call accepts for one parameter.
pub struct Accepted<'a> {
    values: Vec<&'a Value>,
    pub may_be_absent: bool,
}

impl Expected {
    pub fn accepted(&self, parameter: &Parameter) -> Accepted<'_> {
        let mut objects: Vec<&Map<String, Value>> = self.arguments.iter().collect();
        let (mut values, mut may_be_absent): (Vec<&Value>, bool) = (Vec::new(), false);
        for segment in &parameter.path {
            values = match segment {
                Segment::Symbol(key) => objects.iter().filter_map(|object| object.get(key)).flat_map(items).collect(),
                Segment::Item => values.into_iter().flat_map(items).collect(),
            };
            may_be_absent |= values.is_empty() || values.iter().any(|value| *value == "");
            objects = values.iter().filter_map(|value| value.as_object()).collect();
        }
        may_be_absent |=
            parameter.default.as_ref().is_some_and(|default| values.iter().any(|value| is_same(default, value)));
        Accepted { values, may_be_absent }
    }
}

impl Accepted<'_> {
    pub fn is(&self, value: &Value) -> bool {
        self.values.iter().any(|accepted| is_same(value, accepted))
    }

    /// How often `value` is the accepted value or an item of it.
    pub fn count(&self, value: &Value) -> usize {
        let in_list = |list: &&Value| items(list).iter().filter(|item| is_same(value, item)).count();
        self.values.iter().map(in_list).max().unwrap_or(0).max(usize::from(self.is(value)))
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// As in the scorer, case, spaces and light punctuation do not count.
pub fn is_same(got: &Value, wanted: &Value) -> bool {
    let plain = |text: &str| {
        text.to_lowercase().replace(|letter: char| letter.is_whitespace() || ",./-_*^".contains(letter), "")
    };
    match (got, wanted) {
        (Value::String(got), Value::String(wanted)) => plain(got) == plain(wanted),
        (Value::Number(got), Value::Number(wanted)) => got.as_f64() == wanted.as_f64(),
        (Value::Array(got), Value::Array(wanted)) => {
            got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, wanted)| is_same(got, wanted))
        }
        (Value::Object(got), Value::Object(wanted)) => got.iter().all(|(key, got)| {
            wanted.get(key).is_some_and(|wanted| items(wanted).iter().any(|wanted| is_same(got, wanted)))
        }),
        _ => got == wanted,
    }
}
