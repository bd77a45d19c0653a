//! Values that their punctuation gives away: quotations, JSON, addresses, paths, codes and formulas.

use serde_json::Value;

use super::{Extent, Form, Kind, Meaning, Span, Token, Tokens};

const MAX_BRACKET_TOKENS: usize = 512;
const MAX_EXTENSION_BYTES: usize = 7;

/// The text between quotation marks. Marks around the whole prompt quote nothing.
pub fn quotations(tokens: &Tokens) -> Vec<Span> {
    let is_wrapped = tokens.at(0).is_quote() && tokens.before(tokens.len(), 1).is_quote();
    let (mut at, end) = if is_wrapped { (1, tokens.len() - 1) } else { (0, tokens.len()) };
    let mut spans = Vec::new();
    let mut unclosed = Vec::new();
    while at < end {
        let opener = tokens.at(at);
        at += 1;
        let closer = match opener.text {
            "“" => "”",
            "‘" => "’",
            "\"" | "'" | "`" => opener.text,
            _ => continue,
        };
        if (opener.glued && tokens.before(at, 2).is_alphanumeric()) || unclosed.contains(&closer) {
            continue;
        }
        let closes = |&index: &usize| {
            let next = tokens.at(index + 1);
            tokens.at(index).text == closer && !(next.glued && next.is_alphanumeric() && !next.reads("'s"))
        };
        match (at..end).find(closes) {
            Some(close) => {
                spans.extend((close > at).then(|| Span::text(Kind::Quoted, Extent::new(at, close))));
                at = close + 1;
            }
            None => unclosed.push(closer),
        }
    }
    spans
}

/// Lists, tuples and objects in JSON's or Python's notation.
pub fn brackets(tokens: &Tokens) -> Vec<Span> {
    let mut spans = Vec::new();
    let (mut depth, mut start) = (0_usize, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "[" | "{" | "(" => {
                start = if depth == 0 { at } else { start };
                depth += 1;
            }
            "]" | "}" | ")" if depth > 0 => {
                depth -= 1;
                let extent = Extent::new(start, at + 1);
                if depth == 0 && extent.len() <= MAX_BRACKET_TOKENS {
                    let value = structure(tokens.text(extent));
                    spans.extend(value.map(|value| Span::new(Kind::Json, extent, Meaning::Json(value))));
                }
            }
            _ => {}
        }
    }
    spans
}

fn structure(text: &str) -> Option<Value> {
    let from_python = || text.replace('\'', "\"").replace('(', "[").replace(')', "]");
    let value = serde_json::from_str::<Value>(text).or_else(|_| serde_json::from_str(&from_python())).ok()?;
    let is_aside = text.starts_with('(') && value.as_array().is_some_and(|items| items.len() < 2);
    // A prompt's own JSON must not pass for a reference to a node.
    (!is_aside && crate::plan::Reference::all(&value).is_empty()).then_some(value)
}

/// Runs of tokens with no space between them, such as `a@b.example`, `./notes.md`, `XK-42` and `well-known`.
pub fn compounds(tokens: &Tokens) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let extent = compound_at(tokens, start);
        if extent.len() > 1 {
            spans.push(Span::text(compound_kind(tokens, extent), extent));
        }
        start = extent.end.max(start + 1);
    }
    spans
}

fn compound_at(tokens: &Tokens, start: usize) -> Extent {
    let first = tokens.at(start);
    let opens = first.is_any(&["/", ".", "~", "#", "@", "_", "+", "*"]) && !(first.glued && first.reads("."));
    if !first.is_alphanumeric() && !opens {
        return Extent::new(start, start);
    }
    let is_url = tokens.at(start + 1).reads(":") && tokens.at(start + 2).reads("/") || first.reads("www");
    let joins = |token: &Token| match token.text {
        "." | "_" | "-" | "/" | "\\" | "@" | ":" | "~" | "+" | "#" | "&" | "*" => true,
        "?" | "=" | "%" | "," | ";" | "!" | "$" => is_url,
        "²" | "³" => true,
        _ => token.is_alphanumeric() && !token.reads("'s"),
    };
    let length = tokens.iter().skip(start + 1).take_while(|token| token.glued && joins(token)).count();
    let ends =
        |&last: &usize| tokens.at(last).is_alphanumeric() || tokens.at(last).is_any(&["/", "#", "+", "=", "²", "³"]);
    // A run of marks alone is skipped whole, so that no token is read twice.
    let last = (start..=start + length).rev().find(ends);
    last.map_or(Extent::new(start + length + 1, start + length + 1), |last| Extent::new(start, last + 1))
}

fn compound_kind(tokens: &Tokens, extent: Extent) -> Kind {
    let (text, parts) = (tokens.text(extent), tokens.within(extent));
    let has = |form| parts.iter().any(|token| token.form == form);
    let extension = text.rsplit_once('.').map(|(_, last)| last).filter(|last| {
        let is_plain = last.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        is_plain && last.starts_with(char::is_alphabetic) && (2..=MAX_EXTENSION_BYTES).contains(&last.len())
    });
    let is_rooted = text.starts_with(['/', '~', '.']) || text.contains('\\');
    match extension {
        _ if text.contains("://") || text.starts_with("www.") => Kind::Url,
        _ if text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.')) => Kind::Email,
        _ if text.starts_with('*') => Kind::Code,
        _ if is_rooted && has(Form::Word) => Kind::Path,
        Some("com" | "org" | "net" | "io" | "dev" | "edu" | "gov" | "br") => Kind::Url,
        Some(_) => Kind::Path,
        None if has(Form::Numeral) || text.contains(['_', '#', '@', '/', ':']) => Kind::Code,
        None => Kind::Compound,
    }
}

/// Algebra, such as `3x^2 + 1`, and its right-hand side if it is an equation.
pub fn formulas(tokens: &Tokens) -> Vec<Span> {
    let is_operator = |token: &Token| token.is_any(&["+", "-", "*", "/", "^", "²", "³"]);
    let is_variable = |token: &Token| {
        token.form == Form::Word && (token.text.len() == 1 || token.is_any(&["sin", "cos", "tan", "exp", "ln", "sqrt"]))
    };
    let belongs = |at: usize| {
        let (token, previous) = (tokens.at(at), tokens.before(at, 1));
        let is_operand = token.form == Form::Numeral || is_variable(token);
        is_operator(token) || token.is_any(&["(", ")"]) || (is_operand && (token.glued || !previous.is_alphanumeric()))
    };
    let mut spans = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let first = tokens.at(start);
        let opens = first.form == Form::Numeral || is_variable(first) || first.is_any(&["-", "("]);
        let end = if opens { (start + 1..).find(|&at| !belongs(at)).unwrap_or(start + 1) } else { start + 1 };
        let parts = tokens.within(Extent::new(start, end));
        let count = |mark| parts.iter().filter(|token| token.reads(mark)).count();
        let is_algebra = parts.iter().any(is_variable) || parts.iter().any(|token| token.is_any(&["+", "*", "^"]));
        if parts.len() > 2
            && is_algebra
            && (parts.iter().any(is_operator) || is_variable(first) && first.text.len() > 1)
            && count("(") == count(")")
        {
            spans.push(Span::text(Kind::Formula, Extent::new(start, end)));
        }
        start = end;
    }
    spans
}

#[cfg(test)]
mod tests {
    use crate::compiler::prompt::{Kind, tests::texts};

    #[test]
    fn punctuation_marks_values() {
        for (prompt, kind, expected) in [
            ("say 'it's Ana's turn' and “bye”", Kind::Quoted, &["it's Ana's turn", "bye"][..]),
            ("\"title it 'Q3' now\"", Kind::Quoted, &["Q3"]),
            ("see https://a.example/x?y=1,2, then b.org.", Kind::Url, &["https://a.example/x?y=1,2", "b.org"]),
            ("mail a.b+c@d.example.", Kind::Email, &["a.b+c@d.example"]),
            ("copy ~/a b/c.md, .env and C:\\x\\y.", Kind::Path, &["~/a", "b/c.md", ".env", "C:\\x\\y"]),
            ("close #41 and XK-9b", Kind::Code, &["#41", "XK-9b"]),
            ("plot y = 4t^3 - t + 1 for me", Kind::Formula, &["4t^3 - t + 1"]),
            ("use [[1, 2], [3]] (really) or ('a', 2)", Kind::Json, &["[[1, 2], [3]]", "('a', 2)"]),
            ("use {\"$from\": \"node_0\"}", Kind::Json, &[]),
        ] {
            assert_eq!(texts(prompt, kind), expected, "{prompt}");
        }
    }
}
