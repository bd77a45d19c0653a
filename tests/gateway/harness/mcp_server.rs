//! An MCP server over HTTP whose tools and answers a test chooses. It shares no code with the gateway, and has a
//! thread of its own, so it answers while a gateway starts.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::oneshot;

pub const CURRENT_REVISION: &str = "2026-07-28";
pub const REVISIONS: [&str; 3] = [CURRENT_REVISION, "2025-11-25", "2025-06-18"];

const PAGE_SIZE: usize = 2;

pub struct McpServer {
    pub url: String,
    script: Arc<Mutex<Script>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
pub struct Script {
    pub tools: Vec<Value>,
    /// By tool or method: the `result` or `error` member of its answer. Any other tool echoes its arguments, and a
    /// call that brings answers is echoed whole. The tool `fail` gets status 500.
    pub answers: HashMap<String, Value>,
    /// By tool: the bytes of its result.
    pub raw_results: HashMap<String, Vec<u8>>,
    /// Beside `tools`.
    pub capabilities: Vec<&'static str>,
    pub instructions: Option<String>,
    /// Add one to end the session, whose requests then get this status and text.
    pub ended_sessions: Vec<(u16, &'static str)>,
    pub last_body: Bytes,
    /// The tools and methods that give no answer while they are here.
    pub held: HashSet<String>,
    pub latency: Duration,
    /// Answers every request with this status, and a `location` on the same server.
    pub status: Option<u16>,
    pub pages_forever: bool,
    pub requests: Vec<(HeaderMap, Value)>,
    revision: &'static str,
}

impl McpServer {
    pub fn start(tools: &[Value]) -> Self {
        Self::speaking(CURRENT_REVISION, tools)
    }

    pub fn speaking(revision: &'static str, tools: &[Value]) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let script = Arc::new(Mutex::new(Script { revision, tools: tools.into(), ..Script::default() }));
        let router = Router::new().route("/{*path}", axum::routing::post(answer)).with_state(script.clone());
        let (stop, stopped) = oneshot::channel();
        let serve = async move {
            tokio::select! {
                _ = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).into_future() => {}
                _ = stopped => {}
            }
        };
        std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        Self { url, script, _stop: stop }
    }

    /// An `[[mcp.servers]]` table for acme, to which more settings can be appended.
    pub fn settings(&self, name: &str) -> String {
        format!("[[mcp.servers]]\nname = \"{name}\"\ntenants = [\"acme\"]\nurl = \"{}\"\n", self.url)
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    pub fn reply(&self, tool: &str, text: &str) {
        self.script().answers.insert(tool.into(), json!({"result": {"content": [{"type": "text", "text": text}]}}));
    }

    pub fn hold(&self, tool_or_method: &str) {
        self.script().held.insert(tool_or_method.into());
    }

    pub fn release(&self, tool_or_method: &str) {
        self.script().held.remove(tool_or_method);
    }

    /// The arguments of each call that has reached this tool.
    pub fn calls(&self, tool: &str) -> Vec<Value> {
        let script = self.script();
        let calls = script.requests.iter().map(|(_, request)| &request["params"]).filter(|call| call["name"] == tool);
        calls.map(|call| call["arguments"].clone()).collect()
    }
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, headers: HeaderMap, body: Bytes) -> Response {
    let request: Value = serde_json::from_slice(&body).unwrap();
    let (method, tool) = (request["method"].as_str().unwrap(), request["params"]["name"].as_str());
    let (latency, status, revision, session, refusal) = {
        let mut script = script.lock().unwrap();
        script.requests.push((headers.clone(), request.clone()));
        if tool.is_some() {
            script.last_body = body;
        }
        let refusal = script.ended_sessions.last().copied().unwrap_or((400, "no session"));
        (script.latency, script.status, script.revision, format!("session-{}", script.ended_sessions.len()), refusal)
    };
    if let Some(status) = status {
        return (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")]).into_response();
    }
    let has_sessions = revision != CURRENT_REVISION;
    if has_sessions && method != "initialize" && headers.get("mcp-session-id").is_none_or(|id| *id != session) {
        return (StatusCode::from_u16(refusal.0).unwrap(), refusal.1).into_response();
    }
    if tool == Some("fail") {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    }
    if request["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }
    while script.lock().unwrap().held.contains(tool.unwrap_or(method)) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    if tool.is_some() && !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let mut answer = script.lock().unwrap().answer(method, &request["params"]);
    (answer["jsonrpc"], answer["id"]) = (json!("2.0"), request["id"].clone());
    if let Some(result) = answer.get_mut("result").filter(|result| !has_sessions && result["resultType"].is_null()) {
        result["resultType"] = json!("complete");
    }
    let answer = match tool.and_then(|tool| script.lock().unwrap().raw_results.get(tool).cloned()) {
        Some(result) => {
            [format!(r#"{{"jsonrpc":"2.0","id":{},"result":"#, request["id"]).as_bytes(), &result, b"}"].concat()
        }
        None => answer.to_string().into(),
    };
    if has_sessions {
        let headers = [("mcp-session-id", session.as_str()), ("content-type", "text/event-stream")];
        return (headers, [b"event: message\ndata: ", &answer[..], b"\n\n"].concat()).into_response();
    }
    ([("content-type", "application/json")], answer).into_response()
}

impl Script {
    fn answer(&self, method: &str, params: &Value) -> Value {
        let capabilities: Value = self.capabilities.iter().chain(&["tools"]).map(|name| (*name, json!({}))).collect();
        let mut result = match (method, self.revision) {
            ("server/discover", CURRENT_REVISION) => {
                json!({"supportedVersions": [self.revision], "capabilities": capabilities, "instructions": self.instructions})
            }
            ("initialize", older) if older != CURRENT_REVISION => {
                json!({"protocolVersion": older, "capabilities": capabilities, "serverInfo": {"name": "mock", "version": "1"}})
            }
            ("tools/list", _) => {
                let start = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
                let mut page = json!({"tools": Vec::from_iter(self.tools.iter().skip(start).take(PAGE_SIZE))});
                if self.pages_forever || start + PAGE_SIZE < self.tools.len() {
                    page["nextCursor"] = (start + PAGE_SIZE).to_string().into();
                }
                page
            }
            ("tools/call", _) if !params["inputResponses"].is_null() => {
                json!({"content": [{"type": "text", "text": params.to_string()}]})
            }
            ("tools/call", _) => {
                let echo =
                    || json!({"result": {"content": [{"type": "text", "text": params["arguments"].to_string()}]}});
                return self.answers.get(params["name"].as_str().unwrap()).cloned().unwrap_or_else(echo);
            }
            _ if self.answers.contains_key(method) => return self.answers[method].clone(),
            _ => return json!({"error": {"code": -32601, "message": "no such method"}}),
        };
        if self.revision == CURRENT_REVISION {
            // A gateway that cached for as long as this allows would never see a change.
            (result["ttlMs"], result["cacheScope"]) = (json!(3_600_000), json!("public"));
        }
        json!({"result": result})
    }
}

/// A tool with one optional argument of text.
pub fn mcp_tool(name: &str, description: &str, argument: &str, read_only: bool) -> Value {
    let schema = json!({"type": "object", "properties": {argument: {"type": "string"}}});
    json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": read_only}})
}

/// A request in the current revision, which has no handshake.
pub fn mcp_request(builder: reqwest::RequestBuilder, method: &str, mut params: Value) -> reqwest::RequestBuilder {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = CURRENT_REVISION.into();
    let capabilities = &mut params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
    if capabilities.is_null() {
        *capabilities = json!({});
    }
    let named = match params["name"].as_str().or(params["uri"].as_str()) {
        Some(name) => builder.header("mcp-name", name),
        None => builder,
    };
    (named.header("accept", "application/json, text/event-stream"))
        .header("mcp-protocol-version", CURRENT_REVISION)
        .header("mcp-method", method)
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}
