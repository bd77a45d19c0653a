//! What an admin has chosen to see. It is all in the address, so a view can be shared.

use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};
use serde::Deserialize;

use crate::events::{EventType, Filter, Judged, Search, Terms};
use crate::gateway::{Error, Stop};
use crate::ui::labels::Label;
use crate::ui::layout::{address, tabs};
use crate::ui::time;

const PERIODS: [(&str, Period); 4] =
    [("Last hour", Period::Hour), ("Last day", Period::Day), ("Last week", Period::Week), ("All", Period::All)];

/// An empty text filters nothing out.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    period: Option<Period>,
    since: String,
    until: String,
    r#type: String,
    decision: String,
    session_id: String,
    plan_id: String,
    key: String,
    user: String,
    rule: String,
    action: String,
    search: String,
    /// The `seq` that an older page ends before.
    pub before: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Period {
    Hour,
    Day,
    Week,
    All,
}

impl Filters {
    pub fn filter(&self) -> Result<Filter, Error> {
        let [session_id, plan_id, key, user, rule, action, text] = self.terms().map(|(_, _, term)| term.trim());
        let unknown_decision = |_| Error::Invalid("decision: choose one from the list".into());
        let types = EventType::select(if self.r#type.is_empty() { "*" } else { &self.r#type });
        Ok(Filter {
            types: types.map_err(|cause| Error::Invalid(format!("type: {cause}")))?,
            decision: (!self.decision.is_empty())
                .then(|| self.decision.parse())
                .transpose()
                .map_err(unknown_decision)?,
            search: Search::new(Terms { session_id, plan_id, key, user, rule, action, text })
                .map_err(Error::Invalid)?,
            since: bound("since", &self.since)?,
            until: bound("until", &self.until)?,
            before: self.before,
            ..Filter::all(usize::MAX)
        })
    }

    /// The length of a period that ends now.
    pub fn last(&self) -> Option<SignedDuration> {
        Some(SignedDuration::from_hours(match self.shown_period()? {
            Period::Hour => 1,
            Period::Day => 24,
            Period::Week => 7 * 24,
            Period::All => return None,
        }))
    }

    /// Whether anything but the time leaves events out.
    pub fn are_narrow(&self) -> bool {
        !self.r#type.is_empty() || !self.decision.is_empty() || self.has_terms()
    }

    pub fn period_tabs(&self) -> Markup {
        let of = |period| Self { period: Some(period), since: String::new(), until: String::new(), ..self.clone() };
        let tab = |(name, period)| (name, of(period).page(None), Some(period) == self.shown_period());
        tabs("Period", PERIODS.map(tab))
    }

    /// The address of the events behind a count.
    pub fn narrowed(&self, judged: Judged, rule: Option<&Stop>, tool: Option<&Stop>) -> String {
        Self {
            period: self.shown_period(),
            decision: <&str>::from(judged).into(),
            rule: rule.map_or(&self.rule, |stop| &stop.rule).clone(),
            action: tool.map_or(&self.action, |stop| &stop.action).clone(),
            ..self.clone()
        }
        .page(None)
    }

    pub fn of_session(id: &str) -> Self {
        Self { session_id: id.to_owned(), ..Self::default() }
    }

    pub fn page(&self, before: Option<u64>) -> String {
        let before = before.map(|seq| seq.to_string()).unwrap_or_default();
        let fields = [
            ("period", self.period.map_or("", Into::into)),
            ("since", &self.since),
            ("until", &self.until),
            ("type", &self.r#type),
            ("decision", &self.decision),
            ("before", &before),
        ];
        address("/ui/activity", fields.into_iter().chain(self.terms().map(|(name, _, term)| (name, term))))
    }

    pub fn form(&self) -> Markup {
        let [fields @ .., (_, _, search)] = self.terms();
        // Rows give these as their decisions, so the other list offers them in those words.
        let is_offered = |kind: &&EventType| !Judged::TYPES.contains(kind) || kind.name() == self.r#type;
        let has_more = self.shown_period().is_none() || fields.iter().any(|(_, _, term)| !term.is_empty());
        html! {
            form.card #filters action="/ui/activity" role="search" {
                @if let Some(period) = self.period { input type="hidden" name="period" value=(<&str>::from(period)); }
                div.filters {
                    div.wide {
                        label for="search" { "Search" }
                        input #search type="search" name="search" value=(search) maxlength="256"
                            placeholder="Any text or id in an event";
                    }
                    div {
                        label for="outcome" { "Decision" }
                        select #outcome name="decision" {
                            option value="" { "Any" }
                            @for judged in Judged::ALL {
                                @let name = <&str>::from(judged);
                                option value=(name) selected[name == self.decision] { (Label::of_judged(judged).text) }
                            }
                        }
                    }
                    div {
                        label for="type" { "Other events" }
                        select #type name="type" {
                            option value="" { "Any" }
                            @for kind in EventType::ALL.iter().filter(is_offered) {
                                option selected[kind.name() == self.r#type] { (kind.name()) }
                            }
                        }
                    }
                }
                details open[has_more] {
                    summary { "More filters" }
                    div.filters {
                        @for (name, label, term) in fields {
                            div { label for=(name) { (label) } input id=(name) name=(name) value=(term) maxlength="256"; }
                        }
                        (time::input("since", "From", time::read(&self.since)))
                        (time::input("until", "Until", time::read(&self.until)))
                    }
                }
                div.submit {
                    button { "Filter" }
                    @if has_more || self.are_narrow() { a href="/ui/activity" { "Clear the filters" } }
                }
            }
        }
    }

    /// `None` between times of the reader's own. Whoever looks for something and names no period looks everywhere.
    fn shown_period(&self) -> Option<Period> {
        let usual = if self.has_terms() { Period::All } else { Period::Hour };
        (self.since.is_empty() && self.until.is_empty()).then_some(self.period.unwrap_or(usual))
    }

    fn has_terms(&self) -> bool {
        self.terms().iter().any(|(_, _, term)| !term.trim().is_empty())
    }

    /// Each with its name and its label.
    fn terms(&self) -> [(&'static str, &'static str, &str); 7] {
        [
            ("session_id", "Session", &self.session_id),
            ("plan_id", "Plan", &self.plan_id),
            ("key", "Key", &self.key),
            ("user", "End user", &self.user),
            ("rule", "Rule", &self.rule),
            ("action", "Action", &self.action),
            ("search", "Search", &self.search),
        ]
    }
}

fn bound(name: &str, text: &str) -> Result<Option<Timestamp>, Error> {
    let unreadable = || Error::Invalid(format!("{name}: expected a time like 2026-03-02T09:00:00Z"));
    (!text.is_empty()).then(|| time::read(text).ok_or_else(unreadable)).transpose()
}
