//! A gateway between an AI agent and its tools.

mod audit;
mod compiler;
mod conversation;
mod json;
mod plan;
mod screen;
mod text;
mod tool;
