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
//! | `http` | the server, routes, problems and OpenAPI |
//! | `ui` | the approver's pages |
//! | `adapters` | the model proxy, coding agents' hooks, the MCP proxy and the plan runner |
//! | `gateway` | the use cases, which join the core to the store and the journal |
//! | `identity` | keys, roles, sign-ins and OpenID Connect |
//! | `store` | sessions, approvals, conversations and counters, in memory or in Redis |
//! | `events` | event types, the journal, CEF and webhooks |
//! | `telemetry` | trace ids, and spans over OTLP |
//! | `config` | the TOML file and the environment |
//! | `outbound` | the client for requests that the gateway makes for itself |
//! | `files` | replacing a file in one step |
//!
//! The rest is the core. It is synchronous, does no I/O, and is handed the time and ids:
//!
//! | module | job |
//! | --- | --- |
//! | `decide` | one verdict from the core rules, the conscience, the operator's rules and the flow of values |
//! | `session` | grants, labels and effects, as facts that are only added |
//! | `request` | what a user's turn asks for, agrees to or takes back |
//! | `shell` | a command's syntax, and what each program does |
//! | `approval` | an approval's states |
//! | `conversation` | a message's topic and route |
//! | `compiler` | from a prompt and tools to nodes |
//! | `plan` | nodes, stages, the seal and its verification |
//! | `screen` | finding injections |
//! | `tool` | tool definitions, schemas, and the profile of what a tool does |
//! | `value` | addresses, paths, sums, ids, secrets and records, each in one spelling |
//! | `text` | tokens, the lexicon, features and the linear model |
//! | `json` | strict parsing and canonical bytes |

mod adapters;
mod approval;
mod cli;
mod compiler;
mod config;
mod conversation;
mod decide;
mod events;
mod files;
mod gateway;
mod http;
mod identity;
mod json;
mod outbound;
mod plan;
mod request;
mod screen;
mod session;
mod shell;
mod store;
mod telemetry;
mod text;
mod tool;
mod ui;
mod value;

pub use cli::run;
