//! Names of tools and arguments, as people spell them.

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::without_server;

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

    pub fn is_pattern(&self) -> bool {
        self.0.contains(['*', '?'])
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

/// Actions as an operator lists them: by name, or with `*` and `?` for any letters.
#[derive(Debug)]
pub struct ActionPatterns {
    names: Vec<ActionName>,
    globs: GlobSet,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("`{0}` can never match: an entry is one action's name, in which only `*` and `?` are special")]
pub struct PatternError(String);

impl ActionPatterns {
    pub fn new(entries: &[String]) -> Result<Self, PatternError> {
        let (mut names, mut globs) = (Vec::new(), GlobSetBuilder::new());
        for entry in entries {
            let (name, refusal) = (ActionName::new(entry), || PatternError(entry.clone()));
            if name.0.is_empty() || !name.0.chars().all(|letter| letter.is_alphanumeric() || "*?/:@".contains(letter)) {
                return Err(refusal());
            }
            if name.is_pattern() {
                globs.add(Glob::new(&name.0).map_err(|_| refusal())?);
            } else {
                names.push(name);
            }
        }
        Ok(Self { names, globs: globs.build().map_err(|_| PatternError(entries.join(", ")))? })
    }

    pub fn matches(&self, action: &ActionName) -> bool {
        self.names.contains(action) || self.globs.is_match(action.as_str())
    }

    /// Also behind a server's prefix, as in `mail__send_email`.
    pub fn matches_on_any_server(&self, spelling: &str, action: &ActionName) -> bool {
        let own_name = without_server(spelling);
        self.matches(action) || (own_name.len() < spelling.len() && self.matches(&ActionName::new(own_name)))
    }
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
}
