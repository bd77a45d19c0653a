//! What Python's `repr` prints: literals, and objects such as `Mail(id=7)`. Numbers come out as text.

use serde_json::{Map, Value};

use super::MAX_DEPTH;

pub fn parse(text: &str) -> Option<Value> {
    let mut reader = Reader(text);
    reader.value(0).filter(|_| reader.0.trim().is_empty() && !text.trim_start().starts_with('('))
}

/// The text that is still to be read.
struct Reader<'t>(&'t str);

impl<'t> Reader<'t> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        let word = self.word();
        match self.0.chars().next() {
            Some(quote @ ('\'' | '"')) if matches!(word, "" | "b" | "u") => self.string(quote).map(Value::from),
            Some('(') => self.group(')', '=', depth),
            Some('[') if word.is_empty() => self.group(']', '=', depth),
            Some('{') if word.is_empty() => self.group('}', ':', depth),
            Some('<') if word.is_empty() => {
                let (inside, rest) = self.0.get(1..)?.split_once('>')?;
                self.0 = rest;
                Some(inside.into())
            }
            _ if word == "None" => Some(Value::Null),
            _ => (!word.is_empty()).then(|| word.into()),
        }
    }

    /// Items in brackets. With a `joiner` after each first half, they are fields.
    fn group(&mut self, closer: char, joiner: char, depth: usize) -> Option<Value> {
        self.0 = self.0.get(1..)?;
        let (mut items, mut fields) = (Vec::new(), Map::new());
        while !self.take(closer) {
            let first = self.value(depth + 1)?;
            if !self.take(joiner) {
                items.push(first);
            } else if fields.insert(first.as_str()?.to_owned(), self.value(depth + 1)?).is_some() {
                return None;
            }
            if !self.take(',') && !self.0.starts_with(closer) {
                return None;
            }
        }
        if items.is_empty() && !fields.is_empty() {
            return Some(fields.into());
        }
        items.extend((!fields.is_empty()).then(|| fields.into()));
        Some(items.into())
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut letters = self.0.get(1..)?.chars();
        let mut text = String::new();
        loop {
            let letter = letters.next()?;
            if letter == quote {
                self.0 = letters.as_str();
                return Some(text);
            }
            text.push(if letter == '\\' { unescape(&mut letters)? } else { letter });
        }
    }

    /// A name or a number, which may be empty.
    fn word(&mut self) -> &'t str {
        let start = self.0.trim_start();
        self.0 = start.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_.+-".contains(letter));
        start.get(..start.len() - self.0.len()).unwrap_or_default()
    }

    fn take(&mut self, sign: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }
}

/// The character that the letters after a backslash stand for.
fn unescape(letters: &mut std::str::Chars) -> Option<char> {
    let digits = match letters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        letter => return Some(letter),
    };
    char::from_u32(u32::from_str_radix(&letters.take(digits).collect::<String>(), 16).ok()?)
}
