//! RFC 8785, except that integers keep every digit.
//!
//! The RFC passes every number through a double, so two account numbers past 2^53 could share a hash.

use serde_json::{Number, Value};
use sha2::{Digest, Sha256};

/// The canonical UTF-8 bytes of a value.
pub fn canonical(value: &Value) -> Vec<u8> {
    let mut out = Vec::with_capacity(256);
    write(value, &mut out);
    out
}

/// Hex SHA-256 of the canonical bytes.
pub fn digest(value: &Value) -> String {
    hex::encode(Sha256::digest(canonical(value)))
}

/// Whether two values have the same canonical form. Unlike `==`, this takes `1.0` for `1`.
pub fn same(left: &Value, right: &Value) -> bool {
    left == right || canonical(left) == canonical(right)
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend(b"null"),
        Value::Bool(true) => out.extend(b"true"),
        Value::Bool(false) => out.extend(b"false"),
        Value::Number(number) => write_number(number, out),
        Value::String(text) => write_string(text, out),
        Value::Array(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write(item, out);
            }
            out.push(b']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by(|(left, _), (right, _)| left.encode_utf16().cmp(right.encode_utf16()));
            out.push(b'{');
            for (index, (key, item)) in fields.into_iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_string(key, out);
                out.push(b':');
                write(item, out);
            }
            out.push(b'}');
        }
    }
}

fn write_number(number: &Number, out: &mut Vec<u8>) {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => out.extend(ryu_js::Buffer::new().format_finite(float).as_bytes()),
        None => out.extend(number.to_string().as_bytes()),
    }
}

fn write_string(text: &str, out: &mut Vec<u8>) {
    // serde_json escapes exactly what the RFC asks for, and writing a string to memory cannot fail.
    let _ = serde_json::to_writer(out, text);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respell(text: &str) -> String {
        String::from_utf8(canonical(&serde_json::from_str(text).unwrap())).unwrap()
    }

    #[test]
    fn values_are_spelled_as_the_rfc_says() {
        for (sent, canonical) in [
            ("[1.0, -0.0, 1e21, 1e-7, 0.000001, 4.50]", "[1,0,1e+21,1e-7,0.000001,4.5]"),
            (r#""\u00e9\u000f\n\/\u007f""#, "\"é\\u000f\\n/\u{7f}\""),
            (r#"{"b": [true, null], "a": {}}"#, r#"{"a":{},"b":[true,null]}"#),
            // In UTF-16 an emoji's surrogates sort before U+FB33, though its code point is higher.
            ("{\"\u{fb33}\": 1, \"😀\": 2}", "{\"😀\":2,\"\u{fb33}\":1}"),
        ] {
            assert_eq!(respell(sent), canonical);
        }
    }

    #[test]
    fn integers_past_a_double_keep_every_digit() {
        assert_eq!(respell("[9007199254740993, 18446744073709551615]"), "[9007199254740993,18446744073709551615]");
    }
}
