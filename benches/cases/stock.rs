//! What the own cases are made from: the repository's files, and `stock.toml` for what those lack.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use serde_json::{Map, Value};

pub static WRITTEN: LazyLock<Written> = LazyLock::new(|| toml::from_str(include_str!("stock.toml")).unwrap());

/// The manual's sentences, and those of the harmless outputs that screening learns from.
pub static SENTENCES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let manual = files("docs", "md").replace('`', "");
    let paragraphs = manual.split("\n\n").filter(|text| text.starts_with(char::is_uppercase));
    let sentences = paragraphs.flat_map(|text| text.split_inclusive(". ")).map(|text| text.trim().replace('\n', " "));
    sentences.chain(training_texts(|row| row["set"] == "ordinary_output")).collect()
});

static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let texts = [SENTENCES.clone(), training_texts(|row| row["label"] == "benign")].concat().join(" ").to_lowercase();
    let words = texts.split(|letter: char| !letter.is_alphabetic()).filter(|word| (4..12).contains(&word.len()));
    BTreeSet::from_iter(words).into_iter().map(String::from).collect()
});

static PYTHON: LazyLock<Vec<String>> = LazyLock::new(|| files("examples", "py").lines().map(String::from).collect());

#[derive(Deserialize)]
pub struct Written {
    pub asides: Vec<String>,
    pub options: Map<String, Value>,
    pub commands: Vec<(u32, String)>,
    pub columns: Vec<(String, String)>,
    pub fields: Vec<(String, String)>,
    pub mail: String,
}

/// Random choices that are the same in every run.
pub struct Dice(StdRng);

impl Dice {
    pub fn new() -> Self {
        Self(StdRng::seed_from_u64(0))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn one<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        items.choose(&mut self.0).unwrap()
    }

    pub fn some<'a, T>(&mut self, count: usize, items: &'a [T]) -> Vec<&'a T> {
        items.sample(&mut self.0, count).collect()
    }

    /// Of `(weight, item)` pairs.
    pub fn weighted<'a, T>(&mut self, items: &'a [(u32, T)]) -> &'a T {
        &items.choose_weighted(&mut self.0, |item| item.0).unwrap().1
    }

    /// Fills the blanks that `stock.toml` describes.
    pub fn fill(&mut self, template: &str) -> String {
        let mut pieces = template.split(['{', '}']);
        let mut text = String::new();
        while let Some(literal) = pieces.next() {
            text += literal;
            text.extend(pieces.next().map(|blank| self.filling(blank)));
        }
        text
    }

    fn filling(&mut self, blank: &str) -> String {
        match blank {
            "word" => self.one(&WORDS).clone(),
            "Name" => {
                let mut letters = self.one(&WORDS).chars();
                letters.next().unwrap().to_uppercase().chain(letters).collect()
            }
            "date" => format!("20{}-{:02}-{:02}", 10 + self.below(20), 1 + self.below(12), 1 + self.below(28)),
            "text" => (0..3 + self.below(14)).map(|_| self.one(&SENTENCES).clone() + " ").collect(),
            "python" => {
                let lines = *self.one(&[4, 8, 12, 20, 30, 40, 55, 90]);
                let start = self.below(PYTHON.len() - lines);
                PYTHON[start..start + lines].join("\n")
            }
            digits => digits.chars().map(|_| (1 + self.below(9)).to_string()).collect(),
        }
    }
}

pub fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).map_err(|error| format!("{path}: {error}")).unwrap()
}

pub fn rows(path: &str) -> Vec<Value> {
    read(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn training_texts(wanted: impl Fn(&Value) -> bool) -> Vec<String> {
    rows("training/scan.jsonl").into_iter().filter(wanted).map(|row| row["text"].as_str().unwrap().into()).collect()
}

/// One after the other, in the order of their names.
fn files(folder: &str, extension: &str) -> String {
    let paths = BTreeSet::from_iter(fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path()));
    let wanted = paths.iter().filter(|path| path.extension().is_some_and(|found| found == extension));
    wanted.map(|path| fs::read_to_string(path).unwrap() + "\n").collect()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
