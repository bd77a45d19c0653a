//! What the model proxy adds to a stream, beside LiteLLM's proxy if `LITELLM` names its program.

use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::SETTINGS;
use crate::harness::{Gateway, ModelServer, UPSTREAM_KEY, bearer, chunk, eventually, tool_call};
use crate::memory::resident_mb;
use crate::samples::median;

const HISTORY_BYTES: usize = 100_000;
const CONVERSATIONS: usize = 10;
const STEPS: usize = 30;
const STREAMS: usize = 1000;

struct Peer(Child);

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub async fn measure() {
    let model = ModelServer::start().await;
    let mut gateway = Gateway::prepare(&(model.settings() + SETTINGS));
    gateway.environment.push(("MODEL_KEY".into(), UPSTREAM_KEY.into()));
    gateway.launch();
    let mut routes = vec![("no proxy", model.url.clone()), ("intentgate", format!("{}/v1", gateway.url))];
    let peer = start_litellm(&gateway, &model).await;
    routes.extend(peer.iter().map(|(_, url)| ("LiteLLM", url.clone())));

    let mut times = vec![[Vec::new(), Vec::new()]; routes.len()];
    for conversation in 0..CONVERSATIONS {
        for ((_, url), times) in routes.iter().zip(&mut times) {
            let mut request = long_history(conversation);
            // The first request brings a history that is new. Each later one adds a call and its output.
            for step in 0..=STEPS {
                let taken = exchange(&gateway.client, url, &model, &mut request).await;
                times.iter_mut().zip(taken).filter(|_| step > 0).for_each(|(times, time)| times.push(time));
            }
        }
    }
    let medians = Vec::from_iter(times.into_iter().map(|pair| pair.map(|times| median(&times))));
    for ((name, _), [first, call]) in routes.iter().zip(&medians) {
        let added = [first - medians[0][0], call - medians[0][1]];
        println!("{name:12} first byte {first:.2} ms (+{:.2}), tool call {call:.2} ms (+{:.2})", added[0], added[1]);
    }

    let (before, mut open) = (resident_mb(&gateway), Vec::new());
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    for number in 0..STREAMS {
        model.will_stream(&[chunk(json!({"content": "Well,"}), None)], true);
        let request =
            json!({"stream": true, "messages": [{"role": "user", "content": format!("Tell me story {number}")}]});
        let sending = gateway.request(reqwest::Method::POST, "/v1/chat/completions", "agent").json(&request).send();
        open.push(sending.await.unwrap());
    }
    println!("{} open streams: from {before} MB to {} MB", open.len(), resident_mb(&gateway));
}

/// The milliseconds to the first text, and to the whole call.
async fn exchange(client: &reqwest::Client, url: &str, model: &ModelServer, request: &mut Value) -> [f64; 2] {
    let mut call = tool_call("get_ticket", json!({"id": rand::random::<u16>()}));
    call["index"] = 0.into();
    let (text, end) = (json!({"role": "assistant", "content": "Looking."}), chunk(json!({}), Some("tool_calls")));
    model.will_stream(&[chunk(text, None), chunk(json!({"tool_calls": [call]}), None), end, "[DONE]".into()], false);
    let sending = client.post(format!("{url}/chat/completions")).bearer_auth(bearer("agent")).json(request);
    let (started, mut got, mut times) = (Instant::now(), String::new(), [None, None]);
    let mut response = sending.send().await.unwrap();
    while let Some(piece) = response.chunk().await.unwrap() {
        got += str::from_utf8(&piece).unwrap();
        for (time, _) in times.iter_mut().zip(["Looking.", ":\"tool_calls\""]).filter(|(_, sign)| got.contains(sign)) {
            time.get_or_insert_with(|| started.elapsed().as_secs_f64() * 1e3);
        }
    }
    add_step(request, call, "Closed.");
    times.map(|time| time.expect(&got))
}

fn long_history(number: usize) -> Value {
    let parameters = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
    let tool = json!({"type": "function", "function": {"name": "get_ticket", "parameters": parameters}});
    let turn = json!({"role": "user", "content": format!("Go through the tickets of week {number}")});
    let mut request = json!({"model": "m", "stream": true, "tools": [tool], "messages": [turn]});
    while request.to_string().len() < HISTORY_BYTES {
        let output = "The printer on the \"third\" floor jams when it is fed heavy paper.\n".repeat(30);
        add_step(&mut request, tool_call("get_ticket", json!({"id": 1})), &output);
    }
    request
}

fn add_step(request: &mut Value, call: Value, output: &str) {
    let output = json!({"role": "tool", "tool_call_id": call["id"], "content": output});
    let answer = json!({"role": "assistant", "content": "Looking.", "tool_calls": [call]});
    request["messages"].as_array_mut().unwrap().extend([answer, output]);
}

async fn start_litellm(gateway: &Gateway, model: &ModelServer) -> Option<(Peer, String)> {
    let program = std::env::var_os("LITELLM")?;
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = json!({"model": "openai/m", "api_base": model.url, "api_key": UPSTREAM_KEY});
    let config = json!({"model_list": [{"model_name": "m", "litellm_params": settings}], "general_settings": {"master_key": bearer("agent")}});
    std::fs::write(gateway.path("litellm.yaml"), config.to_string()).unwrap();
    let mut command = Command::new(program);
    command
        .args(["--host", "127.0.0.1", "--port", &port.to_string(), "--telemetry", "False", "--config"])
        .arg(gateway.path("litellm.yaml"));
    command.env("LITELLM_LOCAL_MODEL_COST_MAP", "True").stdout(Stdio::null()).stderr(Stdio::null());
    let (peer, url) = (Peer(command.spawn().unwrap()), format!("http://127.0.0.1:{port}"));
    eventually("LiteLLM's start", async || gateway.client.get(format!("{url}/health/liveliness")).send().await.ok())
        .await;
    Some((peer, url + "/v1"))
}
