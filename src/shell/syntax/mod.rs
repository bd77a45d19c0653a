//! The syntax of POSIX shell and Bash, read in one pass with no backtracking and with a bounded depth.

mod commands;
mod redirects;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub use words::unescape;

use super::{MAX_DEPTH, Unreadable};

pub type Script = Vec<Chain>;

/// Pipelines that `&&` and `||` join.
#[derive(Debug)]
pub struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub is_background: bool,
}

#[derive(Debug)]
pub struct Pipeline {
    pub follows_failure: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub enum Form {
    Simple {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Subshell(Script),
    Group(Script),
    /// `if` and `case`: words that are looked at, and scripts of which any may run.
    Branches(Vec<Word>, Vec<Script>),
    For {
        name: String,
        items: Vec<Word>,
        body: Script,
    },
    /// Its condition and then its body.
    While(Script),
    Function(String, Rc<Command>),
}

#[derive(Debug)]
pub enum Redirect {
    Input(Word),
    Output {
        file: Word,
        is_stdout: bool,
    },
    /// A here-string, or a here-document, whose text comes only after the line's end.
    Text(Rc<OnceCell<Word>>),
}

pub type Word = Vec<Part>;

#[derive(Debug)]
pub enum Part {
    Text {
        text: String,
        is_quoted: bool,
    },
    /// `change` is what follows the name in `${name%.txt}`.
    Variable {
        name: String,
        change: Word,
        is_quoted: bool,
    },
    Output {
        script: Script,
        is_quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Pipe {
        script: Script,
        is_read: bool,
    },
    Arithmetic(Word),
}

type Parsed<T> = Result<T, Unreadable>;

/// `depth` is how deep the text already stands in other commands.
pub fn parse(text: &str, depth: usize) -> Parsed<Script> {
    let mut parser = Parser::new(text, depth);
    let script = parser.script()?;
    if parser.rest.is_empty() { Ok(script) } else { Err(Unreadable::Syntax) }
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
    documents: Vec<redirects::Document>,
}

impl<'t> Parser<'t> {
    fn new(rest: &'t str, depth: usize) -> Self {
        Self { rest, depth, documents: Vec::new() }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, start: &str) -> Parsed<()> {
        self.eat(start).then_some(()).ok_or(Unreadable::Syntax)
    }

    fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    /// Skips spaces, joined lines and a comment.
    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_until(|letter| letter == '\n');
        }
    }

    /// Skips line ends too, and the here-documents that follow them.
    fn lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.read_documents()?;
            self.blanks();
        }
        Ok(())
    }

    fn is_at(&self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && self.eat(keyword)
    }
}

fn ends_word(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The text of a word in which nothing is expanded.
pub fn literal(word: &[Part]) -> Option<&str> {
    if let [Part::Text { text, .. }] = word { Some(text) } else { None }
}
