//! Looks into code in another language for what it plainly does: a known function, called on a value that is spelt out.

mod tokens;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use self::tokens::{Token, tokens};
use super::expand::is_secret_variable;
use super::unknown::{BELOW, SECRET, UNKNOWN, is_known};
use super::{ActKind, Deed, DeedKind, FileUse, Walk};
use crate::text::{WordList, embedded};

/// How many tokens of a call or an expression are looked at.
const REACH: usize = 64;

static CALLS: LazyLock<Calls> = LazyLock::new(|| embedded(include_str!("calls.toml")));

#[derive(Deserialize)]
struct Calls {
    on_path: WordList,
    home: WordList,
    neutral: WordList,
    decoders: WordList,
    empties: WordList,
    #[serde(flatten)]
    functions: BTreeMap<Function, WordList>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Function {
    Delete,
    DeleteTree,
    Read,
    Search,
    Write,
    Folder,
    Alter,
    Copy,
    Open,
    Run,
    Evaluate,
    Fetch,
    Send,
}

/// The variables whose values are spelt out.
type Known<'c> = BTreeMap<&'c str, String>;

impl Walk<'_> {
    /// Gives what is known of its output.
    pub fn inline(&mut self, code: &str) -> String {
        if !self.spend(code.len()) || self.is_foreign_code(code) {
            return UNKNOWN.into();
        }
        let (tokens, mut known, line) = (tokens(code), Known::new(), self.line.clone());
        let has_templates = ["require(", "console.", "const ", "import {"].iter().any(|sign| code.contains(sign));
        let (imports, mut shows_environment) = (imports(&tokens), false);
        for (at, token) in tokens.iter().enumerate() {
            let before = tokens.get(at.saturating_sub(REACH)..at).unwrap_or_default();
            let after = tokens.get(at + 1..tokens.len().min(at + REACH)).unwrap_or_default();
            match (token, after) {
                (Token::Name(name), [Token::Sign('=') | Token::Name("in" | "of"), rest @ ..])
                    if rest.first() != Some(&Token::Sign('=')) =>
                {
                    match value(argument(rest, 0), &known).filter(|value| self.spend(value.len())) {
                        Some(value) => known.insert(*name, value),
                        None => known.remove(name),
                    };
                }
                (Token::Name("environ" | "env" | "ENV" | "getenv"), _) => {
                    shows_environment |= prints_secret(before, after)
                }
                (Token::Name(name), _) => self.call(name, (before, after), &known, &imports),
                (Token::Backquoted(command), _) if !has_templates => self.spelt_command(command),
                _ => {}
            }
            self.line = line.clone();
        }
        // A framework's console works on the project's own database.
        let is_console = || [" runner ", " shell ", " tinker "].iter().any(|console| line.contains(console));
        if CALLS.empties.iter().any(|call| code.contains(call)) && self.spend(line.len()) && is_console() {
            self.note(Deed::new(DeedKind::Destroy));
        }
        if shows_environment { SECRET } else { UNKNOWN }.into()
    }

    /// `awk` can run commands, and `sed` can too, or write to a file.
    pub(super) fn filter(&mut self, program: &str) {
        if program.contains("system") {
            self.inline(program);
        }
        for command in program.split([';', '\n']).take(1) {
            let command = command.trim_start_matches(|sign: char| sign.is_ascii_digit() || " ,$".contains(sign));
            if let Some(code) = command.strip_prefix("e ") {
                self.spelt_command(code);
            } else if let Some(file) = command.strip_prefix("w ") {
                self.file(FileUse::Write, file.trim());
            } else if let Some(file) = command.strip_prefix("r ") {
                self.file(FileUse::Read, file.trim());
            }
        }
        for file in program.split("getline").skip(1).filter_map(|rest| rest.split_once('<')?.1.split('"').nth(1)) {
            self.file(FileUse::Read, file);
        }
        let piped = program.split('|').skip(1).map(str::trim_start);
        if piped.into_iter().any(|rest| rest.starts_with("\"sh\"") || rest.starts_with("\"bash\"")) {
            self.note(Deed::new(DeedKind::Unresolved));
        }
    }

    fn call(&mut self, name: &str, (before, after): (&[Token], &[Token]), known: &Known, imports: &[(&str, &str)]) {
        let inside = match after {
            [Token::Sign('('), inside @ ..] => inside,
            [Token::Text(_), ..] | [Token::Name("glob"), Token::Text(_), ..] => after,
            _ => return,
        };
        let owner = match before {
            [.., Token::Name(owner), Token::Sign('.')] => owner,
            [.., Token::Text(module), Token::Sign(')'), Token::Sign('.')] => module.trim_start_matches("node:"),
            _ => "",
        };
        let modules = imports.iter().filter(|(alias, _)| *alias == owner).map(|(_, module)| *module);
        let qualified: Vec<_> = modules.chain([owner]).map(|module| [module, ".", name].concat()).collect();
        let mut functions = CALLS.functions.iter();
        let Some((function, _)) =
            functions.find(|(_, names)| names.has(name) || qualified.iter().any(|name| names.has(name)))
        else {
            return;
        };
        let is_method = before.last() == Some(&Token::Sign('.')) && CALLS.on_path.has(name);
        let receiver = is_method.then(|| value(receiver(before), known)).flatten();
        let mode = argument(inside, usize::from(receiver.is_none()));
        let first = receiver.or_else(|| value(argument(inside, 0), known).filter(|_| !name.starts_with("write_")));
        // Perl's `open(FILE, "<path")`.
        let perls = value(mode, known).filter(|_| first.is_none() && *function == Function::Open);
        let first = first
            .or_else(|| Some(perls?.strip_prefix(['<', '>'])?.trim_start_matches(['>', ' ']).replace("$ENV~", "~")));
        let usage = match function {
            Function::Delete => FileUse::Delete,
            Function::DeleteTree => FileUse::DeleteTree,
            Function::Read => FileUse::Read,
            Function::Search => FileUse::Search,
            Function::Write => FileUse::Write,
            Function::Folder => FileUse::MakeFolder,
            Function::Alter => FileUse::Alter,
            Function::Copy => {
                value(argument(inside, 1), known).into_iter().for_each(|to| drop(self.file(FileUse::Write, &to)));
                FileUse::Search
            }
            Function::Open => {
                let writes =
                    |token: &Token| matches!(token, Token::Text(mode) if mode.starts_with(['w', 'a', 'x', '>']));
                if mode.iter().any(writes) { FileUse::Write } else { FileUse::Read }
            }
            Function::Run => return self.spawn(inside, known),
            Function::Evaluate => {
                let decodes = |token: &Token| matches!(token, Token::Name(name) if CALLS.decoders.has(name));
                if argument(inside, 0).iter().any(decodes) {
                    self.note(Deed::new(DeedKind::Unresolved));
                }
                return;
            }
            Function::Fetch | Function::Send => return self.connect(*function, inside, known),
        };
        match first {
            Some(url) if url.contains("://") => self.note(ActKind::Request { url, sends: false }),
            Some(path) if !path.contains('\n') => drop(self.file(usage, &path.replace(UNKNOWN, "*"))),
            _ => {}
        }
    }

    fn spawn(&mut self, inside: &[Token], known: &Known) {
        let listed = |tokens: &[Token]| -> Vec<String> {
            let Some((Token::Sign('['), items)) = tokens.split_first() else { return Vec::new() };
            let items = (0..REACH).map(|place| argument(items, place)).take_while(|item| !item.is_empty());
            items.map(|item| value(item, known).unwrap_or_else(|| "_".into())).collect()
        };
        let (first, second) = (argument(inside, 0), argument(inside, 1));
        let (words, more) = (listed(first), listed(second));
        match value(first, known) {
            _ if !words.is_empty() => drop(self.deeper(|walk| walk.apart(|walk| walk.run(&words, "")))),
            Some(command) => self.spelt_command(&[command, more.join(" ")].join(" ")),
            None => {}
        }
    }

    /// What is put into it at run time is taken for a plain word, and text that is no command for text.
    fn spelt_command(&mut self, command: &str) {
        let command = command.replace(UNKNOWN, "_");
        if super::syntax::parse(&command, self.depth).is_ok() {
            self.deeper(|walk| walk.apart(|walk| walk.source(&command, "")));
        }
    }

    fn connect(&mut self, function: Function, inside: &[Token], known: &Known) {
        let first = argument(inside, 0);
        let first = first.strip_prefix(&[Token::Sign('(')]).map_or(first, |pair| argument(pair, 0));
        let Some(url) = value(first, known).filter(|url| url.contains(['.', ':']) && !url.starts_with('/')) else {
            return;
        };
        let carries = |token: &Token| matches!(token, Token::Name("data" | "body" | "params" | "read" | "encode"));
        let sends = function == Function::Send || !is_known(&url) || argument(inside, 1).iter().any(carries);
        self.note(ActKind::Request { url, sends });
    }
}

/// Each module that is known by another name, or by none since its functions were imported.
fn imports<'t>(tokens: &'t [Token]) -> Vec<(&'t str, &'t str)> {
    const MAX_IMPORTS: usize = 8;
    let import = |window: &'t [Token]| match window {
        [Token::Name(module), Token::Name("as"), Token::Name(alias), ..] => Some((*alias, *module)),
        [Token::Name("from"), Token::Name(module), Token::Name("import"), ..] => Some(("", *module)),
        [first, Token::Sign('='), Token::Name("require"), Token::Sign('('), Token::Text(module)] => {
            Some((if let Token::Name(alias) = first { *alias } else { "" }, module.trim_start_matches("node:")))
        }
        _ => None,
    };
    let is_risky = |(_, module): &(&str, &str)| {
        matches!(*module, "os" | "shutil" | "subprocess" | "requests" | "httpx" | "fs" | "child_process")
    };
    tokens.windows(5).filter_map(import).filter(is_risky).take(MAX_IMPORTS).collect()
}

/// Whether the whole environment, or a credential in it, is printed here or is all that the code says.
fn prints_secret(before: &[Token], after: &[Token]) -> bool {
    let is_printer = |token: &Token| matches!(token, Token::Name("print" | "log" | "puts" | "pprint"));
    let is_secret = |token: &Token| match token {
        Token::Name(name) => is_secret_variable(name),
        Token::Text(name) => is_secret_variable(name),
        _ => false,
    };
    let in_statement = before
        .iter()
        .rev()
        .take(8)
        .take_while(|token| !matches!(token, Token::Sign(';' | '\n') | Token::Name("bool" | "len" | "in")));
    (in_statement.into_iter().any(is_printer) || before.len() <= 2 && after.len() <= 2)
        && (matches!(after.first(), None | Some(Token::Sign(')'))) || after.iter().take(4).any(is_secret))
}

/// The tokens of one argument, given those after the opening bracket.
fn argument<'t, 'c>(tokens: &'t [Token<'c>], place: usize) -> &'t [Token<'c>] {
    let (mut depth, mut start, mut count) = (0_usize, 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Sign('(' | '[' | '{') => depth += 1,
            Token::Sign(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Sign('\n') if at == start => start += 1,
            Token::Sign(',') if depth == 0 && count < place => (start, count) = (at + 1, count + 1),
            Token::Sign(',' | ')' | ']' | '}' | ';' | '\n' | ':') if depth == 0 => {
                return tokens.get(start..at).filter(|_| count == place).unwrap_or_default();
            }
            _ => {}
        }
    }
    tokens.get(start..).filter(|_| count == place).unwrap_or_default()
}

/// The expression before the dot that ends `before`.
fn receiver<'t, 'c>(before: &'t [Token<'c>]) -> &'t [Token<'c>] {
    let mut depth = 0_usize;
    let starts = |token: &Token| {
        match token {
            Token::Sign(')' | ']') => depth += 1,
            Token::Sign('(' | '[') if depth > 0 => depth -= 1,
            Token::Sign('.') => {}
            Token::Sign(_) | Token::Name("with" | "return" | "in") => return depth == 0,
            _ => {}
        }
        false
    };
    before.get(before.iter().rposition(starts).map_or(0, |at| at + 1)..).unwrap_or_default()
}

/// The path or address that an expression spells, if its start is known.
fn value(expression: &[Token], known: &Known) -> Option<String> {
    const MAX_BYTES: usize = 4096;
    let (mut value, mut is_glued) = (String::new(), false);
    for (at, token) in expression.iter().enumerate() {
        let is_key = matches!(expression.get(at + 1), Some(Token::Sign('=')));
        let follows_require = at >= 2 && expression.get(at - 2) == Some(&Token::Name("require"));
        let piece = match token {
            Token::Text(_) if follows_require => continue,
            Token::Text(text) | Token::Backquoted(text) if text == "HOME" => "~".into(),
            Token::Text(text) | Token::Backquoted(text) if text.len() <= MAX_BYTES => interpolated(text, known),
            Token::Name(name) if !is_key && known.contains_key(name) => known.get(name)?.clone(),
            Token::Name(name) if CALLS.home.has(name) => "~".into(),
            Token::Name("parent") => "..".into(),
            Token::Name("rglob" | "iterdir") => BELOW.into(),
            Token::Name(name) if is_key || CALLS.neutral.has(name) => continue,
            Token::Sign(sign) => {
                is_glued |= *sign == '+';
                continue;
            }
            _ => UNKNOWN.into(),
        };
        if !value.is_empty() && !std::mem::take(&mut is_glued) {
            value.push('/');
        }
        value.push_str(&piece);
    }
    Some(value).filter(|value| (1..=MAX_BYTES).contains(&value.len()) && !value.starts_with(UNKNOWN))
}

/// A string with its `{name}`, `${name}` and `#{name}` filled in.
fn interpolated(text: &str, known: &Known) -> String {
    const MAX_HOLES: usize = 8;
    let mut pieces = text.splitn(MAX_HOLES, '{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('}').unwrap_or(("", piece));
        filled.truncate(filled.trim_end_matches(['$', '#']).len());
        match known.get(inside) {
            Some(value) => filled.push_str(value),
            None if crate::text::words(inside).any(|word| CALLS.home.has(word.text)) => filled.push('~'),
            None => filled.push(UNKNOWN),
        }
        filled.push_str(rest);
    }
    filled
}
