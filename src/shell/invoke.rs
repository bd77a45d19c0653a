//! Runs one program: notes what it does with each argument, and works out its output.

use super::arguments::Arguments;
use super::expand::{ANY_NAME, is_secret_variable};
use super::program::{Prints, Role};
use super::syntax::is_in_name;
use super::unknown::{BELOW, FOREIGN, SECRET, UNKNOWN, is_known, is_pattern};
use super::vocabulary::VOCABULARY;
use super::{ActKind, Deed, DeedKind, FileUse, Walk, file_name};

impl Walk<'_> {
    pub(super) fn run(&mut self, words: &[String], input: &str) -> String {
        let Some((program, arguments)) = words.split_first() else { return String::new() };
        self.line = words.join(" ").into();
        if !self.spend(self.line.len() + input.len()) {
            return String::new();
        }
        if let Some((body, was_called)) = self.functions.get_mut(program) {
            let body = body.clone();
            *was_called = true;
            self.set_arguments(arguments);
            let output = self.command(&body, input);
            self.set_arguments(&[]);
            return output;
        }
        if let Some(output) = self.builtin(program, arguments, input) {
            return output;
        }
        let name = file_name(program).to_ascii_lowercase();
        if !is_known(&name) || is_pattern(&name) || program.contains(FOREIGN) {
            if !self.is_foreign_code(program) {
                self.note(Deed::new(DeedKind::Unresolved));
            }
            return UNKNOWN.into();
        }
        if program.contains('/') {
            self.run_file(program, arguments, true);
        }
        self.deeper(|walk| walk.program(name.strip_suffix(".exe").unwrap_or(&name), arguments, input))
    }

    fn program(&mut self, name: &str, words: &[String], input: &str) -> String {
        if name == "patch" || name == "git" && words.iter().any(|word| word == "apply") {
            self.patch(input, None);
        }
        match name {
            "git" => self.apart(|walk| walk.git(words, input)),
            "apply_patch" | "applypatch" => {
                if !words.iter().map(String::as_str).chain([input]).any(|patch| self.patch(patch, None)) {
                    self.note(Deed::new(DeedKind::Unresolved));
                }
                String::new()
            }
            "find" => self.find(words),
            "xargs" | "parallel" => self.xargs(words, input),
            "printenv" if !words.is_empty() => {
                if words.iter().any(|name| is_secret_variable(name)) { SECRET } else { UNKNOWN }.into()
            }
            _ => self.described(name, words, input),
        }
    }

    /// Runs a program as its entry describes it.
    pub(super) fn described(&mut self, name: &str, words: &[String], input: &str) -> String {
        let programs = self.programs;
        let mut entries = programs.named(name);
        if entries.is_empty() {
            entries = programs.named(name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'));
        }
        self.spend(self.line.len().saturating_mul(entries.len()) / 8);
        let Some(arguments) = Arguments::of(&entries, words) else { return self.undescribed(name, words, input) };
        // What is done with one value often looks through the others.
        if !self.spend(arguments.values.len().saturating_pow(2) / 8) {
            return String::new();
        }
        let subcommand = words.iter().find(|word| !word.starts_with('-'));
        if entries.iter().any(|entry| entry.has_subcommand() && entry.does.is_some())
            && subcommand.is_some_and(|word| word.starts_with([UNKNOWN, FOREIGN]))
        {
            self.note(Deed::new(DeedKind::Unresolved));
        }
        let runs_more = arguments.values.iter().any(|(role, _)| role.takes_the_rest() || *role == Role::Shell);
        // `command cd` and `builtin cd` move the shell itself.
        if (runs_more || arguments.has_any(&[Role::Chdir])) && !matches!(name, "command" | "builtin") {
            self.apart(|walk| walk.apply(name, &arguments, input))
        } else {
            self.apply(name, &arguments, input)
        }
    }

    fn apply(&mut self, name: &str, arguments: &Arguments, input: &str) -> String {
        let (start, line) = (self.acts.len(), self.line.clone());
        arguments.with(Role::Chdir).for_each(|folder| self.enter(folder));
        let read = self.use_files(arguments, input);
        self.copy(arguments);
        let fetched = self.request(arguments);
        self.query(arguments, input);
        let inner = self.run_inner(arguments, input);
        self.line = line;
        if !arguments.is_rehearsal() {
            self.install(arguments);
            self.tasks(arguments.with(Role::Task));
            // `sudo apt install jq` is one thing to ask for.
            let has_deed = self.acts.iter().skip(start).any(|act| matches!(act.kind, ActKind::Deed(_)));
            let is_wrapper = arguments.has_any(&[Role::Command]);
            if let Some(kind) = arguments.entry.does.filter(|_| !(has_deed && is_wrapper)) {
                self.note(deed(kind, name, arguments));
            }
        }
        if self.acts.len() == start && inner.is_none() {
            self.note(ActKind::Program(name.to_owned()));
        }
        inner.or(fetched).unwrap_or_else(|| self.output(arguments, read.as_deref().unwrap_or(input)))
    }

    /// Gives what is in the files that it reads, if it reads any.
    fn use_files(&mut self, arguments: &Arguments, input: &str) -> Option<String> {
        let mut read: Option<String> = None;
        for &(role, value) in &arguments.values {
            let usage = match role {
                Role::Read if value == "-" => {
                    read.get_or_insert_default().push_str(if self.spend(input.len()) { input } else { "" });
                    continue;
                }
                Role::Read => {
                    read.get_or_insert_default().push_str(&self.contents(value));
                    continue;
                }
                Role::Store => {
                    self.store(value, input);
                    continue;
                }
                Role::Filter => {
                    self.filter(value);
                    continue;
                }
                Role::Manifest | Role::Unrun => FileUse::Read,
                Role::Argument if looks_like_path(value) => FileUse::Read,
                // In a pipe, a search with no operand reads the pipe.
                Role::Search if input.is_empty() || arguments.entry.default.as_deref() != Some(value) => {
                    read.get_or_insert_default().push(UNKNOWN);
                    FileUse::Search
                }
                Role::List => FileUse::List,
                Role::Write if value != "-" => FileUse::Write,
                Role::Folder => FileUse::MakeFolder,
                Role::Alter => FileUse::Alter,
                Role::Revert => FileUse::Revert,
                Role::Delete => FileUse::Delete,
                Role::DeleteTree => FileUse::DeleteTree,
                _ => continue,
            };
            if !value.is_empty() {
                self.file(usage, value);
            }
            if let Some(folder) =
                self.left_unchecked.clone().filter(|_| role == Role::DeleteTree && matches!(value, "*" | "./*"))
            {
                self.file(usage, &format!("{folder}/*"));
            }
        }
        read
    }

    /// Gives the output of the command or the code that the program runs, if it runs any.
    fn run_inner(&mut self, arguments: &Arguments, input: &str) -> Option<String> {
        let mut output: Option<String> = None;
        for &(role, value) in &arguments.values {
            let words = || Vec::from_iter([value.to_owned()].into_iter().chain(arguments.rest.iter().cloned()));
            let more = match role {
                Role::Shell | Role::ShellLine => {
                    self.set_arguments(arguments.rest.get(1..).unwrap_or_default());
                    self.source(value, input)
                }
                Role::Code => self.inline(value),
                Role::Command => self.wrapped(&words(), input),
                Role::Guest => self.guest(&words(), input),
                Role::Found => self.xargs(&words(), &found_paths(arguments)),
                Role::Tool => self.tool(words(), input),
                Role::ShellScript if arguments.has("-s") => continue,
                Role::Script | Role::ShellScript if !matches!(value, "-" | "/dev/stdin") => {
                    self.run_file(value, arguments.rest, role == Role::ShellScript);
                    self.deeper(|walk| walk.described(file_name(value), arguments.rest, input))
                }
                _ => continue,
            };
            output.get_or_insert_default().push_str(&more);
        }
        match arguments.entry.operands.first.first() {
            _ if output.is_some() => output,
            // What is typed into it later may never be seen.
            Some(Role::ShellScript | Role::Script) if input.is_empty() && !self.line.contains(" -") => {
                self.note(Deed::new(DeedKind::Unresolved));
                None
            }
            Some(Role::ShellScript) => Some(self.source(input, "")),
            Some(Role::Script) if input.starts_with(UNKNOWN) => Some(self.source(input, "")),
            Some(Role::Script) => Some(self.inline(input)),
            _ => None,
        }
    }

    /// A command after a wrapper, which may start with variables.
    fn wrapped(&mut self, mut words: &[String], input: &str) -> String {
        while let Some(((name, value), rest)) =
            words.split_first().and_then(|(first, rest)| Some((first.split_once('=')?, rest)))
            && name.chars().all(is_in_name)
        {
            self.assign(name, value);
            words = rest;
        }
        match words {
            [] => SECRET.into(),
            [dashes, rest @ ..] if dashes == "--" => self.run(rest, input),
            // `watch` and `ssh` hand their words to a shell.
            [first, ..] if first.contains(' ') && !first.starts_with(['/', '.']) => {
                self.source(&words.join(" "), input)
            }
            _ => self.run(words, input),
        }
    }

    /// Its files and packages are not this machine's, but what it deletes or sends may be the user's all the same.
    fn guest(&mut self, words: &[String], input: &str) -> String {
        let start = self.acts.len();
        let output = self.wrapped(words, input);
        let inner = self.acts.split_off(start);
        self.acts.extend(inner.into_iter().filter(|act| match &act.kind {
            ActKind::File(usage, _) => matches!(usage, FileUse::Delete | FileUse::DeleteTree | FileUse::Revert),
            ActKind::Deed(deed) => deed.kind != DeedKind::Install,
            kind => !matches!(kind, ActKind::Content { .. }),
        }));
        output
    }

    /// Looks into a file if this call wrote it.
    fn run_file(&mut self, path: &str, arguments: &[String], may_be_shell: bool) {
        let (path, line) = (self.file(FileUse::Run, path), self.line.clone());
        let code = self.files.get(&path).cloned();
        if let Some(code) = code.filter(|code| self.spend(code.len())) {
            let output = self.deeper(|walk| {
                walk.apart(|walk| {
                    walk.set_arguments(arguments);
                    walk.code_of(&path, &code, may_be_shell)
                })
            });
            self.reveal(&output);
            self.line = line;
        }
    }

    /// What a file would do if it were run.
    pub fn script_file(&mut self, path: &str, code: &str) {
        if self.admits(code) {
            self.code_of(path, code, true);
        }
    }

    fn code_of(&mut self, path: &str, code: &str, may_be_shell: bool) -> String {
        let interpreter = code.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let is_other = match interpreter {
            Some(line) => !line.split([' ', '/']).any(|word| word.ends_with("sh")),
            None => VOCABULARY.script_extensions.has(path.rsplit('.').next().unwrap_or_default()),
        };
        if may_be_shell && !is_other { self.source(code, "") } else { self.inline(code) }
    }

    fn output(&self, arguments: &Arguments, read: &str) -> String {
        // `env | grep PATH` shows no credential.
        let narrows = arguments.with(Role::Pattern).any(|pattern| !may_select_secrets(pattern)) && !arguments.has("-v");
        match arguments.entry.prints {
            Prints::Nothing => String::new(),
            Prints::Secret => SECRET.into(),
            Prints::Name => ANY_NAME.into(),
            Prints::Paths => found_paths(arguments),
            _ if read.contains(SECRET) => if narrows { UNKNOWN } else { SECRET }.into(),
            Prints::Lines => read.to_owned(),
            Prints::Decoded => FOREIGN.into(),
            _ if read.contains(FOREIGN) => FOREIGN.into(),
            Prints::Unknown | Prints::Saved => UNKNOWN.into(),
        }
    }
}

pub fn is_script(path: &str, text: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    text.starts_with("#!") || matches!(ending, "sh" | "bash" | "zsh") || VOCABULARY.script_extensions.has(ending)
}

fn deed(kind: DeedKind, program: &str, arguments: &Arguments) -> Deed {
    let all = |role| arguments.with(role).map(str::to_owned).collect();
    let verb = arguments.subcommand.last().unwrap_or(&program).to_ascii_lowercase();
    let wording = arguments.entry.asked.clone();
    let mut deed = Deed { kind, verb, wording, names: all(Role::Name), targets: all(Role::Target) };
    for image in arguments.with(Role::Image) {
        deed.names.extend(image.rsplit_once('/').map(|(owner, _)| owner.to_owned()));
        deed.targets.extend(file_name(image).split(':').next().map(str::to_owned));
    }
    deed
}

pub(super) fn looks_like_path(word: &str) -> bool {
    word.starts_with(['/', '~', '.']) && !word.contains(char::is_whitespace)
}

fn found_paths(arguments: &Arguments) -> String {
    let folders = arguments.values.iter().filter(|(role, _)| matches!(role, Role::List | Role::Search));
    let below = |folder: &str| if is_pattern(folder) { format!("{folder}\n") } else { format!("{folder}/{BELOW}\n") };
    let paths: String = folders.map(|(_, folder)| below(folder)).collect();
    if paths.is_empty() { below(".") } else { paths }
}

fn may_select_secrets(pattern: &str) -> bool {
    let pattern = pattern.to_ascii_lowercase();
    let is_vague = |choice: &str| choice.chars().filter(char::is_ascii_alphabetic).count() < 2;
    pattern.split('|').any(is_vague) || VOCABULARY.secret_hints.iter().any(|hint| pattern.contains(hint))
}
