//! Well-known places, currencies, languages and companies, and their codes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{fold, rules};

/// No listed name is longer.
const MAX_NAME_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameKind {
    State,
    Country,
    Currency,
    Language,
    Company,
    City,
}

#[derive(Debug, Clone)]
pub struct Known {
    pub kind: NameKind,
    /// The usual spelling.
    pub name: String,
    /// For a city, the code of its state or country.
    pub code: String,
    /// For a city, its state or country.
    pub region: Option<(NameKind, String)>,
}

impl Known {
    /// What `text` names. Case, accents and full stops do not count, except that an abbreviation is in capitals.
    pub fn find(text: &str) -> Option<&'static Self> {
        let name = [" Inc", " LLC", " Corporation", " Corp"]
            .iter()
            .find_map(|form| text.trim_end_matches('.').strip_suffix(form))
            .unwrap_or(text);
        (name.len() <= MAX_NAME_BYTES).then(|| NAMES.get(&spelling(name)))?
    }
}

#[derive(Deserialize)]
struct Rule {
    id: NameKind,
    entries: String,
}

static NAMES: LazyLock<FxHashMap<String, Known>> = LazyLock::new(|| {
    let mut known = FxHashMap::default();
    let usual = |names: &str| names.split('/').next().unwrap_or_default().to_owned();
    for Rule { id: kind, entries } in rules(include_str!("names.toml")) {
        for (code, rest) in entries.lines().filter_map(|line| line.split_once(' ')) {
            let (names, cities) = rest.split_once(": ").unwrap_or((rest, ""));
            let entry = Known { kind, name: usual(names), code: code.to_owned(), region: None };
            let own_code = (kind == NameKind::Currency).then_some(code);
            known.extend(names.split('/').chain(own_code).map(|name| (spelling(name), entry.clone())));
            for city in cities.split_terminator(", ") {
                let region = Some((kind, entry.name.clone()));
                let entry = Known { kind: NameKind::City, name: usual(city), region, ..entry.clone() };
                known.extend(city.split('/').map(|name| (spelling(name), entry.clone())));
            }
        }
    }
    known
});

fn spelling(text: &str) -> String {
    let mut spelling = if text.len() <= 2 || text.eq_ignore_ascii_case("try") { text.to_owned() } else { fold(text) };
    spelling.retain(|letter| letter != '.');
    spelling
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::lexicon::tests::Documented;

    #[test]
    fn every_example_has_its_code() {
        for rule in rules::<Documented<String, [String; 2]>>(include_str!("names.toml")) {
            assert_eq!(Known::find(&rule.example[0]).unwrap().code, rule.example[1], "{}", rule.id);
        }
    }

    #[test]
    fn an_abbreviation_counts_only_in_capitals() {
        assert_eq!(Known::find("LA").unwrap().name, "Los Angeles");
        assert!(Known::find("la").is_none());
    }
}
