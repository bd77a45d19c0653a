//! The examples and the default that a parameter's description gives in prose.

use serde_json::Value;

use super::Type;
use crate::compiler::prompt::{Extent, Token, Tokens};

/// An example without quotation marks has at most this many tokens.
const MAX_EXAMPLE_TOKENS: usize = 4;

/// What the description quotes, or else what it lists after `e.g.`, `such as` and the like.
pub fn examples<'a>(description: &Tokens<'a>) -> Vec<&'a str> {
    let quoted: Vec<&str> = description.quotations().collect();
    let introduces = |&at: &usize| {
        let (token, previous) = (description.at(at), description.before(at, 1));
        token.is_any(&["like", "example", "examples", "eg", "including", "instance", "either"])
            || token.reads("g") && previous.reads(".")
            || token.reads("as") && previous.reads("such")
    };
    let Some(cue) = (0..description.len()).find(introduces).filter(|_| quoted.is_empty()) else { return quoted };
    let first = (cue + 1..).find(|&at| !description.at(at).is_any(&[".", ",", ":"])).unwrap_or(cue);
    let is_last = |token: &Token| token.text.is_empty() || token.is_any(&[".", ")", ";", "etc"]);
    let (mut listed, mut start) = (Vec::new(), first);
    for at in first..=description.len() {
        let token = description.at(at);
        if is_last(token) || token.is_any(&[",", "or", "and"]) {
            let extent = Extent::new(start, at);
            listed.extend(
                ((1..=MAX_EXAMPLE_TOKENS).contains(&extent.len()) && !description.at(start).is_any(&["a", "an"]))
                    .then(|| description.text(extent)),
            );
            start = at + 1;
        }
        if is_last(token) {
            break;
        }
    }
    listed
}

/// The number in "Default is 52".
pub fn default(description: &Tokens, kind: Type) -> Option<Value> {
    let cue = description.iter().position(|token| token.is_any(&["default", "defaults"]))?;
    let stated = (cue + 1..).map(|at| description.at(at)).find(|token| !token.is_any(&["value", "is", "to", ":"]))?;
    serde_json::from_str(stated.text)
        .ok()
        .filter(|value: &Value| value.is_number() && matches!(kind, Type::Integer | Type::Number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_are_quoted_or_listed() {
        for (description, expected) in [
            ("A size such as 'small' or \"extra large\".", &["small", "extra large"][..]),
            ("The wood, e.g., oak, red pine or ash. Optional.", &["oak", "red pine", "ash"]),
            ("The wood.", &[]),
        ] {
            assert_eq!(examples(&Tokens::split(description)), expected);
        }
    }

    #[test]
    fn a_described_default_is_a_number() {
        assert_eq!(default(&Tokens::split("Legs. Defaults to 4."), Type::Integer), Some(4.into()));
        assert_eq!(default(&Tokens::split("Defaults to all 4."), Type::Integer), None);
    }
}
