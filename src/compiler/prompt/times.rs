//! Times of day.

use jiff::civil::Time;
use jiff::tz::Offset;

use super::numbers::whole_number;
use super::{Form, Tokens};

const NOON: i32 = 12;

/// The end of the time that starts at `at`, the time, and its offset if it has one.
pub fn time_at(tokens: &Tokens, at: usize) -> Option<(usize, Time, Option<Offset>)> {
    let word = |at: usize| tokens.at(at).folded.as_ref();
    match (word(at), word(at + 1), word(at + 2)) {
        ("noon" | "midday", ..) => return Some((at + 1, clock(NOON, 0, 0)?, None)),
        ("midnight", ..) => return Some((at + 1, clock(0, 0, 0)?, None)),
        ("half", "-", half @ ("day" | "night")) => {
            return Some((at + 3, clock(NOON * i32::from(half == "day"), 0, 0)?, None));
        }
        _ => {}
    }
    let (hour_at, mut minutes) = match (word(at), word(at + 1)) {
        ("half", "past") => (at + 2, 30),
        ("quarter", "past") => (at + 2, 15),
        ("quarter", "to") => (at + 2, -15),
        _ => (at, 0),
    };
    let mut hour = whole_number(tokens.at(hour_at)).filter(|hour| (0..24).contains(hour))?;
    let (mut end, mut seconds, mut is_time) = (hour_at + 1, 0, hour_at > at);
    let is_portuguese_hour = word(end) == "h" || word(end) == "hours" && tokens.before(at, 1).reads("at");
    if let Some(stated) = two_digits_after(tokens, end, &[":", "h"]) {
        (end, minutes, is_time) = (end + 2, stated, true);
        if let Some(stated) = two_digits_after(tokens, end, &[":"]) {
            (end, seconds) = (end + 2, stated);
        }
    } else if word(end) == "o'clock" || tokens.is_portuguese && is_portuguese_hour {
        (end, is_time) = (end + 1, true);
    }
    let range_end = (matches!(word(end), "to" | "-") && tokens.at(end + 1).form == Form::Numeral).then_some(end + 2);
    if let Some((after, is_late)) = half_of_day(tokens, end) {
        (end, is_time) = (after, true);
        hour = if hour > NOON { hour } else { hour % NOON + NOON * i32::from(is_late) };
    } else if let Some((_, is_late)) = range_end.and_then(|after| half_of_day(tokens, after)) {
        // In "2 to 4pm" the first hour shares the second one's half of the day; in "11 to 1pm" it cannot.
        let is_same_half = whole_number(tokens.at(end + 1)).is_some_and(|last| hour % NOON < last % NOON);
        (hour, is_time) = (hour % NOON + NOON * i32::from(is_late == is_same_half), true);
    }
    let total = (hour * 60 + minutes).rem_euclid(24 * 60);
    let time = clock(total / 60, total % 60, seconds).filter(|_| is_time)?;
    let offset = offset(tokens, end);
    Some((offset.map_or(end, |(after, _)| after), time, offset.map(|(_, offset)| offset)))
}

fn clock(hour: i32, minute: i32, second: i32) -> Option<Time> {
    Time::new(hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?, 0).ok()
}

/// The number below 60 that is glued to one of `marks` at `at`.
fn two_digits_after(tokens: &Tokens, at: usize, marks: &[&str]) -> Option<i32> {
    let (mark, digits) = (tokens.at(at), tokens.at(at + 1));
    let is_glued = mark.glued && mark.is_any(marks) && digits.glued && digits.text.len() == 2;
    is_glued.then(|| digits.text.parse().ok())?.filter(|&number| number < 60)
}

/// The end of `pm` or `in the evening`, and whether it means after noon.
fn half_of_day(tokens: &Tokens, at: usize) -> Option<(usize, bool)> {
    let word = |offset: usize| tokens.at(at + offset).folded.as_ref();
    let part = |name| matches!(name, "morning" | "afternoon" | "evening" | "night").then_some(name != "morning");
    match (word(0), word(1), word(2)) {
        (half @ ("am" | "pm"), ..) => Some((at + 1, half == "pm")),
        (half @ ("a" | "p"), ".", "m") => Some((at + 3, half == "p")),
        ("in", "the", name) => Some((at + 3, part(name)?)),
        ("at" | "of" | "this", name, _) => Some((at + 2, part(name)?)),
        _ => None,
    }
}

fn offset(tokens: &Tokens, at: usize) -> Option<(usize, Offset)> {
    let token = tokens.at(at);
    if token.is_any(&["z", "utc", "gmt"]) && !tokens.at(at + 1).is_any(&["+", "-"]) {
        return Some((at + 1, Offset::UTC));
    }
    // Only a full timestamp has an offset; elsewhere `10:00-11:00` is a range.
    let has_seconds = tokens.before(at, 2).reads(":") && tokens.before(at, 4).reads(":");
    let (hours, minutes) = (two_digits_after(tokens, at, &["+", "-"])?, two_digits_after(tokens, at + 2, &[":"])?);
    let seconds = (hours * 60 + minutes) * if token.reads("-") { -60 } else { 60 };
    Some((at + 4, Offset::from_seconds(seconds).ok().filter(|_| has_seconds)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_on_the_24_hour_clock() {
        for (prompt, expected) in [
            ("at 7pm", Some("19:00:00")),
            ("at 12:05 a.m.", Some("00:05:00")),
            ("at 18:30:15", Some("18:30:15")),
            ("at half past six in the evening", Some("18:30:00")),
            ("at noon", Some("12:00:00")),
            ("from 2 to 4pm", Some("14:00:00")),
            ("from 11-1pm", Some("11:00:00")),
            ("às 15h30 de hoje", Some("15:30:00")),
            ("às três da tarde", Some("15:00:00")),
            ("at 7 stores", None),
            ("at 25:00", None),
        ] {
            let time = time_at(&Tokens::of_prompt(prompt), 1).map(|(_, time, _)| time.to_string());
            assert_eq!(time.as_deref(), expected, "{prompt}");
        }
    }
}
