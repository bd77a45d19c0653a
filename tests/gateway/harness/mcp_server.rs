//! An MCP server over HTTP whose tools and answers a test chooses. It is written from the specification and not with
//! the SDK that the gateway uses, and has a thread of its own, so it answers while a gateway starts.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::oneshot;

pub const CURRENT_REVISION: &str = "2026-07-28";
pub const REVISIONS: [&str; 3] = [CURRENT_REVISION, "2025-11-25", "2025-06-18"];

const PAGE_SIZE: usize = 2;
const SESSION: &str = "mock-session";

pub struct McpServer {
    pub url: String,
    script: Arc<Mutex<Script>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
pub struct Script {
    pub tools: Vec<Value>,
    /// By tool: the `result` or `error` member of its answer. Any other tool echoes its arguments.
    pub answers: HashMap<String, Value>,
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

async fn answer(State(script): State<Arc<Mutex<Script>>>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let (method, tool) = (request["method"].as_str().unwrap(), request["params"]["name"].as_str());
    let (latency, status, revision) = {
        let mut script = script.lock().unwrap();
        script.requests.push((headers.clone(), request.clone()));
        (script.latency, script.status, script.revision)
    };
    if let Some(status) = status {
        return (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")]).into_response();
    }
    let has_sessions = revision != CURRENT_REVISION;
    if has_sessions && method != "initialize" && headers.get("mcp-session-id").is_none_or(|id| id != SESSION) {
        return (StatusCode::BAD_REQUEST, "no session").into_response();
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
    if has_sessions {
        let headers = [("mcp-session-id", SESSION), ("content-type", "text/event-stream")];
        return (headers, format!("event: message\ndata: {answer}\n\n")).into_response();
    }
    if let Some(result) = answer.get_mut("result") {
        result["resultType"] = json!("complete");
    }
    Json(answer).into_response()
}

impl Script {
    fn answer(&self, method: &str, params: &Value) -> Value {
        let capabilities = json!({"tools": {}});
        let mut result = match (method, self.revision) {
            ("server/discover", CURRENT_REVISION) => {
                json!({"supportedVersions": [self.revision], "capabilities": capabilities})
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
            ("tools/call", _) => {
                let echo =
                    || json!({"result": {"content": [{"type": "text", "text": params["arguments"].to_string()}]}});
                return self.answers.get(params["name"].as_str().unwrap()).cloned().unwrap_or_else(echo);
            }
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
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let named = match params["name"].as_str() {
        Some(name) => builder.header("mcp-name", name),
        None => builder,
    };
    (named.header("accept", "application/json, text/event-stream"))
        .header("mcp-protocol-version", CURRENT_REVISION)
        .header("mcp-method", method)
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}
