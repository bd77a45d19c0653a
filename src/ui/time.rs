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

pub fn utc(at: Timestamp) -> String {
    at.strftime("%b %-d, %H:%M:%S UTC").to_string()
}
