//! Accepts connections, bounds and times them, and lets them finish at a stop.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;

use super::client::Client;
use super::layers;
use super::middleware::Middleware;
use crate::adapters::mcp::Proxy;
use crate::adapters::model::ModelProxy;
use crate::gateway::Gateway;

const MAX_HEAD_BYTES: usize = 64 << 10;
const STOP_GRACE: Duration = Duration::from_secs(8);
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

/// Serves until the gateway is told to stop and the open requests are answered. Large bodies run on `large_lane`.
pub async fn serve(listener: TcpListener, gateway: Gateway, proxy: Proxy, models: ModelProxy, large_lane: Handle) {
    let settings = gateway.sealed().settings.server.clone();
    let read_timeout = Duration::from_secs(settings.read_timeout_seconds.get().into());
    let middleware = Arc::new(Middleware {
        router: super::router(gateway.clone(), proxy),
        models,
        gateway: gateway.clone(),
        large_lane,
        read_timeout,
    });
    let mut http = http1::Builder::new();
    // With `half_close`, a client that hangs up does not cancel its request between a change and the event for it.
    http.timer(TokioTimer::new()).header_read_timeout(read_timeout).max_buf_size(MAX_HEAD_BYTES).half_close(true);
    // Answers are small, so copying one behind its head costs less than a vectored write.
    http.writev(false);

    let places = Arc::new(Semaphore::new(settings.max_connections.get().min(Semaphore::MAX_PERMITS)));
    let (graceful, mut strangers) = (GracefulShutdown::new(), Strangers::default());
    while let Some(accepted) = gateway.stopping.run_until_cancelled(listener.accept()).await {
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "a connection could not be accepted");
                if !strangers.close_oldest() {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
                tokio::task::yield_now().await;
                continue;
            }
        };
        let place = match places.clone().try_acquire_owned() {
            Err(_) if strangers.close_oldest() => places.clone().acquire_owned().await.ok(),
            place => place.ok(),
        };
        let Some(place) = place else { continue };
        let _ = stream.set_nodelay(true);

        let has_key = Arc::new(AtomicBool::new(false));
        let (reader, writer) = stream.into_split();
        let client = Client::new(reader);
        let stream = tokio::io::join(client.clone(), writer);
        let service = TowerToHyperService::new(layers::service(middleware.clone(), client, has_key.clone()));
        let connection = graceful.watch(http.serve_connection(TokioIo::new(stream), service));
        let task = tokio::spawn(async move {
            // An error here is the client's: it hung up, was too slow, or did not speak HTTP.
            let _ = connection.await;
            drop(place);
        });
        strangers.add(task.abort_handle(), has_key);
    }
    drop(listener);
    if tokio::time::timeout(STOP_GRACE, graceful.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests still open");
    }
}

/// Connections that have not shown a key, oldest first. They make room when there is none, so they lock nobody out.
#[derive(Default)]
struct Strangers {
    connections: VecDeque<(AbortHandle, Arc<AtomicBool>)>,
    prune_at: usize,
}

impl Strangers {
    fn add(&mut self, task: AbortHandle, has_key: Arc<AtomicBool>) {
        if self.connections.len() >= self.prune_at {
            self.connections.retain(is_stranger);
            self.prune_at = 2 * self.connections.len() + 16;
        }
        self.connections.push_back((task, has_key));
    }

    fn close_oldest(&mut self) -> bool {
        std::iter::from_fn(|| self.connections.pop_front())
            .find(is_stranger)
            .inspect(|(task, _)| task.abort())
            .is_some()
    }
}

fn is_stranger((task, has_key): &(AbortHandle, Arc<AtomicBool>)) -> bool {
    !task.is_finished() && !has_key.load(Ordering::Relaxed)
}
