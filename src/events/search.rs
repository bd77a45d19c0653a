//! Finds events by their fields without parsing them.
//!
//! Inside a JSON string every quote is escaped, so `,"rule":"x"` in a line can only be that field with that value.

use regex::bytes::Regex;

use crate::plan::session_key;
use crate::tool::ActionName;

const MAX_TERM_CHARS: usize = 256;

/// The rest of a string that is a value, and no field's name.
const END_OF_VALUE: &str = r#"(?-u:[^"\\\n]|\\.)*"[,}\]]"#;

/// Makes a term's regular expression.
type Pattern<'a> = &'a dyn Fn(&str) -> String;

/// What a reader asks for. An empty term asks for nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terms<'a> {
    pub session_id: &'a str,
    pub plan_id: &'a str,
    pub key: &'a str,
    pub user: &'a str,
    pub rule: &'a str,
    pub action: &'a str,
    pub text: &'a str,
}

#[derive(Debug, Clone, Default)]
pub struct Search {
    tests: Vec<Regex>,
    /// Is in every line that passes, so a reader may jump from one to the next.
    pub needle: Option<Regex>,
    /// The key of the one session that every event which passes belongs to.
    pub session: Option<String>,
}

impl Search {
    /// The error starts with the name of the term.
    pub fn new(terms: Terms) -> Result<Self, String> {
        let session = terms.session_id.strip_prefix("ses_").filter(|key| is_session_key(key));
        let field = |name: &str, value: &str| format!(r#","{name}":"{}""#, literal(value));
        // A call that came after its session had ended names only its plan.
        let of_session = |id: &str| session.map_or(field("session_id", id), |key| format!(r#","plan_id":"plan_{key}"#));
        // Those that pass the fewest events come first.
        let patterns: [(&str, &str, Pattern); 7] = [
            ("plan_id", terms.plan_id, &|id| field("plan_id", id)),
            ("session_id", terms.session_id, &of_session),
            ("text", terms.text, &|text| format!("(?i:{}){END_OF_VALUE}", literal(text))),
            ("user", terms.user, &|user| field("user", user)),
            ("rule", terms.rule, &|rule| format!(r#","rule(?:":|s":\[(?:"[^"\n]*",)*)"{}""#, literal(rule))),
            ("action", terms.action, &any_spelling),
            ("key", terms.key, &|key| field("key", key)),
        ];
        let mut tests = Vec::new();
        for (name, term, pattern) in patterns.into_iter().filter(|(_, term, _)| !term.is_empty()) {
            if term.chars().count() > MAX_TERM_CHARS {
                return Err(format!("{name}: at most {MAX_TERM_CHARS} characters"));
            }
            tests.push(Regex::new(&pattern(term)).map_err(|error| format!("{name}: {error}"))?);
        }
        let session = session.or(Some(session_key(terms.plan_id)).filter(|key| is_session_key(key)));
        let needle = session.and_then(|key| Regex::new(key).ok()).or_else(|| tests.first().cloned());
        Ok(Self { tests, needle, session: session.map(String::from) })
    }

    pub fn passes(&self, line: &str) -> bool {
        // The journal adds its chain to a line, and that is no part of the event.
        let event = || line.rfind(r#"},"record":"#).and_then(|end| line.get(..=end)).unwrap_or(line);
        self.tests.iter().all(|test| test.is_match(event().as_bytes()))
    }
}

fn is_session_key(key: &str) -> bool {
    key.len() == 32 && key.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A pattern for the text as it stands inside a JSON string.
fn literal(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    regex::escape(quoted.get(1..quoted.len() - 1).unwrap_or_default())
}

/// As in an audit, letter case and separators do not matter.
fn any_spelling(action: &str) -> String {
    const GAP: &str = "[-_. ]*";
    let letters = ActionName::new(action);
    let letters: String = letters.as_str().chars().map(|letter| literal(&letter.to_string()) + GAP).collect();
    format!(r#","(?:action|tool)":"{GAP}(?i:{letters})""#)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_term_finds_its_own_field_and_no_text_that_imitates_it() {
        let key = "0123456789abcdef".repeat(2);
        let (session_id, plan_id) = (&*format!("ses_{key}"), &*format!("plan_{key}07"));
        let data = json!({
            "tenant_id": "acme", "key": "bot", "action": "Send_Money", "user": "Zoë \"Z\"", "plan_id": plan_id,
            "rules": ["first", "second"], "reason": r#"x","rule":"forged","key":"other" (a+b)"#,
        });
        let line = format!(r#"{{"seq":1,"data":{data},"record":1,"hash":"feed"}}"#);
        let none = Terms::default();
        for (terms, passes) in [
            (none, true),
            (Terms { session_id, plan_id, key: "bot", user: "Zoë \"Z\"", ..none }, true),
            (Terms { session_id: "ses_0123", ..none }, false),
            (Terms { plan_id: plan_id.trim_end_matches('7'), ..none }, false),
            (Terms { key: "bo", ..none }, false),
            (Terms { key: "other", ..none }, false),
            (Terms { rule: "second", ..none }, true),
            (Terms { rule: "forged", ..none }, false),
            (Terms { action: "sendMoney", ..none }, true),
            (Terms { action: "send", ..none }, false),
            (Terms { text: "ZOË \"z", ..none }, true),
            (Terms { text: "(a+b)", ..none }, true),
            (Terms { text: ".*", ..none }, false),
            (Terms { text: "tenant", ..none }, false),
            (Terms { text: "feed", ..none }, false),
        ] {
            let search = Search::new(terms).unwrap();
            assert_eq!(search.passes(&line), passes, "{terms:?}");
            assert!(!passes || search.needle.is_none_or(|needle| needle.is_match(line.as_bytes())), "{terms:?}");
        }
        assert_eq!(Search::new(Terms { user: &"x".repeat(257), ..none }).unwrap_err(), "user: at most 256 characters");
    }
}
