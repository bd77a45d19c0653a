//! A gateway process with a folder and a config of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, ExitStatus, Output, Stdio};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{Redis, eventually};

const BINARY: &str = env!("CARGO_BIN_EXE_intentgate");

/// Name, role and tenant.
const KEYS: [(&str, &str, &str); 6] = [
    ("agent", "agent", "acme"),
    ("second-agent", "agent", "acme"),
    ("approver", "approver", "acme"),
    ("admin", "admin", "acme"),
    ("foreign-agent", "agent", "globex"),
    ("foreign-admin", "admin", "globex"),
];

pub struct Gateway {
    pub url: String,
    pub client: Client,
    process: Option<(Child, BufReader<ChildStdout>)>,
    folder: TempDir,
    /// Where the running process's lines begin in the log.
    log_start: usize,
    /// The store that `INTENTGATE_TEST_STORE` asked for.
    redis: Option<Redis>,
    /// Variables for the process, which override the config.
    pub environment: Vec<(String, String)>,
    /// Shell commands to run before the process starts, such as a `ulimit`.
    pub prelude: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// A body that is no JSON is a string.
    pub body: Value,
}

pub fn bearer(key: &str) -> String {
    format!("test-secret-of-{key}")
}

pub fn command() -> Command {
    Command::new(BINARY)
}

impl Gateway {
    /// `settings` is TOML for any table but `[server]`, which takes [`Self::environment`].
    pub fn start(settings: &str) -> Self {
        let mut gateway = Self::prepare(settings);
        gateway.launch();
        gateway
    }

    /// Writes the config and starts nothing.
    pub fn prepare(settings: &str) -> Self {
        #[expect(deprecated, reason = "the provider that the gateway is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let wants_redis = std::env::var("INTENTGATE_TEST_STORE").is_ok_and(|store| store == "redis");
        let sets_store = settings.parse::<toml::Table>().is_ok_and(|table| table.contains_key("store"));
        let gateway = Self {
            url: String::new(),
            client: Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .redirect(reqwest::redirect::Policy::none())
                .build()
                .unwrap(),
            process: None,
            folder: TempDir::new().unwrap(),
            log_start: 0,
            redis: (wants_redis && !sets_store).then(Redis::start),
            environment: Vec::new(),
            prelude: String::new(),
        };
        gateway.write_config(settings);
        gateway
    }

    pub fn write_config(&self, settings: &str) {
        let mut text = format!("{settings}\n[server]\nlisten = \"127.0.0.1:0\"\n");
        for (name, role, tenant) in KEYS {
            let digest = hex::encode(Sha256::digest(bearer(name)));
            text += &format!(
                "[[keys]]\nname = \"{name}\"\nrole = \"{role}\"\ntenant = \"{tenant}\"\nsha256 = \"{digest}\"\n"
            );
        }
        text += &self.redis.as_ref().map(Redis::settings).unwrap_or_default();
        fs::write(self.path("intentgate.toml"), text).unwrap();
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.environment.push((format!("INTENTGATE_{variable}"), value.to_string()));
    }

    /// Starts the process, or starts it again, and returns what it printed before it listened.
    pub fn launch(&mut self) -> String {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        self.log_start = self.log().len();
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("{}\nexec \"$0\" serve --config \"$1\"", self.prelude), BINARY])
            .arg(self.path("intentgate.toml"));
        let mut child = shell.envs(self.environment.clone()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (_, output) = self.process.insert((child, output));
        let mut printed = String::new();
        while !printed.contains("listening on ") {
            assert!(
                output.read_line(&mut printed).unwrap() > 0,
                "the gateway did not start: {}",
                fs::read_to_string(self.folder.path().join("log")).unwrap()
            );
        }
        self.url = printed.split("listening on ").nth(1).unwrap().split(' ').next().unwrap().to_owned();
        printed
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().0.id()
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.pid())]).status().unwrap().success());
    }

    /// Sends a signal and waits for the exit.
    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        self.signal(signal);
        self.process.take().unwrap().0.wait().unwrap()
    }

    /// Writes a new config and waits until SIGHUP has sealed it.
    pub async fn reload(&self, settings: &str) {
        // Lines are written late, so an earlier process's seal must not pass for this one's first.
        let seals = || self.log().split_off(self.log_start).matches("policy sealed").count();
        let before = eventually("the first seal", async || Some(seals()).filter(|&count| count > 0)).await;
        self.write_config(settings);
        self.signal("HUP");
        eventually("a new seal", async || (seals() > before).then_some(())).await;
    }

    /// A file in the gateway's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// Runs another command of the binary on the same config.
    pub fn run(&self, arguments: &[&str]) -> Output {
        command()
            .args(arguments)
            .arg("--config")
            .arg(self.path("intentgate.toml"))
            .envs(self.environment.clone())
            .output()
            .unwrap()
    }

    pub fn request(&self, method: Method, path: &str, key: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(bearer(key))
    }

    pub async fn get(&self, path: &str, key: &str) -> Answer {
        Answer::to(self.request(Method::GET, path, key)).await
    }

    pub async fn post(&self, path: &str, key: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, path, key).json(&body)).await
    }

    /// Waits until `/readyz` gives this status.
    pub async fn until_readiness(&self, status: u16) -> Answer {
        eventually("readiness", async || Some(self.get("/readyz", "nobody").await).filter(|got| got.status == status))
            .await
    }

    pub async fn compile(&self, request: Value) -> Value {
        self.post("/compile", "agent", request).await.ok()
    }

    pub async fn audit(&self, call: Value) -> Value {
        self.post("/audit", "agent", call).await.ok()
    }

    /// Audits a call that must need a human, and returns the approval's id.
    pub async fn ask(&self, call: Value) -> String {
        let decision = self.audit(call).await;
        assert_eq!(decision["decision"], "approval_required", "{decision}");
        decision["approval"]["id"].as_str().unwrap().to_owned()
    }

    pub async fn decide(&self, id: &str, decision: &str) -> Value {
        self.post(&format!("/approvals/{id}"), "approver", json!({"decision": decision})).await.ok()
    }

    pub async fn redeem(&self, mut call: Value, approval_id: &str) -> Value {
        call["approval_id"] = approval_id.into();
        self.audit(call).await
    }

    /// Reports the output of the call that `decision` allowed.
    pub async fn report(&self, plan: &Value, decision: &Value, output: Value) -> Answer {
        let path = format!("/plans/{}/outputs", plan["plan_id"].as_str().unwrap());
        self.post(&path, "agent", json!({"audit_id": decision["audit_id"], "output": output})).await
    }

    /// The first thousand events of acme that have this type.
    pub async fn events(&self, kind: &str) -> Vec<Value> {
        self.get(&format!("/events?limit=1000&type={kind}"), "admin").await.ok()["events"].as_array().unwrap().clone()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.process.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    /// Asserts a problem with this status whose detail holds `cause`.
    #[track_caller]
    pub fn is_problem(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert!(self.body["detail"].as_str().unwrap().contains(cause), "expected `{cause}` in {}", self.body);
    }
}
