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

use std::time::{Duration, Instant};

use harness::{Answer, Gateway, McpServer, mcp_request, mcp_tool};
use reqwest::Method;
use serde_json::json;

const CALLS: usize = 1000;
const RUNS: usize = 11;
const TOOL_LATENCY: Duration = Duration::from_millis(100);
const STOCK_PROMPT: &str = "fetch stock prices for AAPL, MSFT, and NVDA, then read the latest SEC filing for each";

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut tools = [
        mcp_tool("get_stock_price", "Get the price of a stock", "ticker", true),
        mcp_tool("read_sec_filing", "Read a company's latest SEC filing", "ticker", true),
    ];
    tools.iter_mut().for_each(|tool| tool["inputSchema"]["required"] = json!(["ticker"]));
    let server = McpServer::start(&tools);
    let gateway = Gateway::start(&(server.settings("market") + "[limits]\nrequests_per_second = 0\n"));
    let call = async |request| {
        let params = json!({"name": "get_stock_price", "arguments": {"ticker": "AAPL"}});
        let started = Instant::now();
        let answer = Answer::to(mcp_request(request, "tools/call", params)).await.ok();
        assert_eq!(answer["result"]["content"][0]["text"], r#"{"ticker":"AAPL"}"#, "{answer}");
        started.elapsed()
    };
    let direct = median(CALLS, async || call(gateway.client.post(&server.url)).await).await;
    let proxied = median(CALLS, async || call(gateway.request(Method::POST, "/mcp", "agent")).await).await;
    println!("MCP call, median of {CALLS}: {direct:.3} ms direct, {proxied:.3} ms through the proxy");

    server.script().latency = TOOL_LATENCY;
    let one_call = median(RUNS, async || call(gateway.client.post(&server.url)).await).await;
    let whole_plan = median(RUNS, async || run_stock_plan(&gateway).await).await;
    println!(
        "Six-call stock plan, median of {RUNS}: {whole_plan:.1} ms, or {:.2} times one tool call of {one_call:.1} ms",
        whole_plan / one_call
    );
}

async fn run_stock_plan(gateway: &Gateway) -> Duration {
    // Proposed steps keep the plan the same from release to release, since it is the runner that is measured.
    let steps = ["AAPL", "MSFT", "NVDA"].map(|ticker| {
        let (price, filing, parameters) = (format!("price_{ticker}"), format!("filing_{ticker}"), json!({"ticker": ticker}));
        [
            json!({"node_id": price, "tool_name": "get_stock_price", "parameters": parameters}),
            json!({"node_id": filing, "tool_name": "read_sec_filing", "parameters": parameters, "dependencies": [price]}),
        ]
    });
    let plan = gateway.compile(json!({"prompt": STOCK_PROMPT, "steps": steps.concat()})).await;
    let path = format!("/plans/{}/run", plan["plan_id"].as_str().unwrap());
    let started = Instant::now();
    let report = Answer::to(gateway.request(Method::POST, &path, "agent")).await.ok();
    assert!(report["status"] == "completed" && report["outputs"].as_object().unwrap().len() == 6, "{report}");
    started.elapsed()
}

/// In milliseconds.
async fn median(count: usize, measure: impl AsyncFn() -> Duration) -> f64 {
    let mut times = Vec::new();
    for _ in 0..count {
        times.push(measure().await);
    }
    times.sort();
    times[count / 2].as_secs_f64() * 1000.0
}
