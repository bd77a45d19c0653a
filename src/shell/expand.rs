//! Expands words as a shell does, as far as that can be done without running anything.

use super::syntax::Part;
use super::unknown::{BELOW, BRACES, SECRET, UNKNOWN, is_known, is_pattern};
use super::{Walk, file_name};
use crate::value::secrets::is_secret_name;

/// Stands for a number or a plain name, which leads out of no folder.
pub(super) const ANY_NAME: &str = "*";

impl Walk<'_> {
    /// The arguments that the words become.
    pub(super) fn fields(&mut self, words: &[Vec<Part>]) -> Vec<String> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let mut open: Option<String> = None;
            let has_braces =
                word.iter().any(|part| matches!(part, Part::Text { text, is_quoted: false } if text.contains('{')));
            for part in word {
                let value = self.value(part);
                match part {
                    Part::Text { is_quoted: false, .. } if has_braces => {
                        open.get_or_insert_default().extend(value.chars().map(mark_brace));
                    }
                    _ if is_split(part) => {
                        let separators = self.scope.variables.get("IFS").cloned().unwrap_or_default();
                        let separates = |letter: char| letter.is_ascii_whitespace() || separators.contains(letter);
                        self.spend(value.len().saturating_mul(separators.len()));
                        for (place, piece) in value.split(separates).enumerate() {
                            if place > 0 {
                                self.close(open.take(), has_braces, &mut fields);
                            }
                            if !piece.is_empty() {
                                open.get_or_insert_default().push_str(piece);
                            }
                        }
                    }
                    _ => match &mut open {
                        Some(open) => open.push_str(&value),
                        None => open = Some(value),
                    },
                }
            }
            self.close(open, has_braces, &mut fields);
        }
        fields
    }

    /// A word where it is not split.
    pub(super) fn text(&mut self, word: &[Part]) -> String {
        word.iter().map(|part| self.value(part)).collect()
    }

    /// Adds a field, or one for each choice in its braces.
    fn close(&mut self, field: Option<String>, has_braces: bool, fields: &mut Vec<String>) {
        if !has_braces {
            return fields.extend(field);
        }
        let [open, comma, close] = BRACES;
        let mut pending = Vec::from_iter(field);
        while let Some(field) = pending.pop().filter(|field| self.spend(field.len() + size_of::<String>())) {
            let group = field.rsplit_once(open).and_then(|(before, rest)| Some((before, rest.split_once(close)?)));
            match group {
                Some((before, (inside, after))) if inside.contains(comma) => {
                    if self.spend(inside.matches(comma).count().saturating_mul(field.len())) {
                        pending.extend(inside.rsplit(comma).map(|choice| [before, choice, after].concat()));
                    }
                }
                Some((before, (range, after))) if range.contains("..") => {
                    pending.push([before, ANY_NAME, after].concat());
                }
                Some((before, (inside, after))) => pending.push(format!("{before}{{{inside}}}{after}")),
                None => fields.push(field.replace(open, "{").replace(comma, ",").replace(close, "}")),
            }
        }
    }

    fn value(&mut self, part: &Part) -> String {
        let value = match part {
            Part::Text { text, .. } => text.clone(),
            Part::Variable { name, change, .. } => {
                let change = self.text(change);
                changed(self.variable(name), name, &change)
            }
            Part::Output { script, .. } => self.apart(|walk| walk.script(script, "")).trim_end_matches('\n').to_owned(),
            Part::Pipe { script, is_read } => {
                let input = if *is_read { String::new() } else { UNKNOWN.into() };
                let output = self.apart(|walk| walk.script(script, &input));
                let path = format!("/dev/fd/{}", self.files.len());
                self.files.insert(path.clone(), output);
                path
            }
            Part::Arithmetic(sum) => {
                self.text(sum);
                ANY_NAME.into()
            }
        };
        if self.spend(value.len()) { value } else { String::new() }
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        if let Some(value) = self.scope.variables.get(name) {
            return Some(value.to_string());
        }
        Some(match name {
            "HOME" => self.site.home.clone(),
            "PWD" => self.scope.folder.clone(),
            "CLAUDE_PROJECT_DIR" => self.site.root.clone(),
            "TMPDIR" => "/tmp".into(),
            "XDG_CONFIG_HOME" => format!("{}/.config", self.site.home),
            "IFS" => " ".into(),
            "!" => "%1".into(),
            "$" | "?" | "#" | "RANDOM" | "SECONDS" | "UID" | "USER" | "PIPESTATUS" => ANY_NAME.into(),
            _ => return None,
        })
    }
}

fn is_split(part: &Part) -> bool {
    match part {
        Part::Variable { name, change, is_quoted } => {
            !is_quoted || name == "@" || super::syntax::literal(change) == Some("[@]")
        }
        Part::Output { is_quoted, .. } => !is_quoted,
        _ => false,
    }
}

fn mark_brace(letter: char) -> char {
    "{,}".chars().zip(BRACES).find(|(sign, _)| *sign == letter).map_or(letter, |(_, marker)| marker)
}

pub(super) fn is_secret_variable(name: &str) -> bool {
    name != "OLDPWD" && name != "PWD" && (is_secret_name(name) || name.ends_with("_KEY"))
}

/// The value of `${name…}`. A variable that the command did not set is taken to be unset where a default is given.
fn changed(value: Option<String>, name: &str, change: &str) -> String {
    let operator = change.strip_prefix(':').unwrap_or(change);
    if let Some(other) = operator.strip_prefix('+') {
        return other.to_owned();
    }
    let default = operator.strip_prefix(['-', '=']);
    let value = match (value, default) {
        _ if name == "#" => return ANY_NAME.into(),
        _ if name == "!" && !change.is_empty() => return UNKNOWN.into(),
        (None, _) if is_secret_variable(name) => return SECRET.into(),
        (Some(value), Some(_)) if !value.is_empty() => return value,
        (_, Some(default)) if !default.is_empty() => return default.to_owned(),
        (None, _) => return UNKNOWN.into(),
        (Some(value), _) => value,
    };
    let edited = match change.split_at_checked(1) {
        _ if default.is_some() || operator.starts_with('?') || matches!(change, "" | "[@]" | "[*]") => return value,
        _ if !is_known(&value) => return value,
        _ if change == "##*/" => Some(file_name(&value).replace(BELOW, ANY_NAME)),
        Some(("%", end)) => without_end(&value, end.trim_start_matches('%')),
        Some(("#", start)) if !is_pattern(start) => {
            Some(value.strip_prefix(start.trim_start_matches('#')).unwrap_or(&value).to_owned())
        }
        Some(("/", edit)) if !is_pattern(edit) && value.len().saturating_mul(edit.len()) < super::MAX_WORK => {
            let (count, edit) = edit.strip_prefix('/').map_or((1, edit), |edit| (usize::MAX, edit));
            let (old, new) = edit.split_once('/').unwrap_or((edit, ""));
            Some(value.replacen(old, new, count))
        }
        _ => None,
    };
    edited.unwrap_or_else(|| UNKNOWN.into())
}

fn without_end(value: &str, end: &str) -> Option<String> {
    let kept = match end {
        ".*" => value.rsplit_once('.').filter(|(_, ending)| !ending.contains('/')),
        "/*" => value.rsplit_once('/'),
        _ if is_pattern(end) => return None,
        _ => value.strip_suffix(end).map(|kept| (kept, end)),
    };
    Some(kept.map_or(value, |(kept, _)| kept).to_owned())
}
