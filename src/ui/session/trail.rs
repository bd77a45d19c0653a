//! Joins each stopped value to the call whose output it came from, in both directions.

use std::collections::BTreeSet;

use maud::{Markup, html};

use crate::events::Judged;
use crate::gateway::Scene;

/// Of the links in one sentence.
const MAX_LINKS: usize = 20;

/// Scenes are known by their positions on the page.
pub struct Trail<'a> {
    scenes: &'a [Scene],
    /// For each scene, how many calls there are up to it.
    calls: Vec<usize>,
    /// For each scene, the later calls that were stopped with a value from its output.
    led_to: Vec<BTreeSet<usize>>,
}

impl<'a> Trail<'a> {
    pub fn new(scenes: &'a [Scene]) -> Self {
        let count = |calls: &mut usize, scene: &Scene| {
            *calls += usize::from(Judged::of(&scene.event).is_some());
            Some(*calls)
        };
        let mut led_to = vec![BTreeSet::new(); scenes.len()];
        for (position, scene) in scenes.iter().enumerate() {
            let values = scene.grounds.iter().flat_map(|grounds| &grounds.untrusted);
            for source in values.filter_map(|value| value.source.as_deref()) {
                for earlier in bearers(scenes, source, position) {
                    led_to.get_mut(earlier).map(|stopped| stopped.insert(position));
                }
            }
        }
        Self { scenes, calls: scenes.iter().scan(0, count).collect(), led_to }
    }

    pub fn number(&self, position: usize) -> usize {
        self.calls.get(position).copied().unwrap_or_default()
    }

    /// Evidence names a call by its tool and first argument, which several calls may share.
    pub fn back_to(&self, source: &str, position: usize) -> Markup {
        let earlier = Vec::from_iter(bearers(self.scenes, source, position));
        html! {
            @if !earlier.is_empty() { " · ↑ " @if earlier.len() > 1 { "one of " } (self.links(&earlier)) }
        }
    }

    pub fn onward(&self, position: usize) -> Markup {
        let stopped = Vec::from_iter(self.led_to.get(position).into_iter().flatten().copied());
        html! { @if !stopped.is_empty() { p.led-to.danger { "↓ An untrusted value of " (self.links(&stopped)) " traces back to this." } } }
    }

    pub fn stops(&self) -> Markup {
        let is_stopped = |scene: &Scene| Judged::of(&scene.event).is_some_and(|judged| judged != Judged::Allow);
        let stopped = self.scenes.iter().enumerate().filter(|(_, scene)| is_stopped(scene));
        let stopped = Vec::from_iter(stopped.map(|(position, _)| position));
        html! { @if !stopped.is_empty() { p.hint { "A rule objected to " (self.links(&stopped)) "." } } }
    }

    fn links(&self, positions: &[usize]) -> Markup {
        html! {
            @for (index, &position) in positions.iter().take(MAX_LINKS).enumerate() {
                @if let Some(scene) = self.scenes.get(position) {
                    @if index > 0 { ", " }
                    a href={ "#" (anchor(scene).unwrap_or_default()) } {
                        @match &scene.turn {
                            Some(turn) => { "turn " (turn.number) },
                            None => { "call " (self.number(position)) },
                        }
                    }
                }
            }
            @if positions.len() > MAX_LINKS { " and " (positions.len() - MAX_LINKS) " more" }
        }
    }
}

/// The id that links to a call or a turn lead to.
pub fn anchor(scene: &Scene) -> Option<&str> {
    match Judged::of(&scene.event) {
        Some(_) => scene.event.text("audit_id"),
        None => scene.event.text("plan_id").filter(|_| scene.event.kind.is_turn()),
    }
}

/// The scenes before this one that have an output of that name.
fn bearers(scenes: &[Scene], source: &str, position: usize) -> impl Iterator<Item = usize> {
    let bears = move |scene: &Scene| scene.outputs.iter().any(|output| output.label == source);
    scenes.iter().take(position).enumerate().filter(move |(_, scene)| bears(scene)).map(|(earlier, _)| earlier)
}
