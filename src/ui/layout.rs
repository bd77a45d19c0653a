//! The frame around every page.

use axum::response::Html;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use super::text::visible;
use super::visitor::Visitor;
use crate::config::Role;

/// The live route of a page on which only the count changes.
pub const COUNT_ONLY: &str = "/ui/live/count";

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Section {
    Inbox,
    History,
    Activity,
    Playground,
}

/// Each section's address, and whether it is for admins only.
const SECTIONS: [(Section, &str, bool); 4] = [
    (Section::Inbox, "/ui", false),
    (Section::History, "/ui/history", false),
    (Section::Activity, "/ui/activity", true),
    (Section::Playground, "/ui/playground", true),
];

pub struct Page<'a> {
    pub title: &'a str,
    pub section: Section,
    /// The route that the script polls.
    pub live: &'a str,
    pub content: Markup,
}

impl Page<'_> {
    pub fn render(self, visitor: &Visitor) -> Html<String> {
        let title = match count(visitor) {
            Some(count) => format!("({count}) {}", self.title),
            None => self.title.to_owned(),
        };
        let body = html! {
            body data-live=(self.live) data-now=(Timestamp::now().as_millisecond()) {
                a.skip href="#content" { "Skip to the content" }
                (top_bar(visitor, self.section))
                main #content {
                    @if visitor.is_monitoring {
                        p.notice.warning {
                            strong { "Monitor mode. " }
                            "Every call is allowed and nobody is asked. What would have been decided is recorded."
                        }
                    }
                    (self.content)
                }
                p #offline .notice.danger role="alert" hidden { "This page is not updating. Trying again…" }
            }
        };
        document(&title, &body)
    }
}

/// A page of one small card, which needs no session.
pub fn dialog(title: &str, content: &Markup) -> Html<String> {
    document(title, &html! { body { main.dialog { (brand()) div.card { (content) } } } })
}

/// The answer of a live route: the count, and the page's own changing parts.
pub fn live(visitor: &Visitor, regions: &Markup) -> Html<String> {
    Html(html! { (badge(visitor)) (regions) }.into_string())
}

pub async fn live_count(visitor: Visitor) -> Html<String> {
    live(&visitor, &Markup::default())
}

/// A path with the fields that are not empty as its query.
pub fn address<'a>(path: &str, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

pub fn empty_state(title: &str, advice: &str) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

/// Links to the views of one page, each as its label, its address and whether it is the one shown.
pub fn tabs<'a>(label: &str, views: impl IntoIterator<Item = (&'a str, String, bool)>) -> Markup {
    html! {
        nav.tabs aria-label=(label) {
            @for (name, address, is_shown) in views {
                a href=(address) aria-current=[is_shown.then_some("page")] { (name) }
            }
        }
    }
}

fn document(title: &str, body: &Markup) -> Html<String> {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · intentgate" }
                link rel="icon" href="/ui/assets/icon.svg";
                link rel="stylesheet" href="/ui/assets/ui.css";
                script type="module" src="/ui/assets/ui.js" {}
            }
            (body)
        }
    };
    Html(document.into_string())
}

fn top_bar(visitor: &Visitor, current: Section) -> Markup {
    let caller = &visitor.caller;
    html! {
        header.top {
            (brand())
            nav aria-label="Sections" {
                @for (section, address, is_for_admins) in SECTIONS {
                    @if !is_for_admins || caller.role == Role::Admin {
                        a href=(address) aria-current=[(section == current).then_some("page")] {
                            (<&str>::from(section))
                            @if section == Section::Inbox { (badge(visitor)) }
                        }
                    }
                }
            }
            form.account method="post" action="/ui/sign-out" {
                span { strong { (visible(&caller.name)) } " · " (visible(&caller.tenant)) }
                button { "Sign out" }
            }
        }
    }
}

fn brand() -> Markup {
    html! { a.brand href="/ui" { img src="/ui/assets/icon.svg" alt="" width="24" height="24"; "intentgate" } }
}

fn badge(visitor: &Visitor) -> Markup {
    html! { span #count .badge { (count(visitor).unwrap_or_default()) } }
}

fn count(visitor: &Visitor) -> Option<String> {
    let (listed, more) = (visitor.inbox.approvals.len(), if visitor.inbox.next.is_some() { "+" } else { "" });
    (listed > 0).then(|| format!("{listed}{more}"))
}
