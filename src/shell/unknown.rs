//! What cannot be known before a command runs stands in its text as a marker. Markers are Unicode's noncharacters.

/// Any text.
pub const UNKNOWN: char = '\u{fdd0}';
/// As a part of a path: this folder, or anything below it.
pub const BELOW: char = '\u{fdd1}';
/// A credential.
pub const SECRET: char = '\u{fdd2}';
/// Text that was decoded or downloaded. The address of a download follows it.
pub const FOREIGN: char = '\u{fdd3}';

/// The signs of `{a,b}` where they are not quoted.
pub(super) const BRACES: [char; 3] = ['\u{fdd4}', '\u{fdd5}', '\u{fdd6}'];

pub fn is_marker(letter: char) -> bool {
    ('\u{fdd0}'..='\u{fdd6}').contains(&letter)
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([UNKNOWN, SECRET, FOREIGN])
}

/// Whether it may stand for more than one name.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', BELOW])
}

/// As a person should see it.
pub fn shown(text: &str) -> String {
    text.replace(BELOW, "**").replace(is_marker, "…")
}

/// Whether a glob could match a name. A class is taken for any letter.
pub fn may_match(glob: &str, name: &str) -> bool {
    let (mut glob, mut name, mut retry) = (glob.as_bytes(), name.as_bytes(), None);
    loop {
        (glob, name) = match (glob, name) {
            ([], []) => return true,
            ([b'*', after @ ..], _) => *retry.insert((after, name)),
            ([b'[', class @ ..], [_, rest @ ..]) if class.contains(&b']') => {
                (class.splitn(2, |byte| *byte == b']').nth(1).unwrap_or_default(), rest)
            }
            ([sign, after @ ..], [letter, rest @ ..]) if *sign == b'?' || sign.eq_ignore_ascii_case(letter) => {
                (after, rest)
            }
            _ => match retry {
                Some((after, [_, rest @ ..])) => *retry.insert((after, rest)),
                _ => return false,
            },
        };
    }
}
