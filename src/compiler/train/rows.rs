//! Rows in the scorer's format, and whether a value is one that a row accepts.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::compiler::Toolbox;
use crate::compiler::toolbox::{Entry, Parameter, Segment};
use crate::plan::{Node, Reference};
use crate::tool::{Catalogue, ToolOverrides};

#[derive(Deserialize)]
struct Written {
    prompt: String,
    tools: Vec<Value>,
    expected: Vec<Expected>,
    edges: Option<Vec<(usize, usize)>>,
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
        Ok(Self { prompt, toolbox: Toolbox::new(catalogue), expected, edges: edges.unwrap_or_default(), weight })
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

    /// Whether these are the expected calls: with their arguments if the row gives those, and else with their edges.
    pub fn is_met_by(&self, nodes: &[Node]) -> bool {
        let tool_of = |id: &str| nodes.iter().find(|node| node.node_id == id).map(|node| node.tool_name.as_str());
        let tool_at = |index: usize| self.expected.get(index).map(|call| call.tool.as_str());
        let sources = |node| BTreeSet::from_iter(Reference::all(node).into_iter().map(|reference| reference.node_id));
        let edges = nodes.iter().flat_map(|node| {
            sources(&node.parameters).into_iter().map(|id| (tool_of(id), Some(node.tool_name.as_str())))
        });
        let (mut got, mut wanted) =
            (Vec::from_iter(edges), Vec::from_iter(self.edges.iter().map(|&(from, to)| (tool_at(from), tool_at(to)))));
        got.sort_unstable();
        wanted.sort_unstable();
        (self.has_arguments() && wanted.is_empty() || got == wanted)
            && self.pairs_up(nodes, &Vec::from_iter(&self.expected))
    }

    fn pairs_up(&self, nodes: &[Node], calls: &[&Expected]) -> bool {
        let Some((node, rest)) = nodes.split_first().filter(|_| nodes.len() == calls.len()) else {
            return nodes.is_empty() && calls.is_empty();
        };
        let schema = self.toolbox.catalogue().get(&node.tool_name).map(|tool| tool.input.as_json());
        let default = |name: &str| schema?.get("properties")?.get(name)?.get("default");
        let fits = |call: &Expected| {
            let is_right = |wanted: &Map<String, Value>, name: &String| {
                let (got, choices) = (node.parameters.get(name), wanted.get(name).map(items));
                let may_be_absent = choices.is_none_or(|choices| choices.iter().any(|choice| choice == ""));
                may_be_absent && (got.is_none() || got == default(name))
                    || got
                        .or(default(name))
                        .zip(choices)
                        .is_some_and(|(got, choices)| choices.iter().any(|choice| is_same(got, choice)))
            };
            // The edges answer for an argument that is passed on.
            let is_stated = |value: &Value| self.edges.is_empty() || Reference::all(value).is_empty();
            let fields = || node.parameters.as_object().into_iter().flatten();
            let given = || fields().filter(|(_, value)| is_stated(value)).map(|(name, _)| name);
            call.tool == node.tool_name
                && call
                    .arguments
                    .as_ref()
                    .is_none_or(|wanted| given().chain(wanted.keys()).all(|name| is_right(wanted, name)))
        };
        // Two calls that one node fits accept the same values, so the first will do.
        let found = calls.iter().position(|call| fits(call));
        found.is_some_and(|at| {
            self.pairs_up(
                rest,
                &Vec::from_iter(calls.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, call)| *call)),
            )
        })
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
                Segment::Key(key) => objects.iter().filter_map(|object| object.get(key)).flat_map(items).collect(),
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
        (Value::Object(got), Value::Object(wanted)) => {
            wanted
                .iter()
                .all(|(key, choices)| got.contains_key(key) || items(choices).iter().any(|choice| choice == ""))
                && got.iter().all(|(key, got)| {
                    wanted.get(key).is_some_and(|wanted| items(wanted).iter().any(|wanted| is_same(got, wanted)))
                })
        }
        _ => got == wanted,
    }
}
