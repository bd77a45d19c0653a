//! A `redis-server` process. A test that needs one fails without it.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const PASSWORD: &str = "test-store-password";

pub struct Redis {
    pub port: u16,
    folder: TempDir,
    arguments: Vec<String>,
    process: Option<Child>,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(|port| vec!["--port".into(), port.to_string()])
    }

    /// A sentinel that knows `primary` as `main`.
    pub fn sentinel(primary: &Self) -> Self {
        let folder = TempDir::new().unwrap();
        let config = folder.path().join("sentinel.conf");
        let lines = format!("sentinel monitor main 127.0.0.1 {} 1\nsentinel auth-pass main {PASSWORD}\n", primary.port);
        std::fs::write(&config, lines).unwrap();
        let mut sentinel = Self::start_with(|port| {
            vec![config.display().to_string(), "--sentinel".into(), "--port".into(), port.to_string()]
        });
        sentinel.folder = folder;
        sentinel
    }

    /// `arguments` must make the server listen on the port that it is given.
    pub fn start_with(arguments: impl Fn(u16) -> Vec<String>) -> Self {
        // Another test may take a port between our finding it free and the server's binding it.
        let attempt = |_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let mut redis = Self { port, folder: TempDir::new().unwrap(), arguments: arguments(port), process: None };
            redis.launch().then_some(redis)
        };
        (0..5).find_map(attempt).expect("redis-server did not start")
    }

    /// Starts the server, or starts it again with what it last saved.
    pub fn launch(&mut self) -> bool {
        let mut server = Command::new("redis-server");
        server.args(&self.arguments).args(["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD]);
        let child = server
            .current_dir(self.folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .expect("redis-server is not installed");
        let output = self.process.insert(child).stdout.as_mut().unwrap();
        let is_ready = |line: String| line.contains("ready to accept connections") || line.contains("+monitor");
        BufReader::new(output).lines().any(|line| is_ready(line.unwrap().to_lowercase()))
    }

    /// Runs a command whose words hold no spaces.
    pub fn run<T: redis::FromRedisValue>(&self, command: &str) -> redis::RedisResult<T> {
        let (name, arguments) = command.split_once(' ').unwrap_or((command, ""));
        let mut connection = redis::Client::open(self.url())?.get_connection()?;
        redis::cmd(name).arg(Vec::from_iter(arguments.split_whitespace())).query(&mut connection)
    }

    /// Makes it a replica, and waits until it has the primary's data.
    pub async fn follow(&self, primary: &Self) {
        primary.run::<()>("CONFIG SET repl-diskless-sync-delay 0").unwrap();
        self.run::<()>(&format!("CONFIG SET masterauth {PASSWORD}")).unwrap();
        self.run::<()>(&format!("REPLICAOF 127.0.0.1 {}", primary.port)).unwrap();
        let is_synced = || self.run::<String>("INFO replication").is_ok_and(|info| info.contains("link_status:up"));
        super::eventually("the replica", async || is_synced().then_some(())).await;
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.process.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    pub fn settings(&self) -> String {
        format!("[store]\nurl = \"{}\"\n", self.url())
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}
