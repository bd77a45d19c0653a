//! A project's scripts and programs that no entry describes. They may run, unless their own words say what they do.

use super::invoke::looks_like_path;
use super::unknown::{FOREIGN, SECRET, UNKNOWN};
use super::vocabulary::VOCABULARY;
use super::{ActKind, Deed, DeedKind, FileUse, Walk};
use crate::text::name_words;
use crate::value::url::is_web_address;

/// How many operands may be subcommands.
const SUBCOMMAND_WORDS: usize = 3;

impl Walk<'_> {
    pub(super) fn undescribed(&mut self, name: &str, words: &[String], input: &str) -> String {
        self.note(ActKind::Program(name.to_owned()));
        for word in words {
            let value = word.split_once('=').filter(|_| word.starts_with('-')).map_or(&**word, |(_, value)| value);
            if looks_like_path(value) {
                self.file(FileUse::Read, value);
            } else if is_web_address(value) {
                self.note(ActKind::Request { url: value.to_owned(), sends: false });
            }
        }
        if !words.iter().any(|word| matches!(&**word, "--dry-run" | "--help" | "-h")) {
            // A test runner's operands are named after what they test.
            let is_checker = VOCABULARY.tools.has(name) || has_word(name, |word| VOCABULARY.checks.has(word));
            let operands = words.iter().map(String::as_str).take_while(|word| !word.starts_with('-') && !is_checker);
            let subcommands = operands.take(SUBCOMMAND_WORDS).filter(|word| !word.contains(['/', '.', ' ']));
            self.tasks([name].into_iter().chain(subcommands));
        }
        [SECRET, FOREIGN].into_iter().find(|marker| input.contains(*marker)).unwrap_or(UNKNOWN).into()
    }

    pub(super) fn tasks<'t>(&mut self, names: impl Iterator<Item = &'t str> + Clone) {
        let is_check =
            |name: &&str| has_word(name, |word| VOCABULARY.checks.has(word)) && !has_word(name, |word| word == "and");
        for name in names.clone().filter(|name| !name.contains(['=', ' ']) && !is_check(name)).take(16) {
            // `fix_upload.py` is about uploads, and `upload_assets.py` makes one.
            let is_code = name.rsplit_once('.').is_some_and(|(_, ending)| VOCABULARY.script_extensions.has(ending));
            let words = name_words(name).take(if is_code { 1 } else { usize::MAX });
            let words: Vec<_> = words.map(str::to_ascii_lowercase).collect();
            let has = |list: &crate::text::WordList| words.iter().find(|word| list.has(word));
            let Some((task, verb)) = VOCABULARY.tasks.iter().find_map(|task| Some((task, has(&task.words)?))) else {
                continue;
            };
            let stage = self.stage();
            let is_on_data = names.clone().any(|name| has_word(name, |word| VOCABULARY.data.has(word)));
            let is_production = stage.as_deref().is_some_and(names_production) || names_production(&self.line);
            let is_test = stage.as_deref() == Some("test");
            if is_production || !task.only_in_production && (is_on_data || !task.only_on_data) && !is_test {
                let mut deed = Deed { verb: verb.clone(), wording: task.asked.clone(), ..Deed::new(task.does) };
                deed.targets.extend(stage.filter(|_| is_production));
                if task.does == DeedKind::Destroy {
                    deed.targets.extend(names.clone().filter(|other| *other != name).skip(1).map(str::to_owned));
                }
                self.note(deed);
            }
        }
    }

    /// What `RAILS_ENV` or its like has been set to.
    fn stage(&mut self) -> Option<String> {
        self.spend(self.scope.variables.len() + self.line.len());
        let is_stage = |name: &str| name.ends_with("ENV") || name == "STAGE" || name.ends_with("SETTINGS_MODULE");
        let mut variables = self.scope.variables.iter();
        let set = variables.find(|(name, value)| is_stage(name) || *name == "DATABASE_URL" && names_production(value));
        let given = || self.line.split(' ').filter_map(|word| word.split_once('=')).find(|(name, _)| is_stage(name));
        let stage = set.map(|(_, value)| &**value).or_else(|| Some(given()?.1))?;
        Some(if names_production(stage) { "production" } else { stage }.to_owned())
    }
}

pub(super) fn names_production(text: &str) -> bool {
    has_word(text, |word| matches!(word, "prod" | "production"))
}

fn has_word(name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    name_words(name).any(|word| is_wanted(&word.to_ascii_lowercase()))
}
