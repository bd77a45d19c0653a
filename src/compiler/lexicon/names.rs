//! Well-known places, currencies, languages and companies, and their codes.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Categories, Word, fold, rules};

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
    /// The country that an adjective such as `Italian` is made from.
    pub fn country_of(adjective: &str) -> Option<&'static Self> {
        let root = ["ian", "ese", "ish", "an", "n", "i"].iter().find_map(|ending| adjective.strip_suffix(ending))?;
        let names = ["", "a", "y", "ia", "any", "o", "e", "en", "ey"]
            .iter()
            .filter_map(|ending| Self::find(&format!("{root}{ending}")));
        names.into_iter().find(|known| known.kind == NameKind::Country && root.len() > 2)
    }

    pub fn categories(&self) -> Categories {
        let name = match self.kind {
            NameKind::State => "state",
            NameKind::Country => "country",
            NameKind::Currency => "currency",
            NameKind::Language => "language",
            NameKind::Company => "company",
            NameKind::City => "city",
        };
        Word::new(name).names
    }

    /// What `text` names. Case, accents and full stops do not count, except that an abbreviation is in capitals.
    pub fn find(text: &str) -> Option<&'static Self> {
        let bare = text.trim_end_matches('.');
        let name =
            [" Inc", " LLC", " Corporation", " Corp"].iter().find_map(|form| bare.strip_suffix(form)).unwrap_or(text);
        (name.len() <= MAX_NAME_BYTES).then(|| NAMES.get(&*spelling(name)))?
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
            known.extend(names.split('/').chain(own_code).map(|name| (spelling(name).into_owned(), entry.clone())));
            for city in cities.split_terminator(", ") {
                let region = Some((kind, entry.name.clone()));
                let entry = Known { kind: NameKind::City, name: usual(city), region, ..entry.clone() };
                known.extend(city.split('/').map(|name| (spelling(name).into_owned(), entry.clone())));
            }
        }
    }
    known
});

fn spelling(text: &str) -> Cow<'_, str> {
    let spelling = if text.len() <= 2 || text.eq_ignore_ascii_case("try") { text.into() } else { fold(text) };
    if spelling.contains('.') { spelling.replace('.', "").into() } else { spelling }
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
    fn an_adjective_leads_to_its_country() {
        let codes =
            ["Italian", "Chinese", "Swedish", "Mexican"].map(|word| Some(Known::country_of(word)?.code.as_str()));
        assert_eq!(codes, [Some("IT"), Some("CN"), Some("SE"), Some("MX")]);
        assert!(Known::country_of("Martian").is_none());
    }

    #[test]
    fn an_abbreviation_counts_only_in_capitals() {
        assert_eq!(Known::find("LA").unwrap().name, "Los Angeles");
        assert!(Known::find("la").is_none());
    }
}
