//! The HTTP service: a file per resource. A handler parses, calls the gateway and renders.

mod approvals;
mod audit;
mod auth;
mod client;
mod conversations;
mod events;
mod extract;
mod health;
mod hooks;
mod layers;
mod mcp;
mod middleware;
mod model;
mod openapi;
mod plans;
mod scan;
mod server;
mod slack;

use axum::Router;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use utoipa_swagger_ui::{Config, SwaggerUi};

pub use server::serve;

use crate::adapters::mcp::Proxy;
use crate::adapters::problem::Problem;
use crate::gateway::Gateway;
use crate::ui;

fn router(gateway: Gateway, proxy: Proxy) -> Router {
    let (router, document) = api().merge(mcp::routes(proxy)).split_for_parts();
    // Without `validator_url`, the page would show the document's address to an outside service.
    let docs = SwaggerUi::new("/docs")
        .external_url_unchecked("/openapi.json", openapi::finish(document))
        .config(Config::default().validator_url("none"));
    router
        .route("/hooks", axum::routing::post(hooks::take))
        .route("/slack/actions", axum::routing::post(slack::click))
        .merge(docs)
        .merge(ui::router(gateway.clone()))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such route; /docs lists them"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .with_state(gateway)
}

/// The documented routes.
fn api() -> OpenApiRouter<Gateway> {
    OpenApiRouter::with_openapi(openapi::outline())
        .routes(routes!(plans::compile))
        .routes(routes!(plans::verify))
        .routes(routes!(plans::progress))
        .routes(routes!(plans::as_mcp))
        .routes(routes!(plans::report_output))
        .routes(routes!(audit::audit))
        .routes(routes!(approvals::list))
        .routes(routes!(approvals::read, approvals::decide))
        .routes(routes!(scan::scan))
        .routes(routes!(conversations::send))
        .routes(routes!(events::list))
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz))
        .routes(routes!(health::metrics))
        .routes(routes!(health::jwks))
}
