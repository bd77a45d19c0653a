//! The last stage: calls become nodes that satisfy their schemas.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::call::{Call, ValueOrigin};
use super::prompt::{Extent, Prompt};
use super::toolbox::{Segment, Shape};
use crate::plan::{Evidence, Missing, Node, Reference};

/// The nodes, each after those that it takes from, and what they lack.
///
/// `None` if some call cannot be made to satisfy its schema.
pub fn assemble(text: &str, prompt: &Prompt, calls: &[Call], confidences: &[f32]) -> Option<(Vec<Node>, Vec<Missing>)> {
    let order = order(calls);
    let ids: BTreeMap<usize, String> =
        order.iter().enumerate().map(|(position, &call)| (call, format!("node_{position}"))).collect();
    let step = |call: &Call| prompt.clauses.get(call.clause).map(|clause| clause.step);
    let characters: Vec<usize> =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at).collect() };
    let (mut nodes, mut missing) = (Vec::new(), Vec::new());
    for index in order {
        let (call, node_id) = (calls.get(index)?, ids.get(&index)?);
        let (parameters, absent) = valid_parameters(call, &ids)?;
        let asked = || calls.iter().enumerate().filter(|(_, other)| !other.is_implied);
        let previous_step = asked().map(|(_, other)| step(other)).filter(|&other| other < step(call)).max();
        let after = asked()
            .filter(|(_, other)| Some(step(other)) == previous_step)
            .filter_map(|(other, _)| ids.get(&other).cloned());
        let evidence = call.arguments.iter().filter_map(|argument| {
            let parameter = call.entry.profile.parameters.get(argument.parameter)?;
            let is_kept = matches!(parameter.path.first(), Some(Segment::Key(key)) if parameters.get(key).is_some());
            is_kept.then_some((parameter.label(), evidence(prompt, &characters, argument.extent?)))
        });
        let evidence = evidence.collect();
        let confidence = (f64::from(*confidences.get(index)?) * 1000.0).round() / 1000.0;
        nodes.push(Node { evidence, confidence, ..Node::new(node_id.clone(), call.entry.tool, parameters, after) });
        missing.extend(absent.into_iter().map(|parameter| Missing { node_id: node_id.clone(), parameter }));
    }
    Some((nodes, missing))
}

/// The indices of the asked calls in their order, each after the calls that were added for it.
fn order(calls: &[Call]) -> Vec<usize> {
    fn visit(calls: &[Call], index: usize, order: &mut Vec<usize>) {
        if !order.contains(&index) {
            calls.get(index).into_iter().flat_map(Call::sources).for_each(|source| visit(calls, source, order));
            order.push(index);
        }
    }
    let mut order = Vec::new();
    calls
        .iter()
        .enumerate()
        .filter(|(_, call)| !call.is_implied)
        .for_each(|(index, _)| visit(calls, index, &mut order));
    order
}

/// The call's arguments, less any that break the schema, and the required ones that are then absent.
fn valid_parameters(call: &Call, ids: &BTreeMap<usize, String>) -> Option<(Value, Vec<String>)> {
    let mut parameters = Value::Object(Map::new());
    for (index, parameter) in call.parameters() {
        let value = match call.argument(index).map(|argument| &argument.source) {
            Some(ValueOrigin::Literal(value)) => value.clone(),
            Some(ValueOrigin::Output { call, pointer }) => {
                Reference { node_id: ids.get(call)?, path: pointer }.to_json()
            }
            None => match &parameter.default {
                Some(default) if parameter.is_required => default.clone(),
                _ if parameter.is_null_if_absent => Value::Null,
                _ => continue,
            },
        };
        *slot(&mut parameters, &parameter.path)? = value;
    }
    loop {
        match call.entry.tool.input.check(&parameters, |value| Reference::of(value).is_some()) {
            Ok(mut absent) => {
                absent.retain(|name| !takes_null(call, &mut parameters, name));
                return Some((parameters, absent));
            }
            Err(violation) => {
                let key = violation.pointer.split('/').nth(1)?.replace("~1", "/").replace("~0", "~");
                parameters.as_object_mut()?.shift_remove(&key)?;
            }
        }
    }
}

/// Gives a required argument the value `null`, if its schema allows that.
fn takes_null(call: &Call, parameters: &mut Value, name: &str) -> bool {
    let (schema, mut with_null) = (&call.entry.tool.input, parameters.clone());
    let is_declared = schema.as_json().get("properties").and_then(|all| all.get(name));
    let is_nullable = is_declared.is_some_and(|declared| Shape::new(schema.as_json(), declared).is_nullable());
    if let Value::Object(fields) = &mut with_null {
        fields.insert(name.into(), Value::Null);
    }
    let fits = is_nullable && schema.check(&with_null, |value| Reference::of(value).is_some()).is_ok();
    if fits {
        *parameters = with_null;
    }
    fits
}

/// The place that `path` leads to, made if need be.
fn slot<'v>(root: &'v mut Value, path: &[Segment]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, segment| {
        if value.is_null() {
            *value = if *segment == Segment::Item { json!([null]) } else { json!({}) };
        }
        match segment {
            Segment::Key(key) => Some(value.as_object_mut()?.entry(key).or_insert(Value::Null)),
            Segment::Item => value.get_mut(0),
        }
    })
}

/// `characters` holds the byte at which each character of the prompt starts, or nothing if all are ASCII.
fn evidence(prompt: &Prompt, characters: &[usize], extent: Extent) -> Evidence {
    let text = prompt.tokens.text(extent);
    let byte = prompt.tokens.at(extent.start).start;
    let start = if characters.is_empty() { byte } else { characters.partition_point(|&at| at < byte) };
    Evidence { start, end: start + text.chars().count(), text: text.to_owned() }
}
