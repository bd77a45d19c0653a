//! A decision's reason as events give it. The full one quotes values, and the calls that they came from.

use super::vocabulary::VOCABULARY;
use crate::decide::Reason;

impl Reason {
    /// Words that were fixed before the call came: the reason's own if they were, or else those for its rule.
    pub fn for_events(&self) -> &str {
        let of_rule = || VOCABULARY.reasons.get(&*self.rule).map(String::as_str);
        self.impersonal.as_deref().or_else(of_rule).unwrap_or("The rule applies to this call.")
    }
}
