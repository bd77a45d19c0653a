//! The schemas inside a schema, and the bounds on what its `$ref`s expand to.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::Value;

/// How deep schemas may nest once references are followed. The validator recurses as deep.
const MAX_LEVELS: usize = 128;
/// How many schemas may apply to one value once references are followed.
const MAX_EXPANSION: usize = 1024;

/// Keywords whose schemas apply to the same value as the schema that holds them.
const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
const ELSEWHERE: [&str; 12] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "$defs",
    "definitions",
];
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// Keywords that hold a map from names to schemas.
const MAPS: [&str; 6] = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/// Every schema written in `root`, itself included, with its JSON Pointer.
pub fn subschemas(root: &Value) -> impl Iterator<Item = (String, &Value)> {
    let mut waiting = vec![(String::new(), root)];
    std::iter::from_fn(move || {
        let (pointer, schema) = waiting.pop()?;
        waiting.extend(
            children(schema).map(|child| (format!("{pointer}/{}{}", child.keyword, child.key()), child.schema)),
        );
        Some((pointer, schema))
    })
}

/// The target of a reference that is a JSON Pointer into `root`. No other kind is followed.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

/// Turns references to an `$anchor` or an `$id` into JSON Pointers, and drops those names.
pub fn point_at_names(root: &mut Value) {
    let pointers = Vec::from_iter(subschemas(root).map(|(pointer, _)| pointer));
    let mut targets = FxHashMap::default();
    for pointer in &pointers {
        let Some(Value::Object(schema)) = root.pointer_mut(pointer) else { continue };
        for (keyword, prefix) in [("$anchor", "#"), ("$id", "")] {
            if let Some(Value::String(name)) = schema.shift_remove(keyword) {
                targets.insert(format!("{prefix}{name}"), pointer);
            }
        }
    }
    for pointer in &pointers {
        if let Some(reference) = root.pointer_mut(pointer).and_then(|schema| schema.get_mut("$ref"))
            && let Some(target) = reference.as_str().and_then(|name| targets.get(name))
        {
            let steps = target.split('/').map(|step| utf8_percent_encode(step, NON_ALPHANUMERIC).to_string());
            *reference = format!("#{}", Vec::from_iter(steps).join("/")).into();
        }
    }
}

/// Refuses a reference that leads nowhere, in a circle, or to more than the validator should walk.
pub fn check_references(root: &Value) -> Result<(), String> {
    let mut walk = Walk { root, sizes: FxHashMap::default(), entered: FxHashMap::default() };
    walk.visit(root, 0)
}

/// Whether applying every branch of `root` to `value` takes at most `steps` steps.
///
/// The validator remembers what it has seen when it only decides, but not when it lists errors.
pub fn applies_within(root: &Value, value: &Value, steps: usize) -> bool {
    let mut waiting = vec![(root, value)];
    let mut taken = 0;
    while let Some((schema, value)) = waiting.pop() {
        waiting.extend(reference(schema).and_then(|reference| resolve(root, reference)).map(|target| (target, value)));
        for child in children(schema).filter(|child| !DEFINITIONS.contains(&child.keyword)) {
            taken += 1;
            match (child.place, value) {
                _ if IN_PLACE.contains(&child.keyword) => waiting.push((child.schema, value)),
                (Place::Name(name), _) if child.keyword == "properties" => {
                    waiting.extend(value.get(name).map(|field| (child.schema, field)));
                }
                (_, Value::Object(fields)) => waiting.extend(fields.values().map(|field| (child.schema, field))),
                (_, Value::Array(items)) => waiting.extend(items.iter().map(|item| (child.schema, item))),
                _ => {}
            }
            if taken + waiting.len() > steps {
                return false;
            }
        }
        taken += 1;
    }
    taken <= steps
}

fn reference(schema: &Value) -> Option<&str> {
    ["$ref", "$dynamicRef"].into_iter().find_map(|keyword| schema.get(keyword)?.as_str())
}

struct Walk<'a> {
    root: &'a Value,
    /// By address, how many schemas each one applies to its value; `None` while that is being counted.
    sizes: FxHashMap<*const Value, Option<usize>>,
    /// By address, the deepest level at which each schema was entered; `usize::MAX` while inside it.
    entered: FxHashMap<*const Value, usize>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Value, level: usize) -> Result<(), String> {
        if self.entered.get(&(schema as *const Value)).is_some_and(|&deepest| deepest >= level) {
            return Ok(());
        }
        self.entered.insert(schema, usize::MAX);
        self.size(schema, level)?;
        for inner in self.target(schema)?.into_iter().chain(children(schema).map(|child| child.schema)) {
            self.visit(inner, level + 1)?;
        }
        self.entered.insert(schema, level);
        Ok(())
    }

    fn size(&mut self, schema: &'a Value, level: usize) -> Result<usize, String> {
        if level > MAX_LEVELS {
            return Err(format!("nests more than {MAX_LEVELS} levels deep once its `$ref`s are followed"));
        }
        if let Some(&known) = self.sizes.get(&(schema as *const Value)) {
            return known.ok_or_else(|| "has a `$ref` that refers to itself for the same value".into());
        }
        self.sizes.insert(schema, None);
        let in_place = children(schema).filter(|child| IN_PLACE.contains(&child.keyword)).map(|child| child.schema);
        let mut size = 1;
        for inner in self.target(schema)?.into_iter().chain(in_place) {
            size += self.size(inner, level + 1)?;
        }
        if size > MAX_EXPANSION {
            return Err(format!("expands to more than {MAX_EXPANSION} schemas for one value"));
        }
        self.sizes.insert(schema, Some(size));
        Ok(size)
    }

    fn target(&self, schema: &Value) -> Result<Option<&'a Value>, String> {
        let find = |reference| {
            resolve(self.root, reference).ok_or_else(|| format!("`$ref` `{reference:.200}` is not in this schema"))
        };
        reference(schema).map(find).transpose()
    }
}

struct Child<'a> {
    keyword: &'a str,
    place: Place<'a>,
    schema: &'a Value,
}

enum Place<'a> {
    Only,
    Index(usize),
    Name(&'a str),
}

impl Child<'_> {
    /// The part of the child's pointer that follows the keyword.
    fn key(&self) -> String {
        match self.place {
            Place::Only => String::new(),
            Place::Index(index) => format!("/{index}"),
            Place::Name(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
        }
    }
}

fn children(schema: &Value) -> impl Iterator<Item = Child<'_>> {
    let keywords = schema.as_object().into_iter().flatten().map(|(keyword, value)| (keyword.as_str(), value));
    keywords.filter(|(keyword, _)| IN_PLACE.contains(keyword) || ELSEWHERE.contains(keyword)).flat_map(
        |(keyword, value)| {
            let held: Vec<(Place, &Value)> = match value {
                Value::Object(map) if MAPS.contains(&keyword) => {
                    map.iter().map(|(name, schema)| (Place::Name(name), schema)).collect()
                }
                Value::Array(list) => list.iter().enumerate().map(|(at, schema)| (Place::Index(at), schema)).collect(),
                _ => vec![(Place::Only, value)],
            };
            held.into_iter().map(move |(place, schema)| Child { keyword, place, schema })
        },
    )
}
