//! The OpenAPI document.

use std::fs;

use serde_json::Value;

use crate::harness::Gateway;

const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json");

#[tokio::test]
async fn the_committed_document_is_the_one_that_is_served() {
    let served = Gateway::start("").get("/openapi.json", "nobody").await.ok();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(COMMITTED, format!("{served:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&fs::read(COMMITTED).unwrap()).unwrap();
    assert!(committed == served, "openapi/openapi.json is stale; run `UPDATE_GENERATED=1 cargo test`");
}

#[tokio::test]
async fn every_route_has_examples_that_fit_its_schemas() {
    let document = Gateway::start("").get("/openapi.json", "nobody").await.ok();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let bodies = [&operation["requestBody"], &operation["responses"]["200"]];
            for content in bodies.iter().filter_map(|body| body["content"].as_object()).flat_map(|types| types.values())
            {
                let mut schema = content["schema"].clone();
                schema["components"] = document["components"].clone();
                assert!(!content["example"].is_null(), "{method} {path} has no example");
                jsonschema::validate(&schema, &content["example"])
                    .unwrap_or_else(|error| panic!("{method} {path}: {error}"));
            }
        }
    }
}
