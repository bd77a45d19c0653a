//! Knows a model's words again when they open another conversation in the user's role: a subagent's task, or a summary.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::history::Answer;
use super::place::{Print, Trail};
use crate::gateway::{Caller, Error, Gateway};
use crate::store::Record;

/// A task has at least this many words, and a line must have this many characters to be known by its end.
const TASK_WORDS: usize = 4;
const LINE_END_CHARS: usize = 60;

/// A harness adds lines of its own, and may drop some of the model's.
const KEPT_LINES: usize = 2;
const SOUGHT_LINES: usize = 6;

#[derive(Default, Serialize, Deserialize)]
struct Written {
    plan_id: String,
}

impl Record for Written {
    const KIND: &str = "written";
}

pub enum Author {
    User,
    /// An argument of a call that was allowed under this plan.
    Delegator(String),
    Model,
}

/// `answer` holds only the calls that go out.
pub async fn remember(
    gateway: &Gateway,
    caller: &Caller,
    answer: &Answer,
    plan_id: &str,
    trail: &Trail,
) -> Result<(), Error> {
    // An agent that hands the user's own words on has written nothing.
    let tasks =
        answer.calls.iter().filter_map(|call| task(call.payload.as_ref().ok()?)).filter(|task| !trail.has_said(task));
    let lines = if answer.calls.is_empty() {
        line_ends(answer.text.lines().filter(|line| !trail.has_said(line)), KEPT_LINES)
    } else {
        Vec::new()
    };
    for name in Vec::from_iter(tasks.map(task_name).chain(lines)) {
        gateway.update_note(caller, &name, |written: &mut Written| plan_id.clone_into(&mut written.plan_id)).await?;
    }
    Ok(())
}

pub async fn author(gateway: &Gateway, caller: &Caller, text: &str) -> Result<Author, Error> {
    if let Some(Written { plan_id }) = gateway.note(caller, &task_name(text)).await? {
        return Ok(Author::Delegator(plan_id));
    }
    for name in line_ends(text.lines(), SOUGHT_LINES) {
        if gateway.note::<Written>(caller, &name).await?.is_some() {
            return Ok(Author::Model);
        }
    }
    Ok(Author::User)
}

/// A call's longest text.
fn task(payload: &Value) -> Option<&str> {
    let texts =
        payload.as_object().into_iter().flat_map(|fields| fields.values()).chain([payload]).filter_map(Value::as_str);
    texts.max_by_key(|text| text.len()).filter(|text| text.split_whitespace().nth(TASK_WORDS - 1).is_some())
}

fn task_name(text: &str) -> String {
    Print::of_text(text).name("task")
}

/// Of the longest lines. A harness may put a heading before the first.
fn line_ends<'t>(lines: impl Iterator<Item = &'t str>, count: usize) -> Vec<String> {
    let mut lines = Vec::from_iter(lines.map(str::trim).filter(|line| line.len() >= LINE_END_CHARS));
    lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
    let end = |line: &str| {
        Some(Print::of_text(line.get(line.char_indices().nth_back(LINE_END_CHARS - 1)?.0..)?).name("line"))
    };
    lines.into_iter().filter_map(end).take(count).collect()
}
