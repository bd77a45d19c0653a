//! A server that is a child process, with a message on each line of its standard input and output.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{self, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use super::switchboard::{Switchboard, id_in};
use crate::adapters::mcp::fault::CallError;
use crate::adapters::mcp::wire::Message;
use crate::config::McpServerSettings;
use crate::decide::mask;

/// What a program needs to find its interpreter, its cache and its locale. Nothing else of ours is inherited.
const BASIC_ENVIRONMENT: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"];

/// A longer line of a server's standard error is logged in pieces.
const MAX_LOG_LINE_BYTES: usize = 2048;

/// How much of each end of a line that is too long is searched for its id.
const END_BYTES: usize = 128;

const MAX_UNWRITTEN: usize = 16;

/// How long a server has to end once its input is closed, and again after SIGTERM.
const EXIT_WAIT: Duration = Duration::from_secs(2);
/// For the last lines of a process that has exited, and for one that was killed to go.
const SETTLE_WAIT: Duration = Duration::from_millis(50);

/// Its process ends when the switchboard is closed.
pub(super) struct Child {
    lines: mpsc::Sender<String>,
}

/// Kills the process and all that it started.
struct Group(Option<Pid>);

impl Child {
    pub fn start(settings: &McpServerSettings, board: Arc<Switchboard>, tasks: &TaskTracker) -> io::Result<Self> {
        let mut words = settings.command.iter();
        let mut command = Command::new(words.next().map_or("", String::as_str));
        let inherited = BASIC_ENVIRONMENT.into_iter().chain(settings.pass_env.iter().map(String::as_str));
        command.args(words).current_dir(&settings.working_dir).process_group(0).env_clear();
        command.envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?)))).envs(&settings.env);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let group = Group(process.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw));
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        tokio::spawn(log_lines(settings.name.clone(), stderr));
        let ((lines, mut unwritten), max_bytes) = (mpsc::channel(MAX_UNWRITTEN), settings.max_result_bytes.get());
        tasks.spawn(async move {
            tokio::select! {
                () = read_lines(stdout, &board, max_bytes) => {}
                () = write_lines(stdin, &mut unwritten) => {}
                () = board.closed.cancelled() => {}
                // What it started may keep its output open.
                () = async { _ = process.wait().await; sleep(SETTLE_WAIT).await } => {}
            }
            board.close();
            group.end(&mut process).await;
            drop(unwritten);
        });
        Ok(Self { lines })
    }

    pub async fn send(&self, message: &Message) -> Result<(), CallError> {
        self.lines.send(format!("{message}\n")).await.map_err(|_| CallError::Unavailable("it has exited".into()))
    }

    pub async fn ended(&self) {
        self.lines.closed().await;
    }
}

impl Group {
    async fn end(self, process: &mut process::Child) {
        if timeout(EXIT_WAIT, process.wait()).await.is_err() {
            self.signal(Signal::SIGTERM);
            let _ = timeout(EXIT_WAIT, process.wait()).await;
        }
        drop(self);
        sleep(SETTLE_WAIT).await;
    }

    fn signal(&self, signal: Signal) {
        // An error means that nothing is left of it.
        let _ = self.0.map(|group| killpg(group, signal));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

async fn write_lines(mut stdin: ChildStdin, lines: &mut mpsc::Receiver<String>) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn read_lines(stdout: ChildStdout, board: &Switchboard, max_bytes: usize) {
    let (mut stdout, room) = (BufReader::new(stdout), max_bytes.saturating_add(1));
    while let Some(mut line) = read_line(&mut stdout, room).await {
        if line.len() < room || line.ends_with(b"\n") {
            board.deliver(&String::from_utf8_lossy(&line), None);
            continue;
        }
        while !line.ends_with(b"\n")
            && let Some(more) = read_line(&mut stdout, room).await
        {
            if line.len() > 2 * END_BYTES {
                line.drain(END_BYTES..line.len() - END_BYTES);
            }
            line.extend(more);
        }
        if let Some(id) = id_in(&String::from_utf8_lossy(&line)) {
            board.finish(id, Err(CallError::TooLarge(max_bytes)));
        }
    }
}

async fn log_lines(server: String, stderr: ChildStderr) {
    let mut stderr = BufReader::new(stderr);
    while let Some(line) = read_line(&mut stderr, MAX_LOG_LINE_BYTES).await {
        tracing::info!(server, stderr = &*mask(String::from_utf8_lossy(&line).trim_end()));
    }
}

/// A line with its end, or the next `max_bytes` of it.
async fn read_line(reader: &mut BufReader<impl AsyncRead + Unpin>, max_bytes: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(max_bytes as u64).read_until(b'\n', &mut line).await.ok().filter(|count| *count > 0).map(|_| line)
}
