//! Times. They are rendered in UTC; the script puts them in the reader's zone and counts down.

use jiff::Timestamp;
use maud::{Markup, html};

pub fn moment(at: Timestamp) -> Markup {
    html! { time datetime=(at) data-moment { (utc(at)) } }
}

pub fn time_left(deadline: Timestamp) -> Markup {
    let seconds = Timestamp::now().duration_until(deadline).as_secs().max(0);
    html! { time.countdown datetime=(deadline) { (format!("{}:{:02} left", seconds / 60, seconds % 60)) } }
}

/// The script shows it in the reader's zone, and sends it with that zone's offset.
pub fn input(name: &str, label: &str, at: Option<Timestamp>) -> Markup {
    html! {
        div {
            label for=(name) { (label) " " span.hint data-zone { "UTC" } }
            input id=(name) name=(name) type="datetime-local" step="1" value=[at.map(|at| at.strftime("%FT%T"))];
        }
    }
}

/// A time with no offset is in UTC.
pub fn read(text: &str) -> Option<Timestamp> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

pub fn utc(at: Timestamp) -> String {
    at.strftime("%b %-d, %H:%M:%S UTC").to_string()
}
