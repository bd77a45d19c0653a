//! The MCP server that clients talk to. It keeps no session, so any replica can answer any request.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::Request;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CancelledNotificationMethod, ErrorData, ListToolsResult,
    PaginatedRequestParams, RequestId, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Proxy;
use super::call::{Failure, error_result};
use crate::gateway::{AuditRequest, Caller, Error};

const PLAN_HEADER: &str = "Intentgate-Plan";
const PLAN_META: &str = "intentgate/plan_id";

/// The server as one request sees it.
#[derive(Clone)]
struct Exchange {
    proxy: Proxy,
    caller: Arc<Caller>,
    hung_up: CancellationToken,
}

/// How a client of an older revision cancels. Without sessions, the SDK drops this unread.
#[derive(Deserialize)]
struct Cancellation {
    #[serde(rename = "method")]
    _method: CancelledNotificationMethod,
    params: Cancelled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cancelled {
    request_id: RequestId,
}

impl Proxy {
    /// Answers one message, whose size has been checked. Cancel `hung_up` when its client's connection closes.
    pub async fn exchange(
        self,
        caller: Arc<Caller>,
        request: Request<Bytes>,
        hung_up: CancellationToken,
    ) -> Result<Response, Error> {
        if let Ok(Cancellation { params, .. }) = serde_json::from_slice(request.body()) {
            self.gateway.cancel(&caller, &json!(params.request_id)).await?;
        }
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(usize::MAX)
            // The check of `Host` is against DNS rebinding, and a page that rebinds has no bearer key.
            .disable_allowed_hosts();
        let exchange = Exchange { proxy: self, caller, hung_up };
        let service =
            StreamableHttpService::new(move || Ok(exchange.clone()), Arc::<NeverSessionManager>::default(), config);
        Ok(service.handle(request.map(Body::from)).await.into_response())
    }
}

impl ServerHandler for Exchange {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(super::identity())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.proxy.offer.load().route(&self.caller.tenant, name).map(|route| route.definition.clone())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.is_some_and(|page| page.cursor.is_some_and(|cursor| !cursor.is_empty())) {
            return Err(invalid("cursor: every tool is on the first page".into()));
        }
        let tools = self.proxy.fresh_tools(&self.caller.tenant).await;
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let http = context.extensions.get::<Parts>();
        let http = http.ok_or_else(|| ErrorData::internal_error("the request's headers are not known", None))?;
        let call = AuditRequest {
            action: request.name.into(),
            payload: request.arguments.unwrap_or_default().into(),
            plan_id: plan_id(http, &context)?,
            approval_id: None,
        };
        let result = match Box::pin(self.proxy.call(&self.caller, call, &context.id, &self.hung_up)).await {
            Ok(result) => result,
            Err(unknown @ Failure::UnknownTool(_)) => return Err(invalid(unknown.to_string())),
            Err(failure) => error_result(failure),
        };
        Ok(CallToolResponse::Complete(result))
    }
}

/// A plan that is named badly is an error, since taking it as no plan would switch a check off.
fn plan_id(http: &Parts, context: &RequestContext<RoleServer>) -> Result<Option<String>, ErrorData> {
    let headers = http.headers.get_all(PLAN_HEADER).iter().map(|value| value.to_str().ok());
    let mut named = headers.chain(context.meta.get(PLAN_META).map(serde_json::Value::as_str));
    match named.next() {
        None => Ok(None),
        Some(Some(id)) if named.all(|other| other == Some(id)) => Ok(Some(id.to_owned())),
        Some(_) => Err(invalid(format!("{PLAN_HEADER} and _meta[\"{PLAN_META}\"] must name one plan, as a string"))),
    }
}

fn invalid(message: String) -> ErrorData {
    ErrorData::invalid_params(message, None)
}
