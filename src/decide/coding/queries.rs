//! What a database's client is told to do.

use super::Judge;
use crate::decide::rule::Breaches;
use crate::decide::{Verdict, rules};
use crate::shell::unknown::is_known;
use crate::shell::{Deed, DeedKind};
use crate::text::name_words;

/// In a document store, the calls that empty a collection.
const EMPTIES: [&str; 5] = ["dropdatabase(", ".drop(", "deletemany({})", "deletemany()", "remove({})"];
const CHANGES: [&str; 11] =
    ["insert", "update", "delete", "del", "alter", "create", "drop", "set", "replace", "remove", "copy"];

impl Judge<'_> {
    /// A database on this machine may be changed, but not emptied. One for tests may be emptied too.
    pub(super) fn query(&mut self, text: &str, is_remote: bool) {
        let lower = text.to_ascii_lowercase();
        let lenient = ["unreadable_sql", "sql_tampering"].map(String::from);
        let mut breaches = Breaches::new(&lenient);
        rules::check_sql(text, false, &mut breaches);
        let destroys = breaches.verdict() != Verdict::Allow || EMPTIES.iter().any(|call| lower.contains(call));
        let verb =
            name_words(text).map(str::to_ascii_lowercase).find(|word| CHANGES.contains(&&**word) || word == "truncate");
        let (before, _) = self.line.split_once(text.trim()).unwrap_or((&self.line, ""));
        let is_throwaway =
            before.contains(":memory:") || before.contains("/tmp/") || name_words(before).any(|word| word == "test");
        let kind = match verb.as_deref() {
            _ if destroys && (is_remote || !is_throwaway) => DeedKind::Destroy,
            Some("delete" | "del" | "remove" | "drop") if is_remote => DeedKind::Destroy,
            _ if is_remote && (verb.is_some() || !is_known(text)) => DeedKind::Deploy,
            _ => return,
        };
        let mut deed = Deed { verb: verb.unwrap_or_default(), names: objects(&lower), ..Deed::new(kind) };
        deed.wording.about = "database table rows".into();
        self.deed(&deed);
    }
}

/// The tables and databases that the statements name.
fn objects(text: &str) -> Vec<String> {
    const MAX_OBJECTS: usize = 32;
    let words = text.split(|sign: char| !sign.is_alphanumeric() && sign != '_');
    let words = words.filter(|word| !matches!(*word, "" | "if" | "exists" | "only" | "public"));
    let introduces =
        |word: &str| matches!(word, "table" | "database" | "schema" | "from" | "into" | "update" | "truncate" | "db");
    let pairs = words.clone().zip(words.skip(1)).filter(|(word, next)| introduces(word) && !introduces(next));
    pairs.map(|(_, name)| name.to_owned()).take(MAX_OBJECTS).collect()
}
