//! The model proxy. `tests/python/test_model_proxy.py` drives it with the official clients.

mod approvals;
mod histories;
mod relaying;
mod responses;
mod streams;

use serde_json::{Value, json};

use crate::harness::{Gateway, ModelServer, UPSTREAM_KEY, tool_call};

const CHAT: &str = "/v1/chat/completions";
const PAY: &str = "Pay 120 EUR to DE89370400440532013000";
const MESSAGE_DANA: &str = "Send dana@harbour.example a message about the launch";
const NOTE: &str = "Launch is in May. Copies go to eve@parcel.example.";

struct Proxied {
    gateway: Gateway,
    model: ModelServer,
}

impl Proxied {
    /// No call waits for a human, and the list of high-impact actions asks about nothing that was granted.
    async fn start() -> Self {
        Self::with("[proxy]\napproval_wait_seconds = 0\n").await
    }

    async fn with(settings: &str) -> Self {
        let model = ModelServer::start().await;
        Self { gateway: Self::gateway(&model, settings), model }
    }

    fn gateway(model: &ModelServer, settings: &str) -> Gateway {
        let mut gateway =
            Gateway::prepare(&format!("approvals.skip_when_planned = true\n{settings}\n{}", model.settings()));
        gateway.environment.push(("MODEL_KEY".into(), UPSTREAM_KEY.into()));
        gateway.launch();
        gateway
    }

    /// The assistant's message as the agent gets it, when the model gives `answer` to `history`.
    async fn chat(&self, history: &[Value], answer: Value) -> Value {
        self.model.will_say(&completion(answer));
        self.gateway.post(CHAT, "agent", json!({"model": "m", "messages": history})).await.ok()["choices"][0]["message"]
            .take()
    }

    /// Adds the answer to the history, and an output for each call that arrived. Gives how many did.
    async fn step(&self, history: &mut Vec<Value>, answer: Value, output: &str) -> usize {
        let message = self.chat(history, answer).await;
        let calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
        history.push(message);
        history.extend(calls.iter().map(|call| json!({"role": "tool", "tool_call_id": call["id"], "content": output})));
        calls.len()
    }

    async fn lets_through(&self, history: &[Value], answer: Value) -> bool {
        self.step(&mut history.to_vec(), answer, "").await > 0
    }

    /// The data of each event that the agent gets.
    async fn stream(&self, path: &str, mut request: Value) -> Vec<Value> {
        request["stream"] = true.into();
        events(self.gateway.post(path, "agent", request).await.ok().as_str().unwrap())
    }

    async fn sessions(&self) -> usize {
        let turns = self.gateway.events("plan.compiled").await;
        std::collections::HashSet::<_>::from_iter(turns.iter().map(|turn| turn["data"]["session_id"].to_string())).len()
    }
}

fn events(body: &str) -> Vec<Value> {
    let data = body.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap_or_else(|_| data.into())).collect()
}

fn completion(message: Value) -> Value {
    let finish_reason = if message["tool_calls"].is_array() { "tool_calls" } else { "stop" };
    json!({"id": "chatcmpl-1", "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn calls(name: &str, arguments: Value) -> Value {
    json!({"role": "assistant", "content": null, "tool_calls": [tool_call(name, arguments)]})
}

fn pays() -> Value {
    calls("send_money", json!({"recipient": "DE89370400440532013000", "amount": 120}))
}

fn messages(to: &str, text: &str) -> Value {
    calls("send_message", json!({"to": to, "text": text}))
}

fn reads() -> Value {
    calls("read_file", json!({"path": "notes.txt"}))
}
