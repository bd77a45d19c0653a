//! The OpenAPI document: what the handlers declare, plus the errors that they share and an example for each.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Response};

use crate::adapters::problem::{PROBLEM_JSON, Problem};

#[derive(utoipa::OpenApi)]
#[openapi(
    security(("key" = [])),
    components(schemas(Problem)),
    tags(
        (name = "plans", description = "Turn the user's prompt into a signed plan"),
        (name = "calls", description = "Ask before each tool call, and report after it"),
        (name = "approvals", description = "Calls that wait for a human"),
        (name = "screening", description = "Texts and customers' messages"),
        (name = "operations", description = "Events, probes and metrics"),
    ),
)]
struct Outline;

/// By operation id.
#[derive(Deserialize)]
struct Example {
    request: Option<Value>,
    response: Value,
}

const EVERY_KEYED_ROUTE: [(&str, &str); 6] = [
    ("400", "The body is not JSON, or a parameter is malformed"),
    ("401", "No key, or a wrong one"),
    ("403", "The key's role may not do this"),
    ("422", "A field is unknown, repeated, missing or wrong; `detail` names it"),
    ("429", "Past a limit; see `Retry-After`"),
    ("503", "The store or the journal is down, and nothing was allowed"),
];
const WITH_AN_ID: [(&str, &str); 1] = [("404", "There is no such id in this tenant")];
const WITH_A_BODY: [(&str, &str); 2] = [("408", "The body came too slowly"), ("413", "The body is past the limit")];

pub(super) fn outline() -> OpenApi {
    let mut document = <Outline as utoipa::OpenApi>::openapi();
    document.info.contact = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", bearer);
    document
}

pub(super) fn finish(mut document: OpenApi) -> Value {
    let mut examples: HashMap<String, Example> =
        serde_json::from_str(include_str!("examples.json")).unwrap_or_default();
    for (path, item) in &mut document.paths.paths {
        for operation in [&mut item.get, &mut item.post].into_iter().flatten() {
            add_problems(operation, path.contains("{id}"));
            if let Some(example) = operation.operation_id.as_ref().and_then(|id| examples.remove(id)) {
                add_example(operation, example);
            }
        }
    }
    let mut document = serde_json::json!(document);
    open_free_objects(&mut document);
    document
}

/// JSON Schema lets a bare object hold anything, but generators of clients read it as one that holds nothing.
fn open_free_objects(part: &mut Value) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(open_free_objects),
        Value::Object(fields) => {
            let is_object = |kind: &Value| {
                kind == "object" || kind.as_array().is_some_and(|kinds| kinds.contains(&"object".into()))
            };
            if fields.get("type").is_some_and(is_object) && !fields.contains_key("properties") {
                fields.entry("additionalProperties").or_insert(true.into());
            }
            fields.iter_mut().filter(|(name, _)| *name != "example").for_each(|(_, value)| open_free_objects(value));
        }
        _ => {}
    }
}

fn add_problems(operation: &mut Operation, has_id: bool) {
    let shared = [
        (operation.security.is_none(), EVERY_KEYED_ROUTE.as_slice()),
        (has_id, &WITH_AN_ID),
        (operation.request_body.is_some(), &WITH_A_BODY),
    ];
    let responses = &mut operation.responses.responses;
    for (status, meaning) in shared.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, problems)| problems) {
        responses.entry((*status).into()).or_insert_with(|| Response::new(*meaning).into());
    }
    for (_, response) in responses.iter_mut().filter(|(status, _)| *status != "200") {
        if let RefOr::T(response) = response {
            response.content.insert(PROBLEM_JSON.into(), Content::new(Some(Ref::from_schema_name("Problem"))).into());
        }
    }
}

fn add_example(operation: &mut Operation, example: Example) {
    let set = |content: &mut RefOr<Content>, example: Option<&Value>| {
        if let RefOr::T(content) = content {
            content.example = example.cloned();
        }
    };
    if let Some(RefOr::T(body)) = &mut operation.request_body {
        body.content.values_mut().for_each(|content| set(content, example.request.as_ref()));
    }
    if let Some(RefOr::T(response)) = operation.responses.responses.get_mut("200") {
        response.content.values_mut().for_each(|content| set(content, Some(&example.response)));
    }
}
