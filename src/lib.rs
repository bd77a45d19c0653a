//! A gateway between an AI agent and its tools. It judges each call by what the user asked for and by where the
//! call's arguments came from.
//!
//! The interface is the `intentgate` command and its HTTP API; this library exports only [`run`].
//!
//! A module imports only from those below it:
//!
//! | module | job |
//! | --- | --- |
//! | `cli` | the commands |
//! | `http` | routes, keys, problems, OpenAPI and the approver's page |
//! | `mcp` | the MCP proxy and the plan runner |
//! | `gateway` | the use cases, which join the core to the store and the journal |
//! | `store` | plans, approvals, conversations and counters, in memory or in Redis |
//! | `events` | event types, the journal, CEF and webhooks |
//! | `config` | the TOML file and the environment |
//!
//! The rest is the core. It is synchronous, does no I/O, and is handed the time and ids:
//!
//! | module | job |
//! | --- | --- |
//! | `audit` | core rules, conscience, operator rules, and binding a call to its plan |
//! | `approval` | an approval's states |
//! | `conversation` | a message's topic and route |
//! | `compiler` | from a prompt and tools to nodes |
//! | `plan` | nodes, stages, the seal and its verification |
//! | `screen` | normalising text and finding injections |
//! | `tool` | tool definitions, schemas and what a tool does |
//! | `text` | tokens, features and the linear model |
//! | `json` | strict parsing and canonical bytes |

mod adapters;
mod approval;
mod cli;
mod compiler;
mod config;
mod conversation;
mod decide;
mod events;
mod gateway;
mod http;
mod identity;
mod json;
mod plan;
mod screen;
mod store;
mod text;
mod tool;
mod ui;

pub use cli::run;
