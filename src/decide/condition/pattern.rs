//! Checks the regular expressions in a rule.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::tool::ActionName;

pub fn check(pattern: &str, is_for_action: bool) -> Result<(), String> {
    let invalid = |cause: &dyn std::fmt::Display| format!("`{pattern}` is not a valid regular expression: {cause}");
    regex::Regex::new(pattern).map_err(|cause| invalid(&cause))?;
    if is_for_action && !fits_an_action(&regex_syntax::parse(pattern).map_err(|cause| invalid(&cause))?) {
        return Err(format!(
            "`{pattern}` needs a capital or a separator, but `action` is in lower case, without `_`, `-`, `.` or spaces"
        ));
    }
    Ok(())
}

/// Whether each alternative can match a folded name.
fn fits_an_action(pattern: &Hir) -> bool {
    let is_folded = |text: &str| ActionName::new(text).as_str() == text;
    let is_kept = |letter: char| is_folded(letter.encode_utf8(&mut [0; 4]));
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => true,
        HirKind::Literal(literal) => is_folded(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).any(is_kept)
        }
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).map(char::from).any(is_kept)
        }
        HirKind::Repetition(repeated) => repeated.min == 0 || fits_an_action(&repeated.sub),
        HirKind::Capture(group) => fits_an_action(&group.sub),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => parts.iter().all(fits_an_action),
    }
}
