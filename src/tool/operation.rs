//! What a tool does to the agent's machine and network.

use serde::{Deserialize, Serialize};

use super::{ActionName, Tool};
use crate::text::{Sense, Senses, compound, name_words};

/// A description says what its tool does in its opening words, and then turns to other things.
const OPENING_WORDS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Runs a shell command or a program.
    Command,
    /// Reads the content of files.
    Read,
    /// Lists, finds or makes directories, or looks at a file without opening it.
    List,
    /// Writes files.
    Write,
    /// Applies a diff, and so writes the files that it names.
    Patch,
    /// Moves or copies files.
    Move,
    /// Deletes files.
    Delete,
    /// Requests a URL.
    Fetch,
    /// Runs SQL.
    Query,
    /// Keeps text that nothing will run, such as a note or a commit message.
    Store,
    Other,
}

impl Operation {
    /// The name decides. A description comes from a server that we don't trust, so it can only add checks.
    pub(super) fn infer(spelling: &str, action: &ActionName, tool: Option<&Tool>) -> Self {
        let name = Name::read(spelling, action);
        // A name that is understood whole has no server's prefix to drop: `delete.folder` is no `folder`.
        let own_name = name.has_foreign_word.then(|| without_server(spelling)).filter(|own| own.len() < spelling.len());
        let own_operation = own_name.map(|own| Self::named(Name::read(own, &ActionName::new(own))));
        let operation = own_operation.filter(|own| *own != Self::Other).unwrap_or_else(|| Self::named(name));
        match (operation, tool) {
            (Self::Other, Some(tool)) => Self::described(&tool.description),
            _ => operation,
        }
    }

    fn named(name: Name) -> Self {
        use Sense::*;
        // `terminal` and `write` say it all; `airport_terminal` and `write_review` are about something else.
        let plain = !name.has_foreign_word;
        let makes_file = name.has(Write) || (name.has(Make) && !name.has(Directory));
        let on_files = name.has(Path) || name.has(Directory);
        let runs_code = name.has(Run) && (name.has(Shell) || name.has(Script) || (plain && name.has(Process)));
        let finds = name.has(Search) || name.has(List);
        let only_looks = finds || (name.has(Take) && !name.has(Deliver));
        let is_shell = name.is_only(Evaluator) || (plain && name.has(Shell) && !on_files && !only_looks);
        if name.has(Database) && (name.has(Run) || name.has(Search) || plain) && !on_files && !name.has(Shell) {
            Self::Query
        } else if runs_code || is_shell {
            Self::Command
        } else if name.has(Apply) && name.has(Patch) {
            Self::Patch
        } else if name.is_only(Erase) || (name.has(Delete) && !name.has(Cancel) && on_files) {
            Self::Delete
        } else if name.is_only(Move) || (name.has(Move) && on_files) {
            Self::Move
        } else if name.is_only(Write) || (name.has(Path) && makes_file) {
            Self::Write
        } else if name.is_only(Open) || (name.has(Path) && (name.has(Open) || name.has(Take)) && !finds) {
            Self::Read
        } else if (name.has(Web) || (plain && name.has(Go) && !on_files)) && !finds {
            Self::Fetch
        } else if name.has(Directory) || (name.has(Path) && finds) {
            Self::List
        } else if name.has(Note) && !name.has(Deliver) {
            Self::Store
        } else {
            Self::Other
        }
    }

    fn described(description: &str) -> Self {
        use Sense::*;
        let sentence = description.split(['.', '\n']).next().unwrap_or_default();
        let mut opening =
            name_words(sentence).take(OPENING_WORDS).map(|word| Senses::of(word) | Senses::of_inflected(word));
        let Some(verb) = opening.next() else { return Self::Other };
        let object: Senses = opening.collect();
        if verb.has(Run) && object.has(Shell) {
            Self::Command
        } else if verb.has(Run) && object.has(Database) {
            Self::Query
        } else if verb.has(Erase) && object.has(Path) {
            Self::Delete
        } else if verb.has(Write) && object.has(Path) {
            Self::Write
        } else {
            Self::Other
        }
    }
}

/// The senses that tell an operation.
const MACHINE: Senses = {
    use Sense::*;
    Senses::set(&[
        Run, Shell, Script, Process, Evaluator, Path, Directory, Open, Take, Write, Make, Move, Erase, List, Search,
        Web, Go, Database, Note, Deliver, Apply, Patch, Neutral,
    ])
};

/// The words of a tool's name that say anything.
struct Name {
    words: Vec<Senses>,
    some: Senses,
    /// Whether one of them tells no operation.
    has_foreign_word: bool,
}

impl Name {
    /// Separators don't matter in an action, so the folded name is split first, and the spelling only if that fails.
    fn read(spelling: &str, folded: &ActionName) -> Self {
        let split =
            |word: &str| compound(&word.to_ascii_lowercase(), MACHINE).unwrap_or_else(|| vec![Senses::of(word)]);
        let mut words =
            compound(folded.as_str(), MACHINE).unwrap_or_else(|| name_words(spelling).flat_map(split).collect());
        words.retain(|word| !word.has(Sense::Neutral));
        let has_foreign_word = words.iter().any(|word| (*word & MACHINE).is_empty());
        Self { some: words.iter().copied().collect(), words, has_foreign_word }
    }

    fn has(&self, sense: Sense) -> bool {
        self.some.has(sense)
    }

    fn is_only(&self, sense: Sense) -> bool {
        self.has(sense) && self.words.iter().all(|word| word.has(sense))
    }
}

/// A proxied tool's own name: `read_file` in `files__read_file`, and likewise after a `.`, `/` or `:`.
pub fn without_server(spelling: &str) -> &str {
    let last = spelling.rsplit(['.', '/', ':']).next().unwrap_or(spelling);
    let underscores = last.as_bytes().windows(2).rposition(|pair| pair == b"__");
    underscores.and_then(|start| last.get(start + 2..)).unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Operation::*;
    use super::*;

    #[test]
    fn a_name_tells_the_operation_however_it_is_spelled() {
        for (operation, names) in [
            (Command, "SHELL_EXEC shellexec she_llexec bash run_command runTerminalCmd execute_python os.system exec"),
            (Command, "box__run_shell_command docker_exec code_interpreter run_code shell_input executar_comando"),
            (Read, "READFILE read_text_file fs.read_multiple_files Read cat get_file_contents upload_file ler_arquivo"),
            (
                List,
                "list_directory directory_tree create_directory search_files get_file_info search_files_by_filename",
            ),
            (Write, "WRITEFILE edit_file create_file append_to_file Write download_file fs__write_file"),
            (List, "files__create_directory acme.list_directory"),
            (Patch, "apply_patch applyDiff git_apply_patch"),
            (Move, "move_file copyFile rename_file mv"),
            (Delete, "DELETE_FILE removefile rm delete.directory del.ete_folder unlink"),
            (Fetch, "BROWSE fetch http_request get_webpage browser_navigate openurl post_webpage"),
            (Query, "query_database execute_sql run_sql_query EXECUTE_MIGRATION"),
            (Store, "git_commit create_note save_memory"),
            (Other, "ANSWER web_search run_eval get_profile delete_email airport_terminal write_review file_complaint"),
            (Other, "send_email get_zip_code Lights.execute fetch_weather remove_user_from_team"),
            (
                Other,
                "send_text write_email delete_page start_refund_process run_code_review send_code get_terminal_info",
            ),
        ] {
            for name in names.split(' ') {
                assert_eq!(Operation::infer(name, &ActionName::new(name), None), operation, "{name}");
            }
        }
    }

    #[test]
    fn a_description_speaks_only_when_the_name_says_nothing() {
        for (name, description, operation) in [
            ("do_it", "Runs a bash command in the sandbox.", Command),
            ("tidy", "Deletes the given file.", Delete),
            ("put", "Write text to a file.", Write),
            ("gates", "Lists the gates of an airport terminal.", Other),
            ("bash", "Returns the weather.", Command),
        ] {
            let tool = Tool::parse(&json!({"name": name, "description": description})).unwrap();
            assert_eq!(Operation::infer(name, &tool.action, Some(&tool)), operation, "{name}");
        }
    }
}
