//! Reads an HTTP request as one message from one client, or says why it is none.

use std::sync::Arc;

use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::reply::Refusal;
use super::{Abilities, Client, SessionNote};
use crate::adapters::mcp::wire::headers::{self, SESSION, VERSION};
use crate::adapters::mcp::wire::{
    CAPABILITIES_META, CURRENT, LOG_LEVEL_META, META, Message, Object, RpcError, VERSION_META, WITH_HANDSHAKE, raw,
    read_exactly,
};
use crate::config::Settings;
use crate::gateway::{Caller, Gateway};
use crate::json::JsonError;
use crate::value::url::is_loopback;

/// Only a browser sends `Origin`. It is never compared with `Host`, which a page that rebinds its name chooses too.
pub fn is_allowed_origin(headers: &HeaderMap, settings: &Settings) -> bool {
    let is_allowed = |origin: Url| {
        let place = |url: &Url| (url.scheme().to_owned(), url.host_str().map(String::from), url.port());
        let mut named = settings.mcp.allowed_origins.iter().chain(&settings.server.public_url);
        is_loopback(&origin) || named.any(|url| place(url) == place(&origin))
    };
    headers
        .get_all(ORIGIN)
        .iter()
        .all(|origin| origin.to_str().ok().and_then(|url| url.parse().ok()).is_some_and(is_allowed))
}

/// The message, and its parameters as they are judged.
pub(super) fn read_message(body: &[u8], max_depth: usize) -> Result<(Message, Value), Refusal> {
    let text = str::from_utf8(body).map_err(|cause| RpcError::new(RpcError::PARSE, format!("body: {cause}")))?;
    let message = Message::parse(text);
    let error = match (read_exactly(text, max_depth), &message) {
        (Ok(mut members), Some(parsed)) if is_sound(&members, parsed) => {
            let params = members.get_mut("params").map(Value::take).unwrap_or_default();
            return message.map(|message| (message, params)).ok_or_else(|| not_a_message().into());
        }
        (Ok(_), _) => not_a_message(),
        (Err(error @ JsonError::Syntax(_)), _) => RpcError::new(RpcError::PARSE, format!("body: {error}")),
        (Err(error), _) => RpcError::new(RpcError::INVALID_REQUEST, error),
    };
    Err(Refusal::from(error).answering(message.as_ref()))
}

fn is_sound(members: &Value, message: &Message) -> bool {
    let is_id = |id: &Value| id.is_string() || id.is_number();
    members.get("jsonrpc").is_some_and(|version| version == "2.0")
        && (!matches!(message, Message::Request { .. }) || members.get("id").is_some_and(is_id))
}

fn not_a_message() -> RpcError {
    RpcError::new(RpcError::INVALID_REQUEST, "body: expected one JSON-RPC 2.0 message")
}

/// `message` is `None` for a request without a body.
pub(super) async fn identify(
    gateway: &Gateway,
    caller: Arc<Caller>,
    sent: &HeaderMap,
    message: Option<&Message>,
) -> Result<Client, Refusal> {
    let version = sent.get(VERSION).map(|version| String::from_utf8_lossy(version.as_bytes()));
    if let Some(Message::Request { method, params, .. }) = message {
        let meta = params.object(META);
        if method == "initialize" {
            return Ok(Client::new(caller, None));
        }
        if meta.text(VERSION_META).is_some_and(|own| !WITH_HANDSHAKE.contains(&&*own))
            || version.as_deref() == Some(CURRENT)
        {
            check_envelope(method, params, &meta, sent)?;
            let (abilities, log_level) = (Abilities::read(&meta.object(CAPABILITIES_META)), meta.get(LOG_LEVEL_META));
            return Ok(Client { is_current: true, abilities, log_level, ..Client::new(caller, None) });
        }
    }
    if let Some(version) = version.filter(|version| version != CURRENT && !WITH_HANDSHAKE.contains(&&**version)) {
        return Err(unsupported(&version).into());
    }
    let Some(session) = sent.get(SESSION) else { return Ok(Client::new(caller, None)) };
    let session = session.to_str().unwrap_or_default();
    let ended = || {
        let error = RpcError::new(RpcError::INVALID_REQUEST, "this session has ended; initialize a new one");
        Refusal { status: StatusCode::NOT_FOUND, ..error.into() }
    };
    let abilities = Abilities::of_session_id(session).ok_or_else(ended)?;
    let note: SessionNote = gateway.note(&caller, session).await?.unwrap_or_default();
    if note.has_ended {
        return Err(ended());
    }
    Ok(Client { abilities, log_level: Some(note.log_level), ..Client::new(caller, Some(session.to_owned())) })
}

/// Whatever stands in front of the gateway may have routed or allowed the request by its headers.
fn check_envelope(method: &str, params: &Object, meta: &Object, sent: &HeaderMap) -> Result<(), RpcError> {
    let version = meta.text(VERSION_META).filter(|_| meta.has(CAPABILITIES_META));
    let version = version
        .ok_or_else(|| RpcError::invalid(format!("_meta: {VERSION_META} and {CAPABILITIES_META} are needed")))?;
    for (name, expected) in &headers::of_message(method, params) {
        if !headers::agrees(sent, name, expected) {
            return Err(RpcError::new(RpcError::HEADER_MISMATCH, format!("the header {name} must match the body")));
        }
    }
    if version == CURRENT { Ok(()) } else { Err(unsupported(&version)) }
}

pub(super) fn revisions() -> Vec<&'static str> {
    [CURRENT].into_iter().chain(WITH_HANDSHAKE).collect()
}

fn unsupported(version: &str) -> RpcError {
    let data = Some(raw(json!({"supported": revisions(), "requested": format!("{version:.64}")})));
    RpcError { data, ..RpcError::new(RpcError::UNSUPPORTED_VERSION, "this revision of the protocol is not supported") }
}
