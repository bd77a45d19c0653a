//! What the MCP proxy adds to a call, and how long the runner takes over a plan of two stages. All on loopback.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    reason = "a benchmark that cannot run should stop"
)]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/gateway/harness/mod.rs"]
mod harness;

use std::time::Duration;

use divan::Bencher;
use harness::{Answer, Gateway, McpServer, mcp_request, mcp_tool};
use reqwest::{Method, RequestBuilder};
use serde_json::json;
use tokio::runtime::Runtime;

const CALLS: u32 = 1000;
const RUNS: u32 = 11;
const TOOL_LATENCY: Duration = Duration::from_millis(100);
const STOCK_PROMPT: &str = "fetch stock prices for AAPL, MSFT, and NVDA, then read the latest SEC filing for each";

fn main() {
    divan::main();
}

#[divan::bench(sample_size = 1, sample_count = CALLS)]
fn call_direct(bencher: Bencher) {
    let (runtime, server, gateway) = start(Duration::ZERO);
    bencher.bench_local(|| runtime.block_on(call(gateway.client.post(&server.url))));
}

#[divan::bench(sample_size = 1, sample_count = CALLS)]
fn call_through_the_gateway(bencher: Bencher) {
    let (runtime, _server, gateway) = start(Duration::ZERO);
    bencher.bench_local(|| runtime.block_on(call(gateway.request(Method::POST, "/mcp", "agent"))));
}

#[divan::bench(sample_size = 1, sample_count = RUNS)]
fn slow_call_direct(bencher: Bencher) {
    let (runtime, server, gateway) = start(TOOL_LATENCY);
    bencher.bench_local(|| runtime.block_on(call(gateway.client.post(&server.url))));
}

#[divan::bench(sample_size = 1, sample_count = RUNS)]
fn slow_calls_six_in_two_stages(bencher: Bencher) {
    let (runtime, _server, gateway) = start(TOOL_LATENCY);
    bencher.with_inputs(|| runtime.block_on(stock_plan(&gateway))).bench_local_values(|run| {
        let report = runtime.block_on(Answer::to(run)).ok();
        assert!(report["status"] == "completed" && report["outputs"].as_object().unwrap().len() == 6, "{report}");
    });
}

fn start(latency: Duration) -> (Runtime, McpServer, Gateway) {
    let mut tools = [
        mcp_tool("get_stock_price", "Get the price of a stock", "ticker", true),
        mcp_tool("read_sec_filing", "Read a company's latest SEC filing", "ticker", true),
    ];
    tools.iter_mut().for_each(|tool| tool["inputSchema"]["required"] = json!(["ticker"]));
    let server = McpServer::start(&tools);
    let gateway = Gateway::start(&(server.settings("market") + "[limits]\nrequests_per_second = 0\n"));
    server.script().latency = latency;
    (tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(), server, gateway)
}

async fn call(request: RequestBuilder) {
    let params = json!({"name": "get_stock_price", "arguments": {"ticker": "AAPL"}});
    let answer = Answer::to(mcp_request(request, "tools/call", params)).await.ok();
    assert_eq!(answer["result"]["content"][0]["text"], r#"{"ticker":"AAPL"}"#, "{answer}");
}

/// The request that runs a new plan.
async fn stock_plan(gateway: &Gateway) -> RequestBuilder {
    // Proposed steps keep the plan the same from release to release, since it is the runner that is measured.
    let steps = ["AAPL", "MSFT", "NVDA"].map(|ticker| {
        let (price, filing, parameters) = (format!("price_{ticker}"), format!("filing_{ticker}"), json!({"ticker": ticker}));
        [
            json!({"node_id": price, "tool_name": "get_stock_price", "parameters": parameters}),
            json!({"node_id": filing, "tool_name": "read_sec_filing", "parameters": parameters, "dependencies": [price]}),
        ]
    });
    let plan = gateway.compile(json!({"prompt": STOCK_PROMPT, "steps": steps.concat()})).await;
    gateway.request(Method::POST, &format!("/plans/{}/run", plan["plan_id"].as_str().unwrap()), "agent")
}
