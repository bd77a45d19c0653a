//! Logs go to standard error through a buffer: a write per request would cost more than its decision.

use std::io::{BufWriter, IsTerminal, Stderr, Write};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

use crate::config::{LogFormat, ServerSettings};

const FLUSH_EVERY: Duration = Duration::from_millis(50);
const BUFFER_BYTES: usize = 64 << 10;

static BUFFER: LazyLock<Mutex<BufWriter<Stderr>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(BUFFER_BYTES, std::io::stderr())));

/// Writes out what is left when it is dropped.
pub(super) struct Log;

pub(super) fn start(settings: &ServerSettings) -> anyhow::Result<Log> {
    // Libraries stay at `warn` whatever the level, since their debug lines quote headers and bodies.
    let level: LevelFilter = settings.log_level.parse()?;
    let targets =
        Targets::new().with_default(level.min(LevelFilter::WARN)).with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| BUFFER.make_writer());
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).try_init()?;
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(FLUSH_EVERY);
            flush();
        }
    });
    Ok(Log)
}

impl Drop for Log {
    fn drop(&mut self) {
        flush();
    }
}

fn flush() {
    // There is nowhere left to report a log that cannot be written.
    let _ = BUFFER.lock().map(|mut buffer| buffer.flush());
}
