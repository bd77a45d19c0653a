//! What an admin has chosen to see. It is all in the address, so a view can be shared.

use jiff::SignedDuration;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::events::{Event, EventType};
use crate::gateway::{Judged, Outcome};
use crate::ui::labels::Label;
use crate::ui::layout::tabs;

const PERIODS: [(&str, Period); 3] =
    [("Last hour", Period::Hour), ("Last day", Period::Day), ("Last week", Period::Week)];

const OUTCOMES: [Outcome; 3] = [Outcome::Allow, Outcome::ApprovalRequired, Outcome::Deny];

/// An empty text filters nothing out.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    pub period: Period,
    r#type: String,
    decision: String,
    search: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Period {
    #[default]
    Hour,
    Day,
    Week,
}

impl Period {
    pub fn length(self) -> SignedDuration {
        SignedDuration::from_hours(match self {
            Self::Hour => 1,
            Self::Day => 24,
            Self::Week => 7 * 24,
        })
    }
}

impl Filters {
    /// The events that pass, newest first.
    pub fn apply<'a>(&self, events: &'a [Event]) -> Vec<&'a Event> {
        let search = self.search.trim().to_lowercase();
        let mentions = |value: &Value| match value {
            Value::String(text) => text.to_lowercase().contains(&search),
            other => other.to_string().to_lowercase().contains(&search),
        };
        let has_decision = |judged: Judged| <&str>::from(judged.outcome) == self.decision;
        (events.iter().rev())
            .filter(|event| self.r#type.is_empty() || event.kind.name() == self.r#type)
            .filter(|event| self.decision.is_empty() || Judged::of(event).is_some_and(has_decision))
            .filter(|event| search.is_empty() || event.data.values().any(mentions))
            .collect()
    }

    pub fn period_tabs(&self) -> Markup {
        let address = |period| Self { period, ..self.clone() }.address();
        tabs("Period", PERIODS.map(|(name, period)| (name, address(period), period == self.period)))
    }

    /// The address of this period's events that mention `text`.
    pub fn searching(&self, text: &str) -> String {
        Self { period: self.period, search: text.to_owned(), ..Self::default() }.address()
    }

    pub fn form(&self) -> Markup {
        html! {
            form.filters action="/ui/activity" {
                input type="hidden" name="period" value=(<&str>::from(self.period));
                div {
                    label for="type" { "Type" }
                    select #type name="type" {
                        option value="" { "Any" }
                        @for kind in EventType::ALL { option selected[kind.name() == self.r#type] { (kind.name()) } }
                    }
                }
                div {
                    label for="outcome" { "Decision" }
                    select #outcome name="decision" {
                        option value="" { "Any" }
                        @for outcome in OUTCOMES {
                            @let name = <&str>::from(outcome);
                            @let label = Label::of_outcome(outcome, false);
                            option value=(name) selected[name == self.decision] { (label.text) }
                        }
                    }
                }
                div {
                    label for="search" { "Search" }
                    input #search type="search" name="search" value=(self.search) placeholder="Action, key, rule or id";
                }
                button { "Filter" }
            }
        }
    }

    fn address(&self) -> String {
        let fields: [(&str, &str); 4] = [
            ("period", self.period.into()),
            ("type", &self.r#type),
            ("decision", &self.decision),
            ("search", &self.search),
        ];
        let chosen = fields.into_iter().filter(|(_, value)| !value.is_empty());
        format!("/ui/activity?{}", Serializer::new(String::new()).extend_pairs(chosen).finish())
    }
}
