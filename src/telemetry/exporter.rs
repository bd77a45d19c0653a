//! Posts spans in batches, from a task of its own. A collector that is slow or down costs spans, never a decision.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::Client;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::span::{Span, encode};
use super::trace::TraceContext;
use super::variables::{Sampler, Variables};
use crate::outbound;

const QUEUED_SPANS: usize = 8192;
const BATCH_SPANS: usize = 512;
const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const STOP_GRACE: Duration = Duration::from_secs(2);

pub struct Exporter {
    queue: Sender<Span>,
    sampler: Sampler,
    overflow: Arc<AtomicU64>,
    stopping: CancellationToken,
    task: Mutex<Option<JoinHandle<()>>>,
}

struct Poster {
    variables: Variables,
    client: Client,
    overflow: Arc<AtomicU64>,
    stopping: CancellationToken,
}

impl Exporter {
    /// `None` unless the `OTEL_` variables ask for traces.
    pub fn start() -> Option<Self> {
        let variables = Variables::read(|name| std::env::var(format!("OTEL_{name}")).ok())?;
        let client = outbound::client(variables.timeout);
        let client = client.inspect_err(|error| tracing::warn!(%error, "no spans are exported")).ok()?;
        let (sampler, (queue, queued)) = (variables.sampler, channel(QUEUED_SPANS));
        let poster = Poster { variables, client, overflow: Arc::default(), stopping: CancellationToken::new() };
        let (overflow, stopping) = (poster.overflow.clone(), poster.stopping.clone());
        Some(Self { queue, sampler, overflow, stopping, task: Mutex::new(Some(tokio::spawn(poster.run(queued)))) })
    }

    /// `span` is called only if the trace is sampled and there is room.
    pub fn export(&self, context: TraceContext, span: impl FnOnce() -> Span) {
        if self.sampler.keeps(context) {
            match self.queue.try_reserve() {
                Ok(place) => place.send(span()),
                Err(_) => _ = self.overflow.fetch_add(1, Ordering::Relaxed),
            }
        }
    }

    /// Sends what is queued, if the collector takes it soon.
    pub async fn stop(&self) {
        self.stopping.cancel();
        let task = self.task.lock().take();
        if let Some(task) = task {
            let _ = timeout(STOP_GRACE, task).await;
        }
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        self.stopping.cancel();
    }
}

impl Poster {
    async fn run(self, mut queued: Receiver<Span>) {
        while !(self.stopping.is_cancelled() && queued.is_empty()) {
            let mut batch = Vec::new();
            let fill = async {
                while batch.len() < BATCH_SPANS
                    && let Some(span) = queued.recv().await
                {
                    batch.push(span);
                }
            };
            // In this order, so that a stop still drains the queue.
            tokio::select! {
                biased;
                () = fill => {}
                () = self.stopping.cancelled() => {}
                () = sleep(self.variables.delay) => {}
            }
            if !batch.is_empty()
                && let Err(cause) = self.post(&batch).await
            {
                tracing::warn!(spans = batch.len(), cause, "spans were dropped");
            }
            match self.overflow.swap(0, Ordering::Relaxed) {
                0 => {}
                spans => tracing::warn!(spans, cause = "the queue was full", "spans were dropped"),
            }
        }
    }

    async fn post(&self, batch: &[Span]) -> Result<(), String> {
        let (Variables { url, headers, resource, .. }, mut attempt) = (&self.variables, 1);
        let body = encode(resource, batch);
        loop {
            let (cause, asked) = match self.client.post(url.clone()).headers(headers.clone()).json(&body).send().await {
                Ok(answer) if answer.status().is_success() => return Ok(()),
                Ok(answer) if matches!(answer.status().as_u16(), 429 | 502..=504) => {
                    (answer.status().to_string(), outbound::retry_after(&answer))
                }
                // OTLP forbids trying again after any other status.
                Ok(answer) => return Err(answer.status().to_string()),
                Err(error) => (outbound::cause(error), Duration::ZERO),
            };
            if attempt == ATTEMPTS {
                return Err(cause);
            }
            let backoff = (FIRST_PAUSE * 2u32.pow(attempt - 1)).mul_f64(rand::random_range(0.75..1.0));
            sleep(backoff.max(asked).min(LONGEST_PAUSE)).await;
            attempt += 1;
        }
    }
}
