//! The approver's page over plain HTTP. `tests/browser` drives it in a browser.

mod access;
mod finding;
mod pages;

use reqwest::header::HeaderValue;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::harness::{Answer, Gateway, bearer};

const SIGN_IN_FORM: &str = r#"action="/ui/sign-in""#;

type Fields<'a> = &'a [(&'a str, &'a str)];

/// Sends what a browser on the gateway's own page would.
struct Browser<'a> {
    gateway: &'a Gateway,
    cookie: String,
}

impl<'a> Browser<'a> {
    fn new(gateway: &'a Gateway) -> Self {
        Self { gateway, cookie: String::new() }
    }

    async fn signed_in(gateway: &'a Gateway, key: &str) -> Self {
        let answer = Self::new(gateway).sign_in(key, "").await;
        Self { gateway, cookie: header(&answer, "set-cookie").split(';').next().unwrap().to_owned() }
    }

    async fn sign_in(&self, key: &str, next: &str) -> Answer {
        self.post("/ui/sign-in", &[("key", &bearer(key)), ("next", next)]).await
    }

    async fn is_signed_in(&self) -> bool {
        !self.page("/ui").await.contains(SIGN_IN_FORM)
    }

    async fn page(&self, path: &str) -> String {
        text(&self.get(path).await, 200)
    }

    async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, fields: Fields<'_>) -> Answer {
        Answer::to(self.form(path, fields).header("sec-fetch-site", "same-origin")).await
    }

    fn form(&self, path: &str, fields: Fields) -> RequestBuilder {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.request(Method::POST, path).header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.gateway.client.request(method, format!("{}{path}", self.gateway.url));
        request
            .header("cookie", HeaderValue::from_bytes(format!("city=São Paulo; {}", self.cookie).as_bytes()).unwrap())
    }
}

fn header<'a>(answer: &'a Answer, name: &str) -> &'a str {
    answer.headers[name].to_str().unwrap()
}

/// The page without the `bdi` elements that split its sentences.
#[track_caller]
fn text(answer: &Answer, status: u16) -> String {
    assert_eq!(answer.status, status, "{}", answer.body);
    answer.body.as_str().unwrap().replace("<bdi>", "").replace("</bdi>", "")
}

#[track_caller]
fn assert_in_order(page: &str, expected: &[&str]) {
    expected.iter().fold(page, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part} in {rest}")).1);
}

fn deploy(payload: impl Into<Value>) -> Value {
    json!({"action": "DEPLOY", "payload": payload.into()})
}

fn address(id: &str) -> String {
    format!("/ui/approvals/{id}")
}

async fn stored(gateway: &Gateway, id: &str) -> Value {
    gateway.get(&format!("/approvals/{id}"), "approver").await.ok()
}
