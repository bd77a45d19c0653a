//! A client that shakes hands, and what it is told on its streams.

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::failures::child;
use super::{assert_fails, find_note, outcome};
use crate::harness::{Answer, Gateway, McpServer, REVISIONS, eventually, mcp_request};

pub(super) struct Session {
    id: String,
    key: &'static str,
}

/// The messages of an event stream.
pub(super) struct Stream(Response, String);

impl Session {
    pub async fn open(gateway: &Gateway, key: &'static str, capabilities: Value) -> Self {
        let hello = json!({"protocolVersion": REVISIONS[1], "capabilities": capabilities});
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
        Self { id: gateway.post("/mcp", key, request).await.headers["mcp-session-id"].to_str().unwrap().into(), key }
    }

    pub fn http(&self, gateway: &Gateway, method: Method) -> RequestBuilder {
        (gateway.request(method, "/mcp", self.key).header("mcp-session-id", &self.id))
            .header("accept", "application/json, text/event-stream")
    }

    pub fn request(&self, gateway: &Gateway, method: &str, params: Value) -> RequestBuilder {
        self.http(gateway, Method::POST).json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    pub async fn call(&self, gateway: &Gateway, name: &str, arguments: Value) -> Value {
        outcome(self.request(gateway, "tools/call", json!({"name": name, "arguments": arguments}))).await
    }

    pub async fn tell(&self, gateway: &Gateway, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        assert_eq!(Answer::to(self.http(gateway, Method::POST).json(&message)).await.status, 202);
    }
}

impl Stream {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(response, String::new())
    }

    /// Null at its end.
    pub async fn next(&mut self) -> Value {
        loop {
            if let Some((event, rest)) = self.1.clone().split_once("\n\n") {
                self.1 = rest.into();
                if let Some((_, data)) = event.split_once("data: ") {
                    return serde_json::from_str(data).unwrap();
                }
                continue;
            }
            let chunk = tokio::time::timeout(std::time::Duration::from_secs(60), self.0.chunk()).await.unwrap();
            let Some(chunk) = chunk.unwrap() else { return Value::Null };
            self.1 += str::from_utf8(&chunk).unwrap();
        }
    }
}

#[tokio::test]
async fn changes_reach_those_who_listen_for_them_in_any_revision_and_no_other_tenant() {
    let uri = json!({"uri": "note://tea"});
    for revision in ["older", "current"] {
        let mut gateway = Gateway::start(&child(revision));
        let session = Session::open(&gateway, "agent", json!({})).await;
        let foreign = Session::open(&gateway, "foreign-agent", json!({})).await;
        let mut older = Stream::of(session.http(&gateway, Method::GET)).await;
        let mut stranger = Stream::of(foreign.http(&gateway, Method::GET)).await;
        assert_eq!(outcome(session.request(&gateway, "resources/subscribe", uri.clone())).await, json!({}));
        assert_eq!(outcome(foreign.request(&gateway, "resources/subscribe", uri.clone())).await["code"], -32002);
        let listen = |filter: Value| {
            let request = gateway.request(Method::POST, "/mcp", "second-agent");
            Stream::of(mcp_request(request, "subscriptions/listen", json!({"notifications": filter})))
        };
        let mut for_tools = listen(json!({"toolsListChanged": true})).await;
        let mut for_note = listen(json!({"resourceSubscriptions": ["note://tea", "file:///app/.env"]})).await;
        assert_eq!(for_tools.next().await["params"]["notifications"], json!({"toolsListChanged": true}));
        assert_eq!(for_note.next().await["params"]["notifications"], json!({"resourceSubscriptions": ["note://tea"]}));

        outcome(gateway.mcp("resources/read", uri.clone())).await;
        assert_eq!(older.next().await["params"], uri);
        assert_eq!(for_note.next().await["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 1);
        gateway.call("grow", json!({})).await;
        for stream in [&mut older, &mut for_tools] {
            assert_eq!(stream.next().await["method"], "notifications/tools/list_changed");
        }

        assert_eq!(Answer::to(session.http(&gateway, Method::DELETE)).await.status, 200);
        assert_eq!(older.next().await, Value::Null);
        assert_eq!(Answer::to(session.request(&gateway, "ping", json!({}))).await.status, 404);
        assert!(gateway.stop("TERM").success());
        assert_eq!(stranger.next().await, Value::Null);
        assert_eq!(for_note.next().await["result"]["resultType"], "complete");
    }
}

#[tokio::test]
async fn a_cancellation_reaches_the_server_only_from_the_calls_own_session() {
    let server = McpServer::speaking(REVISIONS[1], &[find_note()]);
    server.hold("find_note");
    let gateway = Gateway::start(&server.settings("notes"));
    let (own, other) =
        (Session::open(&gateway, "agent", json!({})).await, Session::open(&gateway, "agent", json!({})).await);
    let sent = |method: &str| {
        Vec::from_iter(
            server.script().requests.iter().map(|(_, sent)| sent.clone()).filter(|sent| sent["method"] == method),
        )
    };
    let cancel = async {
        eventually("the calls", async || (sent("tools/call").len() == 2).then_some(())).await;
        own.tell(&gateway, json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    };
    let cancelled = async {
        let result = tokio::join!(own.call(&gateway, "find_note", json!({"topic": "own"})), cancel).0;
        server.release("find_note");
        result
    };
    let (cancelled, kept) = tokio::join!(cancelled, other.call(&gateway, "find_note", json!({})));
    assert_fails(&cancelled, "may have taken effect");
    assert_eq!(super::text(&kept), "{}");
    let call = sent("tools/call").into_iter().find(|call| call["params"]["arguments"]["topic"] == "own").unwrap();
    let notices = Vec::from_iter(sent("notifications/cancelled").into_iter().map(|notice| notice["params"].clone()));
    assert_eq!(notices, [json!({"requestId": call["id"]})]);
}
