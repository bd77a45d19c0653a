//! Cuts up code in Python, JavaScript, Ruby, Perl or PHP, just far enough to tell strings from the rest.

use crate::shell::syntax::unescape;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'c> {
    Name(&'c str),
    Text(String),
    /// Between backticks: a template in JavaScript, and a command elsewhere.
    Backquoted(String),
    Sign(char),
}

pub(super) fn tokens(mut code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    while let Some(first) = code.chars().next() {
        let mut rest = code.get(first.len_utf8()..).unwrap_or_default();
        match first {
            ' ' | '\t' | '\r' => {}
            '#' if !rest.starts_with('{') => rest = rest.trim_start_matches(|letter| letter != '\n'),
            '/' if rest.starts_with("/ ") && matches!(tokens.last(), None | Some(Token::Sign('\n' | ';' | '{'))) => {
                rest = rest.trim_start_matches(|letter| letter != '\n');
            }
            '"' | '\'' | '`' => {
                let text = string(code, &mut rest);
                tokens.push(if first == '`' { Token::Backquoted(text) } else { Token::Text(text) });
            }
            _ if is_in_name(first) => {
                rest = code.trim_start_matches(is_in_name);
                let name = code.get(..code.len() - rest.len()).unwrap_or_default();
                // The letters of `f"…"` and `rb'…'` belong to the string.
                if !(rest.starts_with(['"', '\'']) && matches!(name, "f" | "r" | "b" | "rb" | "fr")) {
                    tokens.push(Token::Name(name));
                }
            }
            sign => tokens.push(Token::Sign(sign)),
        }
        code = rest;
    }
    tokens
}

/// Reads the string that `code` starts with. One in single or double quotes ends with its line at the latest.
fn string<'c>(code: &'c str, rest: &mut &'c str) -> String {
    let triple = ["\"\"\"", "'''"].into_iter().find(|quotes| code.starts_with(quotes));
    let quote = triple.or(code.get(..1)).unwrap_or_default();
    *rest = code.get(quote.len()..).unwrap_or_default();
    let mut text = String::new();
    loop {
        if let Some(after) = rest.strip_prefix(quote) {
            *rest = after;
            return text;
        }
        let mut letters = rest.chars();
        let Some(letter) = letters.next().filter(|letter| *letter != '\n' || triple.is_some() || quote == "`") else {
            return text;
        };
        *rest = letters.as_str();
        text.push(if letter == '\\' { unescape(rest) } else { letter });
    }
}
