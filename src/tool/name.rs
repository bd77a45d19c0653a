//! Names of tools and arguments, as people spell them.

use serde::Deserialize;

/// An action's name with letter case and separators folded away.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub struct ActionName(String);

impl ActionName {
    pub fn new(spelling: &str) -> Self {
        let mut folded = spelling.to_lowercase();
        folded.retain(|letter| !matches!(letter, '_' | '-' | '.') && !letter.is_whitespace());
        Self(folded)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for ActionName {
    fn from(spelling: String) -> Self {
        Self::new(&spelling)
    }
}

/// The words of an identifier, in their own case: `fetchURLList_v2` is `fetch`, `URL`, `List` and `v2`.
pub fn words(identifier: &str) -> impl Iterator<Item = &str> {
    identifier.split(|letter: char| !letter.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let (word, after) = rest.split_at_checked(first_word_length(rest))?;
            rest = after;
            (!word.is_empty()).then_some(word)
        })
    })
}

fn first_word_length(run: &str) -> usize {
    let mut letters = run.char_indices().peekable();
    let mut after_capital = letters.next().is_some_and(|(_, first)| first.is_uppercase());
    while let Some((at, letter)) = letters.next() {
        // A plural `s` stays with its acronym: `URLs`, `IDs`.
        let starts_word = |&(next_at, next): &(usize, char)| next.is_lowercase() && run.get(next_at..) != Some("s");
        if letter.is_uppercase() && (!after_capital || letters.peek().is_some_and(starts_word)) {
            return at;
        }
        after_capital = letter.is_uppercase();
    }
    run.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_separators_do_not_make_another_action() {
        for spelling in ["SEND_EMAIL", "sendEmail", "send-email", "Send Email", "send.email"] {
            assert_eq!(ActionName::new(spelling).as_str(), "sendemail");
        }
    }

    #[test]
    fn identifiers_split_at_separators_and_capitals() {
        let split = |identifier| words(identifier).collect::<Vec<_>>().join(" ");
        assert_eq!(split("fetchURLList_v2"), "fetch URL List v2");
        assert_eq!(split("SHELL_EXEC"), "SHELL EXEC");
        assert_eq!(split("math.__gcd"), "math gcd");
        assert_eq!(split("userIDs"), "user IDs");
    }
}
