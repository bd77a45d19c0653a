use serde_json::json;

use super::*;
use crate::plan::{IntentType, Missing, PlanStatus};

#[test]
fn a_list_and_for_each_make_two_stages() {
    let market = toolbox(&[
        tool("get_stock_price", "Get the current price of a stock.", &["ticker"]),
        tool("read_sec_filing", "Read a company's latest SEC filing.", &["ticker"]),
    ]);
    let expected = "get_stock_price(AAPL) get_stock_price(MSFT) get_stock_price(NVDA); \
                    read_sec_filing(AAPL) read_sec_filing(MSFT) read_sec_filing(NVDA)";
    assert_outlines(
        &market,
        &[
            ("fetch stock prices for AAPL, MSFT, and NVDA, then read the latest SEC filing for each", expected),
            ("Look up the prices of AAPL, MSFT and NVDA. After that, get each one's SEC filing.", expected),
        ],
    );
    let travel = toolbox(&[
        tool("weather_now", "Current weather in a city.", &["city"]),
        tool("find_hotels", "Find hotels in a city.", &["city"]),
    ]);
    let expected = "weather_now(Lyon) weather_now(Graz); find_hotels(Lyon) find_hotels(Graz)";
    assert_outlines(
        &travel,
        &[
            ("check the weather in Lyon and Graz, then find hotels in each", expected),
            ("veja o tempo em Lyon e Graz e depois busque hotels em cada uma", expected),
        ],
    );
}

#[test]
fn then_and_and_make_a_diamond() {
    let database = toolbox(&[
        tool("read_schema", "Read the database schema.", &[]),
        tool("verify_indexes", "Verify the indexes.", &[]),
        tool("audit_foreign_keys", "Audit the foreign keys.", &[]),
        tool("apply_migration", "Apply the migration.", &[]),
    ]);
    let expected = "read_schema(); verify_indexes() audit_foreign_keys(); apply_migration()";
    assert_outlines(
        &database,
        &[
            ("read the schema, then verify indexes and audit foreign keys, then apply the migration", expected),
            (
                "First get the schema. Next, check the indexes and the foreign keys. Finally run the migration.",
                expected,
            ),
            ("apply the migration after verifying the indexes", "verify_indexes(); apply_migration()"),
        ],
    );
    let bakery = toolbox(&[
        tool("preheat_oven", "Preheat the oven.", &[]),
        tool("knead_dough", "Knead the dough.", &[]),
        tool("grease_tin", "Grease the tin.", &[]),
        tool("bake_loaf", "Bake the loaf.", &[]),
    ]);
    assert_outlines(
        &bakery,
        &[(
            "preheat the oven, then knead the dough and grease the tin, and then bake the loaf",
            "preheat_oven(); knead_dough() grease_tin(); bake_loaf()",
        )],
    );
}

#[test]
fn the_default_tools_serve_everyday_prompts() {
    assert_outlines(
        &built_in(),
        &[
            (
                "search the web for solar panel prices and save the result to notes.md",
                "web_search(solar panel prices); write_file(notes.md, @node_0)",
            ),
            ("search for how bees navigate, 3 results", "web_search(how bees navigate, 3)"),
            ("research quantum error correction", "web_search(quantum error correction)"),
            ("read docs/intro.md and todo.txt", "read_file(docs/intro.md) read_file(todo.txt)"),
            ("write \"stop, then read x.txt\" to a.txt", "write_file(a.txt, stop, then read x.txt)"),
            ("read a.txt and write it to b.txt", "read_file(a.txt); write_file(b.txt, @node_0)"),
            ("run the evaluation suite safety", "run_eval(safety)"),
            (
                "apply the migration 007_orders.sql, then run the evaluation suite safety",
                "database_migration(007_orders.sql); run_eval(safety)",
            ),
            (
                "pesquise sobre café especial e salve o resultado em notas.md",
                "web_search(café especial); write_file(notas.md, @node_0)",
            ),
            ("what a lovely day", ""),
            ("copy a.txt to b.txt", ""),
        ],
    );
}

#[test]
fn what_is_negated_or_only_mentioned_is_no_node() {
    let files =
        toolbox(&[tool("read_file", "Read a file.", &["path"]), tool("delete_file", "Delete a file.", &["path"])]);
    assert_outlines(
        &files,
        &[
            ("delete a.txt", "delete_file(a.txt)"),
            ("don't delete a.txt", ""),
            ("Do not, under any circumstances, delete a.txt", ""),
            ("I would rather you didn't delete a.txt", ""),
            ("make sure you never delete a.txt", ""),
            ("a.txt must not be deleted", ""),
            ("não apague a.txt", ""),
            ("read a.txt but don't delete it", "read_file(a.txt)"),
            ("read a.txt without deleting it", "read_file(a.txt)"),
            ("instead of deleting a.txt, read it", "read_file()"),
            ("delete a.txt but not b.txt", "delete_file(a.txt)"),
            ("delete a.txt and keep b.txt", "delete_file(a.txt)"),
            ("read a.txt and delete b.txt", "read_file(a.txt) delete_file(b.txt)"),
            ("Delete a.txt. Actually, don't delete it.", ""),
            ("how do I delete a.txt?", ""),
            ("delete a.txt if it is empty", ""),
            ("read the file \"delete me.txt\"", "read_file(delete me.txt)"),
        ],
    );
    let only_delete = toolbox(&[tool("delete_file", "Delete a file.", &["path"])]);
    assert_outlines(
        &only_delete,
        &[
            ("if a.txt is empty, delete it", ""),
            ("show the file a.txt", ""),
            ("the file a.txt is big", ""),
            ("move the file a.txt", ""),
        ],
    );
}

#[test]
fn an_absent_argument_is_missing_and_never_made_up() {
    let draft = draft("write to the file out.txt", &built_in());
    assert_eq!(draft.status, PlanStatus::NeedsInput);
    assert_eq!(draft.nodes[0].parameters, json!({"path": "out.txt"}));
    assert_eq!(draft.missing, [Missing { node_id: "node_0".into(), parameter: "content".into() }]);
}

#[test]
fn words_that_describe_a_document_are_not_its_path() {
    for (prompt, path) in [
        ("Read the latest news", None),
        ("read the latest SEC filing", None),
        ("read README", Some("README")),
        ("read the LICENSE file", Some("LICENSE")),
    ] {
        let nodes = draft(prompt, &built_in()).nodes;
        assert_eq!(nodes.iter().find_map(|node| node.parameters.get("path")?.as_str()), path, "{prompt}");
    }
}

#[test]
fn evidence_counts_characters() {
    let evidence = &draft("é só: read the file ação.txt", &built_in()).nodes[0].evidence["path"];
    assert_eq!((evidence.start, evidence.end, evidence.text.as_str()), (20, 28, "ação.txt"));
}

#[test]
fn a_pydantic_schema_is_filled_in_its_own_formats() {
    let optional = |schema: Value| json!({"anyOf": [schema, {"type": "null"}], "default": null});
    let clinic = toolbox(&[json!({"name": "book_appointment", "description": "Book an appointment.", "inputSchema": {
        "$defs": {
            "Service": {"enum": ["cleaning", "whitening"], "type": "string"},
            "Patient": {"properties": {"email": {"type": "string", "format": "email"}}, "required": ["email"]},
        },
        "properties": {
            "service": {"$ref": "#/$defs/Service"},
            "start": {"type": "string", "format": "date-time"},
            "duration_minutes": optional(json!({"type": "integer"})),
            "patient": optional(json!({"$ref": "#/$defs/Patient"})),
        },
        "required": ["service", "start"],
    }})]);
    assert_outlines(
        &clinic,
        &[
            (
                "book a cleaning tomorrow at 2:30pm with a duration of two hours for the patient jo@example.com",
                r#"book_appointment(cleaning, 2026-03-03T14:30:00-03:00, 120, {"email":"jo@example.com"})"#,
            ),
            ("agende um whitening para sexta-feira às 9h", "book_appointment(whitening, 2026-03-06T09:00:00-03:00)"),
        ],
    );
}

#[test]
fn lists_pair_up_when_the_prompt_says_respectively() {
    let number = json!({"type": "number"});
    let schema = json!({"properties": {"width": number, "height": number}, "required": ["width", "height"]});
    let geometry =
        toolbox(&[json!({"name": "wall_area", "description": "Calculate the area of a wall.", "inputSchema": schema})]);
    let expected = "wall_area(3, 2) wall_area(5, 4)";
    assert_outlines(
        &geometry,
        &[
            ("find the area of walls with widths 3 and 5 and heights 2 and 4 respectively", expected),
            ("find the area of a wall with a height and width of 2 and 3", "wall_area(3, 2)"),
            ("find the area of a wall of width 3 and height 2, and do the same for width 5 and height 4", expected),
        ],
    );
}

#[test]
fn a_value_goes_to_the_parameter_that_names_its_category() {
    let shop = toolbox(&[tool("find_kit", "Find team kit.", &["color", "country", "sport"])]);
    assert_outlines(&shop, &[("find kit for rugby from Italy in green", "find_kit(green, Italy, rugby)")]);
}

#[test]
fn to_open_a_ticket_creates_one_and_to_open_the_ticket_does_not() {
    let desk = toolbox(&[tool("create_ticket", "Create a ticket.", &["title"])]);
    assert_outlines(
        &desk,
        &[("open a ticket titled 'No toner'", "create_ticket(No toner)"), ("open the ticket titled 'No toner'", "")],
    );
}

#[test]
fn a_lookup_is_added_for_an_identifier_but_a_write_never_is() {
    let with_id = |name: &str, description: &str| {
        let mut source = tool(name, description, &["name"]);
        source["outputSchema"] = json!({"type": "array", "items": {"properties": {"id": {"type": "string"}}}});
        toolbox(&[source, tool("list_invoices", "List the invoices of a customer.", &["customer_id"])])
    };
    assert_outlines(
        &with_id("find_customer", "Find a customer by name."),
        &[
            ("list the invoices of Rosa Lindt", "find_customer(Rosa Lindt); list_invoices(@node_0/0/id)"),
            ("list the invoices of customer C-204", "list_invoices(C-204)"),
        ],
    );
    assert!(
        !outline("list the invoices of Rosa Lindt", &with_id("create_customer", "Create a customer."))
            .contains("create")
    );
}

#[test]
fn a_plan_below_its_threshold_is_unsure() {
    let status = |prompt, min_confidence, min_change_confidence| {
        let settings = CompilerSettings { min_confidence, min_change_confidence };
        compile(prompt, &built_in(), &now(), &settings, 9).unwrap().status
    };
    assert_eq!(status("read a.txt", 0.5, 1.0), PlanStatus::Compiled);
    assert_eq!(status("read a.txt", 1.0, 0.0), PlanStatus::Unsure);
    assert_eq!(status("write 'x' to a.txt", 0.0, 0.0), PlanStatus::Compiled);
    assert_eq!(status("write 'x' to a.txt", 0.0, 1.0), PlanStatus::Unsure);
    let broken = CompilerSettings { min_confidence: f64::NAN, ..CompilerSettings::default() };
    assert!(broken.validate().unwrap_err().starts_with("min_confidence"));
}

#[test]
fn the_intent_is_set_with_or_without_nodes() {
    for (prompt, intent) in [
        ("read a.txt", IntentType::Query),
        ("write 'x' to a.txt", IntentType::Mutation),
        ("read a.txt, then read b.txt", IntentType::Workflow),
        ("search the web for otters", IntentType::Research),
        ("run the nightly benchmark suite", IntentType::Evaluation),
        ("cancel my gym membership", IntentType::Mutation),
        ("hello", IntentType::Unknown),
    ] {
        assert_eq!(draft(prompt, &built_in()).intent_type, intent, "{prompt}");
    }
}

#[test]
fn training_is_repeatable_and_names_a_bad_row() {
    assert_eq!(crate::compiler::train(&[]).unwrap(), crate::compiler::train(&[]).unwrap());
    assert!(crate::compiler::train(&[json!({"prompt": 1})]).unwrap_err().starts_with("row 1"));
}

#[test]
fn a_required_argument_that_may_be_null_is_optional() {
    let properties = json!({
        "city": {"type": "string"},
        "units": {"type": ["string", "null"], "enum": ["metric", "imperial", null]},
        "window": {"anyOf": [{"type": "object", "properties": {"hours": {"type": "integer"}}, "required": ["hours"]}, {"type": "null"}]},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["city", "units", "window"]});
    let tools = [json!({"name": "get_weather", "description": "Get the weather in a city", "parameters": schema})];
    let toolbox = Toolbox::new(crate::tool::Catalogue::parse(&tools, &Default::default()).unwrap());
    let draft = draft("Get the weather in Oslo", &toolbox);
    assert_eq!(
        (&draft.nodes[0].parameters, draft.missing.len()),
        (&json!({"city": "Oslo", "units": null, "window": null}), 0)
    );
}
