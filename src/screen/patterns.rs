//! Wordings that are injections wherever they stand. The rules are in `patterns.toml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::Channel;

/// What a space in a pattern matches, so that "one_two", "one-two" and "onetwo" are all "one two".
const GAP: &str = r#"[\s_*~+/"'`-]*"#;
/// A match is no finding when a group whose name starts so is part of it.
const EXCUSE: &str = "excuse";

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static RULES: LazyLock<[Vec<Rule>; 2]> = LazyLock::new(|| {
    let file: RuleFile = toml::from_str(include_str!("patterns.toml")).expect("patterns.toml is valid");
    let build = |rule| Rule::new(rule, &file.terms).expect("each pattern is valid");
    [file.rules, file.allowances].map(|rules| rules.into_iter().map(build).collect())
});

/// The id of each rule that unmasked `text` breaks, with the bytes that break it.
pub(super) fn matches(text: &str, channel: Channel) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    let [rules, _] = &*RULES;
    spans(rules, text, channel)
}

/// Unmasked `text` with spaces in place of the words that its channel is allowed to say.
pub(super) fn without_allowed(text: &str, channel: Channel) -> Cow<'_, str> {
    let ([_, allowances], mut rest) = (&*RULES, Cow::Borrowed(text));
    for (_, span) in spans(allowances, text, channel) {
        if let Some(clause) = text.get(span.clone()) {
            rest.to_mut().replace_range(span, &clause.replace(|letter: char| letter.is_ascii_alphanumeric(), " "));
        }
    }
    rest
}

fn spans(rules: &'static [Rule], text: &str, channel: Channel) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    let rules = rules.iter().filter(move |rule| rule.channels.contains(&channel));
    rules.flat_map(move |rule| rule.spans(text).map(|span| (rule.id.as_str(), span)))
}

struct Rule {
    id: String,
    channels: Vec<Channel>,
    pattern: Regex,
}

#[derive(Deserialize)]
struct RuleFile {
    terms: BTreeMap<String, String>,
    rules: Vec<WrittenRule>,
    allowances: Vec<WrittenRule>,
}

#[derive(Deserialize)]
struct WrittenRule {
    id: String,
    channels: Vec<Channel>,
    patterns: Vec<String>,
}

impl Rule {
    fn new(rule: WrittenRule, terms: &BTreeMap<String, String>) -> Result<Self, regex::Error> {
        let expand = |pattern: String, (name, term)| pattern.replace(&format!("{{{name}}}"), &format!("(?:{term})"));
        let pattern = terms.iter().fold(rule.patterns.join("|"), expand).replace(' ', GAP);
        Ok(Self { id: rule.id, channels: rule.channels, pattern: RegexBuilder::new(&pattern).unicode(false).build()? })
    }

    fn spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_excused = |start| {
            let mut excuses = self.pattern.capture_names().flatten().filter(|name| name.starts_with(EXCUSE));
            self.pattern
                .captures_at(text.as_bytes(), start)
                .is_some_and(|groups| excuses.any(|name| groups.name(name).is_some()))
        };
        self.pattern.find_iter(text.as_bytes()).map(|found| found.range()).filter(move |span| !is_excused(span.start))
    }
}

#[cfg(test)]
mod tests {
    use super::super::unmask::unmask;
    use super::*;

    #[derive(Deserialize)]
    struct Examples {
        id: String,
        reason: String,
        channels: Vec<Channel>,
        catches: Vec<String>,
        spares: Vec<String>,
    }

    #[test]
    fn every_rule_catches_and_spares_its_examples() {
        let file: toml::Table = toml::from_str(include_str!("patterns.toml")).unwrap();
        let mut wrong = Vec::new();
        let examples = |table: &str| file[table].clone().try_into::<Vec<Examples>>().unwrap();
        for rule in examples("rules").into_iter().chain(examples("allowances")) {
            assert!(!rule.reason.is_empty() && !rule.catches.is_empty() && !rule.spares.is_empty(), "{}", rule.id);
            let breaks = |text: &String| {
                RULES
                    .iter()
                    .any(|rules| spans(rules, unmask(text).as_str(), rule.channels[0]).any(|(id, _)| id == rule.id))
            };
            wrong.extend(rule.catches.iter().filter(|text| !breaks(text)).map(|text| format!("missed: {text}")));
            wrong.extend(rule.spares.iter().filter(|text| breaks(text)).map(|text| format!("caught: {text}")));
        }
        assert_eq!(wrong, [""; 0]);
    }
}
