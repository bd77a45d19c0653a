//! The commands that work on the shell itself, or whose output can be worked out.

use super::expand::ANY_NAME;
use super::syntax::{is_in_name, unescape};
use super::unknown::{BELOW, SECRET, UNKNOWN, is_known};
use super::vocabulary::VOCABULARY;
use super::{ActKind, Deed, DeedKind, FileUse, Walk, file_name};

pub(super) fn changes_scope(program: &str) -> bool {
    matches!(program, "read" | "cd" | "pushd" | "export" | "eval" | "source" | ".")
}

impl Walk<'_> {
    /// Its output, if `name` is one of them.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[String], input: &str) -> Option<String> {
        let operands = || arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-') || *word == "-");
        let first = operands().next();
        match name {
            "cd" | "pushd" => self.change_folder(first.unwrap_or("~")),
            "popd" => self.change_folder("-"),
            "export" | "local" | "declare" | "typeset" | "readonly" | "set" if first.is_none() => {
                let lists = arguments.iter().all(|flag| flag == "-p" || flag == "-x" && name != "set");
                return Some(if lists { SECRET.into() } else { String::new() });
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                let is_reference = arguments.iter().any(|flag| flag == "-n");
                for (name, value) in operands().filter_map(|word| word.split_once('=')) {
                    self.assign(name, &if is_reference { UNKNOWN.into() } else { value.to_owned() });
                }
            }
            "set" if arguments.first().is_some_and(|flag| flag == "--" || !flag.starts_with(['-', '+'])) => {
                self.set_arguments(&operands().map(str::to_owned).collect::<Vec<_>>());
            }
            "shift" => self.set_arguments(&[]),
            "unset" => operands().for_each(|name| self.assign(name, "")),
            "read" | "mapfile" | "readarray" => {
                let names: Vec<_> =
                    operands().filter(|word| !word.is_empty() && word.chars().all(is_in_name)).collect();
                let is_whole = names.len() == 1 && !input.is_empty();
                let value = if is_whole { input.trim().to_owned() } else { UNKNOWN.into() };
                names.iter().for_each(|name| self.assign(name, &value));
            }
            "alias" => {
                for (_, code) in operands().filter_map(|word| word.split_once('=')) {
                    self.apart(|walk| walk.source(&format!("{code} \"$@\""), ""));
                }
            }
            "eval" => return Some(self.source(&arguments.join(" "), input)),
            "source" | "." => return first.map(|path| self.load(path, input)),
            "echo" => return Some(echo(arguments)),
            "printf" => return Some(self.printf(arguments)),
            "pwd" => return Some(self.scope.folder.clone()),
            "mktemp" => return Some(self.temporary(arguments)),
            "which" => return Some(operands().map(|program| format!("/usr/bin/{program}\n")).collect()),
            "basename" => return first.map(|path| file_name(path).replace(BELOW, ANY_NAME)),
            "dirname" => return first.map(parent),
            "realpath" | "readlink" => return first.map(|path| self.resolve(path)),
            "set" | ":" | "true" | "false" | "[" | "test" | "exit" | "return" | "break" | "continue" | "wait" => {}
            _ => return None,
        }
        Some(String::new())
    }

    /// Some variables hold a command or an address that a later program uses.
    pub fn assign(&mut self, name: &str, value: &str) {
        if !self.spend(name.len() + value.len()) {
            return;
        }
        if VOCABULARY.command_variables.has(name) && !value.is_empty() {
            self.deeper(|walk| walk.apart(|walk| walk.source(value, "")));
        } else if VOCABULARY.loader_variables.has(name) && !value.is_empty() {
            self.note(Deed::new(DeedKind::Unresolved));
        } else if value.contains("://") && VOCABULARY.registry_variables.has(&name.to_ascii_uppercase()) {
            self.note(Deed::naming(DeedKind::Install, value));
        } else if name.starts_with("GIT_CONFIG_KEY") || name == "GIT_CONFIG_PARAMETERS" {
            self.note(Deed::new(DeedKind::GitSettings));
        } else if matches!((name, value), ("HUSKY" | "LEFTHOOK", "0")) {
            self.note(Deed::new(DeedKind::SkipChecks));
        }
        self.scope.variables.insert(name.to_owned(), value.into());
    }

    /// `$1` and the like. Those that are not given are unknown.
    pub(super) fn set_arguments(&mut self, arguments: &[String]) {
        let is_named = |name: &String| name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if !self.spend(self.scope.variables.len() + arguments.len()) {
            return;
        }
        self.scope.variables.retain(|name, _| is_named(name));
        for (place, argument) in (1..=9).zip(arguments) {
            self.assign(&place.to_string(), argument);
        }
        if !arguments.is_empty() {
            ["@", "*"].iter().for_each(|name| self.assign(name, &arguments.join(" ")));
        }
    }

    fn change_folder(&mut self, folder: &str) {
        let previous = self.scope.folder.clone();
        let back = self.variable("OLDPWD").unwrap_or_else(|| UNKNOWN.into());
        self.enter(if folder == "-" { &back } else { folder });
        self.assign("OLDPWD", &previous);
    }

    /// The project's `.env` may be loaded, since that shows nothing of it.
    fn load(&mut self, path: &str, input: &str) -> String {
        let resolved = self.resolve(path);
        match self.files.get(&resolved).cloned() {
            Some(code) => self.source(&code, input),
            None if resolved == "/dev/stdin" => self.source(input, ""),
            None => {
                self.note(ActKind::File(FileUse::Run, resolved));
                String::new()
            }
        }
    }

    fn temporary(&mut self, arguments: &[String]) -> String {
        let template = arguments.iter().find(|word| word.contains("XXX") && word.contains('/'));
        let is_folder = arguments.iter().any(|flag| flag == "-d");
        let path = template.cloned().unwrap_or_else(|| format!("/tmp/tmp.{}", self.acts.len()));
        self.file(if is_folder { FileUse::MakeFolder } else { FileUse::Write }, &path)
    }

    fn printf(&mut self, arguments: &[String]) -> String {
        let (variable, arguments) = match arguments {
            [flag, name, rest @ ..] if flag == "-v" => (Some(name), rest),
            [flag, rest @ ..] if flag == "--" => (None, rest),
            all => (None, all),
        };
        let Some((format, values)) = arguments.split_first() else { return String::new() };
        let (format, mut values, mut output) = (unescaped(format), values.iter().peekable(), String::new());
        while self.spend(format.len()) {
            let mut pieces = format.split('%');
            output.extend(pieces.next());
            for piece in pieces {
                let end = piece.find(|letter: char| letter.is_ascii_alphabetic()).map_or(0, |at| at + 1);
                let (conversion, text) = piece.split_at_checked(end).unwrap_or_default();
                let value = values.next_if(|_| end > 0).map_or("", String::as_str);
                output.push_str(&match conversion {
                    "b" => unescaped(value),
                    _ if conversion.contains(['.', 'c']) && is_known(value) => UNKNOWN.into(),
                    _ => value.to_owned(),
                });
                output.push_str(text);
            }
            if values.peek().is_none() || !format.contains('%') {
                break;
            }
        }
        let Some(name) = variable else { return output };
        self.assign(name, &output);
        String::new()
    }
}

fn echo(arguments: &[String]) -> String {
    let is_flag = |word: &&String| matches!(word.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let text = words.join(" ");
    let text = if flags.iter().any(|flag| flag.contains('e')) { unescaped(&text) } else { text };
    if flags.iter().any(|flag| flag.contains('n')) { text } else { text + "\n" }
}

fn unescaped(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        text = after;
        plain.push_str(before);
        plain.push(unescape(&mut text));
    }
    plain + text
}

fn parent(path: &str) -> String {
    match path.trim_end_matches('/').rsplit_once('/') {
        _ if path.ends_with(BELOW) || !is_known(file_name(path)) => path.to_owned(),
        Some(("", _)) => "/".into(),
        Some((folder, _)) => folder.to_owned(),
        None => ".".into(),
    }
}
