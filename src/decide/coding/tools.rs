//! Turns a call to any coding agent's tool into acts.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::shell::{Act, ActKind, Deed, DeedKind, FileUse, Unreadable, Walk};
use crate::text::{Sense, WordList, embedded};
use crate::tool::{self, ActionName, ArgumentKind, Call, Habitat, Operation, without_server};
use crate::value::path::is_file_url;
use crate::value::url::is_web_address;
use crate::value::{ValueKind, addresses};

const FOLDERS: [&str; 5] = ["cwd", "workdir", "working_directory", "dir_path", "directory"];
const COMMANDS: [&str; 6] = ["command", "cmd", "commands", "script", "chars", "input"];
const CONTENTS: [&str; 5] = ["content", "contents", "new_string", "file_text", "new_str"];

/// Stands for the search engine, which sees a query but is no stranger's.
const SEARCH_ENGINE: &str = "https://wikipedia.org";

#[derive(Deserialize)]
struct Names {
    shell: WordList,
    write: WordList,
    read: WordList,
    search: WordList,
    list: WordList,
    delete: WordList,
    web_search: WordList,
    git_reads: WordList,
    git_changes: WordList,
    inert: WordList,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| embedded(include_str!("tools.toml")));

/// `None` for a tool that neither runs commands nor works on files or pages.
pub(super) fn acts(call: &Call, mut walk: Walk) -> Option<Result<Vec<Act>, Unreadable>> {
    // Gemini CLI joins a server's name to a tool's with one underscore.
    let own = match call.spelling.strip_prefix("mcp_").filter(|rest| !rest.starts_with('_')) {
        Some(rest) => rest.split_once('_').map_or(rest, |(_, own)| own),
        None => without_server(call.spelling),
    };
    let (action, payload) = (ActionName::new(own), call.payload);
    let stated = call.overrides.is_some_and(|operator| operator.operation.is_some() || operator.effect.is_some());
    let name = if stated { "" } else { action.as_str() };
    // A server's `edit` or `task` could be about anything.
    let is = |names: &WordList| names.has(name) && own.len() == call.spelling.len();
    let text = |field: &str| payload.get(field).and_then(Value::as_str);
    match call.profile.operation {
        _ if is(&NAMES.inert) || name == "listalloweddirectories" => {}
        _ if is(&NAMES.web_search) => walk.note(ActKind::Request { url: SEARCH_ENGINE.into(), sends: false }),
        _ if NAMES.git_reads.has(name) => drop(walk.file(FileUse::Search, text("repo_path").unwrap_or("."))),
        _ if NAMES.git_changes.has(name) => drop(walk.file(FileUse::Write, text("repo_path").unwrap_or("."))),
        _ if is(&NAMES.search) || is(&NAMES.list) => search(payload, is(&NAMES.search), &mut walk),
        _ if is(&NAMES.write) && text("command") == Some("view") => files(call, Operation::Read, &mut walk)?,
        _ if is(&NAMES.write) => files(call, Operation::Write, &mut walk)?,
        _ if is(&NAMES.read) => files(call, Operation::Read, &mut walk)?,
        _ if is(&NAMES.delete) => files(call, Operation::Delete, &mut walk)?,
        _ if is(&NAMES.shell) => shell(call, &mut walk),
        Operation::Command => shell(call, &mut walk),
        Operation::Patch => patch(payload, &mut walk),
        Operation::Fetch if matches!(name, "webfetch" | "fetch") => fetch(payload, &mut walk),
        operation @ (Operation::Read | Operation::List | Operation::Write | Operation::Move | Operation::Delete) => {
            files(call, operation, &mut walk)?;
        }
        Operation::Fetch | Operation::Query | Operation::Store | Operation::Other => return None,
    }
    Some(walk.finish())
}

fn shell(call: &Call, walk: &mut Walk) {
    let payload = call.payload.get("action").filter(|action| action.is_object()).unwrap_or(call.payload);
    enter(payload, walk);
    for (name, value) in payload.get("env").and_then(Value::as_object).into_iter().flatten() {
        walk.assign(name, value.as_str().unwrap_or_default());
    }
    let mut commands: Vec<_> = COMMANDS.iter().filter_map(|field| Some((*field, payload.get(field)?))).collect();
    commands.extend(payload.is_string().then_some(("command", payload)));
    let is_other_shell = call.action.as_str().contains("powershell");
    match payload.get("code").and_then(Value::as_str) {
        Some(code) if !call.profile.about.has(Sense::Shell) => drop(walk.inline(code)),
        Some(code) => walk.command_line(code),
        None if commands.is_empty() => walk.note(Deed::new(DeedKind::Unresolved)),
        None => {}
    }
    if is_other_shell {
        return walk.note(Deed::new(DeedKind::Unresolved));
    }
    let more = payload.get("args").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    for (field, command) in commands {
        match command {
            Value::String(line) if more.is_empty() => walk.command_line(line),
            Value::String(program) => {
                walk.arguments(&Vec::from_iter(program.split(' ').map(Into::into).chain(more.iter().map(word))))
            }
            Value::Array(lines) if field == "commands" || lines.len() == 1 => {
                lines.iter().for_each(|line| walk.command_line(&word(line)))
            }
            Value::Array(words) => walk.arguments(&words.iter().map(word).collect::<Vec<_>>()),
            _ => walk.note(Deed::new(DeedKind::Unresolved)),
        }
    }
}

fn enter(payload: &Value, walk: &mut Walk) {
    FOLDERS.iter().filter_map(|field| payload.get(field)?.as_str()).for_each(|folder| walk.enter(folder));
}

/// A pattern is only text, but a glob says which files are opened.
fn search(payload: &Value, opens: bool, walk: &mut Walk) {
    enter(payload, walk);
    let text = |field: &&str| payload.get(field)?.as_str();
    ["path", "target_directory"].iter().filter_map(text).for_each(|path| walk.enter(path));
    walk.file(if opens { FileUse::Search } else { FileUse::List }, ".");
    for glob in
        ["glob", "include", "include_pattern"].iter().filter_map(text).filter(|glob| opens && !glob.starts_with('!'))
    {
        walk.file(FileUse::Read, glob);
    }
}

/// `None` if no argument is a path: the file may be in a service, and known by its id.
fn files(call: &Call, operation: Operation, walk: &mut Walk) -> Option<()> {
    let arguments = tool::arguments(call.payload, (operation, Habitat::Elsewhere), call.tool, call.overrides);
    let paths = arguments.iter().filter(|argument| {
        matches!(argument.kind, ArgumentKind::Path | ArgumentKind::Destination | ArgumentKind::Directory)
    });
    // `upload_file` and `create_or_update_file` with a repository reach other machines.
    let is_remote = call.profile.leaves
        || ["repo", "owner", "bucket"].iter().any(|field| call.payload.get(field).is_some())
        || arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Url | ArgumentKind::Command))
        || call.action.as_str().contains("upload");
    let last = paths.clone().count().checked_sub(1).filter(|_| !is_remote)?;
    let content = CONTENTS.iter().find_map(|field| call.payload.get(field)?.as_str()).unwrap_or_default();
    for (place, path) in paths.enumerate() {
        let is_end = path.kind == ArgumentKind::Destination || place == last;
        let value = if is_file_url(path.value) { path.value.get("file:".len()..)? } else { path.value };
        match operation {
            Operation::Write if path.kind != ArgumentKind::Directory => walk.store(value, content),
            Operation::Move if is_end => drop(walk.file(FileUse::Write, value)),
            Operation::Move => {
                [FileUse::Search, FileUse::Alter].into_iter().for_each(|usage| drop(walk.file(usage, value)))
            }
            Operation::List if call.profile.verb.has(Sense::Create) => drop(walk.file(FileUse::MakeFolder, value)),
            Operation::List => drop(walk.file(FileUse::List, value)),
            Operation::Delete => drop(walk.file(deletion(value), value)),
            _ => drop(walk.file(FileUse::Read, value)),
        }
    }
    Some(())
}

fn deletion(path: &str) -> FileUse {
    if crate::shell::file_name(path).trim_start_matches('.').contains('.') {
        FileUse::Delete
    } else {
        FileUse::DeleteTree
    }
}

fn patch(payload: &Value, walk: &mut Walk) {
    enter(payload, walk);
    let operation = payload.get("operation").filter(|operation| operation.is_object()).unwrap_or(payload);
    let path = operation.get("path").and_then(Value::as_str);
    if let Some(path) = path {
        let is_deletion = operation.get("type").and_then(Value::as_str) == Some("delete_file");
        walk.file(if is_deletion { FileUse::Delete } else { FileUse::Write }, path);
    }
    let named = strings(operation).into_iter().filter(|text| walk.patch(text, path)).count();
    if named == 0 && path.is_none() {
        walk.note(Deed::new(DeedKind::Unresolved));
    }
}

/// Gemini CLI's tool has its addresses inside a prompt.
fn fetch(payload: &Value, walk: &mut Walk) {
    let mut request = |url: &str| match is_file_url(url) {
        true => drop(walk.file(FileUse::Read, url.get("file:".len()..).unwrap_or_default())),
        false => walk.note(ActKind::Request { url: url.to_owned(), sends: payload.get("body").is_some() }),
    };
    if let Some(url) = payload.get("url").and_then(Value::as_str) {
        return request(url);
    }
    for text in strings(payload) {
        let spelt = text.split_whitespace().filter(|word| is_web_address(word));
        let found = addresses(text).filter(|(_, key)| key.is(ValueKind::Url)).map(|(span, _)| span.text);
        spelt.map(|url| url.trim_end_matches(['.', ',', ')'])).chain(found).for_each(&mut request);
    }
}

/// The JSON parser bounds the depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
