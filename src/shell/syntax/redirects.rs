//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::words::Quoting;
use super::{Parsed, Parser, Part, Redirect, Word, literal};
use crate::shell::Unreadable;

/// A here-document whose text is still to come.
pub(super) struct Document {
    end: String,
    is_quoted: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Whether one stood here.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        let after = self.rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let operator = OPERATORS.into_iter().find(|operator| after.starts_with(operator));
        let Some(operator) = operator.filter(|_| !after.starts_with("<(") && !after.starts_with(">(")) else {
            return Ok(false);
        };
        let number = self.take(self.rest.len() - after.len());
        self.eat(operator);
        self.blanks();
        let word = self.word()?;
        let is_descriptor = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        redirects.push(match operator {
            "<&" | ">&" if literal(&word).is_some_and(is_descriptor) => return Ok(true),
            "<<<" => Redirect::Text(Rc::new(word.into())),
            "<<" | "<<-" => Redirect::Text(self.await_document(&word, operator == "<<-")?),
            "<" | "<&" => Redirect::Input(word),
            _ => Redirect::Output { file: word, is_stdout: operator != "<>" && matches!(number, "" | "1") },
        });
        Ok(true)
    }

    fn await_document(&mut self, end: &[Part], strips_tabs: bool) -> Parsed<Rc<OnceCell<Word>>> {
        let mut document = Document { end: String::new(), is_quoted: false, strips_tabs, text: Rc::default() };
        for part in end {
            let Part::Text { text, is_quoted } = part else { return Err(Unreadable::Syntax) };
            document.end.push_str(text);
            document.is_quoted |= is_quoted;
        }
        let text = document.text.clone();
        self.documents.push(document);
        Ok(text)
    }

    pub(super) fn read_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.documents) {
            let text = self.document_text(&document)?;
            let word = if document.is_quoted {
                vec![Part::Text { text, is_quoted: true }]
            } else {
                Parser::new(&text, self.depth).nested(|inner| inner.parts(Quoting::Document))?
            };
            document.text.get_or_init(|| word);
        }
        Ok(())
    }

    fn document_text(&mut self, document: &Document) -> Parsed<String> {
        let (mut text, mut line_start) = (String::new(), 0);
        while !self.rest.is_empty() {
            let line = self.take_until(|letter| letter == '\n');
            self.eat("\n");
            let strips = document.strips_tabs && text.len() == line_start;
            text.push_str(if strips { line.trim_start_matches('\t') } else { line });
            // Lines are joined before the end is looked for.
            if !document.is_quoted && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
                text.pop();
                continue;
            }
            match text.get(line_start..).and_then(|line| line.strip_prefix(&document.end)) {
                Some("") => {
                    text.truncate(line_start);
                    break;
                }
                // Inside `$(…)`, Bash ends the document here and other shells don't.
                Some(rest) if rest.trim_start().starts_with(')') => return Err(Unreadable::Syntax),
                _ => text.push('\n'),
            }
            line_start = text.len();
        }
        Ok(text)
    }
}
