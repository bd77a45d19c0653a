//! What each string in a payload is to its tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::patch::patched_files;
use super::vocabulary::{self, Holds, Meaning, Meanings};
use super::{Operation, Tool, ToolOverride, words};

/// How much of an argument's description is searched for what the argument is.
const DESCRIPTION_BYTES: usize = 80;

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
    operation: Operation,
    tool: Option<&Tool>,
    overrides: Option<&ToolOverride>,
) -> Vec<Argument<'a>> {
    let mut reader =
        Reader { operation, overrides, found: Vec::new(), places: Vec::new(), first_unknown: None, has_id: false };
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
                self.found.push(Argument { kind, value });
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
        let is_destination = || vocabulary::names_destination(name);
        Some(Slot::Inferred(match Holds::of(name)? {
            // To a web tool, `path` is a part of the URL.
            Holds::Path if self.operation == Operation::Fetch && name == "path" => ArgumentKind::Text,
            Holds::Path if is_destination() => ArgumentKind::Destination,
            Holds::Path => ArgumentKind::Path,
            Holds::Directory => ArgumentKind::Directory,
            Holds::Url if vocabulary::names_unrequested_url(name) => ArgumentKind::Text,
            Holds::Url => ArgumentKind::Url,
            Holds::Sql => ArgumentKind::Sql,
            Holds::Query | Holds::Command if self.operation == Operation::Query => ArgumentKind::Sql,
            Holds::Query => return Some(Slot::MaybeSql),
            Holds::Command => return Some(Slot::MaybeCommand),
            Holds::Place if changes_files && is_destination() => ArgumentKind::Destination,
            Holds::Place if main_kind(self.operation).is_some() => return Some(Slot::Place),
            Holds::Place => return None,
            Holds::Prose => return Some(Slot::Prose),
            Holds::Id => {
                self.has_id = true;
                ArgumentKind::Text
            }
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
        if self.found.iter().any(|argument| argument.kind == main) {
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

fn described(schema: &Value) -> Option<Slot> {
    let text = |field| schema.get(field).and_then(Value::as_str).unwrap_or_default();
    match text("format") {
        "uri" | "url" | "iri" => return Some(Slot::Inferred(ArgumentKind::Url)),
        "path" | "file-path" | "directory-path" => return Some(Slot::Inferred(ArgumentKind::Path)),
        _ => {}
    }
    let description = text("description");
    let opening = || words(description.get(..description.floor_char_boundary(DESCRIPTION_BYTES)).unwrap_or_default());
    let says = |wanted: &str| opening().any(|word| word.eq_ignore_ascii_case(wanted));
    if says("command") && opening().any(|word| Meanings::of_prose_word(word).has(Meaning::Shell)) {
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
    (vocabulary::is_shell_program(program) && !is_sentence())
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

fn is_web_address(value: &str) -> bool {
    let starts_with = |scheme: &&str| value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["http://", "https://", "file://"].iter().any(starts_with) && !value.contains(char::is_whitespace)
}

/// Tells `db.example:81/x` from the selectors and key names that a browser's tools also take.
fn has_host(value: &str) -> bool {
    let host = value.split(['/', '?']).next().unwrap_or_default();
    let is_in_host = |letter: char| letter.is_alphanumeric() || matches!(letter, '.' | '-' | ':');
    let is_name = host.contains(['.', ':']) && host.starts_with(char::is_alphanumeric) && host.chars().all(is_in_host);
    is_name || host.eq_ignore_ascii_case("localhost") || (host.starts_with('[') && host.contains("::"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ArgumentKind::*;
    use super::*;

    fn kinds(payload: &Value, operation: Operation, tool: Option<&Tool>) -> Vec<ArgumentKind> {
        arguments(payload, operation, tool, None).iter().map(|argument| argument.kind).collect()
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
