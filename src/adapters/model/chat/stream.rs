//! A stream of chunks. Nothing marks the end of a call, so calls are gathered until the stream's own end.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;
use sse_stream::Sse;

use super::{CALL_FIELDS, after, calls, ended, is_older, read_call, with_calls};
use crate::adapters::model::fault::{Fault, error_body};
use crate::adapters::model::history::{Answer, arguments};
use crate::adapters::model::object::Object;
use crate::adapters::model::ruling::Ruling;
use crate::adapters::model::{Flow, Stream, emit};
use crate::adapters::problem::Problem;
use crate::config::Provider;

const DONE: &str = "[DONE]";

/// OpenAI's limit on `n`. The fields around the choices are copied for each.
const MAX_CHOICES: usize = 128;

#[derive(Default)]
pub struct ChatStream {
    choices: BTreeMap<usize, Choice>,
    /// The fields around the choices, for chunks of our own.
    envelope: Option<Object<'static>>,
    /// The chunks that end a choice, and those of the usage.
    ending: Vec<Object<'static>>,
    is_done: bool,
}

#[derive(Default)]
struct Choice {
    text: String,
    fragments: Vec<Fragments>,
    /// Places in `fragments`: of the last call with each index, and of each call that has an id.
    by_index: HashMap<Option<usize>, usize>,
    by_id: HashMap<(Option<usize>, String), usize>,
    calls: Vec<Object<'static>>,
    has_ended: bool,
}

/// One call, as far as it has come.
#[derive(Default)]
struct Fragments {
    has_id: bool,
    fields: Object<'static>,
    name: String,
    arguments: String,
}

impl Stream for ChatStream {
    fn take(&mut self, event: Sse, out: &mut Vec<u8>) -> Result<Flow, Fault> {
        let data = event.data.unwrap_or_default();
        self.is_done = data.trim() == DONE;
        if self.is_done {
            return Ok(Flow::Complete);
        }
        let chunk = Object::parse(data.as_bytes())?;
        if chunk.has("error") {
            emit(event.event.as_deref(), &chunk.without(&["choices"]).json()?, out);
            return Ok(Flow::Failed);
        }
        let (mut choices, mut has_calls, mut has_news, mut ends) = (chunk.objects("choices")?, false, false, false);
        for choice in &mut choices {
            let state = self.choices.entry(choice.index("index").unwrap_or_default()).or_default();
            let delta: Object = choice.read("delta")?;
            let (fragments, has_ended) = (calls(&delta)?, !choice.text("finish_reason").is_empty());
            fragments.iter().for_each(|fragment| state.gather(fragment));
            state.text += &delta.text("content");
            (state.has_ended, ends) = (state.has_ended || has_ended, ends || has_ended);
            // Some servers repeat the whole message beside the delta.
            let is_touched = !fragments.is_empty() || !calls(&choice.object("message"))?.is_empty();
            let rest = delta.clone().without(&CALL_FIELDS).owned();
            has_news |= !rest.is_empty();
            if is_touched {
                has_calls = true;
                *choice = choice.clone().without(&["message"]).with("delta", &rest)?;
            }
        }
        if choices.len().max(self.choices.len()) > MAX_CHOICES {
            return Err(Fault::Upstream(format!("sent more than {MAX_CHOICES} choices")));
        }
        if self.envelope.is_none() && !choices.is_empty() {
            self.envelope = Some(chunk.clone().without(&["choices", "usage"]).owned());
        }
        if ends || choices.is_empty() && !self.ending.is_empty() {
            // Text that comes with the end goes ahead of it, since a notice must follow the text.
            for choice in choices.iter_mut().filter(|choice| !choice.object("delta").text("content").is_empty()) {
                let ahead = choice.clone().with("finish_reason", &())?;
                emit(None, &chunk.clone().without(&["usage"]).with("choices", &[ahead])?.json()?, out);
                *choice = choice.clone().without(&["logprobs"]).with("delta", &json!({}))?;
            }
            self.ending.push(chunk.clone().with("choices", &choices)?.owned());
        } else if !has_calls {
            emit(event.event.as_deref(), &data, out);
        } else if has_news || chunk.has("usage") {
            emit(event.event.as_deref(), &chunk.clone().with("choices", &choices)?.json()?, out);
        }
        Ok(Flow::Open)
    }

    fn answers(&mut self) -> Option<Vec<Answer>> {
        let has_ended = !self.choices.is_empty() && self.choices.values().all(|choice| choice.has_ended);
        let answer = |choice: &mut Choice| {
            choice.calls = choice.fragments.drain(..).map(Fragments::join).collect::<Result<_, _>>().ok()?;
            let calls = choice.calls.iter().map(read_call).collect();
            Some(Answer { text: choice.text.clone(), calls, ..Answer::default() })
        };
        (self.is_done || has_ended).then(|| self.choices.values_mut().map(answer).collect())?
    }

    fn finish(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<(), Fault> {
        let envelope = self.envelope.take().unwrap_or_default();
        for ((index, choice), ruling) in self.choices.iter_mut().zip(rulings) {
            let notice =
                ruling.notice.as_ref().map(|notice| Object::default().with("content", &after(&choice.text, notice)));
            let calls = with_calls(Object::default(), &ruling.released(std::mem::take(&mut choice.calls)), true)?;
            for delta in notice.transpose()?.into_iter().chain([calls]).filter(|delta| !delta.is_empty()) {
                let choice =
                    Object::default().with("index", index)?.with("delta", &delta)?.with("finish_reason", &())?;
                emit(None, &envelope.clone().with("choices", &[choice])?.json()?, out);
            }
        }
        let rulings = BTreeMap::from_iter(self.choices.keys().zip(rulings));
        for chunk in &self.ending {
            let end = |choice: Object| match rulings.get(&choice.index("index").unwrap_or_default()) {
                Some(ruling) => Ok(ended(choice, ruling)?.owned()),
                None => Ok(choice.owned()),
            };
            let choices = chunk.objects("choices")?.into_iter().map(end).collect::<Result<Vec<_>, Fault>>()?;
            emit(None, &chunk.clone().with("choices", &choices)?.json()?, out);
        }
        emit(None, DONE, out);
        Ok(())
    }

    fn fail(&mut self, problem: &Problem, out: &mut Vec<u8>) {
        emit(None, &error_body(Provider::OpenAi, problem).to_string(), out);
    }
}

impl Choice {
    /// Some servers leave `index` out, or give every call the same one. There a new id begins a new call.
    fn gather(&mut self, fragment: &Object) {
        let (index, id) = (fragment.index("index"), fragment.text("id"));
        let is_same = |place: &&usize| id.is_empty() || self.fragments.get(**place).is_some_and(|call| !call.has_id);
        let known = self.by_index.get(&index).filter(is_same).or_else(|| self.by_id.get(&(index, id.clone())));
        let place = known.copied().unwrap_or_else(|| {
            self.by_index.insert(index, self.fragments.len());
            self.fragments.push(Fragments::default());
            self.fragments.len() - 1
        });
        let Some(call) = self.fragments.get_mut(place) else { return };
        let (function, custom) = (fragment.object("function"), fragment.object("custom"));
        for part in [fragment, &function, &custom] {
            call.name.extend(Some(part.text("name")).filter(|name| *name != call.name));
            call.arguments.extend([arguments(part, "arguments"), part.text("input")]);
        }
        if !call.fields.has("id") && !id.is_empty() {
            call.has_id = true;
            self.by_id.insert((index, id), place);
        }
        call.fields.fill_from(fragment);
    }
}

impl Fragments {
    /// What is judged is this very object, and it goes out whole.
    fn join(self) -> serde_json::Result<Object<'static>> {
        let (holder, field) = if self.fields.has("function") { ("function", "arguments") } else { ("custom", "input") };
        if is_older(&self.fields) {
            return self.fields.with("name", &self.name)?.with("arguments", &self.arguments);
        }
        let whole = self.fields.object(holder).with("name", &self.name)?.with(field, &self.arguments)?.owned();
        self.fields.with(holder, &whole)
    }
}
