//! Drives the built binary over HTTP and its command line. One test binary keeps links short.
//!
//! With `INTENTGATE_TEST_STORE=redis` every gateway here gets a `redis-server` of its own as its store. The tests
//! that cannot do without one are marked `ignore`.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "this is how a test fails"
)]

mod approvals;
mod audit;
mod cli;
mod coding;
mod compatibility;
mod consent;
mod conversations;
mod events;
mod failover;
mod harness;
mod hooks;
mod journal;
mod leaks;
mod mcp;
mod model;
mod openapi;
mod plans;
mod replicas;
mod requests;
mod restart;
mod seal;
mod sessions;
mod slack;
mod traces;
mod ui;
mod webhooks;
