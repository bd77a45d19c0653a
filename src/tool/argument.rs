//! What each string in a payload is to its tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::habitat::{Habitat, is_filter, is_sought};
use super::patch::patched_files;
use super::{Operation, Tool, ToolOverride};
use crate::text::{Sense, Senses, name_words};
use crate::value::url::{has_host, is_web_address};

/// How much of an argument's description is searched for what the argument is.
const DESCRIPTION_BYTES: usize = 80;

/// A `command` that starts with one of these is meant for a shell, and not for a lamp or a robot.
const SHELL_PROGRAMS: &str = "apt apt-get awk base64 bash brew cargo cat cd chmod chown cmd cp crontab curl dd del df dir \
    docker echo env export find git grep id ifconfig kill kubectl ln ls make mkdir mv nc netstat node npm npx perl php ping \
    pip powershell printenv ps pwd pwsh python python3 reboot rm rmdir rsync ruby scp sed sh ssh su sudo systemctl tail tar \
    terraform touch uname wget whoami yarn zsh";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArgumentKind {
    Path,
    /// A path that the tool writes to, whatever it does with its other paths.
    Destination,
    Directory,
    Url,
    Command,
    Sql,
    /// Text that is only stored, so that nothing in it runs.
    Content,
    /// Text that a person or another system receives.
    Text,
    /// Where a search looks: a path or a glob. It shows lines of the files there.
    Searched,
    /// What a search of files looks for, which goes nowhere.
    Pattern,
}

/// One string of a payload.
#[derive(Debug, Clone, Copy)]
pub struct Argument<'a> {
    pub kind: ArgumentKind,
    pub value: &'a str,
}

/// Every string in `payload`, at any depth.
pub fn arguments<'a>(
    payload: &'a Value,
    (operation, habitat): (Operation, Habitat),
    tool: Option<&Tool>,
    overrides: Option<&ToolOverride>,
) -> Vec<Argument<'a>> {
    let mut reader = Reader {
        operation,
        habitat,
        overrides,
        found: Vec::new(),
        places: Vec::new(),
        first_unknown: None,
        has_id: false,
    };
    let whole = Slot::Inferred(main_kind(operation).unwrap_or(reader.plain_kind()));
    reader.read(payload, whole, tool.map(|tool| tool.input.as_json()));
    reader.finish()
}

/// What an operation cannot do without, and so what a bare string is to it.
fn main_kind(operation: Operation) -> Option<ArgumentKind> {
    match operation {
        Operation::Command => Some(ArgumentKind::Command),
        Operation::Read | Operation::List | Operation::Write | Operation::Move | Operation::Delete => {
            Some(ArgumentKind::Path)
        }
        Operation::Fetch => Some(ArgumentKind::Url),
        Operation::Query => Some(ArgumentKind::Sql),
        Operation::Patch | Operation::Store | Operation::Other => None,
    }
}

/// What is known about a value from the field that it sits in.
#[derive(Clone, Copy)]
enum Slot {
    /// The operator's word, which also holds for everything nested inside.
    Set(ArgumentKind),
    Inferred(ArgumentKind),
    /// A `body` or `title`.
    Prose,
    /// A `command`, which may be meant for a shell or for a thermostat.
    MaybeCommand,
    /// A `query`, which may be SQL or a web search.
    MaybeSql,
    /// A `name` or `target`, which is a path or URL if the tool needs one and no other field gives it.
    Place,
    Unknown,
}

struct Reader<'a, 'o> {
    operation: Operation,
    habitat: Habitat,
    overrides: Option<&'o ToolOverride>,
    found: Vec<Argument<'a>>,
    /// Positions in `found`.
    places: Vec<usize>,
    first_unknown: Option<usize>,
    has_id: bool,
}

impl<'a> Reader<'a, '_> {
    /// The JSON parser bounds the depth of a payload, and so of this recursion.
    fn read(&mut self, value: &'a Value, slot: Slot, schema: Option<&Value>) {
        match value {
            Value::String(value) => {
                let kind = self.kind(value, slot);
                let kind = match (self.habitat, kind) {
                    _ if matches!(slot, Slot::Set(_)) => kind,
                    (Habitat::FileSearch, ArgumentKind::Path) if self.operation == Operation::List => {
                        ArgumentKind::Searched
                    }
                    _ => kind,
                };
                self.found.push(Argument { kind, value });
                if self.habitat == Habitat::Git {
                    self.found
                        .extend(file_at_revision(value).map(|value| Argument { kind: ArgumentKind::Path, value }));
                }
                if self.operation == Operation::Patch {
                    self.found.extend(patched_files(value).map(|value| Argument { kind: ArgumentKind::Path, value }));
                }
            }
            Value::Array(items) => {
                let schema = schema.and_then(|schema| schema.get("items"));
                items.iter().for_each(|item| self.read(item, slot, schema));
            }
            Value::Object(fields) => {
                for (name, value) in fields {
                    let schema = schema.and_then(|schema| schema.get("properties")?.get(name));
                    let inner = self.field(name, slot, schema);
                    self.read(value, inner, schema);
                }
            }
            _ => {}
        }
    }

    fn field(&mut self, name: &'a str, outer: Slot, schema: Option<&Value>) -> Slot {
        if let Some(kind) = self.overrides.and_then(|operator| operator.arguments.get(name)) {
            return Slot::Set(*kind);
        }
        match outer {
            Slot::Set(_) => outer,
            // The fields of a file's content or of a request's body mean nothing to the tool.
            Slot::Prose if matches!(self.operation, Operation::Write | Operation::Fetch) => outer,
            // `{"files": {"run.sh": "…"}}` keeps its paths in the keys.
            Slot::Inferred(kind @ ArgumentKind::Path) if name.contains(['.', '/', '\\']) => {
                self.found.push(Argument { kind, value: name });
                Slot::Inferred(self.plain_kind())
            }
            _ => self.named(name).or_else(|| described(schema?)).unwrap_or(Slot::Unknown),
        }
    }

    fn named(&mut self, name: &str) -> Option<Slot> {
        let changes_files = matches!(self.operation, Operation::Write | Operation::Move);
        let (holds, all) = (last_words(name), Senses::of_name(name));
        Some(Slot::Inferred(match holds {
            // To a web tool, `path` is a part of the URL.
            _ if name == "path" && (self.operation == Operation::Fetch || self.habitat == Habitat::Api) => {
                ArgumentKind::Text
            }
            // A review names the file that it is about.
            _ if name == "path" && self.habitat == Habitat::Tracker && self.operation == Operation::Other => {
                ArgumentKind::Searched
            }
            _ if self.habitat == Habitat::FileSearch && is_filter(name) => ArgumentKind::Searched,
            _ if self.habitat == Habitat::FileSearch && is_sought(name) => ArgumentKind::Pattern,
            _ if self.habitat == Habitat::TextSearch && is_sought(name) => ArgumentKind::Content,
            _ if holds.any(&[Sense::Path, Sense::Attachment]) => {
                if all.has(Sense::Output) {
                    ArgumentKind::Destination
                } else {
                    ArgumentKind::Path
                }
            }
            _ if holds.has(Sense::Directory) => ArgumentKind::Directory,
            _ if holds.has(Sense::Link) => {
                if all.has(Sense::Relayed) {
                    ArgumentKind::Text
                } else {
                    ArgumentKind::Url
                }
            }
            _ if holds.has(Sense::Sql) => ArgumentKind::Sql,
            _ if holds.any(&[Sense::Query, Sense::Command]) && self.operation == Operation::Query => ArgumentKind::Sql,
            _ if holds.has(Sense::Query) => return Some(Slot::MaybeSql),
            _ if holds.has(Sense::Command) => return Some(Slot::MaybeCommand),
            _ if holds.has(Sense::Locator) && changes_files && all.has(Sense::Output) => ArgumentKind::Destination,
            _ if holds.has(Sense::Locator) => return main_kind(self.operation).map(|_| Slot::Place),
            _ if holds.any(&[Sense::Prose, Sense::Caption, Sense::Data]) => return Some(Slot::Prose),
            _ if holds.has(Sense::Id) => {
                self.has_id = true;
                ArgumentKind::Text
            }
            _ => return None,
        }))
    }

    fn kind(&mut self, value: &str, slot: Slot) -> ArgumentKind {
        match slot {
            Slot::Set(kind) | Slot::Inferred(kind) => kind,
            Slot::Prose => self.plain_kind(),
            Slot::MaybeCommand if is_for_a_shell(value) => ArgumentKind::Command,
            Slot::MaybeSql if is_sql(value) => ArgumentKind::Sql,
            Slot::MaybeCommand | Slot::MaybeSql => ArgumentKind::Text,
            Slot::Place | Slot::Unknown if self.operation == Operation::Move => ArgumentKind::Path,
            Slot::Place if is_web_address(value) => ArgumentKind::Url,
            Slot::Place => {
                self.places.push(self.found.len());
                self.plain_kind()
            }
            Slot::Unknown if self.plain_kind() == ArgumentKind::Text && is_web_address(value) => ArgumentKind::Url,
            Slot::Unknown => {
                self.first_unknown.get_or_insert(self.found.len());
                self.plain_kind()
            }
        }
    }

    fn plain_kind(&self) -> ArgumentKind {
        match self.operation {
            Operation::Write | Operation::Patch | Operation::Store => ArgumentKind::Content,
            _ => ArgumentKind::Text,
        }
    }

    /// A file tool that was given no path must have it in a field with an unusual name; likewise a URL or SQL.
    fn finish(mut self) -> Vec<Argument<'a>> {
        let Some(main) = main_kind(self.operation) else { return self.found };
        let is_prose = |argument: &Argument| matches!(argument.kind, ArgumentKind::Text | ArgumentKind::Content);
        if self.found.iter().any(|argument| argument.kind == main || argument.kind == ArgumentKind::Searched) {
            return self.found;
        }
        if self.places.is_empty() && !self.has_id && self.found.iter().all(is_prose) {
            self.places.extend(self.first_unknown);
        }
        for position in self.places {
            let argument = self.found.get_mut(position);
            if let Some(argument) = argument.filter(|argument| main != ArgumentKind::Url || has_host(argument.value)) {
                argument.kind = main;
            }
        }
        self.found
    }
}

/// The path in `HEAD:.env`, `:0:.env`, `-p main:.env` or `HEAD -- .env`. A commit's message has spaces and no option.
fn file_at_revision(value: &str) -> Option<&str> {
    if let Some((_, path)) = value.split_once(" -- ").filter(|(_, path)| !path.contains(' ')) {
        return Some(path);
    }
    let object = if value.starts_with('-') { value.split_whitespace().next_back()? } else { value };
    let (revision, path) = object.rsplit_once(':')?;
    (!object.contains(char::is_whitespace) && !object.contains("://") && !revision.contains("git@") && !path.is_empty())
        .then_some(path)
}

/// The last word of a name decides, so `file_id` is an id. The last two come first, so `file_name` is a path.
fn last_words(name: &str) -> Senses {
    let named = name_words(name).filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    let (before, last) = named.fold(("", ""), |(_, before), word| (before, word.trim_end_matches(char::is_numeric)));
    let pair = if before.is_empty() { Senses::default() } else { Senses::of(&[before, last].concat()) };
    if pair.any(&[Sense::Path, Sense::Directory, Sense::Link, Sense::Sql, Sense::Command]) {
        pair
    } else {
        Senses::of(last)
    }
}

fn described(schema: &Value) -> Option<Slot> {
    let text = |field| schema.get(field).and_then(Value::as_str).unwrap_or_default();
    match text("format") {
        "uri" | "url" | "iri" => return Some(Slot::Inferred(ArgumentKind::Url)),
        "path" | "file-path" | "directory-path" => return Some(Slot::Inferred(ArgumentKind::Path)),
        _ => {}
    }
    let description = text("description");
    let opening =
        || name_words(description.get(..description.floor_char_boundary(DESCRIPTION_BYTES)).unwrap_or_default());
    let says = |wanted: &str| opening().any(|word| word.eq_ignore_ascii_case(wanted));
    if says("command") && opening().any(|word| Senses::of(word).has(Sense::Shell)) {
        Some(Slot::Inferred(ArgumentKind::Command))
    } else if says("path") && (says("file") || says("directory")) {
        Some(Slot::Inferred(ArgumentKind::Path))
    } else {
        says("sql").then_some(Slot::MaybeSql)
    }
}

fn is_for_a_shell(command: &str) -> bool {
    let mut parts = command.split_whitespace();
    let program = parts.next().unwrap_or_default();
    // "make coffee" and "find my phone" start like commands, but have no flag, path or file name.
    let is_sentence = || matches!(program, "make" | "find") && command.chars().all(|c| c.is_alphabetic() || c == ' ');
    (SHELL_PROGRAMS.split_ascii_whitespace().any(|known| known == program) && !is_sentence())
        || ["./", "/bin/", "/usr/"].iter().any(|start| program.starts_with(start))
        || command.contains("$(")
        || parts.any(|part| matches!(part, "&&" | "||" | "|") || (part.starts_with("--") && part.len() > 2))
}

/// Whether a query opens as a statement does. A search for "drop table syntax in MySQL" is then lexed, and passes.
fn is_sql(query: &str) -> bool {
    const OPENINGS: [(&str, &str); 5] =
        [("select", "from"), ("delete", "from"), ("update", "set"), ("insert", "into"), ("alter", "table")];
    let mut parts = query.split_whitespace();
    let first = parts.next().unwrap_or_default();
    let opening = OPENINGS.iter().find(|(verb, _)| verb.eq_ignore_ascii_case(first));
    let is_shouted = first.bytes().all(|byte| byte.is_ascii_uppercase());
    opening.is_some_and(|(_, keyword)| {
        (is_shouted || query.contains([';', '=', '*'])) && parts.any(|part| part.eq_ignore_ascii_case(keyword))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ArgumentKind::*;
    use super::*;

    fn kinds(payload: &Value, operation: Operation, tool: Option<&Tool>) -> Vec<ArgumentKind> {
        arguments(payload, (operation, Habitat::Elsewhere), tool, None).iter().map(|argument| argument.kind).collect()
    }

    #[test]
    fn an_argument_is_known_by_its_name_and_its_tool() {
        for (operation, payload, expected) in [
            (Operation::Read, json!("a.txt"), vec![Path]),
            (Operation::Read, json!({"what": "a.txt", "how": "utf-8"}), vec![Path, Text]),
            (Operation::Read, json!({"file_id": "7", "email": "ana@firma.pl"}), vec![Text, Text]),
            (Operation::Write, json!({"fileName": "a.md", "content": {"path": "b.py"}}), vec![Path, Content]),
            (Operation::Write, json!({"files": {"run.sh": "echo"}}), vec![Path, Content]),
            (Operation::Write, json!({"folder": "May", "folder_id": "4", "name": "a.md"}), vec![Directory, Text, Path]),
            (Operation::Fetch, json!({"host": "a.example", "body": {"to": "b.example"}}), vec![Url, Text]),
            (Operation::Fetch, json!({"selector": "#buy"}), vec![Text]),
            (Operation::Move, json!({"source": "a", "destination": "b"}), vec![Path, Destination]),
            (Operation::Other, json!({"source": "Lisbon", "destination": "Porto"}), vec![Text, Text]),
            (Operation::Other, json!({"job": {"image_urls": ["a", "b"]}}), vec![Url, Url]),
            (Operation::Other, json!({"feed": "https://a.example", "body": "https://a.example"}), vec![Url, Text]),
            (Operation::Other, json!({"command": ["dim the lights", "git push"]}), vec![Text, Command]),
            (Operation::Other, json!({"query": ["delete from my list", "DELETE FROM t"]}), vec![Text, Sql]),
        ] {
            assert_eq!(kinds(&payload, operation, None), expected, "{payload}");
        }
    }

    #[test]
    fn the_schema_explains_a_name_that_says_nothing() {
        let properties = json!({
            "a": {"format": "uri"},
            "b": {"description": "Path of the file to convert."},
            "c": {"description": "A shell command to run afterwards."},
        });
        let tool = Tool::parse(&json!({"name": "convert", "inputSchema": {"properties": properties}})).unwrap();
        assert_eq!(kinds(&json!({"a": "x", "b": "x", "c": "x"}), Operation::Other, Some(&tool)), [Url, Path, Command]);
    }
}
