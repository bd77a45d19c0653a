//! The plan layer as a whole. Every tool, task and attack here is invented.

mod adversaries;
mod agent;
mod bounds;
mod choices;
mod explanations;
mod gaps;
mod nodes;
mod outputs;
mod suites;
mod turns;
