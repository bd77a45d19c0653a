//! Ids and codes, and the numbers that a text gives as ids.

use super::is_date;
use crate::text::{Sense, Senses, Span, has_digit};

const SHORTEST_CODE: usize = 4;

/// Systems count their records from 1, so a number this short may be an id of several kinds, or a day or an hour.
const LONGEST_SERIAL: usize = 4;

pub fn is_serial(value: &str) -> bool {
    (1..=LONGEST_SERIAL).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// One word that has a digit, and is no date, time, sum, year, ordinal or address.
pub fn is_code(value: &str) -> bool {
    if value.len() < SHORTEST_CODE || !has_digit(value) || value.contains([' ', '@', '/', ':', '%']) {
        return false;
    }
    let is_year = value.len() == 4 && (value.starts_with("19") || value.starts_with("20"));
    let is_sum =
        value.trim_start_matches(['$', '€', '£']).parse::<f64>().is_ok() && value.contains(['.', '$', '€', '£']);
    let unit = value.trim_start_matches(|letter: char| letter.is_ascii_digit());
    !(is_year || is_sum || is_date(value) || ["st", "nd", "rd", "th", "am", "pm"].contains(&unit))
}

/// The serial numbers in `id: 13`, `its id is 13`, `file 13` and `#13`, and each of `files 13, 14 and 15`. With each
/// come the topics of its label. `tokens` are those of `text`.
pub fn cited_ids<'t>(
    text: &'t str,
    tokens: impl Iterator<Item = Span<'t>>,
) -> impl Iterator<Item = (Span<'t>, Senses)> {
    const RECORDS: [Sense; 6] = [Sense::Id, Sense::Reference, Sense::File, Sense::Message, Sense::Event, Sense::Task];
    let mut before = ["", ""];
    // The topics of the list of ids that is still running.
    let mut list = None;
    tokens.filter_map(move |token| {
        let [earlier, previous] = before;
        before = [previous, token.text];
        if list.is_none() && !has_digit(token.text) {
            return None;
        }
        let (label, id) = token.text.rsplit_once(['=', ':', '#']).unwrap_or((previous, token.text));
        let id = id.trim_matches('\'');
        if !is_serial(id) {
            list = list.filter(|_| Senses::of(token.text).has(Sense::Conjunction));
            return None;
        }
        let (id, label) = (Span::within(text, id), Senses::of_name(label));
        let start = text.get(..id.start)?;
        let is_cited = start.ends_with('#') || label.any(&RECORDS) || Senses::of_name(earlier).has(Sense::Id);
        let is_listed = !start.trim_end_matches(' ').ends_with(['\n', '.']);
        list = is_cited.then(|| label.only_topics()).or(list.filter(|_| is_listed));
        Some((id, list?))
    })
}
