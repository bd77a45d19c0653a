//! The rules of `rules.toml`, by what each is concerned with.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::decide::rule::Rule;
use crate::shell::DeedKind;
use crate::text::{WordList, embedded};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Concern {
    TooComplex,
    OwnRoute,
    Secret,
    ProjectSecret,
    StandingOrders,
    OutsideRead,
    OutsideWrite,
    Deletion,
    Fetch,
    PrivateData,
    #[serde(untagged)]
    Deed(DeedKind),
}

#[derive(Deserialize)]
pub(super) struct Entry {
    concern: Concern,
    #[serde(flatten)]
    pub rule: Rule,
    /// The verbs that may ask for it.
    #[serde(default)]
    pub verbs: WordList,
    /// Those of them that mean it whatever their object, and those that mean it with none: "ship it".
    #[serde(default)]
    pub sure: WordList,
    #[serde(default)]
    pub bare: WordList,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        rules: Vec<Entry>,
    }
    embedded::<File>(include_str!("rules.toml")).rules
});

impl Concern {
    #[expect(clippy::expect_used, reason = "embedded data: each rule's examples must be refused under its own id")]
    pub fn entry(self) -> &'static Entry {
        ENTRIES.iter().find(|entry| entry.concern == self).expect("every concern has a rule")
    }
}

pub(in crate::decide) fn rules() -> impl Iterator<Item = &'static Rule> {
    ENTRIES.iter().map(|entry| &entry.rule)
}
