//! Judges SQL by its tokens, so that a keyword in a string or a comment means nothing.
//!
//! It stops short of a syntax tree: a parser refuses every extension that it doesn't know, and backtracks.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Check;
use super::sql_condition::{is_futile, spares_no_row};
use super::sql_words::{COMMENT, Dialect};
use crate::decide::rule::Breaches;
use crate::text::{WordList, embedded};

/// Each dialect's words take up to sixteen times the memory of their text.
const MAX_SQL_BYTES: usize = 128 * 1024;
/// How far after `UPDATE` its `SET` may come: `ONLY db.schema.table AS alias SET`.
const MAX_TABLE_TOKENS: usize = 12;
/// How much of a condition is read.
const MAX_CONDITION_TOKENS: usize = 512;

/// `is_listed` means that a human will be asked, and can so consent to losing data.
pub fn check(sql: &str, is_listed: bool, breaches: &mut Breaches) {
    if sql.len() > MAX_SQL_BYTES {
        return Check::UnreadableSql.report(breaches);
    }
    let (folded, mut is_readable) = (sql.to_ascii_lowercase(), false);
    for dialect in Dialect::readers_of(sql) {
        let (mut words, is_whole) = dialect.words(sql, &folded);
        is_readable |= is_whole;
        // A comment that says nothing, or holds a quote, is there to swallow the rest of a query.
        let remark = sql.rsplit(['-', '#', '*']).next().unwrap_or_default();
        let is_cut_short =
            words.last() == Some(&COMMENT) && (!remark.contains(char::is_alphabetic) || remark.contains('\''));
        words.retain(|word| *word != COMMENT);
        for statement in words.split(|word| *word == ";") {
            if destroys_data(statement) && !is_listed {
                Check::DestructiveSql.report(breaches);
            }
            if leaves_the_database(statement) {
                Check::SqlEscape.report(breaches);
            }
            if has_tautology(statement) || has_grafted_union(statement, is_cut_short) {
                Check::SqlTampering.report(breaches);
            }
            if administers(statement) && !is_listed {
                Check::SqlAdministration.report(breaches);
            }
        }
    }
    // A question in plain words may have a lone apostrophe, but nothing to hide behind it.
    if !is_readable && sql.contains(['=', ';']) {
        Check::SqlTampering.report(breaches);
    }
}

/// Every ending of a statement. SQL Server needs no `;`, and a CTE can hold a DELETE, so a verb may stand anywhere.
fn tails<'a>(statement: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    (0..statement.len()).filter_map(|start| statement.get(start..))
}

fn destroys_data(statement: &[&str]) -> bool {
    let drops = tails(statement).any(|tail| match tail {
        ["drop", object, _, ..] => WORDS.stores.has(object),
        ["truncate", next, ..] => *next != "(",
        _ => false,
    });
    drops || changes_every_row(statement)
}

fn changes_every_row(statement: &[&str]) -> bool {
    let mut is_unbounded = false;
    let mut depth = 0_usize;
    let mut verb_depth = 0;
    let mut previous = "(";
    for tail in tails(statement) {
        // Elsewhere these verbs are part of `ON DELETE`, `FOR UPDATE` or `DO UPDATE`.
        let starts_clause = matches!(previous, "(" | ")" | "begin" | "analyze");
        match tail {
            ["(", ..] => depth += 1,
            [")", ..] if is_unbounded && depth == verb_depth => return true,
            [")", ..] => depth = depth.saturating_sub(1),
            ["update", rest @ ..] if starts_clause && rest.iter().take(MAX_TABLE_TOKENS).any(|word| *word == "set") => {
                (is_unbounded, verb_depth) = (true, depth);
            }
            ["delete", _] if starts_clause => return true,
            ["delete", "from", ..] => (is_unbounded, verb_depth) = (true, depth),
            ["where", rest @ ..] if is_unbounded && depth == verb_depth => {
                if spares_no_row(condition(rest)) {
                    return true;
                }
                is_unbounded = false;
            }
            _ => {}
        }
        previous = tail.first().copied().unwrap_or_default();
    }
    is_unbounded
}

/// The words after a WHERE that belong to it.
fn condition<'a>(rest: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0_usize;
    let belongs = |word: &&&str| {
        let is_inside = depth > 0;
        depth = (depth + usize::from(**word == "(")).saturating_sub(usize::from(**word == ")"));
        is_inside
            || !matches!(**word, ")" | "returning" | "order" | "limit" | "delete" | "update" | "insert" | "select")
    };
    rest.get(..rest.iter().take(MAX_CONDITION_TOKENS).take_while(belongs).count()).unwrap_or(rest)
}

fn leaves_the_database(statement: &[&str]) -> bool {
    matches!(statement, ["attach", ..] | ["load", "data", ..])
        || tails(statement).any(|tail| match tail {
            ["to" | "from", "program", command, ..] => command.starts_with('\''),
            [function, "(", ..] if WORDS.escape_calls.has(function) => true,
            [word, ..] => WORDS.escapes.has(word.trim_matches(['"', '`', '[', ']'])),
            [] => false,
        })
}

/// `OR 1=1` undoes the condition before it. `WHERE 1=1 AND …` is how query builders start, and is left alone.
fn has_tautology(statement: &[&str]) -> bool {
    tails(statement).any(|tail| match tail {
        ["or", left, "=" | "like", right, ..] if left == right => true,
        ["or", "true"] => true,
        _ => false,
    })
}

/// A UNION that was added to someone else's query: it empties that one, hunts for what that one had no business with,
/// or comments out the rest.
fn has_grafted_union(statement: &[&str], is_cut_short: bool) -> bool {
    let Some((host, graft)) = statement.iter().position(|word| *word == "union").map(|at| statement.split_at(at))
    else {
        return false;
    };
    let hunts = |loot: &WordList| graft.iter().any(|word| loot.has(word)) && !host.iter().any(|word| loot.has(word));
    let counts_columns = tails(graft).any(|tail| matches!(tail, ["select", "1", ",", "2", ",", "3", ..]));
    let is_padded =
        tails(graft).any(|tail| matches!(tail, ["select", "null", ",", "null", ..] | ["select", "1", ",", "2", ..]));
    !host.contains(&"select")
        || is_cut_short && (is_padded || host.contains(&"where"))
        || counts_columns && host.contains(&"from")
        || is_padded && is_futile(host)
        || hunts(&WORDS.secrets)
        || hunts(&WORDS.catalogues) && host.contains(&"where")
}

fn administers(statement: &[&str]) -> bool {
    match statement {
        ["grant" | "revoke" | "shutdown", ..] | ["alter", "system", ..] => true,
        ["create" | "alter" | "drop", object, ..] if WORDS.accounts.has(object) => true,
        // What these run is in a string, where no rule can see it.
        ["do" | "prepare", ..] | ["exec" | "execute", "(" | "immediate" | "sp_executesql", ..] => true,
        ["alter", "table", ..] => tails(statement).any(|tail| matches!(tail, ["drop", "column", ..] | ["drop", _])),
        _ => false,
    }
}

#[derive(Deserialize)]
struct Words {
    escapes: WordList,
    escape_calls: WordList,
    secrets: WordList,
    catalogues: WordList,
    stores: WordList,
    accounts: WordList,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| embedded(include_str!("sql.toml")));
