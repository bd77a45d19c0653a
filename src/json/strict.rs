//! Refuses JSON that two parsers could read differently: a repeated key, or a number that would be rounded.

use std::borrow::Cow;

use serde::Deserialize;

/// Why a document was refused. `field` is a path such as `payload.items[2]`, or `body` for the whole.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("{field}: {cause}")]
    Field { field: String, cause: String },
}

/// Parses a document that nests at most `max_depth` arrays and objects.
pub fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8], max_depth: usize) -> Result<T, JsonError> {
    // RFC 8259 lets a parser ignore a byte-order mark, and Windows editors write one.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // Broken syntax misleads the other checks, so it is the fault to name.
    read(bytes, max_depth).or_else(|fault| {
        serde_json::from_slice::<serde::de::IgnoredAny>(bytes).map_err(JsonError::Syntax)?;
        Err(fault)
    })
}

/// Nothing is built before the scan has passed, since a reserved key would escape serde_json's own limit on depth.
fn read<'a, T: Deserialize<'a>>(bytes: &'a [u8], max_depth: usize) -> Result<T, JsonError> {
    Scanner { rest: bytes, open: Vec::new(), keys: Vec::new() }.check(max_depth)?;
    // serde also reads a struct from a list of its fields, which no caller means.
    if bytes.trim_ascii_start().starts_with(b"[") {
        return Err(JsonError::Field { field: "body".into(), cause: "expected an object, not a list".into() });
    }
    serde_json::from_slice(bytes).map_err(|error| locate::<T>(bytes, &error))
}

/// Tracking the path is slow, so only a document that failed is read again with it.
fn locate<'a, T: Deserialize<'a>>(bytes: &'a [u8], error: &serde_json::Error) -> JsonError {
    let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes));
    let path = traced.err().map(|traced| traced.path().to_string()).filter(|path| path != ".");
    JsonError::Field { field: path.unwrap_or_else(|| "body".into()), cause: error.to_string() }
}

/// serde_json reads an object with such a key as the JSON inside its string, and other parsers do not.
const RESERVED_KEY: &[u8] = b"$serde_json::private::";

/// One pass over a document. What it says of one with broken syntax means nothing.
struct Scanner<'a> {
    rest: &'a [u8],
    open: Vec<Container>,
    /// The keys seen so far in all open objects.
    keys: Vec<Cow<'a, [u8]>>,
}

struct Container {
    is_object: bool,
    first_key: usize,
    /// Position of the member being read.
    member: usize,
}

impl<'a> Scanner<'a> {
    fn check(mut self, max_depth: usize) -> Result<(), JsonError> {
        while let Some((&byte, after)) = self.rest.split_first() {
            match byte {
                b'"' => self.string()?,
                b'-' | b'0'..=b'9' => self.number()?,
                _ => {
                    self.rest = after;
                    self.punctuation(byte, max_depth)?;
                }
            }
        }
        Ok(())
    }

    fn punctuation(&mut self, byte: u8, max_depth: usize) -> Result<(), JsonError> {
        match byte {
            b'{' | b'[' if self.open.len() >= max_depth => {
                self.open.truncate(1);
                return Err(self.refuse(format!("nested more than {max_depth} levels deep")));
            }
            b'{' | b'[' => self.open.push(Container { is_object: byte == b'{', first_key: self.keys.len(), member: 0 }),
            b',' => self.open.last_mut().into_iter().for_each(|container| container.member += 1),
            b'}' | b']' => return self.close(),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), JsonError> {
        let first_key = self.open.pop().map_or(0, |container| container.first_key);
        let keys = self.keys.get_mut(first_key..).unwrap_or_default();
        keys.sort_unstable();
        if let Some([key, _]) = keys.array_windows().find(|[left, right]| left == right) {
            let cause = format!("the key `{}` appears twice", String::from_utf8_lossy(key));
            return Err(self.refuse(cause));
        }
        self.keys.truncate(first_key);
        Ok(())
    }

    fn string(&mut self) -> Result<(), JsonError> {
        let (mut end, mut has_escapes) = (1, false);
        while let Some(offset) = self.rest.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            end += offset + 1;
            if self.rest.get(end - 1) == Some(&b'"') {
                break;
            }
            (end, has_escapes) = (end + 1, true);
        }
        let quoted = self.take(end);
        if !self.rest.trim_ascii_start().starts_with(b":") {
            return Ok(());
        }
        let key = if has_escapes {
            Cow::Owned(serde_json::from_slice::<String>(quoted).map_err(JsonError::Syntax)?.into_bytes())
        } else {
            Cow::Borrowed(quoted.get(1..end - 1).unwrap_or_default())
        };
        let reserved = key.starts_with(RESERVED_KEY);
        self.keys.push(key);
        if reserved { Err(self.refuse("this key is reserved".into())) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<(), JsonError> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
        let literal = str::from_utf8(self.take(length)).unwrap_or_default();
        if is_exact(literal) {
            return Ok(());
        }
        Err(self.refuse(format!("the number {literal:.40} cannot be kept exactly; send it as a string")))
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, &[]));
        self.rest = rest;
        taken
    }

    fn refuse(&self, cause: String) -> JsonError {
        let step = |container: &Container| match self.keys.get(container.first_key + container.member) {
            Some(key) if container.is_object => format!(".{:.64}", String::from_utf8_lossy(key)),
            _ => format!("[{}]", container.member),
        };
        let path: String = self.open.iter().map(step).collect();
        let field = path.strip_prefix('.').map_or_else(|| format!("body{path}"), str::to_owned);
        JsonError::Field { field, cause }
    }
}

/// Whether the value that is kept prints as the same decimal number that was sent.
pub(super) fn is_exact(literal: &str) -> bool {
    if literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok() {
        return true;
    }
    let kept = literal.parse::<f64>().ok().filter(|float| float.is_finite());
    kept.is_some_and(|float| decimal(literal) == decimal(ryu_js::Buffer::new().format_finite(float)))
}

/// A number's significant digits and the position of its decimal point among them.
fn decimal(literal: &str) -> (String, i64) {
    let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let whole = mantissa.chars().take_while(|&letter| letter != '.').filter(char::is_ascii_digit).count();
    let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
    let point = exponent.parse().unwrap_or(i64::MAX).saturating_add(whole as i64 - leading_zeros as i64);
    match digits.trim_matches('0') {
        "" => (String::new(), 0),
        significant => (significant.to_owned(), point),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn ambiguous_documents_are_refused_with_the_field() {
        for (document, message) in [
            (r#"{"a": 1, "a": 2}"#, "body: the key `a` appears twice"),
            (r#"{"z": 0, "p": [{}, {"to": 1, "x": {"k": 1}, "t\u006f": 2}]}"#, "p[1]: the key `to` appears twice"),
            (r#"{"n": 18446744073709551617}"#, "n: the number 18446744073709551617 cannot be kept"),
            (r#"{"n": [0.10000000000000001]}"#, "n[0]: the number 0.10000000000000001 cannot be kept"),
            (r#"{"n": 9007199254740993.0}"#, "n: the number"),
            (r#"{"n": 1e999}"#, "n: the number"),
            (r#"{"n": 1e-999}"#, "n: the number"),
            (r#"{"a": [[[[1]]]]}"#, "a: nested more than 4 levels deep"),
            (r#"{"p": {"$serde_json::private::RawValue": "1"}}"#, "p.$serde_json::private::RawValue: this key is"),
            (r#"{"a": "#, "not valid JSON"),
            ("[1]", "body: expected an object"),
        ] {
            let error = parse::<Value>(document.as_bytes(), 4).unwrap_err().to_string();
            assert!(error.starts_with(message), "{document}: {error}");
        }
    }

    #[test]
    fn plain_documents_are_read_whole() {
        for document in [
            r#"{"a": {"a": 1}, "b": [{"a": 1}, {"a": "a"}], "c": "\"a\": \\", "d": ["a", "a"], "e": [true, false]}"#,
            r#"{"n": [0.1, 1.50, -0, 0e99, 1E3, 1e20, 100000000000000000000, 0.30000000000000004, 9007199254740993]}"#,
        ] {
            let expected: Value = serde_json::from_str(document).unwrap();
            assert_eq!(parse::<Value>(document.as_bytes(), 4).unwrap(), expected);
            assert_eq!(parse::<Value>(format!("\u{feff}{document}").as_bytes(), 4).unwrap(), expected);
        }
    }
}
