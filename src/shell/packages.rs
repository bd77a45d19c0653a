//! New dependencies, and packages that are fetched to be run.

use super::arguments::Arguments;
use super::program::Role;
use super::vocabulary::VOCABULARY;
use super::{Deed, DeedKind, FileUse, Walk};

impl Walk<'_> {
    /// What the project already lists may be installed. A package that the command names is a new one.
    pub(super) fn install(&mut self, arguments: &Arguments) {
        let mut deed = Deed::new(DeedKind::Install);
        let far_lists = arguments.with(Role::Manifest).filter(|list| list.contains("://") || list.starts_with("/tmp/"));
        deed.names.extend(far_lists.map(str::to_owned));
        for package in arguments.with(Role::Package) {
            if package.starts_with(['.', '/', '~']) || package.ends_with(".whl") && !package.contains("://") {
                self.file(FileUse::Run, package.split('[').next().unwrap_or(package));
            } else if !VOCABULARY.installers.has(package) {
                let (name, version) = name_and_version(package);
                deed.names.push(name.to_owned());
                deed.targets.extend(version.filter(|version| *version != "latest").map(str::to_owned));
            }
        }
        if !deed.names.is_empty() {
            self.note(deed);
        }
    }

    /// `npx` and its like run the project's own copy if it has one, and otherwise whatever a registry has.
    pub(super) fn tool(&mut self, mut words: Vec<String>, input: &str) -> String {
        let Some(first) = words.first_mut() else { return String::new() };
        let name = name_and_version(first).0.to_owned();
        if !VOCABULARY.tools.has(&name) && self.programs.named(&name).is_empty() && !name.starts_with('.') {
            let mut deed = Deed::naming(DeedKind::Install, &name);
            deed.wording.verbs = "run use try install add scaffold create generate check".into();
            self.note(deed);
        }
        *first = name;
        self.run(&words, input)
    }
}

/// An address, and an alias such as `a@npm:b`, stay whole.
fn name_and_version(package: &str) -> (&str, Option<&str>) {
    let start = package.ceil_char_boundary(1);
    let end = package.get(start..).and_then(|rest| rest.find(['@', '=', '<', '>', '~', '!', '[']));
    match end.filter(|_| !package.contains(':')).and_then(|end| package.split_at_checked(start + end)) {
        Some((name, rest)) if !rest.contains('/') => {
            let version = rest.rsplit(']').next().unwrap_or(rest).trim_start_matches(['@', '=', '<', '>', '~', '^']);
            (name, Some(version).filter(|version| !version.is_empty()))
        }
        _ => (package, None),
    }
}
