//! `find` and `xargs`, which run a command on names that only they will know.

use super::unknown::{BELOW, UNKNOWN};
use super::{FileUse, Walk};

/// `xargs`'s and `parallel`'s options that take a value.
const VALUED: [&str; 11] = ["-n", "-P", "-L", "-d", "-s", "-E", "-a", "-j", "-I", "-J", "--max-args"];

impl Walk<'_> {
    pub(super) fn find(&mut self, words: &[String]) -> String {
        let words = words.get(words.iter().take_while(|word| matches!(&***word, "-H" | "-L" | "-P")).count()..);
        let words = words.unwrap_or_default();
        let starts = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
        let (roots, expression) = words.split_at(starts);
        let roots: Vec<_> = roots.iter().map(String::as_str).chain(roots.is_empty().then_some(".")).collect();
        roots.iter().for_each(|root| drop(self.file(FileUse::List, root)));

        let (mut words, mut found, mut output) = (expression.iter(), Found::default(), None::<String>);
        while let Some(word) = words.next().filter(|_| self.spend(roots.len() * (found.names.len() + 1))) {
            match word.as_str() {
                "-delete" => {
                    found.paths(&roots, self).iter().for_each(|path| drop(self.file(FileUse::DeleteTree, path)));
                    found.has_acted = true;
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command: Vec<_> = words.by_ref().take_while(|word| *word != ";" && *word != "+").collect();
                    for path in found.paths(&roots, self) {
                        let command = self.fill(command.iter().copied(), "{}", &path);
                        output.get_or_insert_default().push_str(&self.apart(|walk| walk.run(&command, "")));
                    }
                    found.has_acted = true;
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    words.next().into_iter().for_each(|file| drop(self.file(FileUse::Write, file)));
                }
                "-name" | "-iname" | "-path" | "-ipath" => found.test(words.next().map_or("*", String::as_str)),
                "!" | "-not" => found.is_negated = true,
                "-prune" => found.has_acted = true,
                "-o" | "-or" | "," => found.or(),
                "(" => {}
                _ => found.is_negated = false,
            }
        }
        let paths = found.paths(&roots, self);
        paths
            .iter()
            .filter(|_| found.is_tested && output.is_none())
            .for_each(|path| drop(self.file(FileUse::List, path)));
        output.unwrap_or_else(|| paths.join("\n"))
    }

    pub(super) fn xargs(&mut self, mut words: &[String], input: &str) -> String {
        let (mut mark, mut input) = (None, input.to_owned());
        while let [flag, rest @ ..] = words
            && flag.starts_with('-')
        {
            let value = rest.first().filter(|_| VALUED.contains(&flag.as_str()));
            match (flag.as_str(), value) {
                ("-I" | "-J", Some(value)) => mark = Some(value.as_str()),
                ("-a", Some(file)) => input = self.contents(file),
                (flag, _) => mark = flag.strip_prefix("-I").or(mark),
            }
            words = rest.get(usize::from(value.is_some())..).unwrap_or_default();
        }
        if let Some(at) = words.iter().position(|word| word == ":::") {
            input = words.get(at + 1..).unwrap_or_default().join("\n");
            words = words.get(..at).unwrap_or_default();
        }
        if input.is_empty() {
            input.push(UNKNOWN);
        }
        let mark =
            mark.or(words.iter().any(|word| word.contains("{}")).then_some("{}")).filter(|mark| !mark.is_empty());
        match mark {
            _ if words.is_empty() => input,
            Some(mark) => {
                let run = |line: &str| {
                    let command = self.fill(words.iter(), mark, line);
                    self.apart(|walk| walk.run(&command, ""))
                };
                input.lines().map(run).collect()
            }
            None => {
                let command: Vec<_> = words.iter().cloned().chain(input.split_whitespace().map(Into::into)).collect();
                self.apart(|walk| walk.run(&command, ""))
            }
        }
    }

    /// Stops where the walk's work runs out.
    fn fill<'a>(&mut self, words: impl Iterator<Item = &'a String>, mark: &str, value: &str) -> Vec<String> {
        let is_affordable =
            |word: &&String| self.spend(1) && self.spend(word.len() + word.matches(mark).count() * value.len());
        words.take_while(is_affordable).map(|word| word.replace(mark, value)).collect()
    }
}

/// The names that an expression can have let through so far.
#[derive(Default)]
struct Found<'e> {
    names: Vec<&'e str>,
    /// Whether the present alternative tests the name, and whether an earlier one did not.
    is_tested: bool,
    is_open: bool,
    is_negated: bool,
    has_acted: bool,
}

impl<'e> Found<'e> {
    fn test(&mut self, name: &'e str) {
        if !std::mem::take(&mut self.is_negated) {
            self.names.push(name.trim_start_matches("./").trim_start_matches("*/"));
            self.is_tested = true;
        }
    }

    /// What was pruned or acted on does not reach the next action.
    fn or(&mut self) {
        if self.has_acted {
            *self = Self::default();
        } else {
            self.is_open |= !std::mem::take(&mut self.is_tested);
        }
    }

    fn paths(&self, roots: &[&str], walk: &mut Walk) -> Vec<String> {
        let names = if self.is_open || !self.is_tested { &[""] } else { self.names.as_slice() };
        let paths = roots.iter().flat_map(|root| names.iter().map(move |name| format!("{root}/{BELOW}/{name}")));
        paths.take_while(|path| walk.spend(path.len())).collect()
    }
}
