//! Words: quotes, escapes, variables and substitutions.

use super::{Parsed, Parser, Part, Script, Word, ends_word, is_in_name, parse};
use crate::shell::Unreadable;
use crate::shell::unknown::{UNKNOWN, is_marker};

/// Where a word stands, which says what ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Double,
    Document,
    /// In `${…}`, and whether that is between double quotes.
    Braces(bool),
}

impl Parser<'_> {
    pub(super) fn is_at_word(&self) -> bool {
        self.peek().is_some_and(|letter| !ends_word(letter)) || self.is_at_pipe()
    }

    fn is_at_pipe(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        if self.is_at_word() { self.parts(Quoting::Bare) } else { Err(Unreadable::Syntax) }
    }

    pub(super) fn parts(&mut self, quoting: Quoting) -> Parsed<Word> {
        let is_quoted = matches!(quoting, Quoting::Double | Quoting::Document | Quoting::Braces(true));
        let is_special = |letter: char| match quoting {
            _ if matches!(letter, '\\' | '$' | '`') => true,
            Quoting::Bare => matches!(letter, '"' | '\'') || ends_word(letter),
            Quoting::Double => letter == '"',
            Quoting::Document => false,
            Quoting::Braces(_) => matches!(letter, '"' | '\'' | '}' | '<' | '>'),
        };
        let mut word = Vec::new();
        loop {
            let run = self.take_until(is_special);
            if !run.is_empty() {
                push(&mut word, run, is_quoted);
            }
            match self.peek() {
                Some('\\') => self.escape(&mut word, quoting),
                Some('$') => self.dollar(&mut word, is_quoted)?,
                Some('`') => word.push(Part::Output { script: self.backquoted(quoting)?, is_quoted }),
                Some('"') if quoting != Quoting::Double => {
                    self.next();
                    push(&mut word, "", true);
                    word.extend(self.nested(|inner| inner.parts(Quoting::Double))?);
                    self.require("\"")?;
                }
                Some('\'') => {
                    self.next();
                    let text = self.take_until(|letter| letter == '\'');
                    // In "${a:-'…'}" the quotes hide a brace, and yet what is between them is expanded.
                    if is_quoted && text.contains(['$', '`']) {
                        return Err(Unreadable::Syntax);
                    }
                    push(&mut word, text, true);
                    self.require("'")?;
                }
                Some(arrow) if self.is_at_pipe() => {
                    self.take("<(".len());
                    word.push(Part::Pipe { script: self.substitution()?, is_read: arrow == '<' });
                }
                Some('<' | '>') if quoting != Quoting::Bare => push(&mut word, self.take(1), is_quoted),
                Some('(') if run.ends_with('=') => self.array(&mut word)?,
                Some('(') if run.ends_with(['!', '@', '*', '+', '?']) => self.extended_glob(&mut word)?,
                _ => return Ok(word),
            }
        }
    }

    fn escape(&mut self, word: &mut Word, quoting: Quoting) {
        self.next();
        let Some(letter) = self.next() else { return push(word, "\\", true) };
        let is_escaped = match quoting {
            _ if letter == '\n' => return,
            Quoting::Bare | Quoting::Braces(_) => true,
            Quoting::Double => matches!(letter, '$' | '`' | '\\' | '"'),
            Quoting::Document => matches!(letter, '$' | '`' | '\\'),
        };
        push(word, if is_escaped { "" } else { "\\" }, true);
        push(word, letter.encode_utf8(&mut [0; 4]), true);
    }

    fn dollar(&mut self, word: &mut Word, is_quoted: bool) -> Parsed<()> {
        self.next();
        while self.eat("\\\n") {}
        if let Some(sum) = self.arithmetic()? {
            word.push(sum);
        } else if self.eat("(") {
            word.push(Part::Output { script: self.substitution()?, is_quoted });
        } else if self.eat("{") {
            // `${ command; }` runs a command in recent shells, as does zsh's `${(e)name}`.
            if self.rest.starts_with([' ', '\t', '\n', '|', '(']) {
                return Err(Unreadable::Syntax);
            }
            let name = self.variable_name(true).to_owned();
            let change = self.nested(|inner| inner.parts(Quoting::Braces(is_quoted)))?;
            self.require("}")?;
            word.push(Part::Variable { name, change, is_quoted });
        } else if !is_quoted && self.eat("'") {
            let mut text = String::new();
            while !self.eat("'") {
                let letter = self.next().ok_or(Unreadable::Syntax)?;
                text.push(if letter == '\\' { unescape(&mut self.rest) } else { letter });
            }
            push(word, &text, true);
        } else if is_quoted || !self.rest.starts_with('"') {
            match self.variable_name(false) {
                "" => push(word, "$", is_quoted),
                name => word.push(Part::Variable { name: name.to_owned(), change: Vec::new(), is_quoted }),
            }
        }
        Ok(())
    }

    fn variable_name(&mut self, is_braced: bool) -> &str {
        match self.peek() {
            Some('@' | '*' | '#' | '?' | '$' | '!' | '-') => self.take(1),
            Some('0'..='9') if !is_braced => self.take(1),
            _ => self.take_until(|letter| !is_in_name(letter)),
        }
    }

    /// A here-document that was opened outside it does not start at a line's end inside it.
    fn substitution(&mut self) -> Parsed<Script> {
        let outer = std::mem::take(&mut self.documents);
        let script = self.nested(|inner| inner.closed_by(")"))?;
        let unread = std::mem::replace(&mut self.documents, outer);
        unread.is_empty().then_some(script).ok_or(Unreadable::Syntax)
    }

    fn backquoted(&mut self, quoting: Quoting) -> Parsed<Script> {
        self.next();
        let mut text = String::new();
        while !self.eat("`") {
            let letter = self.next().ok_or(Unreadable::Syntax)?;
            let is_escaped = |next| matches!(next, '$' | '`' | '\\') || next == '"' && quoting == Quoting::Double;
            text.extend(if letter == '\\' && self.peek().is_some_and(is_escaped) { self.next() } else { Some(letter) });
        }
        self.nested(|inner| parse(&text, inner.depth))
    }

    /// `((…))`, unless the two brackets close apart and so open subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Part>> {
        let Some(inside) = self.rest.strip_prefix("((") else { return Ok(None) };
        let mut open = 1_usize;
        let end = inside.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        let (sum, rest) = end.and_then(|end| inside.split_at_checked(end)).ok_or(Unreadable::Syntax)?;
        // A quote or an escape could hide a bracket from this count.
        if sum.contains(['\'', '\\']) {
            return Ok(None);
        }
        let Some(rest) = rest.strip_prefix("))").filter(|_| sum.matches('"').count() % 2 == 0) else { return Ok(None) };
        self.rest = rest;
        Ok(Some(Part::Arithmetic(Parser::new(sum, self.depth).nested(|inner| inner.parts(Quoting::Document))?)))
    }

    /// The elements, with spaces between them.
    pub(super) fn array(&mut self, word: &mut Word) -> Parsed<()> {
        self.require("(")?;
        self.lines()?;
        while !self.eat(")") {
            push(word, " ", true);
            word.extend(self.nested(Self::word)?);
            self.lines()?;
        }
        Ok(())
    }

    /// `!(a|b)` may match any name.
    fn extended_glob(&mut self, word: &mut Word) -> Parsed<()> {
        self.next();
        self.take_until(|letter| matches!(letter, ')' | '(' | '$' | '`' | '\'' | '"' | '\\' | ' ' | '\n' | ';'));
        if let Some(Part::Text { text, .. }) = word.last_mut() {
            text.pop();
            text.push('*');
        }
        self.require(")")
    }
}

fn push(word: &mut Word, more: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, is_quoted: was_quoted }) if *was_quoted == is_quoted => text.push_str(more),
        _ => word.push(Part::Text { text: more.to_owned(), is_quoted }),
    }
}

/// Takes what follows a backslash off `rest`, as `$'…'`, `printf` and most languages read it.
pub fn unescape(rest: &mut &str) -> char {
    let mut letters = rest.chars();
    let (radix, most, digits) = match letters.next() {
        Some('x') => (16, 2, letters.as_str()),
        Some('u') => (16, 4, letters.as_str()),
        Some('U') => (16, 8, letters.as_str()),
        Some('0'..='7') => (8, 3, *rest),
        letter => {
            *rest = letters.as_str();
            return match letter {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some('c') => UNKNOWN,
                letter => letter.unwrap_or('\\'),
            };
        }
    };
    let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    let (number, after) = digits.split_at_checked(length).unwrap_or_default();
    *rest = after;
    let letter = u32::from_str_radix(number, radix).ok().and_then(char::from_u32);
    letter.filter(|letter| *letter != '\0' && !is_marker(*letter)).unwrap_or(UNKNOWN)
}
