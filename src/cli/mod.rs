//! The command line.

mod check;
mod demo;
mod explain;
mod hooks;
mod keygen;
mod logging;
mod mcp;
mod serve;
mod train;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::config::Config;

const NEARBY_CONFIG: &str = "intentgate.toml";

/// A gateway between an AI agent and its tools. With no command, it serves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway. SIGHUP loads the config again; SIGTERM stops it
    Serve(ConfigFile),
    /// Validate a config and, given an action, judge it by the rules. Exits 0 only if it is valid and allowed
    Check(check::Options),
    /// Show what a shell command would do, and how the coding profile judges it. Exits 0 only if it is allowed
    Explain(explain::Options),
    /// Run attacks and ordinary actions through the rules, and show each decision
    Demo,
    /// Guard a coding agent: add hooks to its settings. Without INTENTGATE_URL and INTENTGATE_KEY, run a gateway here
    Attach(hooks::Options),
    /// Take the hooks out of a coding agent's settings
    Detach(hooks::Options),
    /// What the hooks run: answer the agent's event on standard input. Exits 2, which blocks, on any fault
    Hook(hooks::Options),
    /// Check a plan's hashes, stages and signature, offline. Exits 0 or 1
    Verify(verify::PlanOptions),
    /// Check the journal's chain and signatures, and name the first record that is wrong. Exits 0 or 1
    VerifyLog(verify::LogOptions),
    /// Make an API key, a webhook secret or a signing key
    Keygen(keygen::Options),
    /// Join an MCP client that speaks only stdio to a running gateway, with the key in INTENTGATE_KEY
    Mcp(mcp::Options),
    /// Rebuild a model's weights from rows of JSON lines
    Train(train::Options),
}

#[derive(Args)]
struct ConfigFile {
    /// The TOML settings; left out, the defaults, unless this folder has an intentgate.toml
    #[arg(long = "config", short = 'c', value_name = "FILE", env = "INTENTGATE_CONFIG")]
    path: Option<PathBuf>,
}

impl ConfigFile {
    /// Neither guess is safe beside a config that was not named: its rules may be the ones meant, or a stranger's.
    fn load(&self) -> anyhow::Result<Config> {
        anyhow::ensure!(
            self.unnamed().is_none(),
            "this folder has an {NEARBY_CONFIG}, but no config was named. Pass --config {NEARBY_CONFIG} to use it, \
             or name an empty file to use the defaults"
        );
        Ok(Config::load(self.path.as_deref())?)
    }

    /// The config in the working directory, if no other is named.
    fn unnamed(&self) -> Option<PathBuf> {
        Some(PathBuf::from(NEARBY_CONFIG)).filter(|path| self.path.is_none() && path.symlink_metadata().is_ok())
    }
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    // An error means that a provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let cli = Cli::parse();
    let outcome = match cli.command.unwrap_or(Command::Serve(cli.config)) {
        Command::Serve(config) => serve::run(&config),
        Command::Check(options) => check::run(options),
        Command::Explain(options) => explain::run(options),
        Command::Demo => demo::run(),
        Command::Attach(options) => hooks::attach(&options),
        Command::Detach(options) => hooks::detach(&options),
        Command::Hook(options) => Ok(hooks::hook(&options)),
        Command::Verify(options) => verify::plan(&options),
        Command::VerifyLog(options) => verify::log(&options),
        Command::Keygen(options) => keygen::run(options),
        Command::Mcp(options) => mcp::run(options),
        Command::Train(options) => train::run(&options),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
