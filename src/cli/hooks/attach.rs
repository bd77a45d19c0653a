//! `intentgate attach` and `intentgate detach`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use serde_json::Value;
use strum::IntoEnumIterator;

use super::attachment::Attachment;
use super::client::{Client, ClientError};
use super::merge::AgentSettings;
use super::{Options, local, private};
use crate::adapters::hooks::{CodingAgent, HookAnswer, HookEvent, HookRequest};
use crate::config::Role;
use crate::text::clip;
use crate::value::url::is_loopback;

/// Settings under which an agent runs no hook of ours, with the value that does it.
const OFF_SWITCHES: [(&str, bool); 2] = [("/disableAllHooks", true), ("/hooksConfig/enabled", false)];
const MAX_WARNING_CHARS: usize = 1000;

pub(in crate::cli) fn attach(&Options { agent }: &Options) -> anyhow::Result<ExitCode> {
    let (path, program) = (agent.settings_file(&private::home()?), program()?);
    let old = private::read(&path)?;
    let settings = AgentSettings::parse(agent, &program, old.as_deref().unwrap_or_default());
    let command =
        format!("{} hook {agent}", shlex::try_quote(program.to_str().context("this program's path is not UTF-8")?)?);
    let settings = settings.and_then(|settings| settings.add_hooks(&command).map(|()| settings));
    let settings = settings.with_context(|| format!("{} is left as it was", path.display()))?;

    let (named, earlier) = (Attachment::from_environment()?, Attachment::load(agent)?);
    let (is_named, made_settings) =
        (named.is_some(), old.is_none() || earlier.as_ref().is_some_and(|earlier| earlier.made_settings));
    let gateway = match named.or(earlier.filter(|earlier| !earlier.is_local)) {
        Some(gateway) => gateway,
        None => local::set_up().context("the gateway on this machine")?,
    };
    let gateway = Attachment { made_settings, ..gateway };
    let mut steps = Vec::from_iter(greet(&gateway)?);
    // First, since hooks that find no gateway block the agent.
    gateway.save(agent)?;
    if old != Some(settings.text()) {
        private::write(&path, &settings.text())?;
    }

    let url = gateway.base_url();
    println!("Attached {agent} to the gateway at {url}. The hooks are in {}.", path.display());
    if gateway.is_local {
        println!("The gateway runs in the background, and the hooks start it again after a reboot.");
        println!("  its settings:  {}", local::config_file()?.display());
        println!("  approvals:     {url}/ui, with the key in {}", local::key_file(Role::Admin)?.display());
    }
    steps.extend(is_named.then(|| "Unset INTENTGATE_KEY before you start the agent, which must not see it.".into()));
    steps.extend(remaining_steps(agent, &gateway, &settings.value()));
    println!("\nLeft for you to do:");
    steps.iter().for_each(|step| println!("  - {step}"));
    Ok(ExitCode::SUCCESS)
}

pub(in crate::cli) fn detach(&Options { agent }: &Options) -> anyhow::Result<ExitCode> {
    let path = agent.settings_file(&private::home()?);
    let settings = AgentSettings::parse(agent, &program()?, &private::read(&path)?.unwrap_or_default());
    let settings = settings.with_context(|| format!("{} is left as it was", path.display()))?;
    // A damaged one is deleted all the same.
    let made_settings = Attachment::load(agent).ok().flatten().is_some_and(|earlier| earlier.made_settings);
    if settings.remove_hooks() {
        let is_bare = settings.value().as_object().is_some_and(|fields| fields.keys().all(|name| name == "version"));
        let has_comments = settings.text().contains('/');
        match made_settings && is_bare && !has_comments && !path.is_symlink() {
            true => private::remove(&path)?,
            false => private::write(&path, &settings.text())?,
        }
        println!("Removed the hooks from {}. Restart {agent} if it is running.", path.display());
    } else {
        println!("{} has no hooks of intentgate's.", path.display());
    }
    Attachment::delete(agent)?;
    let uses_local = |agent| Attachment::load(agent).is_ok_and(|stored| stored.is_some_and(|stored| stored.is_local));
    if local::config_file()?.exists() && !CodingAgent::iter().any(uses_local) && local::stop()? {
        println!("Stopped the gateway. Its settings and journal stay in {}.", private::folder()?.display());
    }
    Ok(ExitCode::SUCCESS)
}

/// By the name on the `PATH` if that is this program, since a package manager's link outlasts an upgrade.
fn program() -> anyhow::Result<PathBuf> {
    let own = std::env::current_exe()?.canonicalize()?;
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_own = |path: &Path| path.is_absolute() && path.canonicalize().is_ok_and(|target| target == own);
    let linked = std::env::split_paths(&folders).map(|folder| folder.join("intentgate")).find(|path| is_own(path));
    Ok(linked.unwrap_or(own))
}

/// Tries the key, and gives what the user should know. A gateway that is away may be back before the agent starts.
fn greet(gateway: &Attachment) -> anyhow::Result<Option<String>> {
    let greeting = HookRequest { session: String::new(), workspace: None, event: HookEvent::Greeting };
    match Client::new(gateway)?.send(&greeting) {
        Ok(HookAnswer::TellUser(warning)) => Ok(Some(clip(&warning, MAX_WARNING_CHARS))),
        Ok(_) => Ok(None),
        Err(error @ (ClientError::Unreachable(_) | ClientError::Silent(_))) if !gateway.is_local => {
            Ok(Some(format!("Check the gateway: {error}. Until it answers, the agent is blocked.")))
        }
        Err(error) => Err(error).with_context(|| format!("nothing was attached to {}", gateway.name())),
    }
}

fn remaining_steps(agent: CodingAgent, gateway: &Attachment, settings: &Value) -> Vec<String> {
    let mut steps = Vec::new();
    if gateway.url.scheme() == "http" && !is_loopback(&gateway.url) {
        steps.push("Use https: the key, your prompts and your code now cross the network in the clear.".into());
    }
    for (pointer, _) in OFF_SWITCHES.iter().filter(|(pointer, off)| settings.pointer(pointer) == Some(&(*off).into())) {
        let name = pointer.trim_start_matches('/').replace('/', ".");
        steps.push(format!(
            "Remove \"{name}\" from the settings. It switches the hooks off, so nothing is guarded yet."
        ));
    }
    steps.push(match agent {
        CodingAgent::ClaudeCode => "Start a new session of Claude Code. /hooks lists the hooks.".into(),
        CodingAgent::Codex => "Start Codex, open /hooks and trust the hooks. Until then it skips them without a word, and nothing is guarded.".into(),
        CodingAgent::Gemini => "Restart Gemini CLI, and trust the project's folder. In any other it runs no hooks, and nothing is guarded.".into(),
        CodingAgent::Cursor => "Restart Cursor, and see that its settings list the hooks.".into(),
    });
    if agent != CodingAgent::ClaudeCode {
        steps.push(format!("Keep {}/ui open: a call that needs your yes waits there.", gateway.base_url()));
    }
    steps
}
