//! One event of a session: a turn, a call, or something that happened to a call.

use maud::{Markup, html};

use super::trail::{Trail, anchor};
use crate::events::Judged;
use crate::gateway::{Returned, Scene};
use crate::session::SourceKind;
use crate::ui::labels::{Label, Tone};
use crate::ui::text::visible;
use crate::ui::time::moment;
use crate::ui::{activity, approval, arguments};

pub fn row(scene: &Scene, position: usize, trail: &Trail, is_live: bool) -> Markup {
    let (class, content) = match Judged::of(&scene.event) {
        Some(judged) => ("call", call(scene, judged, position, trail, is_live)),
        None if scene.event.kind.is_turn() => ("turn", turn(scene)),
        None => ("aside", aside(scene)),
    };
    html! {
        li class=(class) id=[anchor(scene)] {
            span.hint { (moment(scene.event.timestamp)) }
            div { (content) (trail.onward(position)) }
        }
    }
}

fn turn(scene: &Scene) -> Markup {
    html! {
        p {
            strong { "The user's turn" @if let Some(turn) = &scene.turn { " " (turn.number) } }
            @if scene.event.text("prompt").is_some() { " " (Label::new(Tone::Danger, "Blocked").pill()) }
        }
        @match (&scene.turn, scene.event.text("prompt")) {
            (Some(turn), _) if turn.prompt.is_empty() => p.muted { "The gateway heard no words of the user's." },
            (Some(turn), _) => blockquote.value { (visible(&turn.prompt)) },
            (None, Some(outline)) => blockquote.value { (visible(outline)) },
            (None, None) => p.muted { "Its words are no longer kept." },
        }
        @for text in &scene.outputs { p.hint { "Also read: " (source(text)) } }
    }
}

fn call(scene: &Scene, judged: Judged, position: usize, trail: &Trail, is_live: bool) -> Markup {
    let text = |field| scene.event.text(field);
    let reason = scene.grounds.as_ref().map(|grounds| grounds.reason.as_str()).or(text("reason"));
    let untrusted = scene.grounds.as_ref().map_or(&[][..], |grounds| &grounds.untrusted);
    html! {
        p.what {
            span.muted { "Call " (trail.number(position)) }
            strong.mono { (visible(text("action").unwrap_or_default())) }
            (Label::of_judged(judged).pill())
            code { (visible(text("rule").unwrap_or_default())) }
        }
        @match (&scene.approval, text("payload_summary")) {
            (Some(approval), _) => p.outline.mono { (arguments::summary(&approval.payload)) },
            (None, Some(outline)) => p.outline.mono { (visible(outline)) },
            (None, None) => p.hint { "It carries private data, so its event has no outline of it." },
        }
        @if let Some(reason) = reason { p { (visible(reason)) } }
        @if !untrusted.is_empty() {
            ul.origins {
                @for value in untrusted {
                    @let back = value.source.as_ref().map(|source| trail.back_to(source, position));
                    (approval::origin(value, &back.unwrap_or_default()))
                }
            }
        }
        @if let Some(request) = &scene.approval {
            p.hint { (Label::of_approval(request).pill()) " " a href=(approval::address(&request.id)) { "Open the request" } }
        }
        @for output in &scene.outputs { p.hint { "Output: " (source(output)) } }
        @if is_live && scene.outputs.is_empty() && (judged == Judged::Allow || judged.is_monitored()) {
            p.hint { "No output is on record." }
        }
    }
}

fn aside(scene: &Scene) -> Markup {
    let text = |field| scene.event.text(field);
    html! {
        p.what {
            (activity::label(&scene.event).pill())
            @if let Some(action) = text("action") { span.mono { (visible(action)) } }
            @if let Some(name) = text("decided_by") { span.muted { "decided by " (visible(name)) } }
            @if let Some(words) = text("comment").or(text("passage")) { q.muted { (visible(words)) } }
        }
    }
}

fn source(output: &Returned) -> Markup {
    let kind = match output.kind {
        SourceKind::Records => "records of the user's systems, whose text anyone may have written",
        SourceKind::Receipt => "the tool's own receipt",
        SourceKind::WebResults => "search results, written by strangers",
        SourceKind::File => "a file's text, which anyone may have written",
        SourceKind::Page => "a web page, written by strangers",
        SourceKind::Distrusted => "not trusted: a command's, an error, flagged, or let through only by monitor mode",
    };
    html! { code { (visible(&output.label)) } " · " (kind) }
}
