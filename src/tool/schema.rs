//! A tool's input schema: checked when it arrives, compiled when it is first used.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::subschemas::{self, subschemas};

/// A pattern that compiles to more than this is not enforced.
const MAX_REGEX_BYTES: usize = 256 * 1024;
const MAX_PATTERNS: usize = 64;
const MAX_DIAGNOSIS_STEPS: usize = 50_000;

#[derive(Debug)]
pub struct Schema {
    json: Value,
    draft: Draft,
    validator: OnceLock<Result<Box<Validator>, String>>,
}

/// Why arguments do not satisfy a schema.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// A JSON Pointer into the arguments.
    pub pointer: String,
    pub cause: String,
}

impl Schema {
    pub fn new(mut json: Value) -> Result<Self, String> {
        if !json.is_object() {
            return Err("expected a JSON Schema object".into());
        }
        let draft = draft_of(&json).or_else(|_| draft_of(&without_slips(&json)))?;
        if json.get("type").and_then(Value::as_str).is_some_and(|name| name != "object") {
            return Err("at /type: a tool's arguments must be an object".into());
        }
        if subschemas::check_references(&json).is_err() {
            subschemas::point_at_names(&mut json);
            subschemas::check_references(&json)?;
        }
        if subschemas(&json).flat_map(|(_, schema)| patterns(schema)).count() > MAX_PATTERNS {
            return Err(format!("has more than {MAX_PATTERNS} patterns"));
        }
        Ok(Self { json, draft, validator: OnceLock::new() })
    }

    /// Stands for a schema that `new` refused. No arguments satisfy it, so its tool gets no nodes.
    pub fn unusable(cause: String) -> Self {
        let fault = Err(format!("the tool's schema cannot be used: {cause}"));
        Self { json: json!({"type": "object"}), draft: Draft::Draft202012, validator: fault.into() }
    }

    /// Why it cannot be used, if that is known.
    pub fn fault(&self) -> Option<&str> {
        self.validator.get()?.as_ref().err().map(String::as_str)
    }

    pub fn as_json(&self) -> &Value {
        &self.json
    }

    /// Checks arguments that may be incomplete, and returns the names of the required ones that are absent.
    ///
    /// A value for which `is_pending` holds is not known yet, and passes whatever its schema says.
    pub fn check(&self, arguments: &Value, is_pending: fn(&Value) -> bool) -> Result<Vec<String>, Violation> {
        let validator = self.validator.get_or_init(|| self.compile()).as_ref();
        let validator = validator.map_err(|cause| Violation { pointer: String::new(), cause: cause.clone() })?;
        let mut absent = Vec::new();
        if validator.is_valid(arguments) {
            return Ok(absent);
        }
        if !subschemas::applies_within(&self.json, arguments, MAX_DIAGNOSIS_STEPS) {
            let cause = "the arguments do not satisfy the schema as they are, and are too large to tell why".into();
            return Err(Violation { pointer: String::new(), cause });
        }
        for error in validator.iter_errors(arguments) {
            let pointer = error.instance_path().as_str();
            match error.kind() {
                ValidationErrorKind::Required { property: Value::String(name) } if pointer.is_empty() => {
                    if !absent.contains(name) {
                        absent.push(name.clone());
                    }
                }
                _ if is_about_pending(&error, arguments, is_pending) => {}
                _ => return Err(Violation { pointer: pointer.to_owned(), cause: error.masked().to_string() }),
            }
        }
        Ok(absent)
    }

    fn compile(&self) -> Result<Box<Validator>, String> {
        let mut json = without_slips(&self.json);
        let unsupported = subschemas(&self.json).filter(|(_, schema)| {
            patterns(schema).any(|pattern| build(&json!({"pattern": pattern}), self.draft).is_err())
        });
        // Look-around and other engines' syntax are common in real schemas, so they are no reason to refuse one.
        for (pointer, _) in unsupported {
            if let Some(Value::Object(schema)) = json.pointer_mut(&pointer) {
                schema.remove("pattern");
                if schema.remove("patternProperties").is_some() {
                    schema.remove("additionalProperties");
                }
            }
        }
        if let Value::Object(schema) = &mut json {
            schema.remove("$schema");
        }
        build(&json, self.draft).map(Box::new).map_err(|error| format!("the tool's schema cannot be used: {error}"))
    }
}

fn build(schema: &Value, draft: Draft) -> Result<Validator, ValidationError<'static>> {
    let patterns = PatternOptions::regex().size_limit(MAX_REGEX_BYTES);
    let options = jsonschema::options().offline().with_draft(draft).with_pattern_options(patterns);
    options.should_validate_formats(false).build(schema)
}

/// The newest draft that the schema is valid in. Generators often leave `$schema` out, or name the wrong one.
fn draft_of(schema: &Value) -> Result<Draft, String> {
    match jsonschema::draft202012::meta::validate(schema) {
        Ok(()) => Ok(Draft::Draft202012),
        Err(_) if jsonschema::draft7::meta::is_valid(schema) => Ok(Draft::Draft7),
        Err(_) if jsonschema::draft4::meta::is_valid(schema) => Ok(Draft::Draft4),
        Err(error) => {
            Err(format!("at {}: {:.200} is not valid JSON Schema", error.instance_path(), error.instance().to_string()))
        }
    }
}

/// The schema without keywords that are often written with the wrong type, such as `"required": true` on a property.
/// They have no meaning as they stand, and the rest of the schema is still worth enforcing.
fn without_slips(root: &Value) -> Value {
    let is_slip = |keyword: &str, value: &Value| match keyword {
        "enum" | "examples" => !value.is_array(),
        "title" | "description" | "format" => !value.is_string(),
        "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems" => !value.is_number(),
        "required" => value.is_boolean() || value.is_null(),
        _ => false,
    };
    let mut repaired = root.clone();
    for (pointer, _) in subschemas(root) {
        if let Some(Value::Object(schema)) = repaired.pointer_mut(&pointer) {
            schema.retain(|keyword, value| !is_slip(keyword, value));
        }
    }
    repaired
}

fn patterns(schema: &Value) -> impl Iterator<Item = &str> {
    let keys = schema.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(|map| map.keys());
    schema.get("pattern").and_then(Value::as_str).into_iter().chain(keys.map(String::as_str))
}

fn is_about_pending(error: &ValidationError, arguments: &Value, is_pending: fn(&Value) -> bool) -> bool {
    let pointer = error.instance_path().as_str();
    let ends = pointer.match_indices('/').map(|(end, _)| end).skip(1).chain([pointer.len()]);
    if ends.filter_map(|end| arguments.pointer(pointer.get(..end)?)).any(is_pending) {
        return true;
    }
    let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) = error.kind() else {
        return false;
    };
    let excuses =
        |branch: &Vec<ValidationError>| branch.iter().all(|error| is_about_pending(error, arguments, is_pending));
    context.iter().any(|branch| !branch.is_empty() && excuses(branch))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_property(schema: Value) -> Value {
        json!({"type": "object", "properties": {"x": schema}})
    }

    fn check(schema: Value, arguments: Value) -> Result<Vec<String>, Violation> {
        Schema::new(schema).unwrap().check(&arguments, |value| value.get("$from").is_some())
    }

    #[test]
    fn schemas_of_real_generators_are_accepted() {
        for (property, value) in [
            (json!({"type": "integer", "default": "none"}), json!(1)),
            (json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}), json!(1)),
            (json!({"type": "string", "enum": "1-9", "required": true, "description": null}), json!("3")),
            (json!({"type": "array", "items": [{"type": "string"}]}), json!(["a"])),
            (json!({"type": "string", "pattern": "^(?!\\.)[a-z.]+$"}), json!("a.b")),
            (json!({"type": "string", "pattern": "(?i)^(?P<word>[a-z]+)$"}), json!("Ab")),
            (json!({"type": "string", "pattern": "^[\\w-.]+$"}), json!("a-b.c")),
            (json!({"type": "string", "pattern": "^[a-z]+\\Z"}), json!("abc")),
            (json!({"type": "string", "format": "colour", "nullable": true}), json!("red")),
            (json!({"anyOf": [{"$ref": "#"}, {"type": "null"}]}), json!({"x": {"x": null}})),
            (json!({"type": "object", "default": {"$ref": "elsewhere", "pattern": "("}}), json!({})),
        ] {
            assert_eq!(check(with_property(property.clone()), json!({"x": value})), Ok(vec![]), "{property}");
        }
    }

    #[test]
    fn a_bad_schema_is_refused_with_its_cause() {
        for (schema, cause) in [
            (json!([]), "expected a JSON Schema object"),
            (json!({"type": "string"}), "must be an object"),
            (json!({"required": "x"}), "at /required"),
            (with_property(json!({"type": "text"})), "at /properties/x/type"),
            (with_property(json!({"$ref": "https://example.com/x.json"})), "is not in this schema"),
            (with_property(json!({"$ref": "#/$defs/absent"})), "is not in this schema"),
            (json!({"allOf": [{"$ref": "#"}]}), "refers to itself"),
        ] {
            let error = Schema::new(schema.clone()).unwrap_err();
            assert!(error.contains(cause), "{schema}: {error}");
        }
    }

    #[test]
    fn a_reference_by_name_is_enforced() {
        for (keyword, name, reference) in
            [("$anchor", "n", "#n"), ("$id", "urn:x:n", "urn:x:n"), ("$id", "n.json", "n.json")]
        {
            let schema =
                json!({"$defs": {"a b": {keyword: name, "type": "integer"}}, "properties": {"x": {"$ref": reference}}});
            assert_eq!(check(schema.clone(), json!({"x": 1})), Ok(vec![]), "{schema}");
            assert_eq!(check(schema, json!({"x": "1"})).unwrap_err().pointer, "/x");
        }
    }

    #[test]
    fn references_that_expand_without_bound_are_refused() {
        let chain = |length: usize, link: fn(Value) -> Value| {
            let links = (0..length).map(|at| (at.to_string(), link(json!({"$ref": format!("#/$defs/{}", at + 1)}))));
            let definitions: Value = links.chain([(length.to_string(), json!({}))]).collect();
            Schema::new(json!({"$defs": definitions, "properties": {"x": {"$ref": "#/$defs/0"}}}))
        };
        assert!(chain(40, |next| json!({"anyOf": [next, next]})).unwrap_err().contains("expands"));
        assert!(chain(5000, with_property).unwrap_err().contains("levels"));
        let wide = chain(40, |next| json!({"properties": {"a": next, "b": next}})).unwrap();
        assert_eq!(wide.check(&json!({"x": {"a": {"b": {}}}}), |_| false), Ok(vec![]));
    }

    #[test]
    fn a_deep_wrong_value_for_a_branching_recursive_schema_is_refused() {
        let branch = json!({"type": "object", "properties": {"x": {"$ref": "#"}}});
        let arguments = (0..60).fold(json!(1), |inner, _| json!({"x": inner}));
        assert!(check(json!({"anyOf": [branch, branch]}), arguments).is_err());
    }

    #[test]
    fn absent_arguments_are_listed_and_pending_ones_pass() {
        let item = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
        let schema =
            json!({"properties": {"x": {"anyOf": [item, {"type": "null"}]}, "y": item}, "required": ["x", "z"]});
        let pending = json!({"$from": "a"});
        assert_eq!(check(schema.clone(), json!({"x": {"n": pending}, "y": pending})), Ok(vec!["z".into()]));
        assert_eq!(check(schema, json!({"y": {"n": "7"}})).unwrap_err().pointer, "/y/n");
    }

    #[test]
    fn a_pattern_that_makes_other_engines_backtrack_is_enforced() {
        let schema = with_property(json!({"pattern": "^(a+)+$"}));
        assert!(check(schema, json!({"x": format!("{}b", "a".repeat(5000))})).is_err());
    }
}
