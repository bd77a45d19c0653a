use super::*;
use crate::compiler::{CompileError, MAX_PROMPT_BYTES};

#[test]
fn more_calls_than_the_limit_is_an_error() {
    let compiled = |max_nodes| {
        compile("read a.txt, b.txt and c.txt", &built_in(), &now(), &CompilerSettings::default(), max_nodes)
    };
    assert_eq!(compiled(3).unwrap().nodes.len(), 3);
    assert_eq!(compiled(2).unwrap_err(), CompileError::TooManyNodes { field: "prompt", limit: 2 });
}

#[test]
fn a_prompt_past_the_bound_has_no_nodes() {
    let padded = |length: usize| format!("{:length$}", "read a.txt");
    assert_eq!(draft(&padded(MAX_PROMPT_BYTES), &built_in()).nodes.len(), 1);
    assert!(draft(&padded(MAX_PROMPT_BYTES + 1), &built_in()).nodes.is_empty());
}

#[test]
fn one_tool_is_found_among_512() {
    let mut definitions: Vec<Value> =
        (0..511).map(|number| tool(&format!("get_report_{number}"), "Get a report.", &["id"])).collect();
    definitions.push(tool("get_tide_table", "Get the tides of a harbour.", &["harbour"]));
    assert_eq!(outline("get the tide table for Brest", &toolbox(&definitions)), "get_tide_table(Brest)");
}

#[test]
fn a_recursive_schema_is_filled_to_a_bounded_depth() {
    let tree = json!({"$ref": "#"});
    let schema =
        json!({"properties": {"label": {"type": "string"}, "left": tree, "right": tree}, "required": ["label"]});
    let trees = toolbox(&[json!({"name": "draw_tree", "description": "Draw a tree.", "inputSchema": schema})]);
    assert_eq!(outline("draw a tree with the label \"oak\"", &trees), "draw_tree(oak)");
}
