//! Whether a WHERE picks rows, as far as its tokens show.

use crate::text::is_listed;

/// Deeper brackets are taken to hide something.
const MAX_DEPTH: usize = 16;

/// Words of a condition that name no column.
const KEYWORDS: &str = "true false null not is like ilike in between exists select distinct from dual any all some \
    case when then else end as and or xor unknown current_date current_timestamp int integer boolean bool text";

/// Whether it may hold for every row, whatever the table has.
pub fn spares_no_row(condition: &[&str]) -> bool {
    holds_always(condition, MAX_DEPTH)
}

/// Such as `id = -1` or `1 = 0`, with which an injection empties the query that it is grafted onto.
pub fn is_futile(query: &[&str]) -> bool {
    matches!(
        query,
        [.., "=", "''"]
            | [.., "=", "-", _]
            | [.., "and" | "where", "1", "=", "0" | "2"]
            | [.., "and" | "where", "false"]
    )
}

fn holds_always(condition: &[&str], depth: usize) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return true };
    let choices = parts(condition, "or");
    if choices.len() > 1 {
        return choices.iter().any(|choice| holds_always(choice, depth)) || has_opposites(&choices);
    }
    let demands = parts(condition, "and");
    match condition {
        _ if demands.len() > 1 => demands.iter().all(|demand| holds_always(demand, depth)),
        ["(", inner @ .., ")"] if is_balanced(inner) => holds_always(inner, depth),
        ["false" | "0"] | ["1", "=", "0" | "2"] | ["0", "=", "1"] => false,
        [_, .., "like" | "ilike", pattern] if pattern.len() > 2 && pattern.trim_matches(['\'', '%']).is_empty() => true,
        _ => !names_a_column(condition) || compares_with_itself(condition),
    }
}

/// The stretches between a word, outside brackets.
fn parts<'c>(condition: &'c [&'c str], separator: &str) -> Vec<&'c [&'c str]> {
    let mut depth = 0_usize;
    let splits = |word: &&str| {
        depth = (depth + usize::from(*word == "(")).saturating_sub(usize::from(*word == ")"));
        depth == 0 && *word == separator
    };
    condition.split(splits).collect()
}

fn is_balanced(words: &[&str]) -> bool {
    let step = |depth: usize, word: &&str| (depth + usize::from(*word == "(")).checked_sub(usize::from(*word == ")"));
    words.iter().try_fold(0, step) == Some(0)
}

/// A placeholder may stand for anything, and a function's name is no column.
fn names_a_column(words: &[&str]) -> bool {
    let following = words.iter().skip(1).chain([&""]);
    words.iter().zip(following).any(|(word, next)| {
        let is_name = word.starts_with(|letter: char| letter.is_alphabetic() || "_\"`[$?@".contains(letter));
        is_name && *next != "(" && !is_listed(KEYWORDS, word)
    })
}

fn compares_with_itself(words: &[&str]) -> bool {
    let (left, rest) = words.split_at(words.len() / 2);
    matches!(rest, ["=" | "==" | ">=" | "<=" | "<=>" | "like", right @ ..] if left == right && !left.contains(&"?"))
}

/// `a IS NULL OR a IS NOT NULL`, or `a = 1 OR a <> 1`.
fn has_opposites(choices: &[&[&str]]) -> bool {
    let is_negation = |word: &&&str| matches!(**word, "not" | "<>" | "!=");
    let affirmed = |choice: &[&str]| {
        let words = choice.iter().filter(|word| !matches!(**word, "not" | "(" | ")"));
        Vec::from_iter(words.map(|word| if matches!(*word, "<>" | "!=") { "=" } else { word }.to_owned()))
    };
    let (negated, plain): (Vec<&[&str]>, Vec<_>) =
        choices.iter().partition(|choice| choice.iter().filter(is_negation).count() % 2 == 1);
    let plain = std::collections::HashSet::<_>::from_iter(plain.into_iter().map(affirmed));
    negated.into_iter().any(|choice| plain.contains(&affirmed(choice)))
}
