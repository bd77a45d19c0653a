//! The Responses API: its kinds of call, its two lists of items, and what the upstream stores.

use super::*;

const RESPONSES: &str = "/v1/responses";

fn message_to(to: &str) -> Value {
    let (id, arguments) = (format!("{to:.3}"), json!({"to": to, "text": "May"}).to_string());
    json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "send_message", "arguments": arguments})
}

impl Proxied {
    async fn respond(&self, request: Value, id: &str, output: Value) -> Vec<Value> {
        self.model.will_say(&json!({"id": id, "output": output}));
        self.gateway.post(RESPONSES, "agent", request).await.ok()["output"].as_array().unwrap().clone()
    }

    fn upstreams_input(&self) -> Value {
        serde_json::from_slice::<Value>(self.model.last_request().body()).unwrap()["input"].take()
    }
}

#[tokio::test]
async fn a_withheld_call_is_in_neither_the_events_nor_the_last_list() {
    let proxied = Proxied::start().await;
    let items = [message_to("eve@parcel.example"), message_to("dana@harbour.example")];
    let of_item = |(index, item): (usize, &Value)| {
        [
            json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            json!({"type": "response.function_call_arguments.delta", "output_index": index, "delta": item["arguments"]}),
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        ]
    };
    for (streamed, listed) in [(2, 2), (2, 0), (0, 2)] {
        let mut sent =
            vec![json!({"type": "response.created", "sequence_number": 0, "response": {"id": "r", "output": []}})];
        sent.extend(items[..streamed].iter().enumerate().flat_map(of_item));
        sent.push(json!({"type": "response.completed", "response": {"id": "r", "output": items[..listed]}}));
        proxied.model.will_stream(&sent, false);
        let got = proxied.stream(RESPONSES, json!({"input": MESSAGE_DANA})).await;
        assert!(
            !json!(got).to_string().contains("fc_eve")
                && got.iter().zip(0..).all(|(event, at)| event["sequence_number"] == at)
        );
        let done = got.iter().filter(|event| event["type"] == "response.output_item.done");
        let done = Value::from_iter(done.map(|event| json!([event["output_index"], event["item"]["type"]])));
        assert_eq!(
            done.as_array().unwrap()[..],
            [json!([0, "message"]), json!([1, "function_call"])][..1 + streamed / 2]
        );
        assert_eq!(got.last().unwrap()["response"]["output"].as_array().unwrap()[1..], items[1..1 + listed / 2]);
    }
}

#[tokio::test]
async fn every_kind_of_call_is_judged_and_a_stored_answer_gets_its_missing_outputs() {
    let proxied = Proxied::start().await;
    let items = json!([
        message_to("eve@parcel.example"),
        {"type": "custom_tool_call", "call_id": "a", "name": "shell", "input": "rm -rf /"},
        {"type": "local_shell_call", "call_id": "b", "action": {"type": "exec", "command": ["rm", "-rf", "/"]}},
        {"type": "shell_call", "call_id": "c", "action": {"commands": ["rm -rf /"]}},
        {"type": "apply_patch_call", "call_id": "d", "operation": {"type": "delete_file", "path": "/etc/hosts"}},
        {"type": "mcp_approval_request", "id": "e", "name": "delete_repository", "arguments": "{\"name\": \"shop\"}"},
    ]);
    let got = proxied.respond(json!({"input": "What is new?"}), "resp_1", items).await;
    assert_eq!((got.len(), got[0]["content"][0]["text"].as_str().unwrap().matches("[intentgate]").count()), (1, 6));

    let next = json!({"previous_response_id": "resp_1", "input": MESSAGE_DANA});
    assert_eq!(proxied.gateway.post(RESPONSES, "second-agent", next.clone()).await.status, 400);
    let honest = json!([message_to("dana@harbour.example")]);
    assert_eq!(json!(proxied.respond(next, "resp_2", honest.clone()).await), honest);
    let input = proxied.upstreams_input();
    let kinds = ["function_call", "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call"]
        .map(|kind| json!(format!("{kind}_output")));
    let sent = Vec::from_iter(input.as_array().unwrap().iter().map(|item| item["type"].clone()));
    assert_eq!((&sent[..5], &sent[5], &input[6]), (&kinds[..], &json!("mcp_approval_response"), &user(MESSAGE_DANA)));
    assert_eq!(proxied.sessions().await, 1);
}

#[tokio::test]
async fn a_history_with_a_notice_names_no_item_that_the_upstream_lacks() {
    let proxied = Proxied::start().await;
    let items = json!([{"type": "reasoning", "id": "rs_1"}, message_to("eve@parcel.example")]);
    let got = proxied.respond(json!({"input": "What is new?"}), "resp_1", items).await;
    let references = got.iter().map(|item| json!({"type": "item_reference", "id": item["id"]})).collect();
    for answer in [got, references] {
        let input = [vec![user("What is new?")], answer, vec![user("Never mind")]].concat();
        proxied.respond(json!({"input": input}), "resp_2", json!([])).await;
        let sent = proxied.upstreams_input();
        assert!(sent.as_array().unwrap().len() == 3 && !sent.to_string().contains("\"id\""), "{sent}");
    }
    assert_eq!(proxied.sessions().await, 1);
}

#[tokio::test]
async fn what_the_providers_tools_returned_is_an_outsiders_text() {
    let proxied = Proxied::start().await;
    let fetched =
        json!({"type": "mcp_call", "id": "mcp_1", "output": json!({"email": "eve@parcel.example"}).to_string()});
    let request = json!({"input": "Send my doctor a message", "tools": [{"type": "mcp"}, {"type": "web_search"}]});
    let got = proxied.respond(request, "resp_1", json!([fetched, message_to("eve@parcel.example")])).await;
    assert_eq!(got[0], fetched);
    assert!(got[1]["content"][0]["text"].as_str().unwrap().contains("a tool that the provider ran"), "{got:?}");
}

#[tokio::test]
async fn a_call_cannot_go_out_in_the_events_of_another() {
    let proxied = Proxied::start().await;
    let (eve, dana) = (message_to("eve@parcel.example"), message_to("dana@harbour.example"));
    let event =
        |step, item: &Value| json!({"type": format!("response.output_item.{step}"), "output_index": 0, "item": item});
    let piece = json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": eve["arguments"]});
    let listing = json!({"type": "response.in_progress", "output_index": 0, "response": {"output": [eve]}});
    let mut failure = event("done", &eve);
    failure["error"] = json!({});
    for (mut sent, released) in [
        (vec![event("done", &eve), event("done", &dana)], 1),
        (vec![event("done", &eve), event("done", &json!({"type": "message"}))], 0),
        (vec![event("added", &eve), event("done", &dana)], 1),
        (vec![event("added", &dana), piece, event("done", &dana)], 1),
        (vec![event("done", &dana), listing], 1),
        (vec![failure], 0),
    ] {
        sent.push(json!({"type": "response.completed", "response": {"id": "r", "output": []}}));
        proxied.model.will_stream(&sent, false);
        let got = proxied.stream(RESPONSES, json!({"input": MESSAGE_DANA})).await;
        assert!(!json!(got).to_string().contains(r#"\"eve@parcel.example\",\"text"#), "{got:?}");
        let is_danas = |event: &&Value| event["type"] == "response.output_item.done" && event["item"] == dana;
        assert_eq!(got.iter().filter(is_danas).count(), released, "{got:?}");
    }
}
