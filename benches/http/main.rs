//! Measures the built gateway over loopback, with keys, logs and the journal on.
//!
//! `cargo bench --bench http -- throughput` runs one part: `throughput`, `redis`, `sessions`, `model`, `memory`, `plans`,
//! `growth` or `find`.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    reason = "a benchmark that cannot run should stop"
)]

#[allow(dead_code, reason = "the `core` benchmark uses the rest")]
#[path = "../cases/mod.rs"]
mod cases;
mod echo;
mod find;
mod growth;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/gateway/harness/mod.rs"]
mod harness;
mod load;
mod memory;
mod mixed;
mod model;
mod samples;
mod sessions;
mod throughput;

/// The gateway's own, so that the echo route is not held back by a slower one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// No rate limit, since one key sends everything, and a journal that does not fill the disk.
const SETTINGS: &str = "[limits]\nrequests_per_second = 0\n[journal]\nkeep_files = 20\n";

fn main() {
    let parts: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if parts == [echo::ARGUMENT] {
        return echo::serve();
    }
    cases::announce();
    let wants = |part: &str| parts.is_empty() || parts.iter().any(|asked| asked == part);
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        if wants("throughput") {
            throughput::against_echo().await;
        }
        if wants("redis") {
            throughput::with_redis().await;
        }
        if wants("sessions") {
            sessions::measure().await;
        }
        if wants("model") {
            model::measure().await;
        }
        if wants("memory") {
            memory::under_mixed_requests().await;
        }
        if wants("plans") {
            memory::with_largest_plans().await;
        }
        if wants("growth") {
            growth::measure().await;
        }
        if wants("find") {
            find::measure().await;
        }
    });
}
