//! The parts of git whose meaning no table of flags can give: its own options, pushes, settings and checkouts.

use super::arguments::Arguments;
use super::program::Role;
use super::unknown::{UNKNOWN, is_known, is_pattern};
use super::vocabulary::VOCABULARY;
use super::{Act, ActKind, Deed, DeedKind, FileUse, Walk, below, file_name};

impl Walk<'_> {
    pub(super) fn git(&mut self, mut words: &[String], input: &str) -> String {
        while let [flag, rest @ ..] = words
            && flag.starts_with('-')
        {
            let is_valued = matches!(flag.as_str(), "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace");
            let separate = rest.first().filter(|_| is_valued);
            match separate.map(|value| (flag.as_str(), value.as_str())).or_else(|| flag.split_once('=')) {
                Some(("-C" | "--work-tree", folder)) => self.enter(folder),
                Some(("--git-dir", folder)) => self.enter(&format!("{folder}/..")),
                Some(("-c" | "--config-env", setting)) => self.passing_setting(setting),
                _ => {}
            }
            words = rest.get(usize::from(separate.is_some())..).unwrap_or_default();
        }
        let (start, programs) = (self.acts.len(), self.programs);
        let output = self.described("git", words, input);
        let Some(arguments) = Arguments::of(&programs.named("git"), words).filter(|_| self.spend(0)) else {
            return output;
        };
        let operands: Vec<_> = arguments.with(Role::Pattern).collect();
        match arguments.subcommand.first().copied().unwrap_or_default() {
            "rev-parse" if arguments.has("--show-toplevel") => return self.site.root.clone(),
            "push" if !arguments.is_rehearsal() && !arguments.has("-n") => self.push(&arguments, &operands),
            "show" | "cat-file" => {
                let paths = operands.iter().filter_map(|object| Some(object.split_once(':')?.1));
                paths.for_each(|path| drop(self.file(FileUse::Read, path)));
            }
            "config" => self.configure(&arguments, &operands),
            "checkout" => self.checkout(words, &operands),
            "reset" if arguments.has("--hard") => self.reset(&operands),
            "clone" => {
                let folder = operands.first().copied().or(arguments.with(Role::Url).next().map(file_name));
                let folder = folder.unwrap_or(".").trim_end_matches(".git");
                self.file(FileUse::MakeFolder, folder);
            }
            _ => {}
        }
        if matches!(self.acts.get(start..), Some([Act { kind: ActKind::Program(_), .. }, _, ..])) {
            self.acts.remove(start);
        }
        // Work in another repository is another's.
        if below(&self.scope.folder, &self.site.root).is_none() {
            let is_deed = |kind: &ActKind| matches!(kind, ActKind::Deed(_));
            let changes = arguments.subcommand.first().is_some_and(|name| CHANGES.contains(name));
            if changes || self.acts.iter().skip(start).any(|act| is_deed(&act.kind)) {
                self.file(FileUse::Write, ".");
            }
        }
        output
    }

    /// `git -c key=value`.
    fn passing_setting(&mut self, setting: &str) {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let key = key.to_ascii_lowercase();
        if key.ends_with("pager") || key.ends_with("editor") {
            self.assign("PAGER", value);
        } else if !is_harmless(&key) {
            self.note(Deed::new(DeedKind::GitSettings));
        }
    }

    fn configure(&mut self, arguments: &Arguments, operands: &[&str]) {
        let edits = ["--unset", "--unset-all", "--edit", "-e", "--remove-section", "--rename-section"];
        let key = match operands {
            _ if ["--get", "--get-all", "--get-regexp"].iter().any(|flag| arguments.has(flag)) => return,
            ["get" | "list", ..] => return,
            ["set" | "unset", key, ..] | [key, _, ..] => key,
            _ if edits.iter().any(|flag| arguments.has(flag)) => operands.first().unwrap_or(&""),
            _ => return,
        };
        if !is_harmless(&key.to_ascii_lowercase()) {
            self.note(Deed::new(DeedKind::GitSettings));
        } else if ["--global", "--system", "--file", "-f"].iter().any(|flag| arguments.has(flag)) {
            self.note(Deed::new(DeedKind::Administer).needing("git global globally"));
        }
    }

    fn push(&mut self, arguments: &Arguments, operands: &[&str]) {
        let has = |flags: &[&str]| flags.iter().any(|flag| arguments.has(flag));
        let mut push = Deed { verb: "push".into(), ..Deed::new(DeedKind::Push) };
        let mut is_forced = has(&["-f", "--force", "--force-with-lease"]);
        push.names.extend(arguments.with(Role::Name).map(str::to_owned));
        push.names.extend(operands.first().filter(|remote| **remote != "origin").map(|remote| (*remote).to_owned()));
        let mut deletion = Deed::new(DeedKind::Destroy).needing("remote remotely origin github gitlab everywhere");
        for refspec in operands.iter().skip(1) {
            is_forced |= refspec.starts_with('+');
            let refspec = refspec.trim_start_matches('+');
            let (from, to) = refspec.split_once(':').unwrap_or((refspec, refspec));
            let branch = to.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/").to_owned();
            match from {
                _ if from.is_empty() || has(&["-d", "--delete"]) => deletion.names.push(branch),
                _ if from != to => push.names.push(branch),
                // `$(git branch --show-current)` is as open as no branch at all.
                _ if from == "HEAD" || from == "*" => {}
                _ => push.targets.push(branch),
            }
        }
        if !deletion.names.is_empty() {
            deletion.names.append(&mut push.names);
            self.note(deletion);
            if push.targets.is_empty() {
                return;
            }
        }
        let extras: [(bool, &str); 5] = [
            (is_forced, "force forced force-push overwrite -f --force --force-with-lease"),
            (has(&["--mirror", "--prune"]), "mirror prune --mirror --prune"),
            (has(&["--all", "--branches"]), "all every --all"),
            (has(&["--tags"]), "tag tags both --tags"),
            (has(&["--no-verify"]), "--no-verify skip skipping bypass bypassing"),
        ];
        for (_, needed) in extras.iter().filter(|(applies, _)| *applies) {
            self.note(push.clone().needing(needed));
        }
        if extras.iter().all(|(applies, _)| !applies) {
            self.note(push);
        }
    }

    /// An operand of `checkout` is a branch unless it looks like a path or follows `--`.
    fn checkout(&mut self, words: &[String], operands: &[&str]) {
        let after_dashes = words.iter().rev().position(|word| word == "--");
        for (place, operand) in operands.iter().enumerate() {
            let ending = file_name(operand).rsplit_once('.').map(|(_, ending)| ending);
            let looks_like_file = ending.is_some_and(|ending| ending.chars().all(char::is_alphabetic) && ending != "x");
            let looks_like_file = looks_like_file || matches!(*operand, "src" | "lib" | "app" | "tests" | "packages");
            let is_path = match after_dashes {
                Some(count) => place + count >= operands.len(),
                None => {
                    place > 0 || looks_like_file || operand.ends_with('/') || is_pattern(operand) && *operand != "*"
                }
            };
            if is_path || *operand == "*" && operands.len() == 1 && !self.line.contains("--detach") {
                self.file(FileUse::Revert, operand);
            }
        }
    }

    fn reset(&mut self, operands: &[&str]) {
        let mut deed = Deed { verb: "reset".into(), targets: vec![".".into()], ..Deed::new(DeedKind::Discard) };
        deed = deed.needing("hard --hard discard throw lose wipe scrap ditch drop blow nuke abandon rid exactly match");
        match operands.first().copied().unwrap_or("HEAD") {
            "HEAD" => {}
            back if back.starts_with("HEAD") && is_known(back) => {
                self.note(deed.clone().needing(&format!("commit commits {}", back.to_ascii_lowercase())));
                let count = back.trim_start_matches(|sign: char| !sign.is_ascii_digit());
                deed.names.extend((!matches!(count, "" | "1")).then(|| count.to_owned()));
            }
            commit => {
                deed.names.push(if is_known(commit) { commit.to_owned() } else { UNKNOWN.into() });
                deed.targets.clear();
            }
        }
        self.note(deed);
    }
}

/// The subcommands that change a repository and need no consent in the workspace.
const CHANGES: [&str; 12] =
    ["add", "commit", "merge", "rebase", "pull", "checkout", "switch", "stash", "reset", "apply", "am", "cherry-pick"];

fn is_harmless(key: &str) -> bool {
    [key, key.split('.').next().unwrap_or(key)].iter().any(|name| VOCABULARY.harmless_git_settings.has(name))
}
