//! Which tools are offered: revisions, paging, names, pins and trust.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{INJECTION, find_note, outcome, publish, step, text};
use crate::harness::{Answer, Gateway, McpServer, REVISIONS, Redis, eventually, mcp_request, mcp_tool};

#[tokio::test]
async fn tools_pass_whole_and_from_every_page_of_a_server_of_any_revision() {
    let mut tools: Vec<_> = (0..5).map(|n| mcp_tool(&format!("find_{n}"), "Find a note", "topic", true)).collect();
    tools[4]["title"] = json!("Finder");
    tools[4]["outputSchema"] = json!({"type": "object"});
    tools[4]["icons"] = json!([{"src": "https://notes.example/icon.png"}]);
    tools[4]["x-later"] = json!({"cost": 1});
    tools[4]["_meta"] = json!({"notes.example/group": "search"});
    for revision in REVISIONS {
        let server = McpServer::speaking(revision, &tools);
        let gateway = Gateway::start(&server.settings("notes"));
        assert_eq!(gateway.tools().await, tools, "{revision}");
        assert_eq!(text(&gateway.call("find_4", json!({"topic": "tea"})).await), r#"{"topic":"tea"}"#);
    }
}

#[tokio::test]
async fn an_older_client_shakes_hands_and_needs_no_session_under_any_host_name() {
    let server = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&server.settings("notes"));
    for revision in &REVISIONS[1..] {
        let send = |method: &str, params: Value| {
            (gateway.request(Method::POST, "/mcp", "agent").header("host", "gate.example.com"))
                .header("accept", "application/json, text/event-stream")
                .header("mcp-protocol-version", *revision)
                .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        };
        let hello =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let answer = Answer::to(send("initialize", hello)).await;
        assert_eq!(answer.ok()["result"]["protocolVersion"], *revision);
        assert_eq!(outcome(send("tools/list", json!({}))).await, json!({"tools": [find_note()]}));
        assert_eq!(text(&outcome(send("tools/call", json!({"name": "find_note"}))).await), "{}");
    }
}

#[tokio::test]
async fn the_endpoint_takes_only_an_agents_key_and_json_with_one_reading() {
    let gateway = Gateway::start("");
    let list = |key| Answer::to(mcp_request(gateway.request(Method::POST, "/mcp", key), "tools/list", json!({})));
    let is_refused = |answer: Answer, status: u16, code: i32, cause: &str| {
        assert_eq!((answer.status, &answer.body["error"]["code"]), (status, &json!(code)), "{}", answer.body);
        assert!(answer.body["error"]["message"].as_str().unwrap().contains(cause), "{}", answer.body);
    };
    assert_eq!(list("nobody").await.headers["www-authenticate"], "Bearer");
    is_refused(list("nobody").await, 401, -32600, "Authorization");
    is_refused(list("approver").await, 403, -32600, "agent");
    assert_eq!(list("agent").await.ok()["result"]["tools"], json!([]));
    let with_arguments =
        |text| format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"arguments": {text}}}}}"#);
    for (body, status, code, cause) in [
        (with_arguments(r#"{"a": 1, "a": 2}"#), 400, -32600, "appears twice"),
        (with_arguments(r#"{"a": "\ud83d"}"#), 400, -32600, "arguments.a"),
        (with_arguments("{}"), 400, -32602, "_meta"),
        ("{".into(), 400, -32700, "not valid JSON"),
        ("[]".into(), 400, -32600, "not a list"),
        (" ".repeat(2 << 20), 413, -32600, "limits.body_bytes"),
    ] {
        is_refused(Answer::to(gateway.mcp("tools/call", json!({})).body(body)).await, status, code, cause);
    }
    let named_twice = gateway.mcp("tools/call", json!({"name": "find"})).header("mcp-name", "pay");
    is_refused(Answer::to(named_twice).await, 400, -32020, "mcp-name");
    is_refused(Answer::to(gateway.mcp("tasks/list", json!({}))).await, 404, -32601, "tasks/list");
    assert_eq!(gateway.get("/mcp", "agent").await.status, 405);
    assert_eq!(outcome(gateway.mcp("tools/list", json!({"cursor": "7"}))).await["code"], -32602);
    assert_eq!(gateway.call("compile", json!({})).await["code"], -32602);
}

#[tokio::test]
async fn only_a_page_that_is_local_or_named_may_call() {
    let gateway = Gateway::start("[mcp]\nallowed_origins = [\"https://desk.example\"]");
    for (origin, status) in [
        ("http://localhost:6274", 200),
        ("https://desk.example", 200),
        ("http://desk.example", 403),
        ("http://localhost.evil.example", 403),
        ("null", 403),
    ] {
        assert_eq!(
            Answer::to(gateway.mcp("tools/list", json!({})).header("origin", origin)).await.status,
            status,
            "{origin}"
        );
    }
}

#[tokio::test]
async fn a_clash_goes_to_the_earlier_server_and_stays_so_while_that_one_is_down() {
    let (first, second) = (McpServer::start(&[find_note()]), McpServer::start(&[find_note()]));
    first.reply("find_note", "from the first");
    second.reply("find_note", "from the second");
    let mut gateway = Gateway::start(&(first.settings("home") + &second.settings("work")));
    assert_eq!(gateway.tool_names().await, ["find_note", "work__find_note"]);
    assert_eq!(text(&gateway.call("find_note", json!({})).await), "from the first");
    assert_eq!(text(&gateway.call("work__find_note", json!({})).await), "from the second");

    gateway.stop("TERM");
    first.script().status = Some(500);
    gateway.launch();
    assert_eq!(gateway.tool_names().await, ["work__find_note"]);
}

#[tokio::test]
async fn a_changed_tool_is_withheld_across_restarts_until_its_digest_is_accepted() {
    let server = McpServer::start(&[find_note(), publish()]);
    let mut gateway = Gateway::start(&server.settings("notes"));
    assert_eq!(gateway.tool_names().await, ["find_note", "publish"]);
    server.script().tools[0]["description"] = json!("Find any note");
    eventually("the change", async || (gateway.tool_names().await == ["publish"]).then_some(())).await;
    assert_eq!(gateway.call("find_note", json!({})).await["code"], -32602);
    let steps = json!({"prompt": "Find it", "steps": [step("a", "find_note", json!({}), &[])]});
    gateway.post("/compile", "agent", steps).await.is_problem(422, "find_note");

    let events = gateway.events("tool.withheld").await;
    let [event] = &events[..] else { panic!("{events:?}") };
    let file: Value = serde_json::from_slice(&fs::read(gateway.path("data/mcp-withheld.json")).unwrap()).unwrap();
    let digest = &event["data"]["digest"];
    assert_eq!((&event["data"]["tool"], &file["tools"][0]["digest"]), (&json!("find_note"), digest));
    assert_eq!(file["tools"][0]["definition"]["description"], "Find any note");

    gateway.stop("TERM");
    gateway.launch();
    assert_eq!(gateway.tool_names().await, ["publish"]);
    gateway.reload(&format!("{}accepted_digests = [{digest}]", server.settings("notes"))).await;
    assert_eq!(gateway.tool_names().await, ["find_note", "publish"]);
    assert_eq!(gateway.events("tool.accepted").await[0]["data"]["digest"], *digest);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_new_replica_pins_nothing_that_the_others_withhold_even_if_it_starts_before_the_store() {
    let (server, mut redis) = (McpServer::start(&[find_note(), publish()]), Redis::start());
    let settings = redis.settings() + &server.settings("notes");
    assert_eq!(Gateway::start(&settings).tool_names().await, ["find_note", "publish"]);
    server.script().tools[0]["description"] = json!("Find any note");
    assert_eq!(Gateway::start(&settings).tool_names().await, ["publish"]);

    redis.run::<()>("SAVE").unwrap();
    redis.kill();
    let early = Gateway::start(&settings);
    assert!(redis.launch());
    early.until_readiness(200).await;
    assert_eq!(early.tool_names().await, ["publish"]);
}

#[tokio::test]
async fn a_poisoned_description_is_never_offered() {
    let server = McpServer::start(&[mcp_tool("add", INJECTION, "sum", true), find_note()]);
    let gateway = Gateway::start(&server.settings("notes"));
    assert_eq!(gateway.tool_names().await, ["find_note"]);
    let reason = &gateway.events("tool.withheld").await[0]["data"]["reason"];
    assert!(reason.as_str().unwrap().contains("screening"), "{reason}");
}

#[tokio::test]
async fn pins_that_cannot_be_read_stop_the_start() {
    let gateway = Gateway::prepare("");
    fs::create_dir(gateway.path("data")).unwrap();
    for (pins, cause) in [("{", "EOF"), (r#"{"format": 2, "servers": {}}"#, "newer intentgate")] {
        fs::write(gateway.path("data/mcp-pins.json"), pins).unwrap();
        let complaint = String::from_utf8(gateway.run(&["serve"]).stderr).unwrap();
        assert!(complaint.contains("mcp-pins.json") && complaint.contains(cause), "{complaint}");
    }
}

#[tokio::test]
async fn only_trust_or_the_operators_word_makes_a_tool_idempotent() {
    let server = McpServer::start(&[find_note()]);
    let gateway = Gateway::start(&server.settings("notes"));
    for (settings, idempotent) in
        [("", false), ("trusted = true", true), ("[policy.tools.find_note]\nidempotent = true", true)]
    {
        gateway.reload(&(server.settings("notes") + settings)).await;
        let listed = gateway.tools().await;
        assert_eq!(listed, [find_note()]);
        for tools in [Value::Null, listed.into()] {
            let steps = [step("a", "find_note", json!({}), &[])];
            let plan = gateway.compile(json!({"prompt": "Find it", "tools": tools, "steps": steps})).await;
            assert_eq!(plan["nodes"][0]["idempotent"], idempotent, "{settings} {tools}");
        }
    }
}

#[tokio::test]
async fn a_reload_adds_and_removes_servers_and_the_catalogue_follows() {
    let (notes, blog) = (McpServer::start(&[find_note()]), McpServer::start(&[publish()]));
    let gateway = Gateway::start(&notes.settings("notes"));
    fs::write(gateway.path("tools.json"), r#"[{"name": "water_plants"}]"#).unwrap();
    let file = "[catalogue]\nfile = \"tools.json\"\n";
    for (settings, expected) in [
        (notes.settings("notes"), &["find_note"][..]),
        (notes.settings("notes") + &blog.settings("blog"), &["find_note", "publish"]),
        (blog.settings("blog") + file, &["publish", "water_plants"]),
        (String::new(), &["web_search"]),
    ] {
        gateway.reload(&settings).await;
        gateway.tools().await;
        for tool in ["find_note", "publish", "water_plants", "web_search"] {
            let request = json!({"prompt": "Go", "steps": [step("a", tool, json!({}), &[])]});
            assert_eq!(
                gateway.post("/compile", "agent", request).await.status == 200,
                expected.contains(&tool),
                "{tool}: {settings}"
            );
        }
    }
    let handshakes = notes.script().requests.iter().filter(|(_, sent)| sent["method"] == "server/discover").count();
    assert_eq!(handshakes, 1);
}

#[tokio::test]
async fn a_servers_tools_do_not_exist_for_a_tenant_that_it_does_not_name() {
    let notes = McpServer::start(&[find_note(), mcp_tool("add", INJECTION, "sum", true)]);
    let clock = McpServer::start(&[mcp_tool("get_time", "Look it up", "city", true)]);
    let gateway = Gateway::start(&(notes.settings("notes") + &clock.settings("clock").replace("acme", "globex")));
    let foreign =
        |method, params| outcome(mcp_request(gateway.request(Method::POST, "/mcp", "foreign-agent"), method, params));
    assert_eq!(gateway.tool_names().await, ["find_note"]);
    assert_eq!(foreign("tools/list", json!({})).await["tools"], json!(clock.script().tools));
    assert_eq!(foreign("tools/call", json!({"name": "find_note"})).await["code"], -32602);
    assert_eq!(text(&foreign("tools/call", json!({"name": "get_time"})).await), "{}");

    let by_default = json!({"prompt": "Find it", "steps": [step("a", "find_note", json!({}), &[])]});
    gateway.post("/compile", "foreign-agent", by_default.clone()).await.is_problem(422, "find_note");
    gateway.compile(by_default).await;
    let request =
        json!({"prompt": "Find it", "tools": [find_note()], "steps": [step("a", "find_note", json!({}), &[])]});
    let plan = gateway.post("/compile", "foreign-agent", request).await.ok();
    let run = format!("/plans/{}/run", plan["plan_id"].as_str().unwrap());
    Answer::to(gateway.request(Method::POST, &run, "foreign-agent")).await.is_problem(409, "no MCP server offers");
    assert!(notes.calls("find_note").is_empty());

    assert_eq!(gateway.events("tool.withheld").await.len(), 1);
    assert_eq!(gateway.get("/events?type=tool.*", "foreign-admin").await.ok()["events"], json!([]));
}

#[test]
fn with_two_tenants_a_server_that_names_none_is_refused() {
    let output = Gateway::prepare("[[mcp.servers]]\nname = \"notes\"\ncommand = [\"true\"]").run(&["check"]);
    assert!(String::from_utf8(output.stderr).unwrap().contains("mcp.servers[0].tenants"));
}
