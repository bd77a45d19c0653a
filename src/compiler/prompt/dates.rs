//! Dates and times of day, absolute or counted from `now`.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::Offset;
use jiff::{Span as Period, ZonedDateTime};

use super::numbers::{ordinal, whole_number};
use super::{Extent, Form, Kind, Meaning, Span, Token, Tokens};
use crate::compiler::lexicon::Class;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];
/// 29 February comes round within this many years.
const LEAP_YEARS: i16 = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// For a time alone: the nearest date that the prompt names, or today.
    pub date: Date,
    pub time: Option<Time>,
    /// The offset that the prompt gives, if it gives one.
    pub offset: Option<Offset>,
    /// The words leave no doubt about the date, as `tomorrow` does and `Friday` does not.
    pub is_definite: bool,
}

pub fn moments(tokens: &Tokens, now: &ZonedDateTime) -> Vec<Span> {
    let is_month_near = |at: usize| {
        (at.saturating_sub(4)..at + 5)
            .any(|near| month(tokens.at(near)).is_some() && !tokens.at(near).text.starts_with("may"))
    };
    let stated_year = |at: usize| {
        year(tokens.at(at))
            .filter(|_| is_month_near(at) || tokens.at(at + 1).reads("-") && tokens.at(at + 3).reads("-"))
    };
    let calendar = Calendar {
        tokens,
        today: now.date(),
        year: (0..tokens.len()).find_map(stated_year),
        looks_back: tokens.iter().any(|token| token.is(Class::Past)),
    };
    let mut spans: Vec<Span> = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let read = || calendar.date(at).or_else(|| calendar.month(at)).or_else(|| calendar.time(at));
        let found = tokens.at(at).is_alphanumeric().then(read).flatten();
        at = found.as_ref().map_or(at + 1, |span| span.extent.end);
        spans.extend(found);
    }
    date_the_times(tokens, &mut spans);
    let joined: Vec<Span> = spans.array_windows().filter_map(|[first, second]| join(tokens, first, second)).collect();
    spans.extend(joined);
    spans
}

/// A time belongs to the date that directly follows it, or else to the last one before it.
fn date_the_times(tokens: &Tokens, spans: &mut [Span]) {
    let date = |span: &Span| span.moment().filter(|_| span.kind == Kind::Date).map(|moment| moment.date);
    let mut latest = spans.iter().find_map(date);
    let mut rest = spans;
    while let [span, later @ ..] = rest {
        latest = date(span).or(latest);
        let is_joined = |next: &&Span| join(tokens, span, next).is_some() && !tokens.at(span.extent.end).reads(",");
        let own = later.first().filter(is_joined).and_then(date).or(latest);
        if let (Kind::Time, Meaning::Moment(moment), Some(own)) = (span.kind, &mut span.meaning, own) {
            moment.date = own;
        }
        rest = later;
    }
}

/// A date and a time that stand together, in either order.
fn join(tokens: &Tokens, first: &Span, second: &Span) -> Option<Span> {
    let (date, time) = match (first.kind, second.kind) {
        (Kind::Date, Kind::Time) => (first.moment()?, second.moment()?),
        (Kind::Time, Kind::Date) => (second.moment()?, first.moment()?),
        _ => return None,
    };
    let between = tokens.within(Extent::new(first.extent.end, second.extent.start));
    let is_joined =
        between.len() <= 2 && between.iter().all(|token| token.is_any(&["at", "on", "t", ",", "of", "the"]));
    let moment = Moment { time: time.time, offset: time.offset, ..*date };
    is_joined
        .then(|| Span::new(Kind::DateTime, Extent::new(first.extent.start, second.extent.end), Meaning::Moment(moment)))
}

struct Calendar<'a> {
    tokens: &'a Tokens<'a>,
    today: Date,
    /// The first year that the prompt states beside a month.
    year: Option<i16>,
    looks_back: bool,
}

/// Where a date ends, the date, and whether it is definite.
type Found = (usize, Date, bool);

impl Calendar<'_> {
    fn date(&self, at: usize) -> Option<Span> {
        let written = |at| self.numeric(at).or_else(|| self.spelt(at));
        let after_weekday = |(end, ..): Found| {
            (end..end + 3)
                .take_while(|&next| next == end || self.tokens.before(next, 1).is_any(&[",", "the"]))
                .find_map(written)
        };
        let weekday = self.weekday(at);
        let found = written(at).or_else(|| weekday.and_then(after_weekday)).or(weekday);
        let (end, date, is_definite) = found.or_else(|| self.relative(at)).or_else(|| self.day_of_month(at))?;
        let moment = Moment { date, time: None, offset: None, is_definite };
        Some(Span::new(Kind::Date, Extent::new(at, end), Meaning::Moment(moment)))
    }

    /// `2031-03-09`, `3/9/2031`, and in Portuguese `9/3/2031` and `9/3`.
    fn numeric(&self, at: usize) -> Option<Found> {
        let tokens = self.tokens;
        if tokens.at(at).form != Form::Numeral || tokens.at(at).glued && tokens.before(at, 2).form == Form::Numeral {
            return None;
        }
        let continues = |&end: &usize| {
            let token = tokens.at(end);
            let is_mark =
                token.is_any(&["-", "/", "."]) && tokens.at(end + 1).form == Form::Numeral && tokens.at(end + 1).glued;
            token.glued && (token.form == Form::Numeral || is_mark)
        };
        let end = at + 1 + (at + 1..at + 7).take_while(continues).count();
        let text = tokens.text(Extent::new(at, end));
        let parts: Vec<&str> = text.split(['-', '/', '.']).collect();
        let month_and_day = |first: &str, second: &str| {
            let (first, second) = (first.parse::<i8>().ok()?, second.parse::<i8>().ok()?);
            let is_day_first = tokens.is_portuguese || text.contains('.') || first > 12;
            Some(if is_day_first { (second, first) } else { (first, second) })
        };
        let date = match *parts.as_slice() {
            [year, month, day] if year.len() == 4 => {
                Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
            }
            [first, second, year] if year.len() == 4 || (year.len() == 2 && text.contains('/')) => {
                let (month, day) = month_and_day(first, second)?;
                Date::new(year.parse::<i16>().ok()? + if year.len() == 2 { 2000 } else { 0 }, month, day)
            }
            [first, second] if text.contains('/') && tokens.before(at, 1).is_any(&["on", "day", "in", "until"]) => {
                let (month, day) = month_and_day(first, second)?;
                return Some((end, self.with_likely_year(month, day)?, false));
            }
            _ => return None,
        };
        Some((end, date.ok()?, true))
    }

    /// `March 9th, 2031` and `9 of March`.
    fn spelt(&self, at: usize) -> Option<Found> {
        let tokens = self.tokens;
        let skip = |at: usize, words: &[&str]| at + usize::from(tokens.at(at).is_any(words));
        let (end, month, day) = match month(tokens.at(at)) {
            Some(month) => self.day(skip(at + 1, &[".", "the"])).map(|(end, day)| (end, month, day))?,
            None => {
                let (end, day) = self.day(at)?;
                let name = skip(end, &["of", "-"]);
                (name + 1, month(tokens.at(name))?, day)
            }
        };
        let year_at = skip(end, &[",", "of", "-", "in"]);
        match year(tokens.at(year_at)) {
            Some(year) => Some((year_at + 1, Date::new(year, month, day).ok()?, true)),
            None if tokens.at(year_at).is_any(&["this", "next", "last"]) && tokens.at(year_at + 1).reads("year") => {
                let shift = i16::from(tokens.at(year_at).reads("next")) - i16::from(tokens.at(year_at).reads("last"));
                Some((year_at + 2, Date::new(self.today.year() + shift, month, day).ok()?, true))
            }
            None => Some((end, self.with_likely_year(month, day)?, false)),
        }
    }

    /// The end of a day of the month, and its number.
    fn day(&self, at: usize) -> Option<(usize, i8)> {
        let (token, next) = (self.tokens.at(at), self.tokens.at(at + 1));
        let in_digits =
            (token.form == Form::Numeral || self.tokens.is_portuguese).then(|| whole_number(token)).flatten();
        let day = i8::try_from(in_digits.or_else(|| ordinal(token))?).ok().filter(|day| (1..=31).contains(day))?;
        Some((at + 1 + usize::from(next.glued && next.is_any(&["st", "nd", "rd", "th", "º"])), day))
    }

    fn with_likely_year(&self, month: i8, day: i8) -> Option<Date> {
        let in_year = |year| Date::new(year, month, day).ok();
        let step = if self.looks_back { -1 } else { 1 };
        let mut dates = (0..=LEAP_YEARS).filter_map(|years| in_year(self.today.year() + step * years));
        let nearest = || dates.find(|&date| if self.looks_back { date <= self.today } else { date >= self.today });
        self.year.and_then(in_year).or_else(nearest)
    }

    /// `Friday` and `next Friday` are the first one after today.
    fn weekday(&self, at: usize) -> Option<Found> {
        let tokens = self.tokens;
        let name = at + usize::from(tokens.at(at).is_any(&["next", "this", "last", "coming"]));
        let &(_, weekday) = WEEKDAYS.iter().find(|(text, _)| tokens.at(name).reads(text))?;
        let mut end = name + 1 + 2 * usize::from(tokens.at(name + 2).reads("feira"));
        let is_past_after = tokens.is_portuguese && tokens.at(end).reads("last");
        end += usize::from(is_past_after);
        let date = match tokens.at(at).folded.as_ref() {
            "this" if self.today.weekday() == weekday => self.today,
            first => self.today.nth_weekday(if first == "last" || is_past_after { -1 } else { 1 }, weekday).ok()?,
        };
        Some((end, date, false))
    }

    fn relative(&self, at: usize) -> Option<Found> {
        let word = |offset: usize| self.tokens.at(at + offset).folded.as_ref();
        let days = |count: i32| Period::new().try_days(count).ok();
        let period = |offset: usize| {
            let token = self.tokens.at(at + offset);
            let count = whole_number(token).or(token.is_any(&["a", "an"]).then_some(1))?;
            match word(offset + 1) {
                "day" | "days" => days(count),
                "week" | "weeks" => Period::new().try_weeks(count).ok(),
                "month" | "months" => Period::new().try_months(count).ok(),
                _ => None,
            }
        };
        let (length, period) = match (word(0), word(1), word(2), word(3)) {
            ("today" | "tonight", ..) => (1, days(0)),
            ("tomorrow", ..) => (1, days(1)),
            ("yesterday", ..) => (1, days(-1)),
            ("anteontem", ..) => (1, days(-2)),
            ("day", "after", "tomorrow", _) | ("then", "of", "tomorrow", _) => (3, days(2)),
            ("day", "before", "yesterday", _) => (3, days(-2)),
            ("in", ..) => (3, period(1)),
            ("within", "the", ..) => (4, period(2)),
            (_, _, "ago", _) => (3, period(0).map(Period::negate)),
            (_, _, "from", "now" | "today") => (4, period(0)),
            _ => return None,
        };
        Some((at + length, self.today.checked_add(period?).ok()?, true))
    }

    /// `the 9th`, `the 9th of next month`, and `dia 9`.
    fn day_of_month(&self, at: usize) -> Option<Found> {
        let tokens = self.tokens;
        let (end, day) = self.day(at)?;
        let is_day = tokens.before(at, 1).reads(if tokens.is_portuguese { "day" } else { "the" });
        if !is_day || !tokens.is_portuguese && (end == at + 1 || tokens.at(end).is_content_word()) {
            return None;
        }
        let names_month = tokens.at(end).reads("of") && tokens.at(end + 2).reads("month");
        let stated = (1..=8).find_map(|back| month(tokens.before(at, back)));
        let is_next = if names_month { tokens.at(end + 1).reads("next") } else { day < self.today.day() };
        let month = if is_next { self.today.last_of_month().tomorrow().ok()? } else { self.today };
        let date = match stated {
            Some(month) if !names_month => self.with_likely_year(month, day)?,
            _ => Date::new(month.year(), month.month(), day).ok()?,
        };
        Some((if names_month { end + 3 } else { end }, date, false))
    }

    /// `March 2031`.
    fn month(&self, at: usize) -> Option<Span> {
        let month = month(self.tokens.at(at))?;
        let year_at = at + 1 + usize::from(self.tokens.at(at + 1).is_any(&["of", ","]));
        let date = Date::new(year(self.tokens.at(year_at))?, month, 1).ok()?;
        let moment = Moment { date, time: None, offset: None, is_definite: false };
        Some(Span::new(Kind::Month, Extent::new(at, year_at + 1), Meaning::Moment(moment)))
    }

    fn time(&self, at: usize) -> Option<Span> {
        let (end, time, offset) = super::times::time_at(self.tokens, at)?;
        let moment = Moment { date: self.today, time: Some(time), offset, is_definite: false };
        Some(Span::new(Kind::Time, Extent::new(at, end), Meaning::Moment(moment)))
    }
}

fn month(token: &Token) -> Option<i8> {
    let name = token.folded.as_ref();
    if !(3..="september".len()).contains(&name.len()) || !name.starts_with(['j', 'f', 'm', 'a', 's', 'o', 'n', 'd']) {
        return None;
    }
    let is_short = name.len() == 3 || name == "sept";
    MONTHS
        .iter()
        .zip(1..)
        .find(|(month, _)| **month == name || is_short && month.starts_with(name))
        .map(|(_, number)| number)
}

fn year(token: &Token) -> Option<i16> {
    token.text.parse().ok().filter(|year| (1000..2200).contains(year))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::tests::now;

    #[test]
    fn dates_are_counted_from_a_monday_in_march_2026() {
        for (prompt, dates) in [
            ("from 2031-03-09 to 4/5/2031 or 25/12/31", "2031-03-09 2031-04-05 2031-12-25"),
            ("on Friday, Sept. 4th, 2026 until the 9th", "2026-09-04 2026-09-09"),
            ("on the 1st of February or Feb 29", "2027-02-01 2028-02-29"),
            ("what was it on June 3", "2025-06-03"),
            (
                "tomorrow, the day after tomorrow, in two weeks, 3 days ago",
                "2026-03-03 2026-03-04 2026-03-16 2026-02-27",
            ),
            ("next Monday, this Monday, last Friday", "2026-03-09 2026-03-02 2026-02-27"),
            ("on 2031-02-30 or version 1.2.3", ""),
            ("marque 4/5/2031, depois de amanhã e 7 de maio de 2027", "2031-05-04 2026-03-04 2027-05-07"),
            ("na próxima sexta-feira, daqui a três dias ou dia 20", "2026-03-06 2026-03-05 2026-03-20"),
        ] {
            let spans = moments(&Tokens::of_prompt(prompt), &now());
            let found: Vec<String> = spans.iter().map(|span| span.moment().unwrap().date.to_string()).collect();
            assert_eq!(found.join(" "), dates, "{prompt}");
        }
    }

    #[test]
    fn a_time_takes_the_nearest_date() {
        let spans = moments(&Tokens::of_prompt("tomorrow from 2pm to 3pm, and 9am on Friday"), &now());
        let days = spans.iter().filter(|span| span.kind == Kind::Time).map(|span| span.moment().unwrap().date.day());
        assert_eq!(days.collect::<Vec<_>>(), [3, 3, 6]);
    }
}
