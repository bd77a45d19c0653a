//! Screens every string of a tool's JSON result.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Finding, MAX_FINDINGS, ScreeningSettings, Source, scan};

/// A longer key is left out of a path, which then ends at the object that has it.
const MAX_PATH_KEY_BYTES: usize = 128;

/// What screening made of a tool's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct OutputScan {
    /// Whether any key or string in it should be treated as an injection.
    pub flagged: bool,
    /// With `flagged`: whether screening is sure enough to keep it from the model. The session distrusts it either way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withhold: Option<bool>,
    /// At most 32, from the keys and strings that were flagged.
    pub findings: Vec<Finding>,
}

/// Screens the keys and strings of `output`, whatever `settings.outputs` says: that is for the caller to heed.
pub fn scan_output(output: &Value, settings: &ScreeningSettings) -> OutputScan {
    let mut walk = Walk { settings, path: Vec::new(), findings: Vec::new(), withhold: None };
    walk.visit(output);
    OutputScan { flagged: !walk.findings.is_empty(), withhold: walk.withhold, findings: walk.findings }
}

impl OutputScan {
    pub fn withholds(&self) -> bool {
        self.withhold == Some(true)
    }
}

struct Walk<'a> {
    settings: &'a ScreeningSettings,
    path: Vec<Step<'a>>,
    findings: Vec<Finding>,
    withhold: Option<bool>,
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Walk<'a> {
    /// Recursion is as deep as the value, which the JSON parser bounds.
    fn visit(&mut self, value: &'a Value) {
        match value {
            Value::String(text) => self.read(text),
            Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| self.enter(Step::Index(at), item)),
            Value::Object(members) => members.iter().for_each(|(key, member)| self.enter(Step::Key(key), member)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn enter(&mut self, step: Step<'a>, value: &'a Value) {
        self.path.push(step);
        if let Some(&Step::Key(key)) = self.path.last() {
            self.read(key);
        }
        self.visit(value);
        self.path.pop();
    }

    fn read(&mut self, text: &str) {
        let room = MAX_FINDINGS - self.findings.len();
        if room == 0 && self.withhold == Some(true) {
            return;
        }
        let scan = scan(text, Source::Tool, self.settings);
        self.withhold = self.withhold.max(scan.withhold);
        if scan.flagged {
            let path = Some(self.pointer());
            let findings = scan.findings.into_iter().take(room);
            self.findings.extend(findings.map(|finding| Finding { path: path.clone(), ..finding }));
        }
    }

    /// The path as RFC 6901 writes it.
    fn pointer(&self) -> String {
        let tokens = self.path.iter().map_while(|step| match step {
            Step::Key(key) if key.len() > MAX_PATH_KEY_BYTES => None,
            Step::Key(key) => Some(format!("/{}", key.replace('~', "~0").replace('/', "~1"))),
            Step::Index(index) => Some(format!("/{index}")),
        });
        tokens.collect()
    }
}
