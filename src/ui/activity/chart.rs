//! Decisions over time, as stacked bars.

use jiff::Timestamp;
use maud::{Markup, html};

use crate::gateway::{Activity, Outcome, Tally};
use crate::ui::labels::Label;
use crate::ui::text::counted;
use crate::ui::time::{moment, utc};

/// In units of the chart: each interval is one wide, and each decision one high.
const BAR_WIDTH: f32 = 0.8;

/// `is_monitored` when some of the refusals were only recorded.
pub fn chart(activity: &Activity, is_monitored: bool) -> Markup {
    let timeline = activity.timeline();
    let peak = timeline.iter().map(|(_, tally)| tally.total()).max().unwrap_or(0);
    let top = peak.max(1);
    html! {
        dl.totals {
            @for (outcome, count) in layers(activity.totals()).into_iter().rev() {
                @let label = Label::of_outcome(outcome, is_monitored);
                div class=(label.tone) { dt { (label.text) } dd { (count) } }
            }
        }
        figure.chart data-pauses {
            p.hint { @if peak == 0 { "No calls in this period" } @else { "Highest bar: " (counted(peak, "call")) } }
            svg viewBox={ "0 0 " (timeline.len()) " " (top) } preserveAspectRatio="none" role="img"
                aria-label="Decisions over time" {
                @for (position, &(start, tally)) in timeline.iter().enumerate() {
                    @if tally.total() > 0 { (bar(position, start, tally, top)) }
                }
            }
            figcaption.hint { (moment(activity.since)) span { "now" } }
        }
    }
}

/// From the axis up. The rare outcomes stand on it, where their heights can be compared.
fn layers(tally: Tally) -> [(Outcome, usize); 3] {
    [(Outcome::Deny, tally.denied), (Outcome::ApprovalRequired, tally.asked), (Outcome::Allow, tally.allowed)]
}

fn bar(position: usize, start: Timestamp, tally: Tally, top: usize) -> Markup {
    let stacked = layers(tally).into_iter().scan(top, |y, (outcome, count)| {
        *y -= count;
        Some((Label::of_outcome(outcome, false).tone, *y, count))
    });
    html! {
        g {
            title {
                (utc(start)) ": " (tally.allowed) " allowed, " (tally.asked) " for a human, " (tally.denied) " denied"
            }
            @for (tone, y, count) in stacked {
                rect class=(tone) x=(position) y=(y) width=(BAR_WIDTH) height=(count) {}
            }
        }
    }
}
