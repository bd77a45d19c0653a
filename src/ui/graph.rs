//! A plan drawn as a graph: a column for each stage, and an arrow for each dependency.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};
use serde_json::Value;

use super::arguments::brief;
use super::labels::{Label, Tone};
use super::text::{counted, visible};
use crate::plan::{Node, NodeStatus, Plan, Reference};

const BOX_WIDTH: usize = 216;
const BOX_HEIGHT: usize = 76;
const COLUMN_GAP: usize = 52;
const ROW_GAP: usize = 12;
const HEADING_HEIGHT: usize = 26;

/// The call that a human is asked about.
pub struct Subject<'a> {
    /// `None` for a call that is no node of the plan.
    pub node_id: Option<&'a str>,
    pub action: &'a str,
    pub payload: &'a Value,
}

/// A box's top left corner.
#[derive(Clone, Copy)]
struct Place {
    x: usize,
    y: usize,
}

/// `progress` is by node id, and empty for a plan that is not running.
pub fn graph(plan: &Plan, progress: &BTreeMap<String, NodeStatus>, subject: Option<&Subject>) -> Markup {
    let stages = &plan.execution_stages;
    let mut places = HashMap::new();
    for (column, stage) in stages.iter().enumerate() {
        places.extend(stage.iter().enumerate().map(|(row, id)| (id.as_str(), Place::at(column, row))));
    }
    let placed = || plan.nodes.iter().filter_map(|node| Some((node, *places.get(node.node_id.as_str())?)));
    let outsider = subject.filter(|subject| subject.node_id.is_none());
    let columns = stages.len() + usize::from(outsider.is_some());
    let end = Place::at(columns, stages.iter().map(Vec::len).max().unwrap_or(1));
    html! {
        div.graph tabindex="0" role="group" aria-label="The plan, by stages" {
            svg width=(end.x.saturating_sub(COLUMN_GAP)) height=(end.y - ROW_GAP) {
                @for column in 0..stages.len() { (heading(column, &format!("Stage {}", column + 1))) }
                @for (node, to) in placed() {
                    @for from in node.dependencies.iter().filter_map(|id| places.get(id.as_str())) {
                        (arrow(*from, to))
                    }
                }
                @for (node, place) in placed() {
                    @let is_subject = subject.is_some_and(|subject| subject.node_id == Some(&node.node_id));
                    (place.holding(&node_box(node, progress.get(&node.node_id).copied(), is_subject)))
                }
                @if let Some(subject) = outsider {
                    (heading(stages.len(), "Not in the plan"))
                    (Place::at(stages.len(), 0).holding(&outsider_box(subject)))
                }
            }
        }
    }
}

/// Such as `3 calls in 2 stages`.
pub fn size(plan: &Plan) -> String {
    format!("{} in {}", counted(plan.nodes.len(), "call"), counted(plan.execution_stages.len(), "stage"))
}

/// Parameters with each reference to another node's output put in words.
pub fn readable(parameters: &Value) -> Value {
    match (Reference::of(parameters), parameters) {
        (Some(Reference { node_id, path: "" }), _) => format!("‹output of {node_id}›").into(),
        (Some(Reference { node_id, path }), _) => format!("‹{} of {node_id}›", path.trim_start_matches('/')).into(),
        (None, Value::Array(items)) => items.iter().map(readable).collect(),
        (None, Value::Object(fields)) => fields.iter().map(|(name, value)| (name, readable(value))).collect(),
        (None, plain) => plain.clone(),
    }
}

impl Place {
    fn at(column: usize, row: usize) -> Self {
        Self { x: column * (BOX_WIDTH + COLUMN_GAP), y: HEADING_HEIGHT + row * (BOX_HEIGHT + ROW_GAP) }
    }

    fn holding(self, content: &Markup) -> Markup {
        html! { foreignObject x=(self.x) y=(self.y) width=(BOX_WIDTH) height=(BOX_HEIGHT) { (content) } }
    }
}

fn heading(column: usize, text: &str) -> Markup {
    html! { text x=(Place::at(column, 0).x) y=(HEADING_HEIGHT / 2) { (text) } }
}

/// A long arrow runs in the gap under its first row, so that it never seems to start at a box that it passes.
fn arrow(from: Place, to: Place) -> Markup {
    let (start_x, start_y, end_y) = (from.x + BOX_WIDTH, from.y + BOX_HEIGHT / 2, to.y + BOX_HEIGHT / 2);
    let bend =
        |x: usize, y: usize, to_y: usize| format!("C{0} {y} {0} {to_y} {1} {to_y}", x + COLUMN_GAP / 2, x + COLUMN_GAP);
    let (last_gap_x, lane_y) = (to.x.saturating_sub(COLUMN_GAP), from.y + BOX_HEIGHT + ROW_GAP / 2);
    let route = match last_gap_x == start_x {
        true => bend(start_x, start_y, end_y),
        false => format!("{}H{last_gap_x}{}", bend(start_x, start_y, lane_y), bend(last_gap_x, lane_y, end_y)),
    };
    html! { path d=(format!("M{start_x} {start_y}{route}m-6 -4l6 4l-6 4")) {} }
}

fn node_box(node: &Node, status: Option<NodeStatus>, is_subject: bool) -> Markup {
    let label = if is_subject { Some(Label::new(Tone::Warning, "This call")) } else { status.map(progress_label) };
    html! {
        div.node.subject[is_subject] {
            strong.mono { (visible(&node.tool_name)) }
            span.mono { (brief(&readable(&node.parameters))) }
            div { span.muted { (visible(&node.node_id)) } @if let Some(label) = label { (label.pill()) } }
            @if !node.dependencies.is_empty() {
                span.unseen { "After " (visible(&node.dependencies.join(", "))) }
            }
        }
    }
}

fn outsider_box(subject: &Subject) -> Markup {
    html! {
        div.node.subject.outsider {
            strong.mono { (visible(subject.action)) }
            span.mono { (brief(subject.payload)) }
            div { span {} (Label::new(Tone::Warning, "This call").pill()) }
        }
    }
}

fn progress_label(status: NodeStatus) -> Label {
    match status {
        NodeStatus::Compiled => Label::new(Tone::Neutral, "Not started"),
        NodeStatus::Pending => Label::new(Tone::Warning, "Waiting"),
        NodeStatus::Executing => Label::new(Tone::Neutral, "Running"),
        NodeStatus::Completed => Label::new(Tone::Good, "Done"),
        NodeStatus::Failed => Label::new(Tone::Danger, "Failed"),
        NodeStatus::Blocked => Label::new(Tone::Danger, "Blocked"),
    }
}
