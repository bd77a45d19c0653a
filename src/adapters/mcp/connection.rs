//! One connection to a server, over stdio or streamable HTTP, in whichever revision of the protocol it speaks.

use std::process::Stdio;
use std::sync::Arc;

use rmcp::model::{ClientCapabilities, ClientConfig, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, Peer, RoleClient};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, Command};
use tokio::sync::Notify;
use url::Url;

use super::fault::Outage;
use crate::config::McpServerSettings;
use crate::decide::mask;

/// What a program needs to find its interpreter, its cache and its locale. Nothing else of ours is inherited.
const BASIC_ENVIRONMENT: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"];

/// A longer line of a server's standard error is logged in pieces.
const MAX_LOG_LINE_BYTES: u64 = 2048;

pub(super) type Connection = RunningService<RoleClient, Client>;

/// Our side of a connection. It declares no capability, so a server can ask nothing of the model or the user.
pub(super) struct Client {
    tools_changed: Arc<Notify>,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), super::identity())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}

pub(super) async fn open(settings: &McpServerSettings, tools_changed: &Arc<Notify>) -> Result<Connection, Outage> {
    let either = ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
    let connection = match open_in(either, settings, tools_changed).await {
        // Some older servers exit when their first message is not `initialize`.
        Err(Outage::Handshake(_)) => open_in(ClientLifecycleMode::Initialize, settings, tools_changed).await?,
        opened => opened?,
    };
    // A cached list would hide both a changed tool and a dead server.
    connection.set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(connection)
}

/// In the current revision a server announces changes only to a client that subscribes. Ends if it has none to give.
pub(super) async fn relay_changes(peer: &Peer<RoleClient>, tools_changed: &Notify) {
    let announces = peer.peer_info().is_some_and(|server| {
        let tools = server.capabilities.tools.as_ref();
        !server.protocol_version.has_initialize() && tools.is_some_and(|tools| tools.list_changed == Some(true))
    });
    if announces && let Ok(mut changes) = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await
    {
        while let Ok(Some(_)) = changes.next().await {
            tools_changed.notify_one();
        }
    }
}

async fn open_in(
    lifecycle: ClientLifecycleMode,
    settings: &McpServerSettings,
    tools_changed: &Arc<Notify>,
) -> Result<Connection, Outage> {
    let client = Client { tools_changed: tools_changed.clone() };
    let connection = match &settings.url {
        Some(url) => client.serve_with_lifecycle(http(url, settings)?, lifecycle).await,
        None => client.serve_with_lifecycle(child(settings)?, lifecycle).await,
    };
    Ok(connection?)
}

fn http(url: &Url, settings: &McpServerSettings) -> Result<StreamableHttpClientTransport<reqwest::Client>, Outage> {
    // A redirect would take the configured headers to a host that the operator never named.
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build();
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(settings.http_headers().map_err(Outage::Setup)?)
        .max_json_response_size(settings.max_result_bytes.get())
        .max_sse_event_size(settings.max_result_bytes.get())
        // One more, so that the server can be asked for its tools while it is fully busy.
        .max_concurrent_requests(settings.max_concurrent_calls.get().saturating_add(1));
    let client = client.map_err(|cause| Outage::Setup(cause.to_string()))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn child(settings: &McpServerSettings) -> Result<TokioChildProcess, Outage> {
    let mut words = settings.command.iter();
    let mut command = Command::new(words.next().map_or("", String::as_str));
    let inherited = BASIC_ENVIRONMENT.into_iter().chain(settings.pass_env.iter().map(String::as_str));
    command.args(words).current_dir(&settings.working_dir).kill_on_drop(true).env_clear();
    command.envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?)))).envs(&settings.env);
    let builder = TokioChildProcess::builder(command).max_line_length(settings.max_result_bytes.get());
    let (transport, stderr) = builder.stderr(Stdio::piped()).spawn()?;
    if let Some(stderr) = stderr {
        tokio::spawn(log_lines(settings.name.clone(), stderr));
    }
    Ok(transport)
}

async fn log_lines(server: String, stderr: ChildStderr) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while let Ok(1..) = (&mut stderr).take(MAX_LOG_LINE_BYTES).read_until(b'\n', &mut line).await {
        tracing::info!(server, stderr = &*mask(String::from_utf8_lossy(&line).trim_end()));
        line.clear();
    }
}
