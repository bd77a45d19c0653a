//! Finds what a text gives as an id.

use super::tokens::{has_digit, tokens};
use super::value::is_date;
use crate::tool::sense::{Sense, Senses};

const LONGEST_ID: usize = 200;

/// A number this long is an id even without a label.
const SHORTEST_BARE_NUMBER: usize = 5;

/// Words for things that have ids.
const RECORDS: [Sense; 6] = [Sense::Id, Sense::File, Sense::Message, Sense::Event, Sense::Task, Sense::Money];

/// The ids in `id: 13`, `its id is 13`, `file 13`, `#13` and `ORD-13`, and each of `files 13, 14 and 15`. With each
/// come the topics of its label.
pub fn cited_ids(text: &str) -> impl Iterator<Item = (&str, Senses)> {
    let mut before = ["", ""];
    // The topics of the list of ids that is still running.
    let mut list = None;
    tokens(text).filter_map(move |token| {
        let [earlier, previous] = before;
        before = [previous, token.text];
        if !has_digit(token.text) || token.text.len() > LONGEST_ID || is_date(token.text) {
            list = list.filter(|_| Senses::of(token.text).has(Sense::Conjunction));
            return None;
        }
        let (label, id) = token.text.split_once(['=', ':', '#']).unwrap_or((previous, token.text));
        let is_code = id.len() >= SHORTEST_BARE_NUMBER || id.starts_with(char::is_alphabetic);
        let is_cited = is_code && !id.contains(['.', '@', ':', '/'])
            || token.text.contains('#')
            || text.get(..token.start).is_some_and(|before| before.ends_with('#'))
            || Senses::of_name(label).any(&RECORDS)
            || Senses::of_name(earlier).has(Sense::Id);
        let is_listed = !text.get(..token.start)?.trim_end_matches(' ').ends_with(['\n', '.']);
        list = is_cited.then(|| Senses::of_name(label).only_topics()).or(list.filter(|_| is_listed));
        Some((id.trim_matches('\''), list?))
    })
}
