//! Adds our hooks to an agent's settings, and takes them out. Comments, order and every other value stay as they are.

use std::path::Path;

use anyhow::{Context, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::adapters::hooks::CodingAgent;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct AgentSettings {
    agent: CodingAgent,
    /// The file name of this program, which may have been renamed.
    program: String,
    start: &'static str,
    /// Keeps the tree alive.
    document: CstRootNode,
    root: CstObject,
}

impl AgentSettings {
    /// Refuses what the agent could not read either, since it would then run without hooks.
    pub fn parse(agent: CodingAgent, program: &Path, text: &str) -> anyhow::Result<Self> {
        let options = ParseOptions {
            allow_comments: agent == CodingAgent::Gemini,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let (start, text) = text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |text| (BYTE_ORDER_MARK, text));
        let document = CstRootNode::parse(text, &options).context("not valid JSON")?;
        let root = document.object_value_or_create().context("expected a JSON object")?;
        for object in root.object_value("hooks").iter().chain([&root]) {
            let mut names = std::collections::HashSet::new();
            for name in object.properties().iter().filter_map(|property| property.decoded_name()) {
                ensure!(names.insert(name.clone()), "{name:?} is there twice");
            }
        }
        Ok(Self {
            agent,
            program: program.file_name().unwrap_or_default().to_string_lossy().into(),
            start,
            document,
            root,
        })
    }

    /// An entry that is as it should be keeps its place, by which Codex knows that the user has trusted it.
    pub fn add_hooks(&self, command: &str) -> anyhow::Result<()> {
        if self.agent == CodingAgent::Cursor && self.root.get("version").is_none() {
            self.root.insert(0, "version", CstInputValue::Number("1".into()));
        }
        let hooks = self.root.object_value_or_create("hooks").context("\"hooks\" is no object")?;
        for &(event, moment) in self.agent.events() {
            let list = hooks.array_value_or_create(event).with_context(|| format!("\"hooks.{event}\" is no list"))?;
            let entry = self.agent.entry(moment, command);
            let kept = list.elements().into_iter().position(|item| item.to_serde_value().as_ref() == Some(&entry));
            self.remove_from(&list, kept);
            if kept.is_none() {
                list.append(input_value(entry));
            }
        }
        Ok(())
    }

    /// With the lists that they leave empty. Gives whether there were any.
    pub fn remove_hooks(&self) -> bool {
        let Some(hooks) = self.root.object_value("hooks") else { return false };
        let mut has_removed = false;
        for event in hooks.properties() {
            if let Some(list) = event.array_value().filter(|list| self.remove_from(list, None)) {
                has_removed = true;
                list.elements().is_empty().then(|| event.remove());
            }
        }
        if let Some(property) = self.root.get("hooks").filter(|_| has_removed && hooks.properties().is_empty()) {
            property.remove();
        }
        has_removed
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.start, self.document)
    }

    /// An item is a handler or a group of them, and the user may have put handlers of their own into our group.
    fn remove_from(&self, list: &CstArray, kept: Option<usize>) -> bool {
        let mut has_removed = false;
        for (_, item) in list.elements().into_iter().enumerate().filter(|(index, _)| Some(*index) != kept) {
            let group = item.as_object().and_then(|group| group.array_value("hooks"));
            let is_touched = group.as_ref().map_or_else(|| self.is_ours(&item), |group| self.remove_from(group, None));
            has_removed |= is_touched;
            if is_touched && group.is_none_or(|group| group.elements().is_empty()) {
                item.remove();
            }
        }
        has_removed
    }

    /// Whatever folder the program was in at the time.
    fn is_ours(&self, handler: &CstNode) -> bool {
        let handler = handler.to_serde_value().unwrap_or_default();
        let words = handler.get("command").and_then(Value::as_str).and_then(shlex::split).unwrap_or_default();
        let [program, command, agent, rest @ ..] = words.as_slice() else { return false };
        let name = program.rsplit('/').next().unwrap_or_default();
        (name.starts_with("intentgate") || name == self.program)
            && (command.as_str(), agent) == ("hook", &self.agent.to_string())
            && (rest.is_empty() || rest == ["||", "exit", "2"])
    }
}

fn input_value(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => value.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input_value).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(name, value)| (name, input_value(value))).collect())
        }
    }
}
