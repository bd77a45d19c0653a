//! Logs go to standard error from a thread of their own: a write per request would cost more than its decision.

use std::io::{BufWriter, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{LogFormat, ServerSettings};

/// Past this, requests wait for the log rather than lose its lines.
const MAX_WAITING_LINES: usize = 8192;

/// The guard writes out what is left when it is dropped.
pub(super) fn start(settings: &ServerSettings) -> anyhow::Result<WorkerGuard> {
    // Libraries stay at `warn` whatever the level, since their debug lines quote headers and bodies.
    let level: LevelFilter = settings.log_level.parse()?;
    let targets =
        Targets::new().with_default(level.min(LevelFilter::WARN)).with_target(env!("CARGO_CRATE_NAME"), level);
    let queue = NonBlockingBuilder::default().lossy(false).buffered_lines_limit(MAX_WAITING_LINES);
    let (writer, guard) = queue.finish(BufWriter::new(std::io::stderr()));
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(writer);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).try_init()?;
    Ok(guard)
}
