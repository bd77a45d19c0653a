//! A webhook receiver whose answers a test chooses.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::{eventually, serve_on_loopback};

pub const WEBHOOK_SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

/// Gives the status for a body, or `None` to leave the request hanging.
type Policy = Box<dyn Fn(&str) -> Option<u16> + Send>;

pub struct Receiver {
    pub url: String,
    state: Arc<Mutex<(Policy, Vec<Delivery>)>>,
}

#[derive(Clone)]
pub struct Delivery {
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
    pub status: Option<u16>,
    pub arrived: Instant,
}

impl Receiver {
    pub async fn start(policy: impl Fn(&str) -> Option<u16> + Send + 'static) -> Self {
        let own: Arc<Mutex<(Policy, Vec<Delivery>)>> = Arc::new(Mutex::new((Box::new(policy), Vec::new())));
        let state = own.clone();
        let receive = async move |headers: HeaderMap, text: String| {
            let status = state.lock().unwrap().0(&text);
            state.lock().unwrap().1.push(Delivery {
                headers,
                body: serde_json::from_str(&text).unwrap(),
                text,
                status,
                arrived: Instant::now(),
            });
            match status {
                Some(status) => (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")]),
                None => std::future::pending().await,
            }
        };
        Self { url: format!("{}/hook", serve_on_loopback(Router::new().fallback(receive)).await), state: own }
    }

    pub fn answer_with(&self, status: u16) {
        self.state.lock().unwrap().0 = Box::new(move |_| Some(status));
    }

    /// A `[[webhooks]]` table, to which more settings can be appended.
    pub fn settings(&self) -> String {
        format!("[[webhooks]]\nurl = \"{}\"\nsecret = \"{WEBHOOK_SECRET}\"\n", self.url)
    }

    pub fn attempts(&self) -> Vec<Delivery> {
        self.state.lock().unwrap().1.clone()
    }

    /// Waits until at least `count` deliveries have been accepted, and returns them all.
    pub async fn accepted(&self, count: usize) -> Vec<Delivery> {
        let accepted =
            || self.attempts().into_iter().filter(|delivery| delivery.status == Some(200)).collect::<Vec<_>>();
        eventually("the deliveries", async || Some(accepted()).filter(|accepted| accepted.len() >= count)).await
    }
}
