//! One receiver, and one signed attempt to reach it, as Standard Webhooks describes.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};
use sha2::{Digest, Sha256};
use url::Url;

use super::slack::{self, Composer, SlackApp};
use crate::config::{Settings, WebhookFormat, WebhookSettings};
use crate::events::{Event, EventType, Filter};
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Endpoint {
    /// Names the cursor file, the metric and log lines. The URL cannot, since it is often a secret.
    pub name: String,
    pub(super) filter: Filter,
    pub(super) retry_for: SignedDuration,
    url: Url,
    mac: Option<Hmac<Sha256>>,
    format: WebhookFormat,
    composer: Composer,
}

/// How an attempt went.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Attempt {
    Delivered,
    /// The receiver answered, and does not want this event.
    Refused(StatusCode),
    /// The receiver is down or overloaded, and may have said for how long.
    Unavailable {
        cause: String,
        retry_after: Duration,
    },
    /// 410: the receiver wants nothing more.
    Gone,
}

impl Endpoint {
    /// The error starts with the setting at fault.
    pub fn all(settings: &Settings, slack: Option<&SlackApp>) -> Result<Vec<Self>, String> {
        let base = settings.server.base_url();
        let mut endpoints: Vec<Self> = Vec::new();
        for (index, webhook) in settings.webhooks.iter().enumerate() {
            let endpoint = Self::new(webhook, &base, slack).map_err(|cause| format!("webhooks[{index}].{cause}"))?;
            if let Some(twin) = endpoints.iter().position(|earlier| earlier.name == endpoint.name) {
                return Err(format!(
                    "webhooks[{index}]: has the url, tenant and format of webhooks[{twin}]; join their events"
                ));
            }
            endpoints.push(endpoint);
        }
        Ok(endpoints)
    }

    fn new(settings: &WebhookSettings, base_url: &str, slack: Option<&SlackApp>) -> Result<Self, String> {
        let url = Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("url: expected an http or https URL")?;
        let mac = settings.secret.as_deref().map(read_secret).transpose()?;
        if mac.is_none() && settings.format == WebhookFormat::Json {
            return Err("secret: required; `intentgate keygen --webhook` makes one".into());
        }
        let buttons = slack.filter(|_| settings.buttons && settings.format == WebhookFormat::Slack);
        if settings.buttons && buttons.is_none() {
            return Err("buttons: they need format = \"slack\" and a [slack] table".into());
        }
        let types = match &settings.events {
            None => EventType::ALL.iter().copied().filter(|kind| !kind.is_routine()).collect(),
            Some(names) => {
                let selected: Result<Vec<_>, _> = names.iter().map(|name| EventType::select(name)).collect();
                selected.map_err(|cause| format!("events: {cause}"))?.concat()
            }
        };
        let identity = format!("{url}\n{}\n{}", settings.tenant.as_deref().unwrap_or_default(), settings.format);
        Ok(Self {
            name: format!("{:.12}", hex::encode(Sha256::digest(identity))),
            filter: Filter { tenant: settings.tenant.clone(), types, ..Filter::all(usize::MAX) },
            retry_for: SignedDuration::from_hours(settings.retry_hours.into()),
            url,
            mac,
            format: settings.format,
            composer: Composer {
                approvals_page: format!("{base_url}/ui/approvals"),
                buttons: buttons.map(|app| app.buttons.clone()),
            },
        })
    }

    pub(super) fn client() -> reqwest::Result<Client> {
        outbound::client(TIMEOUT)
    }

    pub(super) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    /// The least time between two posts.
    pub(super) fn pace(&self) -> Duration {
        if self.format == WebhookFormat::Slack { slack::PACE } else { Duration::ZERO }
    }

    /// How many of the first events the next post carries.
    pub(super) fn post_size(&self, events: &[Event]) -> usize {
        if self.format == WebhookFormat::Slack { self.composer.fitting(events).max(1) } else { 1 }
    }

    /// Sends as many events as `post_size` gave, under the id of the first.
    pub(super) async fn send(&self, client: &Client, events: &[Event]) -> Attempt {
        let Some(event) = events.first() else { return Attempt::Delivered };
        let body = match self.format {
            WebhookFormat::Json => serde_json::json!(event).to_string(),
            WebhookFormat::Slack => self.composer.message(events).to_string(),
        };
        let now = Timestamp::now().as_second();
        let mut request = client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        request = request.header("webhook-id", &event.id).header("webhook-timestamp", now);
        if let Some(mac) = self.mac.clone() {
            let tag = mac.chain_update(format!("{}.{now}.{body}", event.id)).finalize().into_bytes();
            request = request.header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(tag)));
        }
        let response = match request.body(body).send().await {
            Ok(response) => response,
            Err(error) => {
                return Attempt::Unavailable { cause: outbound::cause(error), retry_after: Duration::ZERO };
            }
        };
        match response.status() {
            status if status.is_success() => Attempt::Delivered,
            StatusCode::GONE => Attempt::Gone,
            status if matches!(status.as_u16(), 429 | 502..=504) => {
                Attempt::Unavailable { cause: status.to_string(), retry_after: outbound::retry_after(&response) }
            }
            status => Attempt::Refused(status),
        }
    }
}

fn read_secret(secret: &str) -> Result<Hmac<Sha256>, &'static str> {
    let key = secret.strip_prefix("whsec_").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    key.filter(|key| (24..=64).contains(&key.len()))
        .and_then(|key| Hmac::new_from_slice(&key).ok())
        .ok_or("secret: expected whsec_ and then 24 to 64 bytes in base64; `intentgate keygen --webhook` makes one")
}
