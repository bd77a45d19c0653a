//! `intentgate mcp`

use std::process::ExitCode;

use anyhow::Context;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderValue};
use clap::Args;
use url::Url;

use crate::adapters::mcp::bridge;

const KEY_VARIABLE: &str = "INTENTGATE_KEY";

#[derive(Args)]
pub(super) struct Options {
    /// The running gateway
    #[arg(long, env = "INTENTGATE_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
}

pub(super) fn run(Options { mut url }: Options) -> anyhow::Result<ExitCode> {
    // Not an option, since other users can read a process's arguments.
    let key = std::env::var(KEY_VARIABLE).with_context(|| format!("set {KEY_VARIABLE} to an agent's key"))?;
    let mut bearer = HeaderValue::try_from(format!("Bearer {}", key.trim())).context("the key is not plain text")?;
    bearer.set_sensitive(true);
    anyhow::ensure!(["http", "https"].contains(&url.scheme()), "--url must start with http:// or https://");
    url.set_path(&format!("{}/mcp", url.path().trim_end_matches('/').trim_end_matches("/mcp")));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(bridge(url, HeaderMap::from_iter([(AUTHORIZATION, bearer)])))?;
    Ok(ExitCode::SUCCESS)
}
