//! A gateway between an AI agent and its tools.

mod audit;
mod json;
mod plan;
mod screen;
mod tool;
