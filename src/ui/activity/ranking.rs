//! The rules that stop calls most, each with the setting that would change it, and the tools that they stop.

use maud::{Markup, html};

use super::Filters;
use super::advice::advice;
use crate::gateway::{Counts, Group, Stop};
use crate::ui::labels::Label;
use crate::ui::layout::empty_state;
use crate::ui::text::visible;

/// The rest of a list opens on a click.
const TOP: usize = 8;

/// Agents choose tools' names, so there may be any number. The config bounds the rules.
const MAX_TOOLS: usize = 100;
const MAX_PARTS: usize = 5;

pub fn rankings(counts: &Counts, filters: &Filters) -> Markup {
    let (rules, mut tools) = (counts.by_rule(), counts.by_tool());
    let left_out = tools.split_off(tools.len().min(MAX_TOOLS)).len();
    let rule_row = |group: &Group| {
        let link = |stop: &Stop| filters.narrowed(stop.judged, Some(stop), Some(stop));
        html! {
            (head(group, &rules, &visible(&group.first.rule), &filters.narrowed(group.first.judged, Some(group.first), None)))
            (parts(group, |stop| html! { a href=(link(stop)) { (tool(stop)) } }))
            p.hint.advice { (advice(group.first)) }
        }
    };
    let tool_row = |group: &Group| {
        let link = |stop: &Stop| filters.narrowed(stop.judged, Some(stop), Some(stop));
        html! {
            (head(group, &tools, &tool(group.first), &filters.narrowed(group.first.judged, None, Some(group.first))))
            (parts(group, |stop| html! { a href=(link(stop)) { (visible(&stop.rule)) } }))
        }
    };
    html! {
        @if rules.is_empty() {
            section.card.whole {
                (empty_state("No rule has fired", "Rules that deny a call or ask for a human are ranked here."))
            }
        } @else {
            section #rules .card data-pauses { h2 { "Rules that fire most" } (list(&rules, rule_row)) }
            section #tools .card data-pauses {
                h2 { "Tools that they stop most" }
                (list(&tools, tool_row))
                @if left_out > 0 { p.hint { (left_out) " more are left out. Filter by a rule to see them." } }
            }
        }
    }
}

fn list(groups: &[Group], row: impl Fn(&Group) -> Markup) -> Markup {
    let (top, rest) = groups.split_at(groups.len().min(TOP));
    html! {
        ol.rules { @for group in top { li { (row(group)) } } }
        @if !rest.is_empty() {
            details { summary.hint { (rest.len()) " more" } ol.rules { @for group in rest { li { (row(group)) } } } }
        }
    }
}

fn head(group: &Group, all: &[Group], name: &Markup, address: &str) -> Markup {
    let (label, most) = (Label::of_judged(group.first.judged), all.first().map_or(1, |top| top.count));
    html! {
        a.mono href=(address) { (name) }
        (label.pill())
        strong { (group.count) }
        svg.monitored[group.first.judged.is_monitored()].(label.tone) viewBox={ "0 0 " (most) " 1" }
            preserveAspectRatio="none" aria-hidden="true" { rect width=(group.count) height="1" {} }
    }
}

fn parts(group: &Group, name: impl Fn(&Stop) -> Markup) -> Markup {
    html! {
        p.hint {
            @for (index, (stop, count)) in group.stops.iter().take(MAX_PARTS).enumerate() {
                @if index > 0 { ", " }
                (name(stop)) " ×" (count)
            }
            @if group.stops.len() > MAX_PARTS { " and " (group.stops.len() - MAX_PARTS) " more" }
        }
    }
}

fn tool(stop: &Stop) -> Markup {
    html! { @if stop.action.is_empty() { em { "other tools" } } @else { (visible(&stop.action)) } }
}
