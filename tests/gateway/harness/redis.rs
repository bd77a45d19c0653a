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

    /// Starts the server, or starts it again with nothing in it.
    pub fn launch(&mut self) -> bool {
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD]).args(&self.arguments);
        let child = server
            .current_dir(self.folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .expect("redis-server is not installed");
        let output = self.process.insert(child).stdout.as_mut().unwrap();
        BufReader::new(output).lines().any(|line| line.unwrap().to_lowercase().contains("ready to accept connections"))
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
