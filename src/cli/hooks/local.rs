//! The gateway on a developer's own machine: its config, its keys, and its process.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use url::Url;

use super::attachment::Attachment;
use super::private;
use crate::config::{Role, Settings, default_tenant};
use crate::gateway::data_dir_holder;
use crate::identity::NewKey;

const CONFIG: &str = "intentgate.toml";

/// Below the ports that systems give to outgoing connections, so that it is still free after a reboot.
const PORTS: std::ops::Range<u16> = 20_000..32_000;
const PORT_TRIES: usize = 64;

/// To start, and to stop.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(10);

pub(super) fn key_file(role: Role) -> anyhow::Result<PathBuf> {
    file(&format!("{role}.key"))
}

pub(super) fn config_file() -> anyhow::Result<PathBuf> {
    file(CONFIG)
}

pub(super) fn log_file() -> anyhow::Result<PathBuf> {
    file("gateway.log")
}

/// Sets the gateway up if this is the first time, and leaves it running on today's config and program.
pub(super) fn set_up() -> anyhow::Result<Attachment> {
    if !config_file()?.exists() {
        create()?;
    }
    let settings = settings()?;
    let key_file = key_file(Role::Agent)?;
    let key = private::read(&key_file)?
        .with_context(|| format!("{} is gone; delete {CONFIG} beside it to start anew", key_file.display()))?;
    let changed =
        [config_file()?, std::env::current_exe()?].map(|path| fs::metadata(path).and_then(|file| file.modified()).ok());
    if data_dir_holder(&settings.server.data_dir)
        .is_some_and(|holder| changed.iter().any(|time| *time > Some(holder.since)))
    {
        stop()?;
    }
    let url = Url::parse(&format!("http://{}", settings.server.listen))?;
    start(&url)?;
    Ok(Attachment { url, key: key.trim().into(), is_local: true, made_settings: false })
}

/// Returns once something listens. Of several hooks that start it at once, one wins the port, and all use that one.
pub(super) fn start(url: &Url) -> anyhow::Result<()> {
    let address = *url.socket_addrs(|| None)?.first().context("it has no address")?;
    let is_listening = || TcpStream::connect_timeout(&address, PATIENCE / 10).is_ok();
    if is_listening() {
        return Ok(());
    }
    let mut gateway = Command::new(std::env::current_exe()?);
    // A project's files can set variables for its agent, and variables override the config.
    gateway.env_clear().envs(["HOME", "PATH"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    gateway.args(["serve", "--config"]).arg(config_file()?).current_dir(private::folder()?).process_group(0);
    let mut gateway = gateway.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(log_file()?)?).spawn()?;
    wait_until(|| is_listening() || !matches!(gateway.try_wait(), Ok(None)));
    if !is_listening() {
        let log = private::read(&log_file()?)?.unwrap_or_default();
        bail!("it did not start: {}", log.lines().last().unwrap_or("nothing"));
    }
    Ok(())
}

/// Gives whether it was running.
pub(super) fn stop() -> anyhow::Result<bool> {
    // A config that was broken since must not leave it running.
    let data_dir = settings().map(|settings| settings.server.data_dir).or_else(|_| file("data"))?;
    let Some(holder) = data_dir_holder(&data_dir) else { return Ok(false) };
    kill(Pid::from_raw(holder.process.get().try_into()?), Signal::SIGTERM)?;
    ensure!(
        wait_until(|| data_dir_holder(&data_dir).is_none()),
        "the gateway, process {}, does not stop",
        holder.process
    );
    Ok(true)
}

fn create() -> anyhow::Result<()> {
    let mut addresses = (0..PORT_TRIES).map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, rand::random_range(PORTS))));
    let listen =
        addresses.find(|address| TcpListener::bind(address).is_ok()).context("no port of 127.0.0.1 is free")?;
    let keys = [Role::Agent, Role::Admin].map(|role| NewKey::new(role.to_string(), role, default_tenant()));
    for key in &keys {
        private::write(&key_file(key.settings.role)?, &format!("{}\n", key.secret))?;
    }
    let keys = toml::to_string(&BTreeMap::from([("keys", keys.map(|key| key.settings))]))?;
    // Last, since it is the sign that the rest is there.
    private::write(
        &config_file()?,
        &format!("{}\n{keys}", include_str!("local.toml").replace("LISTEN", &listen.to_string())),
    )
}

/// As the gateway will read them, which is without this process's variables.
fn settings() -> anyhow::Result<Settings> {
    Ok(Settings::of_file(&config_file()?)?)
}

fn file(name: &str) -> anyhow::Result<PathBuf> {
    Ok(private::folder()?.join(name))
}

fn wait_until(mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(PAUSE);
    }
    true
}
