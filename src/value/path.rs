//! Reduces the many spellings of a path to one.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::text::normalise;

const UNIX: &[char] = &['/'];
const WINDOWS: &[char] = &['/', '\\'];

/// A path in lower case, with `/` between its parts and with `.` and `..` resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CleanPath {
    /// Starts with `/` or a drive if it is absolute, and with `../` if it climbs.
    text: String,
    /// Where the parts begin, after the root or the climb.
    start: usize,
}

impl CleanPath {
    /// Every file that a tool could take `raw` to name. We don't know the tool's system, nor whether it decodes `%2e`.
    pub fn readings(raw: &str) -> impl Iterator<Item = Self> {
        let decoded = raw.contains('%').then(|| percent_decoded(raw));
        let mut readings = Vec::new();
        for spelling in [raw].into_iter().chain(decoded.as_deref()) {
            let unix = (spelling.contains('\\') && spelling.contains('/')).then_some(UNIX);
            let systems = [WINDOWS].into_iter().chain(unix);
            let folded_first = systems.clone().map(|separators| Self::split(&folded(spelling), separators));
            let climbed_first = systems
                .filter(|_| spelling.contains(".."))
                .map(|separators| Self::split(&folded(&climbed(spelling, separators)), separators));
            for reading in folded_first.chain(climbed_first) {
                if !readings.contains(&reading) {
                    readings.push(reading);
                }
            }
        }
        readings.into_iter()
    }

    pub fn new(raw: &str) -> Self {
        Self::split(&folded(raw), WINDOWS)
    }

    fn split(path: &str, separators: &[char]) -> Self {
        let (mut text, path) = root(path);
        let is_absolute = !text.is_empty();
        let mut start = text.len();
        text.reserve(path.len());
        for part in path.split(separators) {
            // Windows drops trailing dots and spaces, so "main.py." opens main.py.
            let name = part.trim_end_matches(['.', ' ']);
            if !name.is_empty() {
                text.extend([if text.len() > start { "/" } else { "" }, name]);
            } else if part.starts_with("..") && text.len() > start {
                text.truncate(text.rfind('/').unwrap_or(0).max(start));
            } else if part.starts_with("..") && !is_absolute {
                text.push_str("../");
                start = text.len();
            }
        }
        Self { text, start }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The path without its root or climb.
    pub fn body(&self) -> &str {
        self.text.get(self.start..).unwrap_or_default()
    }

    pub fn climbs(&self) -> bool {
        self.text.starts_with("../")
    }

    pub fn is_absolute(&self) -> bool {
        self.start > 0 && !self.climbs()
    }

    pub fn name(&self) -> &str {
        self.body().rsplit('/').next().unwrap_or_default()
    }

    pub fn extension(&self) -> &str {
        split_extension(self.name()).1
    }
}

/// A name's stem and extension. The dot of `.bashrc` starts no extension.
pub fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
}

/// What follows `directory` in `path`, if `path` is that directory or lies in it.
pub fn inside<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_file_url(raw: &str) -> bool {
    raw.get(.."file:".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"))
}

/// Twice, since a proxy and the tool behind it may each decode once.
pub fn percent_decoded(text: &str) -> Cow<'_, str> {
    match percent_decode_str(text).decode_utf8_lossy() {
        Cow::Owned(once) => Cow::Owned(percent_decode_str(&once).decode_utf8_lossy().into_owned()),
        unchanged => unchanged,
    }
}

pub fn folded(raw: &str) -> String {
    let raw = raw.trim().trim_matches(['"', '\'']);
    if raw.is_ascii() {
        return raw.to_ascii_lowercase();
    }
    // Control characters stay, as they do in ASCII: a NUL ends the path for some tools, and the rules look for it.
    let is_control = |letter: char| letter.is_ascii_control();
    let mut text = String::with_capacity(raw.len());
    for piece in raw.split_inclusive(is_control) {
        let (visible, control) = piece.split_at(piece.trim_end_matches(is_control).len());
        text.extend([normalise(visible).as_str(), control]);
    }
    text
}

/// Takes out each name that `..` follows. To a system that folds nothing, `...` and an invisible letter are names too.
fn climbed(path: &str, separators: &[char]) -> String {
    let (mut text, mut names) = (String::with_capacity(path.len()), Vec::new());
    for piece in path.split_inclusive(separators) {
        let part = piece.trim_end_matches(separators);
        if let Some(start) = names.pop_if(|_| part == "..") {
            text.truncate(start);
        } else {
            names.extend((!matches!(part, "" | "." | "..")).then_some(text.len()));
            text.push_str(piece);
        }
    }
    text
}

/// Splits off `/` or `c:/`, after the prefixes that only say how to open a path.
fn root(path: &str) -> (String, &str) {
    let prefixes = ["file://localhost", "file:", r"\\?\", r"\\.\", "//?/"];
    let path = prefixes.iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(path);
    let rest = path.trim_start_matches(['/', '\\']);
    match rest.split_at_checked("c:".len()) {
        Some((drive, rest)) if matches!(drive.as_bytes(), [b'a'..=b'z', b':']) => (format!("{drive}/"), rest),
        _ if rest.len() < path.len() => ("/".to_owned(), rest),
        _ => (String::new(), rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_path_come_to_the_same() {
        for (raw, clean) in [
            ("./a//b/../C.TXT", "a/c.txt"),
            (r"..\..\a\b.py. ", "../../a/b.py"),
            ("a/../../b", "../b"),
            ("/../etc/./hosts", "/etc/hosts"),
            (r"\\?\C:\Windows\..\x", "c:/x"),
            ("file:///C:/x", "c:/x"),
            ("file://localhost/etc", "/etc"),
            ("．ｅｎｖ", ".env"),
            ("a/..", ""),
        ] {
            assert_eq!(CleanPath::new(raw).as_str(), clean);
        }
    }

    #[test]
    fn a_path_that_systems_read_differently_has_each_reading() {
        let readings = |raw| CleanPath::readings(raw).map(|path| path.text).collect::<Vec<_>>();
        assert_eq!(readings(r"/a\b/../etc"), ["/a/etc", "/etc"]);
        assert_eq!(readings("a/%252e%252e/b"), ["a/%252e%252e/b", "b"]);
    }

    #[test]
    fn a_name_that_folds_away_does_not_move_the_path() {
        for name in ["\u{200b}", " ", "...", ". ", "a／b", "．．", "%20", "%e2%80%8b"] {
            for raw in [format!("/etc/{name}/../hosts"), format!(r"\etc\{name}\..\hosts")] {
                assert!(CleanPath::readings(&raw).any(|path| path.text == "/etc/hosts"), "{raw}");
            }
        }
    }

    #[test]
    fn a_control_character_stays_beside_letters_of_any_script() {
        assert_eq!(CleanPath::new("é/../Run.sh\0.txt").as_str(), "run.sh\0.txt");
        assert_eq!(CleanPath::new("é/../a\u{1e}b"), CleanPath::new("a\u{1e}b"));
    }
}
