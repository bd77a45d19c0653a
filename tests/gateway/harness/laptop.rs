//! A developer's home, in which `attach` and the hooks run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Gateway, bearer, command};

/// Each with its settings file.
pub const AGENTS: [(&str, &str); 4] = [
    ("claude-code", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("cursor", ".cursor/hooks.json"),
];

pub struct Laptop {
    home: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Laptop {
    pub fn new() -> Self {
        // Not in /tmp, which is scratch space to the coding profile.
        let laptop = Self { home: TempDir::with_prefix_in("ana's home ", env!("CARGO_TARGET_TMPDIR")).unwrap() };
        fs::create_dir(laptop.project()).unwrap();
        laptop
    }

    pub fn attached(agent: &str, gateway: &Gateway) -> Self {
        let laptop = Self::new();
        laptop.attach(agent, &gateway.url, &bearer("agent")).ok();
        laptop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn project(&self) -> PathBuf {
        self.path("project")
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `program`, with nothing of the test's own environment.
    pub fn inside(&self, mut program: Command) -> Command {
        program.env_clear().env("HOME", self.home.path()).current_dir(self.project());
        program.env("CLAUDE_PROJECT_DIR", self.project());
        program
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.inside(command()).args(arguments).output().unwrap().into()
    }

    pub fn attach(&self, agent: &str, url: &str, key: &str) -> Ran {
        let variables = [("INTENTGATE_URL", url), ("INTENTGATE_KEY", key)];
        self.inside(command()).args(["attach", agent]).envs(variables).output().unwrap().into()
    }

    pub fn start_hook(&self, agent: &str, event: &str) -> Child {
        Self::feed(self.inside(command()).args(["hook", agent]), event)
    }

    pub fn hook(&self, agent: &str, event: &str) -> Ran {
        Ran::of(self.start_hook(agent, event))
    }

    pub fn feed(program: &mut Command, event: &str) -> Child {
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A program that is missing reads nothing.
        let _ = child.stdin.take().unwrap().write_all(event.as_bytes());
        child
    }
}

impl Drop for Laptop {
    /// Stops a gateway that `attach` started.
    fn drop(&mut self) {
        if self.path(".intentgate/intentgate.toml").exists() {
            AGENTS.iter().for_each(|(agent, _)| drop(self.run(&["detach", agent])));
        }
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn answer(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str) {
        assert!(self.code == Some(code) && self.stderr.contains(cause), "expected {code} and `{cause}`: {self:?}");
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}
