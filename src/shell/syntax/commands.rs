//! Lists, pipelines and compound commands.

use super::{Chain, Command, Form, Parsed, Parser, Part, Pipeline, Script, Word, ends_word, is_in_name, literal};
use crate::shell::Unreadable;
use crate::shell::unknown::UNKNOWN;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// Reads up to the end, or to what closes the script.
    pub(super) fn script(&mut self) -> Parsed<Script> {
        let mut script = Vec::new();
        loop {
            self.lines()?;
            let is_closed = [")", ";;", ";&"].iter().any(|closer| self.rest.starts_with(closer));
            if self.rest.is_empty() || is_closed || CLOSERS.iter().any(|closer| self.is_at(closer)) {
                return Ok(script);
            }
            let pipelines = self.pipelines()?;
            let is_background = self.eat("&");
            if !is_background && !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
            script.push(Chain { pipelines, is_background });
        }
    }

    fn pipelines(&mut self) -> Parsed<Vec<Pipeline>> {
        let (mut pipelines, mut follows_failure) = (Vec::new(), false);
        loop {
            while self.keyword("!") || self.keyword("time") || self.keyword("-p") || self.keyword("coproc") {
                self.blanks();
            }
            let mut commands = vec![self.nested(Self::command)?];
            while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
                self.lines()?;
                commands.push(self.nested(Self::command)?);
            }
            pipelines.push(Pipeline { follows_failure, commands });
            follows_failure = self.eat("||");
            if !follows_failure && !self.eat("&&") {
                return Ok(pipelines);
            }
            self.lines()?;
        }
    }

    fn command(&mut self) -> Parsed<Command> {
        let Some(form) = self.compound()? else { return self.simple() };
        let mut redirects = Vec::new();
        self.blanks();
        while self.redirect(&mut redirects)? {
            self.blanks();
        }
        Ok(Command { form, redirects })
    }

    fn compound(&mut self) -> Parsed<Option<Form>> {
        Ok(Some(if let Some(sum) = self.arithmetic()? {
            Form::Branches(vec![vec![sum]], Vec::new())
        } else if self.eat("(") {
            Form::Subshell(self.closed_by(")")?)
        } else if self.keyword("{") {
            Form::Group(self.closed_by("}")?)
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("while") || self.keyword("until") {
            let mut script = self.closed_by("do")?;
            script.extend(self.closed_by("done")?);
            Form::While(script)
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("function") {
            self.blanks();
            let name = self.take_until(ends_word);
            self.function(name)?
        } else {
            return Ok(None);
        }))
    }

    pub(super) fn closed_by(&mut self, closer: &str) -> Parsed<Script> {
        let script = self.script()?;
        let is_closed = if closer == ")" { self.eat(closer) } else { self.keyword(closer) };
        is_closed.then_some(script).ok_or(Unreadable::Syntax)
    }

    fn conditional(&mut self) -> Parsed<Form> {
        let mut branches = Vec::new();
        loop {
            let mut branch = self.closed_by("then")?;
            branch.extend(self.script()?);
            branches.push(branch);
            if !self.keyword("elif") {
                break;
            }
        }
        self.keyword("else");
        branches.push(self.closed_by("fi")?);
        Ok(Form::Branches(Vec::new(), branches))
    }

    fn for_loop(&mut self) -> Parsed<Form> {
        self.blanks();
        let mut items: Vec<Word> = self.arithmetic()?.map(|sum| vec![sum]).into_iter().collect();
        let name = self.take_until(|letter| !is_in_name(letter)).to_owned();
        self.lines()?;
        if self.keyword("in") {
            self.blanks();
            while self.is_at_word() {
                items.push(self.word()?);
                self.blanks();
            }
        } else if items.is_empty() {
            items.push(vec![Part::Variable { name: "@".into(), change: Vec::new(), is_quoted: false }]);
        }
        self.eat(";");
        self.lines()?;
        self.require("do")?;
        Ok(Form::For { name, items, body: self.closed_by("done")? })
    }

    fn case(&mut self) -> Parsed<Form> {
        self.blanks();
        let (mut words, mut branches) = (vec![self.word()?], Vec::new());
        self.lines()?;
        self.require("in")?;
        self.lines()?;
        while !self.keyword("esac") {
            self.eat("(");
            loop {
                self.blanks();
                words.push(self.word()?);
                self.blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.require(")")?;
            branches.push(self.script()?);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            self.lines()?;
        }
        Ok(Form::Branches(words, branches))
    }

    fn test(&mut self) -> Parsed<Form> {
        let mut words = Vec::new();
        loop {
            self.lines()?;
            if self.keyword("]]") {
                return Ok(Form::Branches(words, Vec::new()));
            } else if self.is_at_word() {
                words.push(self.word()?);
            } else if self.next().is_none_or(|operator| operator == ';') {
                return Err(Unreadable::Syntax);
            }
        }
    }

    fn function(&mut self, name: &str) -> Parsed<Form> {
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.require(")")?;
        }
        self.lines()?;
        Ok(Form::Function(name.to_owned(), self.nested(Self::command)?.into()))
    }

    fn simple(&mut self) -> Parsed<Command> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        let start = self.rest.len();
        loop {
            self.blanks();
            if self.redirect(&mut redirects)? {
                continue;
            }
            if !self.is_at_word() {
                break;
            }
            match if words.is_empty() { self.assignment()? } else { None } {
                Some(assignment) => assignments.push(assignment),
                None => words.push(self.word()?),
            }
        }
        let form = match words.as_slice() {
            _ if self.rest.len() == start => return Err(Unreadable::Syntax),
            [name] if self.rest.starts_with('(') && assignments.is_empty() => {
                self.function(literal(name).ok_or(Unreadable::Syntax)?)?
            }
            _ if self.rest.starts_with('(') => return Err(Unreadable::Syntax),
            _ => Form::Simple { assignments, words },
        };
        Ok(Command { form, redirects })
    }

    fn assignment(&mut self) -> Parsed<Option<(String, Word)>> {
        let after = self.rest.trim_start_matches(is_in_name);
        let length = self.rest.len() - after.len();
        let is_element =
            after.starts_with('[') && after.split(ends_word).next().is_some_and(|word| word.contains("]="));
        if length == 0 || !(after.starts_with('=') || after.starts_with("+=") || is_element) {
            return Ok(None);
        }
        let (name, mut value) = (self.take(length).to_owned(), Vec::new());
        if is_element {
            value.push(Part::Text { text: UNKNOWN.into(), is_quoted: true });
        } else if self.eat("+=") {
            value.push(Part::Variable { name: name.clone(), change: Vec::new(), is_quoted: true });
        } else {
            self.eat("=");
        }
        if self.rest.starts_with('(') {
            self.array(&mut value)?;
        } else if self.is_at_word() {
            value.extend(self.word()?);
        }
        Ok(Some((name, value)))
    }
}
