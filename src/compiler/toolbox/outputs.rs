//! The fields of a tool's `outputSchema`.

use std::collections::VecDeque;

use serde_json::Value;

use super::shape::Shape;
use super::{Type, content_terms, words};
use crate::compiler::lexicon::Term;

const MAX_OUTPUTS: usize = 64;
const MAX_DEPTH: usize = 4;
const MAX_TERMS: usize = 8;
const MAX_KEY_BYTES: usize = 128;

#[derive(Debug)]
pub struct Output {
    /// A JSON Pointer. Within a list it leads to the first item.
    pub pointer: String,
    pub kind: Type,
    pub name: Vec<Term>,
}

/// The outermost fields first.
pub(super) fn outputs(root: &Value) -> Vec<Output> {
    let mut outputs = Vec::new();
    let mut waiting = VecDeque::from([(String::new(), Shape::new(root, root), 0)]);
    while let Some((pointer, shape, depth)) = waiting.pop_front().filter(|(.., depth)| *depth < MAX_DEPTH) {
        if shape.kind() == Type::Array {
            waiting.push_back((format!("{pointer}/0"), shape.items(), depth + 1));
        }
        let fields = shape.properties().take(MAX_OUTPUTS - outputs.len());
        for (key, field, _) in fields.filter(|(key, ..)| key.len() <= MAX_KEY_BYTES) {
            let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            let name = content_terms(words(key), MAX_TERMS);
            outputs.push(Output { pointer: pointer.clone(), kind: field.kind(), name });
            waiting.push_back((pointer, field, depth + 1));
        }
    }
    outputs
}
