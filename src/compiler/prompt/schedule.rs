//! The days and the times of day that a text names, as far as they hold whatever today is.

use jiff::civil::{Date, Weekday, date};
use jiff::tz::TimeZone;

use super::dates::moments;
use super::{Kind, Span, Tokens};

/// They share no month, day or weekday, so what a text says on both does not depend on either.
const TODAYS: [Date; 2] = [date(2001, 1, 1), date(2002, 2, 5)];

#[derive(Debug, Default)]
pub struct Schedule {
    days: Vec<Day>,
    /// Minutes on a clock of twelve hours, since "at eight" may be either.
    times: Vec<i16>,
}

/// "Friday" has only a weekday, and "tomorrow" has nothing.
#[derive(Debug)]
struct Day {
    month: Option<i8>,
    day: Option<i8>,
    weekday: Option<Weekday>,
}

impl Schedule {
    pub fn of(text: &str) -> Self {
        let tokens = Tokens::of_prompt(text);
        let read =
            |today: Date| today.to_zoned_datetime(TimeZone::UTC).map(|now| moments(&tokens, &now)).unwrap_or_default();
        let [early, late] = TODAYS.map(read);
        let mut schedule = Self::default();
        for (span, twin) in early.iter().zip(&late) {
            let Some((one, other)) = Span::moment(span).zip(twin.moment()) else { continue };
            if span.kind == Kind::Date || span.kind == Kind::DateTime {
                schedule.days.push(Day {
                    month: common(one.date.month(), other.date.month()),
                    day: common(one.date.day(), other.date.day()),
                    weekday: common(one.date.weekday(), other.date.weekday()),
                });
            }
            // A time in another zone cannot be compared.
            let time = one.time.filter(|time| one.offset.is_none() && other.time == Some(*time));
            schedule.times.extend(time.map(|time| i16::from(time.hour() % 12) * 60 + i16::from(time.minute())));
        }
        schedule
    }

    pub fn is_empty(&self) -> bool {
        self.days.is_empty() && self.times.is_empty()
    }

    /// Whether both name days and none is the same, or both name times and none is.
    pub fn contradicts(&self, other: &Self) -> bool {
        let is_same_day = |one: &Day, two: &Day| {
            may_equal(one.month, two.month) && may_equal(one.day, two.day) && may_equal(one.weekday, two.weekday)
        };
        are_apart(&self.days, &other.days, is_same_day) || are_apart(&self.times, &other.times, PartialEq::eq)
    }
}

fn common<T: PartialEq>(one: T, other: T) -> Option<T> {
    (one == other).then_some(one)
}

fn may_equal<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}

fn are_apart<T>(some: &[T], others: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    !some.is_empty() && !others.is_empty() && !some.iter().any(|one| others.iter().any(|other| is_same(one, other)))
}
