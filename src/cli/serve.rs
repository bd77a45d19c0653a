//! `intentgate serve`

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};

use super::{ConfigFile, logging};
use crate::adapters::mcp::Proxy;
use crate::adapters::model::ModelProxy;
use crate::config::{Config, Role};
use crate::gateway::Gateway;
use crate::http;
use crate::identity::NewKey;

const BACKLOG: u32 = 4096;

/// The same on Linux and macOS. Left alone, it kills a process whose file reaches its size limit.
const SIGXFSZ: i32 = 25;

pub(super) fn run(file: &ConfigFile) -> anyhow::Result<ExitCode> {
    let config = file.load()?;
    let _log = logging::start(&config.settings.server)?;
    // The usual soft limit of 1024 files is far below `max_connections`.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "the limit on open files could not be raised");
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let large_lane = Builder::new_multi_thread().worker_threads(cores.div_ceil(2)).enable_all().build()?;
    let runtime = Builder::new_multi_thread().enable_all().build()?;
    let served = runtime.block_on(serve(file, config, large_lane.handle().clone()));
    large_lane.shutdown_background();
    served.map(|()| ExitCode::SUCCESS)
}

async fn serve(file: &ConfigFile, mut config: Config, large_lane: Handle) -> anyhow::Result<()> {
    let (mut hangup, mut terminate) = (signal(SignalKind::hangup())?, signal(SignalKind::terminate())?);
    let (mut interrupt, _file_too_large) = (signal(SignalKind::interrupt())?, signal(SignalKind::from_raw(SIGXFSZ))?);
    ModelProxy::check_keys(&config.settings.proxy).map_err(anyhow::Error::msg)?;
    let wanted = config.settings.server.listen;
    let listener = listen(wanted)
        .with_context(|| format!("cannot listen on {wanted}; set server.listen or INTENTGATE_SERVER__LISTEN"))?;
    let address = listener.local_addr()?;
    // Links need the port that `0` became.
    config.settings.server.listen = address;
    let gateway = Gateway::start(config, |keys| show_keys(keys, address)).await?;
    let models = ModelProxy::new(gateway.clone(), large_lane.clone());
    let proxy = Proxy::start(gateway.clone()).await?;
    println!("intentgate is listening on http://{address} (approvals at /ui, the API at /docs)");

    let server = tokio::spawn(http::serve(listener, gateway.clone(), proxy.clone(), models, large_lane));
    loop {
        tokio::select! {
            _ = hangup.recv() => {
                if let Err(error) = gateway.reload(file.path.as_deref(), |keys| show_keys(keys, address)).await {
                    tracing::error!(%error, "the new config is refused");
                }
                proxy.reload().await;
            }
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }
    tracing::info!("stopping");
    gateway.stopping.cancel();
    server.await?;
    proxy.stop().await;
    Ok(gateway.stop().await?)
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn show_keys(keys: &[NewKey], address: SocketAddr) {
    println!("No keys are configured, so these were made. They are shown only now:\n");
    for key in keys {
        println!("  {:9} {}", key.settings.name, key.secret);
    }
    let host =
        if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
    for key in keys.iter().filter(|key| key.settings.role == Role::Agent) {
        let call = r#"{"action": "read_file", "payload": {"path": ".env"}}"#;
        println!(
            "\nAsk for a first decision:\n\n  curl http://{host}/audit -H 'Authorization: Bearer {}' -d '{call}'\n",
            key.secret
        );
    }
    println!("For new keys, delete keys.toml in the data directory, or see `intentgate keygen --help`.");
}
