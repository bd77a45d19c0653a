//! Sends a request on with the upstream's key in place of the agent's, and keeps that key out of what comes back.

use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONNECTION};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use futures_util::{Stream, StreamExt};
use url::Url;

use super::PREFIX;
use super::fault::Fault;
use crate::adapters::problem::Problem;
use crate::config::{Provider, UpstreamSettings};
use crate::gateway::{Caller, Gateway};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const OWN_KEY: HeaderName = HeaderName::from_static("intentgate-key");

/// A shorter key is a placeholder, such as `none`, and masking it would spoil the text.
const SHORTEST_SECRET: usize = 8;

/// Headers that speak of one connection, or of the gateway's own address.
const UNFORWARDED: [&str; 17] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "host",
    "expect",
    "content-length",
    "cookie",
    "set-cookie",
    "alt-svc",
    "location",
    "strict-transport-security",
];

/// Made at its first use, since loading the system's roots takes a while.
#[derive(Default)]
pub struct Client(OnceLock<reqwest::Result<reqwest::Client>>);

pub struct Upstream {
    method: Method,
    url: Url,
    headers: HeaderMap,
    key: Option<String>,
    timeout: Duration,
    max_bytes: usize,
}

/// The values that may be an agent key, in the order in which they count.
pub fn key_headers(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    [OWN_KEY, AUTHORIZATION, API_KEY].into_iter().filter_map(|name| token(headers.get(name)?))
}

pub fn key(settings: &UpstreamSettings) -> Result<Option<String>, &'static str> {
    let Some(variable) = &settings.key_env else { return Ok(None) };
    let key = std::env::var(variable).unwrap_or_default().trim().to_owned();
    match HeaderValue::from_str(&key) {
        _ if key.is_empty() => Err("this variable is not set in the gateway's environment"),
        Err(_) => Err("this variable holds characters that no key has"),
        Ok(_) => Ok(Some(key)),
    }
}

impl Upstream {
    pub fn new(gateway: &Gateway, caller: &Caller, provider: Provider, head: &Parts) -> Result<Self, Problem> {
        let sealed = gateway.sealed();
        let proxy = &sealed.settings.proxy;
        let settings = proxy.upstream(provider, &caller.tenant).ok_or_else(|| {
            let detail = format!("no [[proxy.upstreams]] entry with api = \"{provider}\" serves this key");
            Problem::new(StatusCode::NOT_FOUND, detail)
        })?;
        let mut url = settings.url.clone();
        let route = head.uri.path().strip_prefix(PREFIX).unwrap_or_default();
        url.set_path(&format!("{}/{route}", settings.url.path().trim_end_matches('/')));
        let queries = Vec::from_iter(settings.url.query().into_iter().chain(head.uri.query()));
        url.set_query(Some(&*queries.join("&")).filter(|query| !query.is_empty()));

        let is_ours = |name: &HeaderName, value: &HeaderValue| {
            let may_be_key = name == AUTHORIZATION || name.as_str().contains("key");
            name.as_str().starts_with("intentgate-")
                || may_be_key && token(value).and_then(|key| gateway.identify(key)).is_some()
        };
        let mut headers = forwarded(&head.headers, is_ours);
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let brings_its_own = head.headers.contains_key(OWN_KEY) && key_headers(&headers).next().is_some();
        let mut key = None;
        if !brings_its_own {
            headers.remove(AUTHORIZATION);
            headers.remove(API_KEY);
            key = self::key(settings)
                .map_err(|cause| Problem::new(StatusCode::BAD_GATEWAY, format!("key_env: {cause}")))?;
        }
        let (name, scheme) = if provider == Provider::OpenAi { (AUTHORIZATION, "Bearer ") } else { (API_KEY, "") };
        if let Some(mut value) = key.as_ref().and_then(|key| HeaderValue::try_from([scheme, key].concat()).ok()) {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            method: head.method.clone(),
            url,
            headers,
            key: key.filter(|key| key.len() >= SHORTEST_SECRET),
            timeout: Duration::from_secs(proxy.timeout_seconds.get().into()),
            max_bytes: proxy.body_bytes.get(),
        })
    }

    pub async fn send(&mut self, client: &Client, body: Bytes) -> Result<reqwest::Response, Fault> {
        let build = || {
            reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .build()
        };
        let client = client.0.get_or_init(build).as_ref().map_err(unreachable)?;
        let request = client.request(self.method.clone(), self.url.clone()).headers(std::mem::take(&mut self.headers));
        let sending = tokio::time::timeout(self.timeout, request.body(body).send());
        let response = sending.await.map_err(|_| Fault::Silent)?.map_err(|error| unreachable(&error))?;
        // A client that followed one would talk to its model past the gateway.
        if response.status().is_redirection() {
            return Err(Fault::Upstream("answered with a redirect; correct its url".into()));
        }
        Ok(response)
    }

    pub fn answer_headers(&self, response: &reqwest::Response) -> HeaderMap {
        forwarded(response.headers(), |_, value| self.holds_key(value.as_bytes()))
    }

    /// An answer's bytes, within the limits on their number and on silence.
    pub fn body(&self, response: reqwest::Response) -> impl Stream<Item = Result<Bytes, Fault>> + use<> {
        let timeout = self.timeout;
        let next = move |(mut chunks, room): (std::pin::Pin<Box<_>>, usize)| async move {
            let chunk: Result<Option<reqwest::Result<Bytes>>, _> =
                tokio::time::timeout(timeout, StreamExt::next(&mut chunks)).await;
            let Some(chunk) = chunk.map_err(|_| Fault::Silent)? else { return Ok(None) };
            let chunk = chunk.map_err(|_| Fault::cut_off())?;
            let room = room
                .checked_sub(chunk.len())
                .ok_or_else(|| Fault::Upstream("sent more than proxy.body_bytes".into()))?;
            Ok(Some((chunk, (chunks, room))))
        };
        futures_util::stream::try_unfold((Box::pin(response.bytes_stream()), self.max_bytes), next)
    }

    /// Some servers quote the key in an error.
    pub fn masked(&self, bytes: Vec<u8>) -> Vec<u8> {
        match self.key.as_ref().filter(|_| self.holds_key(&bytes)) {
            Some(key) => String::from_utf8_lossy(&bytes).replace(key, "***").into(),
            None => bytes,
        }
    }

    fn holds_key(&self, bytes: &[u8]) -> bool {
        self.key.as_ref().is_some_and(|key| memchr::memmem::find(bytes, key.as_bytes()).is_some())
    }
}

fn forwarded(headers: &HeaderMap, is_secret: impl Fn(&HeaderName, &HeaderValue) -> bool) -> HeaderMap {
    let of_connection = headers.get(CONNECTION).and_then(|names| names.to_str().ok()).unwrap_or_default();
    let is_kept = |(name, value): &(&HeaderName, &HeaderValue)| {
        !UNFORWARDED.contains(&name.as_str())
            && !of_connection.split(',').any(|listed| listed.trim().eq_ignore_ascii_case(name.as_str()))
            && !is_secret(name, value)
    };
    headers.iter().filter(is_kept).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// A header's value without its scheme.
fn token(value: &HeaderValue) -> Option<&str> {
    value.to_str().ok()?.split_whitespace().next_back()
}

/// The innermost cause, which unlike reqwest's own message does not quote the URL.
fn unreachable(error: &reqwest::Error) -> Fault {
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    Fault::Upstream(format!("cannot be reached: {}", cause.map_or("no answer".into(), ToString::to_string)))
}
