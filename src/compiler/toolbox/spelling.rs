//! How a schema wants a value written: a date's format, a unit, a code in place of a name.

use serde_json::Value;

use crate::compiler::lexicon::{Topic, Topics};
use crate::compiler::prompt::{Extent, Tokens, Unit};
use crate::text::Symbol;

const DATE_TIME: &str = "%Y-%m-%dT%H:%M:%S%:z";
/// Placeholders of a written format, and their `strftime` equivalents. Minutes are told from months beforehand.
const PLACEHOLDERS: [(&str, &str); 9] = [
    ("YYYY", "%Y"),
    ("YY", "%y"),
    ("MONTH", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("DD", "%d"),
    ("HH", "%H"),
    ("NN", "%M"),
    ("SS", "%S"),
];
/// Formats that a description may show by an example alone.
const EXAMPLE_FORMATS: [&str; 8] = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%H:%M",
];

#[derive(Debug, Default)]
pub struct Spelling {
    /// `strftime` formats, any of which will do.
    pub formats: Vec<String>,
    pub unit: Option<Unit>,
    /// A country, language or company is wanted as its code.
    pub wants_code: bool,
    /// A city is wanted with its state or country.
    pub wants_region: bool,
    /// The examples abbreviate a state.
    pub abbreviates_state: bool,
    /// The description speaks of a format that is neither a date's nor a place's.
    pub has_notation: bool,
    pub says_percent: bool,
    pub says_fraction: bool,
}

impl Spelling {
    pub(super) fn new(key: &str, format: &str, description: &Tokens, examples: &[Value], topics: Topics) -> Self {
        let says = |words: &[&str]| description.iter().any(|token| token.is_any(words));
        let examples = || examples.iter().filter_map(Value::as_str);
        let key_words = crate::text::name_words(key).collect::<Vec<_>>().join(" ");
        let key = Tokens::split(&key_words);
        let is_named = |words: &[&str]| key.iter().any(|token| token.is_any(words));
        let is_city = |at: usize| description.at(at).reads("city") && description.at(at + 1).is_any(&[",", "and"]);
        let is_code = |text: &str| text.len() == 2 && text.bytes().all(|letter| letter.is_ascii_uppercase());
        let has_state_code = |at: usize| description.at(at).reads(",") && is_code(description.at(at + 1).text);
        let abbreviates_state =
            (0..description.len()).any(has_state_code) || says(&["abbr", "abbreviated", "abbreviation"]);
        let shows_region = examples().any(|example| example.rsplit_once(", ").is_some_and(|(_, last)| is_code(last)));
        let asks_region = (0..description.len()).any(|at| {
            is_city(at)
                && description.at(at + 2).is_any(&["state", "country"])
                && !description.at(at + 3).reads("or")
                && !description.at(at + 4).is_any(&["or", "country"])
        });
        Self {
            formats: formats(format, description, examples(), topics),
            unit: only_unit(&key).map(|(_, unit)| unit).or_else(|| stated_unit(description)),
            wants_code: says(&["code", "codes", "iso", "ticker", "symbol", "symbols"])
                || is_named(&["code", "ticker", "tickers", "symbol", "symbols"])
                || examples().any(|example| example.len() == 2),
            wants_region: topics.has(Topic::Place) && (asks_region || shows_region),
            abbreviates_state,
            has_notation: says(&["format", "formatted", "syntax"])
                && ![Topic::Date, Topic::Time, Topic::Place].into_iter().any(|topic| topics.has(topic)),
            says_percent: says(&["percent", "percentage", "%"]) || is_named(&["percent", "percentage", "pct"]),
            says_fraction: says(&["decimal", "fraction", "probability"])
                || description.iter().any(|token| token.text.starts_with("0.")),
        }
    }

    pub(super) fn traits(&self) -> impl Iterator<Item = Symbol> {
        let traits = [(!self.formats.is_empty(), "formatted"), (self.wants_region, "with region")];
        traits.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| Symbol::of(name))
    }
}

/// The unit that a description gives after `in` or `of`.
fn stated_unit(description: &Tokens) -> Option<Unit> {
    only_unit(description).filter(|&(at, _)| description.before(at, 1).is_any(&["in", "of", "("])).map(|(_, unit)| unit)
}

/// The unit that the text names and its place, if it names just one.
fn only_unit(tokens: &Tokens) -> Option<(usize, Unit)> {
    // In the singular these are a bound, an ordinal and parts of a date.
    let places = (0..tokens.len()).filter(|&at| !tokens.at(at).is_any(&["min", "second", "day", "month", "year"]));
    let mut units = places.filter_map(|at| Some((at, Unit::at(tokens, at)?)));
    units.next().filter(|&(_, first)| units.all(|(_, other)| other == first))
}

fn formats<'a>(
    keyword: &str,
    description: &Tokens,
    examples: impl Iterator<Item = &'a str>,
    topics: Topics,
) -> Vec<String> {
    match keyword {
        "date" => return vec!["%Y-%m-%d".into()],
        "date-time" => return vec![DATE_TIME.into()],
        "time" => return vec!["%H:%M:%S%:z".into()],
        _ => {}
    }
    let mut formats = written_formats(description);
    if formats.is_empty() && (topics.has(Topic::Date) || topics.has(Topic::Time)) {
        let fits = |example: &str| {
            EXAMPLE_FORMATS.into_iter().find(|format| jiff::fmt::strtime::parse(format, example).is_ok())
        };
        formats.extend(examples.filter_map(fits).take(1).map(String::from));
    }
    if formats.is_empty() && description.iter().any(|token| token.is_any(&["8601", "3339"])) {
        formats = vec![DATE_TIME.into(), "%Y-%m-%d".into()];
    }
    formats
}

/// The formats that a description spells with placeholders, such as `DD/MM/YYYY HH:MM`.
fn written_formats(description: &Tokens) -> Vec<String> {
    let is_placeholder = |at: usize| {
        let text = &description.at(at).folded;
        let is_doubled = || ["yy", "mm", "dd", "hh", "ss"].iter().any(|pair| text.contains(pair));
        text.bytes().all(|letter| b"ymdhstz".contains(&letter)) && is_doubled()
    };
    let mut formats = Vec::new();
    let mut start = 0;
    while start < description.len() {
        let continues = |&at: &usize| {
            is_placeholder(at) || description.at(at).is_any(&["-", "/", ":", "."]) && is_placeholder(at + 1)
        };
        let length = if is_placeholder(start) { (start..).take_while(continues).count() } else { 0 };
        if length < 2 {
            start += 1;
            continue;
        }
        let written = description.text(Extent::new(start, start + length)).to_uppercase().replace("HH:MM", "HH:NN");
        if written.contains("HH") || written.contains("YY") && written.contains("MM") {
            let mut format = PLACEHOLDERS.iter().fold(written, |format, (from, to)| format.replace(from, to));
            if description.at(start + length).reads("am") {
                format = format.replace("%H", "%I") + " %p";
            }
            formats.push(format);
        }
        start += length;
    }
    formats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_read_from_placeholders_or_an_example() {
        let mut topics = Topics::default();
        topics.add(Topic::Date);
        for (description, example, expected) in [
            ("as dd/mm/yyyy.", "", &["%d/%m/%Y"][..]),
            ("YYYY-MM-DDTHH:MM:SSZ", "", &["%Y-%m-%dT%H:%M:%SZ"]),
            ("'YYYY-MM-DD HH:mm' or 'HH:MM AM/PM'", "", &["%Y-%m-%d %H:%M", "%I:%M %p"]),
            ("a day", "25/12/2031", &["%d/%m/%Y"]),
            ("rain in mm", "", &[]),
        ] {
            let spelling = Spelling::new("when", "", &Tokens::split(description), &[example.into()], topics);
            assert_eq!(spelling.formats, expected, "{description}");
        }
    }
}
