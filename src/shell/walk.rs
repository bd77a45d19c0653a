//! Follows a script as a shell would, down every branch, and notes what each step does.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{self, Chain, Command, Form, Pipeline, Redirect, Word};
use super::unknown::{BELOW, FOREIGN, SECRET, UNKNOWN, is_known, is_marker};
use super::{
    Act, ActKind, Deed, DeedKind, FileUse, MAX_ACTS, MAX_COMMAND_BYTES, MAX_DEPTH, MAX_WORK, Programs, STEP_COST, Site,
    Unreadable, below, file_name,
};

/// The longest path that Linux opens.
const MAX_PATH_BYTES: usize = 4096;

/// One call's way through its commands. Each step is given its input and gives its output, as far as those are known.
pub struct Walk<'w> {
    pub(super) programs: &'w Programs,
    pub(super) site: &'w Site,
    pub(super) scope: Scope,
    /// With whether each has been called.
    pub(super) functions: BTreeMap<String, (Rc<Command>, bool)>,
    /// What the call has put in files so far.
    pub(super) files: BTreeMap<String, String>,
    /// Where the shell still is if a `cd` failed and nothing checked that.
    pub(super) left_unchecked: Option<String>,
    pub(super) acts: Vec<Act>,
    pub(super) line: Rc<str>,
    pub(super) depth: usize,
    work: usize,
    fault: Option<Unreadable>,
}

/// What a subshell has its own copy of.
#[derive(Clone)]
pub(super) struct Scope {
    pub folder: String,
    pub variables: BTreeMap<String, Rc<str>>,
}

impl<'w> Walk<'w> {
    pub fn new(programs: &'w Programs, site: &'w Site) -> Self {
        Self {
            programs,
            site,
            scope: Scope { folder: site.root.clone(), variables: BTreeMap::new() },
            functions: BTreeMap::new(),
            files: BTreeMap::new(),
            left_unchecked: None,
            acts: Vec::new(),
            line: Rc::default(),
            depth: 0,
            work: 0,
            fault: None,
        }
    }

    pub fn enter(&mut self, folder: &str) {
        self.scope.folder = self.resolve(folder);
    }

    /// A command line, whose output the model will see.
    pub fn command_line(&mut self, text: &str) {
        if self.admits(text) {
            let output = self.source(text, "");
            self.reveal(&output);
        }
    }

    /// A program and its arguments, which no shell reads.
    pub fn arguments(&mut self, words: &[String]) {
        if self.admits(&words.concat()) {
            let output = self.run(words, "");
            self.reveal(&output);
        }
    }

    pub fn finish(mut self) -> Result<Vec<Act>, Unreadable> {
        // The shell may live on, and call them later.
        while let Some((_, (body, was_called))) = self.functions.pop_first() {
            if !was_called {
                self.command(&body, "");
            }
        }
        self.fault.map_or(Ok(self.acts), Err)
    }

    pub fn note(&mut self, kind: impl Into<ActKind>) {
        let mut kind = kind.into();
        // What is published or deployed is often just the folder that the command runs in.
        if let ActKind::Deed(deed) = &mut kind
            && matches!(deed.kind, DeedKind::Publish | DeedKind::Deploy)
            && self.scope.folder != self.site.root
        {
            deed.targets.push(file_name(&self.scope.folder).to_owned());
        }
        if self.acts.len() < MAX_ACTS {
            self.acts.push(Act { kind, line: self.line.clone() });
        } else {
            self.fail(Unreadable::TooMuchWork);
        }
    }

    /// Gives the resolved path.
    pub fn file(&mut self, usage: FileUse, path: &str) -> String {
        let path = self.resolve(path);
        if let Some(peer) = below(&path, "/dev/tcp").or_else(|| below(&path, "/dev/udp")) {
            self.note(ActKind::Request { url: peer.replacen('/', ":", 1), sends: true });
        } else if !is_stream(&path) {
            self.note(ActKind::File(usage, path.clone()));
        }
        path
    }

    /// Writes `text` to a file, after whatever the call has put there.
    pub fn store(&mut self, path: &str, text: &str) {
        let path = self.file(if text.starts_with(FOREIGN) { FileUse::Download } else { FileUse::Write }, path);
        if path != "/dev/null" {
            self.reveal(text);
        }
        if !is_stream(&path) && !text.starts_with(UNKNOWN) && !text.is_empty() && self.spend(text.len()) {
            self.files.entry(path.clone()).or_default().push_str(text);
            self.note(ActKind::Content { path, text: text.to_owned() });
        }
    }

    pub(super) fn resolve(&mut self, path: &str) -> String {
        if !self.spend(path.len()) {
            return FOREIGN.into();
        }
        let path = self.site.resolve(&self.scope.folder, path);
        if self.spend(path.len()) && path.len() <= MAX_PATH_BYTES { path } else { FOREIGN.into() }
    }

    pub(super) fn reveal(&mut self, output: &str) {
        if output.contains(SECRET) {
            self.note(Deed::new(DeedKind::ShowCredential));
        }
    }

    /// Runs text as shell code, in the present scope.
    pub(super) fn source(&mut self, text: &str, input: &str) -> String {
        if !self.spend(text.len()) || self.is_foreign_code(text) {
            return UNKNOWN.into();
        }
        // Whatever is unknown in it may be more commands.
        if !is_known(text) {
            self.note(Deed::new(DeedKind::Unresolved));
        }
        match syntax::parse(text, self.depth) {
            Ok(script) => self.script(&script, input),
            Err(fault) => self.fail(fault),
        }
    }

    pub(super) fn is_foreign_code(&mut self, code: &str) -> bool {
        let Some((_, rest)) = code.split_once(FOREIGN) else { return false };
        self.note(match rest.split(is_marker).next().filter(|url| !url.trim().is_empty()) {
            Some(url) => Deed::naming(DeedKind::RemoteCode, url),
            None => Deed::new(DeedKind::Unresolved),
        });
        true
    }

    pub(super) fn script(&mut self, script: &[Chain], input: &str) -> String {
        let run = |chain: &Chain| match chain.is_background {
            true => self.apart(|walk| walk.pipelines(&chain.pipelines, input)),
            false => self.pipelines(&chain.pipelines, input),
        };
        script.iter().map(run).collect()
    }

    /// Runs a step whose folder and variables end with it.
    pub(super) fn apart<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.copy_scope();
        let output = step(self);
        self.scope = outer;
        output
    }

    pub(super) fn deeper(&mut self, step: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= MAX_DEPTH {
            return self.fail(Unreadable::TooDeep);
        }
        if !self.spend(STEP_COST) {
            return String::new();
        }
        self.depth += 1;
        let output = step(self);
        self.depth -= 1;
        if self.spend(output.len()) { output } else { String::new() }
    }

    /// Whether the walk may go on.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        if self.work > MAX_WORK {
            self.fail(Unreadable::TooMuchWork);
        }
        self.fault.is_none()
    }

    pub(super) fn admits(&mut self, text: &str) -> bool {
        if text.len() > MAX_COMMAND_BYTES {
            self.fail(Unreadable::TooLong);
        } else if text.contains('\0') || !text.is_ascii() && text.contains(is_marker) {
            self.fail(Unreadable::Syntax);
        }
        self.fault.is_none()
    }

    fn fail(&mut self, fault: Unreadable) -> String {
        self.fault.get_or_insert(fault);
        String::new()
    }

    fn copy_scope(&mut self) -> Scope {
        let bytes = self.scope.variables.keys().map(|name| name.len() + size_of::<String>()).sum::<usize>();
        let is_affordable = self.spend(bytes + self.scope.folder.len());
        if !is_affordable {
            self.scope.variables.clear();
        }
        self.scope.clone()
    }

    fn pipelines(&mut self, pipelines: &[Pipeline], input: &str) -> String {
        let (mut output, mut before, mut follows_test) = (String::new(), None, false);
        let mut last_folder = String::new();
        for pipeline in pipelines {
            last_folder.clone_from(&self.scope.folder);
            if (pipeline.follows_failure || follows_test) && before.is_none() {
                before = Some(self.copy_scope());
            }
            output += &match pipeline.commands.as_slice() {
                [only] => self.command(only, input),
                all => all.iter().fold(input.to_owned(), |input, next| self.apart(|walk| walk.command(next, &input))),
            };
            follows_test = pipeline.commands.last().is_some_and(is_test);
        }
        if last_folder != self.scope.folder {
            self.left_unchecked = Some(last_folder);
        }
        before.into_iter().for_each(|before| self.merge(&before));
        output
    }

    /// After steps that may not have run, only what holds either way is known.
    fn merge(&mut self, before: &Scope) {
        let Scope { folder, variables } = &mut self.scope;
        for (name, value) in variables {
            if before.variables.get(name).is_some_and(|old| old != value) {
                *value = UNKNOWN.to_string().into();
            }
        }
        if *folder != before.folder {
            let pairs = folder.split('/').zip(before.folder.split('/'));
            let shared: Vec<_> = pairs.take_while(|(new, old)| new == old).map(|(part, _)| part).collect();
            *folder = match shared.is_empty() {
                true => UNKNOWN.into(),
                false => self.site.resolve(&shared.join("/"), &BELOW.to_string()),
            };
        }
    }

    pub(super) fn command(&mut self, command: &Command, input: &str) -> String {
        self.deeper(|walk| {
            let (mut redirected, mut outputs) = (None, Vec::new());
            for redirect in &command.redirects {
                match redirect {
                    Redirect::Input(file) => redirected = Some(walk.text(file)).map(|path| walk.contents(&path)),
                    Redirect::Text(text) => redirected = text.get().map(|text| walk.text(text)),
                    Redirect::Output { file, is_stdout } => {
                        let paths = walk.fields(std::slice::from_ref(file));
                        outputs.extend(paths.iter().map(|path| (walk.resolve(path), *is_stdout)));
                    }
                }
            }
            let mut output = walk.form(&command.form, redirected.as_deref().unwrap_or(input));
            for (path, is_stdout) in &outputs {
                walk.store(path, if *is_stdout { &output } else { "" });
            }
            if outputs.iter().any(|(_, is_stdout)| *is_stdout) {
                output.clear();
            }
            output
        })
    }

    /// Reads a file, and gives what is known to be in it.
    pub(super) fn contents(&mut self, path: &str) -> String {
        let path = self.file(FileUse::Read, path);
        let text = self.files.get(&path).cloned().unwrap_or_else(|| UNKNOWN.into());
        if self.spend(text.len()) { text } else { String::new() }
    }

    fn form(&mut self, form: &Form, input: &str) -> String {
        match form {
            Form::Simple { assignments, words } => self.simple(assignments, words, input),
            Form::Subshell(script) => self.apart(|walk| walk.script(script, input)),
            Form::Group(script) => self.script(script, input),
            Form::Branches(words, branches) => {
                words.iter().for_each(|word| drop(self.text(word)));
                let run = |branch: &Vec<Chain>| {
                    let before = self.copy_scope();
                    let output = self.script(branch, input);
                    self.merge(&before);
                    output
                };
                branches.iter().map(run).collect()
            }
            Form::For { name, items, body } => {
                let items = self.fields(items);
                self.repeat(&items, |walk, item| {
                    walk.assign(name, item);
                    walk.script(body, input)
                })
            }
            Form::While(body) => {
                let lines: Vec<_> = input.lines().chain(input.is_empty().then_some("")).map(str::to_owned).collect();
                self.repeat(&lines, |walk, line| walk.script(body, line))
            }
            Form::Function(name, body) => {
                self.functions.insert(name.clone(), (body.clone(), false));
                String::new()
            }
        }
    }

    /// A loop that ends a round in another folder may end up anywhere.
    fn repeat(&mut self, items: &[String], mut round: impl FnMut(&mut Self, &str) -> String) -> String {
        let start = self.scope.folder.clone();
        let mut output = String::new();
        for item in items {
            if self.spend(item.len()) {
                output += &round(self, item);
            }
        }
        if let Some(last) = items.last().filter(|_| self.scope.folder != start) {
            self.scope.folder = UNKNOWN.into();
            round(self, last);
        }
        output
    }

    fn simple(&mut self, assignments: &[(String, Word)], words: &[Word], input: &str) -> String {
        let words = self.fields(words);
        let run = |walk: &mut Self| {
            for (name, value) in assignments {
                let value = walk.text(value);
                walk.assign(name, &value);
            }
            walk.run(&words, input)
        };
        let lasts = words.first().is_none_or(|program| super::builtins::changes_scope(program));
        if assignments.is_empty() || lasts { run(self) } else { self.apart(run) }
    }
}

/// Whether what follows its `&&` is as likely as not to be skipped.
fn is_test(command: &Command) -> bool {
    match &command.form {
        Form::Simple { words, .. } => words
            .first()
            .and_then(|word| syntax::literal(word))
            .is_some_and(|name| matches!(name, "[" | "test" | "false" | "grep")),
        form => matches!(form, Form::Branches(..)),
    }
}

fn is_stream(path: &str) -> bool {
    below(path, "/dev").is_some_and(|name| {
        matches!(name, "null" | "zero" | "stdin" | "stdout" | "stderr" | "tty" | "random" | "urandom")
            || name.starts_with("fd/")
    })
}
