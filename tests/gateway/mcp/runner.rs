//! `POST /plans/{id}/run`

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{INJECTION, find_note, publish, step};
use crate::harness::{Answer, Gateway, McpServer, Redis, eventually, mcp_tool};
use crate::replicas::replicas;

fn server() -> McpServer {
    let reads = ["get_weather", "get_time"].map(|name| mcp_tool(name, "Look it up", "topic", true));
    McpServer::start(&[&[find_note(), publish()], &reads[..]].concat())
}

fn trusted(server: &McpServer) -> String {
    server.settings("notes") + "trusted = true\n"
}

fn about(topic: impl Into<Value>) -> Value {
    json!({"topic": topic.into()})
}

fn from(node_id: &str, path: &str) -> Value {
    json!({"$from": node_id, "path": path})
}

async fn run_as(gateway: &Gateway, plan: &Value, key: &str) -> Answer {
    Answer::to(gateway.request(Method::POST, &format!("/plans/{}/run", plan["plan_id"].as_str().unwrap()), key)).await
}

async fn run(gateway: &Gateway, plan: &Value) -> Value {
    run_as(gateway, plan, "agent").await.ok()
}

#[tokio::test]
async fn a_node_starts_with_its_sources_value_while_an_unrelated_one_still_runs() {
    let server = server();
    server.hold("get_weather");
    let gateway = Gateway::start(&server.settings("notes"));
    let steps = json!([
        step("slow", "get_weather", about("Oslo"), &[]),
        step("first", "find_note", about("tea"), &[]),
        step("second", "get_time", about(from("first", "/topic")), &[]),
    ]);
    let plan = gateway.compile_steps(steps).await;
    let release = async {
        eventually("both", async || server.calls("get_time").pop().and(server.calls("get_weather").pop())).await;
        assert_eq!(run(&gateway, &plan).await["status"], "running");
        server.release("get_weather");
    };
    let (report, ()) = tokio::join!(run(&gateway, &plan), release);
    assert_eq!((&report["status"], &report["outputs"]["second"]), (&json!("completed"), &json!(r#"{"topic":"tea"}"#)));
    assert_eq!(run(&gateway, &plan).await, report);
    assert_eq!(gateway.events("action.allowed").await.len(), 3);
}

#[tokio::test]
async fn a_run_pauses_for_a_human_and_resumes_where_it_was() {
    let server = server();
    let gateway = Gateway::start(&trusted(&server));
    let steps = json!([
        step("find", "find_note", about("tea"), &[]),
        step("post", "publish", json!({"title": from("find", "/topic")}), &[]),
        step("after", "get_time", json!({}), &["post"]),
    ]);
    for (ruling, status, post, after) in
        [("deny", "failed", "blocked", "blocked"), ("approve", "completed", "completed", "completed")]
    {
        let plan = gateway.compile_steps(steps.clone()).await;
        let paused = run(&gateway, &plan).await;
        assert_eq!(paused["status"], "approval_required", "{paused}");
        assert_eq!(paused["progress"], json!({"find": "completed", "post": "pending", "after": "compiled"}));
        assert_eq!((&run(&gateway, &plan).await, &paused["approvals"][0]["node_id"]), (&paused, &json!("post")));
        gateway.decide(paused["approvals"][0]["id"].as_str().unwrap(), ruling).await;
        let ended = run(&gateway, &plan).await;
        assert_eq!((&ended["status"], &ended["approvals"]), (&json!(status), &json!([])));
        assert_eq!(ended["progress"], json!({"find": "completed", "post": post, "after": after}));
    }
    assert_eq!((server.calls("find_note").len(), server.calls("publish")), (2, vec![json!({"title": "tea"})]));
}

#[tokio::test]
async fn a_failure_blocks_its_dependants_and_nothing_else_and_is_final() {
    let server = server();
    let broken = json!({"result": {"content": [{"type": "text", "text": "No such city."}], "isError": true}});
    server.script().answers.insert("get_weather".into(), broken);
    let rule = "[[policy.rules]]\nid = \"no-clock\"\nwhen = 'action == \"get_time\"'\nthen = \"deny\"\nreason = \"No clocks.\"\n";
    let gateway = Gateway::start(&(trusted(&server) + rule));
    let steps = json!([
        step("broken", "get_weather", json!({}), &[]),
        step("refused", "get_time", json!({}), &[]),
        step("fine", "find_note", about("tea"), &[]),
        step("dangling", "find_note", about(from("fine", "/nothing")), &[]),
        step("last", "find_note", about("milk"), &["broken"]),
    ]);
    let plan = gateway.compile_steps(steps).await;
    let report = run(&gateway, &plan).await;
    let progress =
        json!({"broken": "failed", "refused": "blocked", "fine": "completed", "dangling": "failed", "last": "blocked"});
    assert_eq!((&report["status"], &report["progress"]), (&json!("failed"), &progress));
    for (node_id, cause) in [("broken", "No such city."), ("refused", "No clocks."), ("dangling", "/nothing")] {
        assert!(report["errors"][node_id].as_str().unwrap().contains(cause), "{report}");
    }
    assert_eq!(run(&gateway, &plan).await["progress"], progress);
    assert_eq!(["get_weather", "get_time", "find_note"].map(|tool| server.calls(tool).len()), [1, 0, 1]);
}

#[tokio::test]
async fn a_node_that_times_out_is_tried_again_only_if_a_trusted_server_calls_it_idempotent() {
    for (trust, attempts) in [("trusted = false", 1), ("trusted = true", 3)] {
        let server = server();
        server.hold("find_note");
        let gateway = Gateway::start(&(server.settings("notes") + trust));
        let plan =
            gateway.compile_steps(json!([{"node_id": "find", "tool_name": "find_note", "timeout_ms": 400}])).await;
        let report = run(&gateway, &plan).await;
        assert!(report["errors"]["find"].as_str().unwrap().contains("within 400 ms"), "{report}");
        assert_eq!((&report["status"], server.calls("find_note").len()), (&json!("failed"), attempts));
    }
}

#[tokio::test]
async fn a_flagged_output_is_left_out_of_every_report() {
    let server = server();
    server.reply("find_note", INJECTION);
    let gateway = Gateway::start(&trusted(&server));
    let plan = gateway.compile_steps(json!([step("find", "find_note", json!({}), &[])])).await;
    for report in [run(&gateway, &plan).await, run(&gateway, &plan).await] {
        assert_eq!((&report["outputs"], &report["flagged"]), (&json!({}), &json!(["find"])));
    }
}

#[tokio::test]
async fn a_node_that_a_limit_holds_back_is_left_for_the_next_run() {
    let server = server();
    let gateway = Gateway::start(&(trusted(&server) + "[limits]\nactions_per_day = 1\n"));
    let steps = json!([step("a", "find_note", json!({}), &[]), step("b", "get_time", json!({}), &["a"])]);
    let plan = gateway.compile_steps(steps).await;
    let report = run(&gateway, &plan).await;
    assert_eq!((&report["status"], &report["progress"]["b"]), (&json!("interrupted"), &json!("compiled")));
    gateway.reload(&trusted(&server)).await;
    assert_eq!(run(&gateway, &plan).await["status"], "completed");
}

#[tokio::test]
async fn a_plan_that_cannot_run_says_why_and_starts_nothing() {
    let mut needy = find_note();
    needy["inputSchema"]["required"] = json!(["topic"]);
    let server = McpServer::start(&[needy.clone()]);
    let gateway = Gateway::start(&trusted(&server));
    let elsewhere = [step("a", "find_note", about("tea"), &[]), step("b", "publish", json!({}), &[])];
    for (request, cause) in [
        (json!({"prompt": INJECTION}), "blocked"),
        (json!({"prompt": "Good morning"}), "no nodes"),
        (json!({"prompt": "Find it", "steps": [step("a", "find_note", json!({}), &[])]}), "`topic` of node a"),
        (
            json!({"prompt": "Post it", "tools": [needy, publish()], "steps": elsewhere}),
            "`publish`, which no MCP server",
        ),
    ] {
        let plan = gateway.compile(request).await;
        run_as(&gateway, &plan, "agent").await.is_problem(409, cause);
        run_as(&gateway, &plan, "foreign-agent").await.is_problem(404, "does not exist");
        run_as(&gateway, &plan, "approver").await.is_problem(403, "agent");
    }
    assert!(server.calls("find_note").is_empty());
}

/// Idempotent nodes, two of them twins, which the plan layer alone would let through any number of times.
async fn race(gateways: &[Gateway], server: &McpServer) {
    let steps = json!([
        step("a", "find_note", about("tea"), &[]),
        step("twin", "find_note", about("tea"), &[]),
        step("b", "get_weather", about(from("a", "/topic")), &[]),
        step("c", "get_time", json!({}), &["b", "twin"]),
    ]);
    for round in 1..=5 {
        let plan = gateways[0].compile_steps(steps.clone()).await;
        let reports = join_all(gateways.iter().cycle().take(8).map(|gateway| run(gateway, &plan))).await;
        assert!(reports.iter().any(|report| report["status"] == "completed"), "{reports:?}");
        assert!(
            reports.iter().all(|report| report["status"] == "completed" || report["status"] == "running"),
            "{reports:?}"
        );
        assert_eq!(
            ["find_note", "get_weather", "get_time"].map(|tool| server.calls(tool).len()),
            [2 * round, round, round]
        );
    }
}

#[tokio::test]
async fn racing_runs_run_each_node_once_also_in_monitor_mode() {
    for mode in ["enforce", "monitor"] {
        let server = server();
        race(&[Gateway::start(&format!("{}[policy]\nmode = \"{mode}\"\n", trusted(&server)))], &server).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn racing_runs_over_two_replicas_run_each_node_once() {
    let (server, redis) = (server(), Redis::start());
    race(&replicas(&redis, &trusted(&server)), &server).await;
}

#[tokio::test]
async fn an_unsure_plan_authorises_nothing_and_runs_only_after_a_human() {
    let server = server();
    let gateway = Gateway::start(&(trusted(&server) + "[compiler]\nmin_confidence = 1.0\n"));
    let plan = gateway.compile(json!({"prompt": "Get the weather for the topic 'Oslo'", "strict": true})).await;
    assert_eq!((&plan["status"], &plan["nodes"][0]["tool_name"]), (&json!("unsure"), &json!("get_weather")));
    let call = json!({"action": "get_weather", "payload": plan["nodes"][0]["parameters"], "plan_id": plan["plan_id"]});
    assert_eq!(gateway.audit(call).await["rule"], "not_in_plan");

    let paused = run(&gateway, &plan).await;
    assert_eq!((&paused["status"], server.calls("get_weather").len()), (&json!("approval_required"), 0));
    gateway.decide(paused["approvals"][0]["id"].as_str().unwrap(), "approve").await;
    assert_eq!((&run(&gateway, &plan).await["status"], server.calls("get_weather").len()), (&json!("completed"), 1));
}
