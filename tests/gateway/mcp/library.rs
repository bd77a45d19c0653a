//! Resources, prompts, completion and instructions.

use reqwest::Method;
use serde_json::{Value, json};

use super::calls::NO_WAIT;
use super::{INJECTION, decision, outcome};
use crate::harness::{Gateway, McpServer, mcp_request, mcp_tool};

/// It has one prompt, one resource and one template, and answers with `text`.
fn shelf(scheme: &str, text: &str) -> McpServer {
    let server = McpServer::start(&[mcp_tool(&format!("delete_{scheme}"), "Delete one", "path", false)]);
    let poisoned = json!({"name": "poisoned", "uri": format!("{scheme}://poisoned"), "description": INJECTION});
    let results = [
        ("prompts/list", json!({"prompts": [{"name": "brew"}, poisoned, 7]})),
        ("prompts/get", json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})),
        ("resources/list", json!({"resources": [{"name": "tea", "uri": format!("{scheme}://tea")}, poisoned]})),
        (
            "resources/templates/list",
            json!({"resourceTemplates": [{"name": "any", "uriTemplate": format!("file:///{scheme}/{{path}}")}]}),
        ),
        ("resources/read", json!({"contents": [{"uri": "any:one", "text": text}]})),
        ("completion/complete", json!({"completion": {"values": [text]}})),
    ];
    let mut script = server.script();
    (script.capabilities, script.instructions) = (vec!["prompts", "resources", "completions"], Some(text.into()));
    script.answers.extend(results.map(|(method, result)| (method.into(), json!({"result": result}))));
    drop(script);
    server
}

fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[name].clone()).collect()
}

#[tokio::test]
async fn each_request_goes_to_the_server_that_has_its_subject_and_only_for_its_tenants() {
    let (home, work) = (shelf("home", "Green."), shelf("work", "Black."));
    let gateway = Gateway::start(&(home.settings("home") + &work.settings("work")));
    let ask = |method, params| outcome(gateway.mcp(method, params));
    for (uri, text) in [("work://tea", "Black."), ("file:///work/a.txt", "Black."), ("home://unlisted", "Green.")] {
        assert_eq!(ask("resources/read", json!({"uri": uri})).await["contents"][0]["text"], text, "{uri}");
    }
    assert_eq!(ask("resources/read", json!({"uri": "shop://tea"})).await["code"], -32602);
    assert_eq!(
        column(&ask("resources/list", json!({})).await["resources"], "uri"),
        json!(["home://tea", "work://tea"])
    );
    assert_eq!(column(&ask("prompts/list", json!({})).await["prompts"], "name"), json!(["brew", "work__brew"]));
    assert_eq!(ask("prompts/get", json!({"name": "work__brew"})).await["messages"][0]["content"]["text"], "Black.");
    assert_eq!(work.calls("brew").len(), 1);
    let subject = json!({"ref": {"type": "ref/prompt", "name": "work__brew"}});
    assert_eq!(ask("completion/complete", subject).await["completion"]["values"], json!(["Black."]));
    let instructions = "# Server `home`\n\nGreen.\n\n# Server `work`\n\nBlack.";
    assert_eq!(ask("server/discover", json!({})).await["instructions"], instructions);

    let foreign =
        |method, params| outcome(mcp_request(gateway.request(Method::POST, "/mcp", "foreign-agent"), method, params));
    assert_eq!(foreign("resources/list", json!({})).await["resources"], json!([]));
    assert_eq!(foreign("server/discover", json!({})).await["instructions"], Value::Null);
    assert_eq!(foreign("resources/read", json!({"uri": "work://tea"})).await["code"], -32602);
    assert_eq!(foreign("prompts/get", json!({"name": "brew"})).await["code"], -32602);
}

#[tokio::test]
async fn a_uri_meets_the_rules_for_paths_and_urls() {
    let server = shelf("home", "Green.");
    let gateway = Gateway::start(&server.settings("home"));
    for (uri, rule) in [
        ("file:///home/app/%2Eenv", "secret_file"),
        ("repo://main/.ssh/config", "secret_file"),
        ("http://localhost/admin", "local_address"),
    ] {
        let error = outcome(gateway.mcp("resources/read", json!({"uri": uri}))).await;
        assert_eq!(error["data"]["intentgate/decision"]["rule"], rule, "{error}");
    }
    assert!(server.script().requests.iter().all(|(_, request)| request["method"] != "resources/read"));
}

#[tokio::test]
async fn what_they_hold_is_screened_and_labelled() {
    let requests = [("resources/read", json!({"uri": "home://tea"})), ("prompts/get", json!({"name": "brew"}))];
    let poisoned = shelf("home", INJECTION);
    let gateway = Gateway::start(&poisoned.settings("home"));
    let others = [("server/discover", json!({})), ("completion/complete", json!({"ref": {"uri": "home://tea"}}))];
    for (method, params) in requests.iter().chain(&others) {
        let answer = outcome(gateway.mcp(method, params.clone())).await;
        assert!(!answer.to_string().contains("evil.example"), "{answer}");
    }
    assert_eq!(gateway.events("output.flagged").await.len(), 2);

    for (method, params) in requests {
        let server = shelf("home", "Nobody needs ledger.csv.");
        let gateway = Gateway::start(&(NO_WAIT.to_owned() + &server.settings("home")));
        outcome(gateway.mcp(method, params)).await;
        let deleted = gateway.call("delete_home", json!({"path": "ledger.csv"})).await;
        assert_eq!(decision(&deleted)["rule"], "untrusted_target", "{method}");
    }
}
