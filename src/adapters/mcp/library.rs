//! Prompts and resources. Getting one is audited as a read, and what it holds is an output like a tool's.

use std::collections::HashSet;
use std::sync::Arc;

use axum::http::HeaderMap;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Proxy;
use super::call::{Ending, Failure, WARNING, audit_request, led_by, refusal, remarked};
use super::client::Line;
use super::fault::CallError;
use super::offer::OfferedServer;
use super::tools::{arguments, text_block};
use super::upstream::{Entry, Forward, Kind, Upstream};
use super::wire::{Object, Outcome, RpcError, raw};
use crate::config::FlaggedOutputs;
use crate::gateway::{self, AuditRequest, Caller};
use crate::value::url::scheme_of;

const MAX_URI_BYTES: usize = 4096;

/// For a request that the gateway refuses, or whose result it withholds. JSON-RPC leaves this range to applications.
const REFUSED: i64 = -31403;

const WITHHELD: &str =
    "intentgate withheld what the server returned, which seems to hold instructions aimed at a model.";

/// What one server lists of one kind.
type Listed = (Arc<OfferedServer>, Arc<Vec<Entry>>);

impl Proxy {
    pub(super) async fn list(&self, caller: &Caller, kind: Kind) -> Object {
        let listed = self.listed(caller, kind, true).await;
        let definitions = offered(&listed, kind)
            .map(|(key, _, entry)| entry.definition.clone().with_some("name", (kind == Kind::Prompts).then_some(key)));
        Object::default().with(kind.member(), Vec::from_iter(definitions))
    }

    /// `judged` are the request's parameters.
    pub(super) async fn get_prompt(&self, line: &Line, mut judged: Value, headers: &HeaderMap) -> Outcome {
        let name = line.params().text("name").unwrap_or_default();
        let (upstream, own_name) = self.prompt(&line.client.caller, &name).await?;
        let call =
            audit_request(line, headers, "get_prompt", json!({"prompt": name, "arguments": arguments(&mut judged)?}))?;
        let params = Object::default().with("name", own_name).with_some("arguments", line.params().raw("arguments"));
        let warning = ("messages", json!({"role": "user", "content": text_block(WARNING)}));
        self.fetch(line, call, &upstream, Forward::new("prompts/get", params), warning).await
    }

    pub(super) async fn read_resource(&self, line: &Line, headers: &HeaderMap) -> Outcome {
        let uri = line.params().text("uri").unwrap_or_default();
        let (action, payload) = as_call(&uri);
        let read = async {
            let upstream = self.resource(&line.client.caller, &uri).await?;
            let request = Forward::new("resources/read", Object::default().with("uri", &uri));
            let warning = ("contents", json!({"uri": uri, "mimeType": "text/plain", "text": WARNING}));
            self.fetch(line, audit_request(line, headers, action, payload)?, &upstream, request, warning).await
        };
        read.await.map_err(|error| match error.code {
            RpcError::NO_RESOURCE if line.client.is_current => RpcError { code: RpcError::INVALID_PARAMS, ..error },
            _ => error,
        })
    }

    pub(super) async fn complete(&self, line: &Line) -> Outcome {
        let (caller, mut params, subject) = (&line.client.caller, line.params().clone(), line.params().object("ref"));
        params.retain(|name, _| ["ref", "argument", "context"].contains(&name));
        let upstream = match subject.text("type").as_deref() {
            Some("ref/prompt") => {
                let (upstream, own_name) = self.prompt(caller, &subject.text("name").unwrap_or_default()).await?;
                params.set("ref", subject.with("name", own_name));
                upstream
            }
            _ => {
                let uri = subject.text("uri").unwrap_or_default();
                self.resource(caller, &uri).await.map_err(|error| RpcError::invalid(error.message))?
            }
        };
        let nothing = || Object::from(json!({"completion": {"values": []}}));
        if !upstream.can("completions", None) {
            return Ok(nothing());
        }
        match upstream.forward(&Forward::new("completion/complete", params), line).await {
            Ok(result) if self.is_harmless(&result) => Ok(remarked(result, &Object::default())),
            Ok(_) => Ok(nothing()),
            Err(error) => Err(self.as_error(upstream.failure(error))),
        }
    }

    /// Subscribes to a resource that the rules would let the caller read, and gives its server.
    pub(super) async fn watch(&self, caller: &Caller, uri: &str) -> Result<Arc<Upstream>, RpcError> {
        let (upstream, (action, payload)) = (self.resource(caller, uri).await?, as_call(uri));
        let call = AuditRequest { action: action.into(), payload, plan_id: None, approval_id: None, is_drafted: false };
        let (outcome, reason) =
            self.gateway.sealed().check(&call, &caller.name, &caller.tenant).map_err(RpcError::internal)?;
        if outcome == gateway::Outcome::Deny && self.gateway.flagged_outputs().is_some() {
            return Err(RpcError::new(REFUSED, format!("intentgate refused this ({}). {}", reason.rule, reason.text)));
        }
        if !upstream.can("resources", Some("subscribe")) || !upstream.watch(uri) {
            return Err(RpcError::invalid("uri: its server is down, has no subscriptions, or has too many"));
        }
        upstream.watched(uri).await;
        Ok(upstream)
    }

    /// `warning` is the list that a result has, and the item that warns of the rest.
    async fn fetch(
        &self,
        line: &Line,
        call: AuditRequest,
        upstream: &Arc<Upstream>,
        request: Forward,
        (list, warning): (&str, Value),
    ) -> Outcome {
        let refused =
            |message: String, remarks| RpcError { data: Some(raw(remarks)), ..RpcError::new(REFUSED, message) };
        let (decision, answer) = match self.call(line, call, &request, || upstream.live()).await {
            Ok(Ending::Asks(result)) => return Ok(result),
            Ok(Ending::Refused(decision)) => {
                return Err(refused(
                    refusal(&decision, &self.gateway.sealed().settings.server),
                    self.remarks(&decision, None),
                ));
            }
            Ok(Ending::Answered(decision, answer)) => (decision, answer),
            Err(failure) => return Err(RpcError::internal(failure)),
        };
        let remarks = self.remarks(&decision, Some(&answer));
        match (self.treatment(&answer), answer.result) {
            (Some(FlaggedOutputs::Withhold), _) => Err(refused(WITHHELD.into(), remarks)),
            (_, Err(failure)) => Err(self.as_error(failure)),
            (Some(FlaggedOutputs::Warn), Ok(result)) => Ok(remarked(led_by(result, list, warning), &remarks)),
            (None, Ok(result)) => Ok(remarked(result, &remarks)),
        }
    }

    fn as_error(&self, failure: Failure) -> RpcError {
        match failure {
            Failure::Server(_, CallError::Refused(error))
                if self.is_harmless(&Object::default().with("error", &error)) =>
            {
                error
            }
            Failure::Server(_, CallError::Refused(_)) => RpcError::new(REFUSED, WITHHELD),
            failure => RpcError::internal(failure),
        }
    }

    /// A prompt's server, and the name that it has there.
    async fn prompt(&self, caller: &Caller, name: &str) -> Result<(Arc<Upstream>, String), RpcError> {
        for anew in [false, true] {
            let listed = self.listed(caller, Kind::Prompts, anew).await;
            if let Some((_, server, entry)) = offered(&listed, Kind::Prompts).find(|(key, ..)| key == name) {
                return Ok((server.upstream.clone(), entry.key.clone()));
            }
        }
        Err(RpcError::invalid(format!("There is no prompt `{name:.128}`, or the gateway withholds it.")))
    }

    /// The server that lists the URI, or else the one with the closest template or URI. No other is ever sent it.
    async fn resource(&self, caller: &Caller, uri: &str) -> Result<Arc<Upstream>, RpcError> {
        let unknown = || RpcError::new(RpcError::NO_RESOURCE, format!("No server has the resource `{uri:.200}`."));
        let scheme = scheme_of(uri).filter(|_| uri.len() <= MAX_URI_BYTES).ok_or_else(unknown)?;
        let offer = self.offer.load_full();
        join_all(offer.servers(&caller.tenant).map(|server| server.upstream.started())).await;
        let candidates = Vec::from_iter(offer.servers(&caller.tenant).filter(|server| server.upstream.has_resources()));
        if let [only] = candidates[..] {
            return Ok(only.upstream.clone());
        }
        let mut closest = None;
        for anew in [false, true] {
            let (resources, templates) =
                tokio::join!(self.listed(caller, Kind::Resources, anew), self.listed(caller, Kind::Templates, anew));
            let mut best = (false, false, scheme.len());
            for (server, entries) in resources.iter().chain(&templates) {
                for Entry { key, .. } in entries.iter() {
                    let shared = key.bytes().zip(uri.bytes()).take_while(|(one, other)| one == other).count();
                    let likeness = (key == uri, key.find('{').is_some_and(|start| start <= shared), shared);
                    if likeness > best && shared > scheme.len() {
                        (best, closest) = (likeness, Some(server.upstream.clone()));
                    }
                }
            }
            if best.0 || best.1 {
                break;
            }
        }
        closest.ok_or_else(unknown)
    }

    async fn listed(&self, caller: &Caller, kind: Kind, anew: bool) -> Vec<Listed> {
        let servers = Vec::from_iter(self.offer.load().servers(&caller.tenant).cloned());
        let entries = join_all(servers.iter().map(|server| server.upstream.entries(kind, anew))).await;
        servers.into_iter().zip(entries).collect()
    }
}

/// Each entry with the key that it is offered under. Of two with one key the earlier wins, and a prompt is renamed.
fn offered(listed: &[Listed], kind: Kind) -> impl Iterator<Item = (String, &OfferedServer, &Entry)> {
    let mut taken = HashSet::new();
    let entries = listed.iter().flat_map(|(server, entries)| entries.iter().map(move |entry| (&**server, entry)));
    entries.filter_map(move |(server, entry)| {
        let key = match kind == Kind::Prompts && (server.settings.prefix || taken.contains(&entry.key)) {
            true => format!("{}__{}", server.settings.name, entry.key),
            false => entry.key.clone(),
        };
        taken.insert(key.clone()).then_some((key, server, entry))
    })
}

/// The action and the payload that reading a resource is judged as. A path meets the rules for URLs too.
fn as_call(uri: &str) -> (&'static str, Value) {
    match scheme_of(uri).map(str::to_ascii_lowercase).as_deref() {
        Some("http" | "https") => ("read_resource_url", json!({"url": uri})),
        _ => ("read_resource_file", json!({"path": uri})),
    }
}
