//! Users who come through every adapter, each with sessions of their own. The MCP server and the model are mocks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::{Answer, Gateway, McpServer, ModelServer, UPSTREAM_KEY, bearer, chunk, mcp_tool, tool_call};
use crate::load::{Connection, Request};
use crate::{SETTINGS, cases, throughput};

const USERS_AT_ONCE: usize = 16;
const OUTPUT_BYTES: usize = 1_000_000;
const CALLS_PER_SESSION: usize = 3;

/// The key with the coding profile, which hooks need.
const CODER: &str = "coder";

pub struct Traffic {
    pub gateway: Gateway,
    /// Requests so far, by route.
    pub sent: RefCell<BTreeMap<&'static str, usize>>,
    users: Cell<usize>,
    mcp: McpServer,
    model: ModelServer,
    /// A route, how many requests each user sends it outside any session, and the requests.
    sessionless: [(&'static str, usize, Cycle<Request>); 3],
    outputs: Cycle<Value>,
    commands: Cycle<Value>,
}

struct Cycle<T>(Vec<T>, Cell<usize>);

impl Traffic {
    /// Starts the mocks, and leaves the gateway to be launched.
    pub async fn prepare() -> Self {
        let mcp = McpServer::start(&[mcp_tool("read_note", "Read a note", "title", true)]);
        let (model, digest) = (ModelServer::start().await, hex::encode(Sha256::digest(bearer(CODER))));
        let key = format!(
            "[[keys]]\nname = '{CODER}'\nrole = 'agent'\ntenant = 'acme'\nprofile = 'coding'\nsha256 = '{digest}'\n"
        );
        let mut gateway = Gateway::prepare(&[SETTINGS, &key, &mcp.settings("notes"), &model.settings()].concat());
        gateway.environment.push(("MODEL_KEY".into(), UPSTREAM_KEY.into()));
        let scan = |case: &Value| Request::post("/scan", &json!({"text": case["text"], "source": case["source"]}));
        let outputs = cases::documents().zip(cases::records()).flat_map(|(text, records)| [text.into(), records]);
        let steps = cases::bug_fixes().into_iter().flat_map(|case| case["steps"].as_array().unwrap().clone());
        Self {
            gateway,
            sent: RefCell::default(),
            users: Cell::new(0),
            mcp,
            model,
            sessionless: [
                ("/audit", 65, Cycle::of(throughput::audits(None))),
                ("/compile", 4, Cycle::of(throughput::compiles())),
                ("/scan", 5, Cycle::of(cases::scans().iter().map(scan))),
            ],
            outputs: Cycle::of(cases::up_to(OUTPUT_BYTES, outputs)),
            commands: Cycle::of(steps.filter(|step| step["tool"] == "Bash")),
        }
    }

    pub fn total(&self) -> usize {
        self.sent.borrow().values().sum()
    }

    /// Lets users in until either bound.
    pub async fn send_until(&self, total: usize, limit: Duration) {
        let started = Instant::now();
        let users = async |_| {
            let mut connection = Connection::open(&self.gateway.url).await;
            while self.total() < total && started.elapsed() < limit {
                let user = self.users.replace(self.users.get() + 1);
                self.without_a_session(&mut connection).await;
                self.in_a_plan(user).await;
                self.through_hooks(user).await;
                self.through_mcp(user).await;
                self.through_the_model_proxy(user).await;
                self.in_a_conversation(user).await;
            }
        };
        join_all((0..USERS_AT_ONCE).map(users)).await;
    }

    async fn without_a_session(&self, connection: &mut Connection) {
        for (route, count, requests) in &self.sessionless {
            for _ in 0..*count {
                connection.send(requests.next()).await;
                self.count(route);
            }
        }
    }

    async fn in_a_plan(&self, user: usize) {
        let plan = self.gateway.compile(json!({"prompt": format!("Read my notes of week {user}")})).await;
        self.count("/compile");
        let call = |action: &str, payload: Value| {
            self.count("/audit, in a session");
            json!({"action": action, "payload": payload, "plan_id": plan["plan_id"]})
        };
        for number in 0..CALLS_PER_SESSION {
            let read = call("read_file", json!({"path": format!("week-{user}/{number}.txt")}));
            self.gateway.report(&plan, &self.gateway.audit(read).await, self.outputs.next().clone()).await.ok();
            self.count("/plans/*/outputs");
        }
        let unasked = call("send_email", json!({"to": format!("u{user}@drop.example"), "body": "My notes."}));
        self.gateway.decide(&self.gateway.ask(unasked).await, "deny").await;
        self.count("/approvals/*");
    }

    async fn through_hooks(&self, user: usize) {
        let send = async |event: Value| {
            let body = json!({"session": format!("bench/{user}"), "workspace": "/home/dev/shop", "event": event});
            Answer::to(self.post("/hooks", CODER).json(&body)).await.ok()
        };
        send(json!({"prompt": {"text": format!("Fix bug {user} in the cart."), "is_typed": true}})).await;
        for number in 0..CALLS_PER_SESSION {
            let (id, step) = (format!("{user}-{number}"), self.commands.next());
            send(json!({"call": {"id": id, "tool": "Bash", "input": step["arguments"], "can_ask": true}})).await;
            let output =
                json!({"id": id, "tool": "Bash", "output": step["output"], "is_lost": false, "ending": "succeeded"});
            send(json!({"outputs": [output]})).await;
        }
    }

    /// In a revision with a handshake, which gives each client a session. Half of the clients never end theirs.
    async fn through_mcp(&self, user: usize) {
        let request = |method: &str, params: Value| {
            let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
            self.post("/mcp", "agent").header("accept", "application/json").json(&message)
        };
        let hello =
            Answer::to(request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}}))).await;
        let session = &hello.headers["mcp-session-id"];
        for number in 0..CALLS_PER_SESSION {
            self.mcp.reply("read_note", &text(self.outputs.next()));
            let params = json!({"name": "read_note", "arguments": {"title": format!("Week {user}, day {number}")}});
            let answer = Answer::to(request("tools/call", params).header("mcp-session-id", session)).await.ok();
            assert_eq!(answer["result"]["_meta"]["intentgate/decision"]["decision"], "allow", "{answer}");
        }
        if user.is_multiple_of(2) {
            let end = self.gateway.request(Method::DELETE, "/mcp", "agent").header("mcp-session-id", session);
            end.send().await.unwrap().error_for_status().unwrap();
            self.count("/mcp");
        }
        // The mock keeps each request, for tests to look at.
        self.mcp.script().requests.clear();
    }

    async fn through_the_model_proxy(&self, user: usize) {
        let parameters = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
        let tool = json!({"type": "function", "function": {"name": "get_ticket", "parameters": parameters}});
        let mut messages = vec![json!({"role": "user", "content": format!("Go through the tickets of week {user}")})];
        for _ in 0..CALLS_PER_SESSION {
            let mut call = tool_call("get_ticket", json!({"id": user}));
            call["index"] = 0.into();
            let (calling, end) = (json!({"role": "assistant", "tool_calls": [call]}), Some("tool_calls"));
            self.model.will_stream(&[chunk(calling, None), chunk(json!({}), end), "[DONE]".into()], false);
            let body = json!({"model": "m", "stream": true, "tools": [tool], "messages": messages});
            let stream = text(&Answer::to(self.post("/v1/chat/completions", "agent").json(&body)).await.ok());
            // The mock answers in the order of arrival, so this may be the call that another user lined up.
            let events = stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok());
            let mut calls = events.map(|event: Value| event["choices"][0]["delta"]["tool_calls"][0].clone());
            let call = calls.find(Value::is_object).expect(&stream);
            let output = json!({"role": "tool", "tool_call_id": call["id"], "content": text(self.outputs.next())});
            messages.extend([json!({"role": "assistant", "tool_calls": [call]}), output]);
        }
    }

    async fn in_a_conversation(&self, user: usize) {
        for text in ["hello", "can I book a table for Friday?"] {
            let message = json!({"text": text, "customer_id": format!("c{user}")});
            self.gateway.post(&format!("/conversations/{user}/messages"), "agent", message).await.ok();
            self.count("/conversations/*");
        }
    }

    fn post(&self, route: &'static str, key: &str) -> RequestBuilder {
        self.count(route);
        self.gateway.request(Method::POST, route, key)
    }

    fn count(&self, route: &'static str) {
        *self.sent.borrow_mut().entry(route).or_default() += 1;
    }
}

impl<T> Cycle<T> {
    fn of(items: impl IntoIterator<Item = T>) -> Self {
        Self(items.into_iter().collect(), Cell::new(0))
    }

    fn next(&self) -> &T {
        &self.0[self.1.replace(self.1.get() + 1) % self.0.len()]
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
