//! Decisions in all, and over time as stacked bars.

use jiff::Timestamp;
use maud::{Markup, html};

use super::Filters;
use crate::events::Judged;
use crate::gateway::{Activity, Tally};
use crate::ui::labels::Label;
use crate::ui::text::counted;
use crate::ui::time::{moment, utc};

/// In units of the chart: each interval is one wide, and each decision one high.
const BAR_WIDTH: f32 = 0.8;

/// What monitor mode let through is shown only where there is any.
pub fn totals(tally: &Tally, filters: &Filters) -> Markup {
    html! {
        dl.totals {
            @for judged in Judged::ALL.into_iter().filter(|judged| !judged.is_monitored() || tally.of(*judged) > 0) {
                @let label = Label::of_judged(judged);
                div.monitored[judged.is_monitored()].(label.tone) {
                    dt { a href=(filters.narrowed(judged, None, None)) { (label.text) } }
                    dd { (tally.of(judged)) }
                }
            }
        }
    }
}

pub fn chart(activity: &Activity) -> Markup {
    let timeline = &activity.timeline;
    let peak = timeline.iter().map(|(_, tally)| tally.total()).max().unwrap_or(0);
    let top = peak.max(1);
    html! {
        figure.chart data-pauses {
            p.hint { @if peak == 0 { "No calls in this period" } @else { "Highest bar: " (counted(peak, "call")) } }
            svg viewBox={ "0 0 " (timeline.len()) " " (top) } preserveAspectRatio="none" role="img"
                aria-label="Decisions over time" {
                @for (position, (start, tally)) in timeline.iter().enumerate() {
                    @if tally.total() > 0 { (bar(position, *start, tally, top)) }
                }
            }
            figcaption.hint {
                @if let Some((start, _)) = timeline.first() { (moment(*start)) }
                @if activity.is_open { span { "now" } } @else { (moment(activity.until)) }
            }
        }
    }
}

fn bar(position: usize, start: Timestamp, tally: &Tally, top: usize) -> Markup {
    let present = || Judged::ALL.into_iter().map(|judged| (judged, tally.of(judged))).filter(|(_, count)| *count > 0);
    // From the axis up. The rare outcomes stand on it, where their heights can be compared.
    let stacked = present().rev().scan(top, |y, (judged, count)| {
        *y -= count;
        Some((judged, *y, count))
    });
    html! {
        g {
            title data-starts=(start) {
                (utc(start))
                @for (judged, count) in present() { "\n" (Label::of_judged(judged).text) ": " (count) }
            }
            @for (judged, y, count) in stacked {
                rect.monitored[judged.is_monitored()].(Label::of_judged(judged).tone)
                    x=(position) y=(y) width=(BAR_WIDTH) height=(count) {}
            }
        }
    }
}
