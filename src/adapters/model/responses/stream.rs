//! A stream of items, whose last event repeats them all. From the first call on they are kept back.

use std::collections::{HashMap, VecDeque};

use serde_json::json;
use sse_stream::Sse;

use super::items::{call_id, is_call, notice_item, notice_part};
use super::read_items;
use crate::adapters::model::fault::{Fault, error_body};
use crate::adapters::model::history::{Answer, arguments};
use crate::adapters::model::object::Object;
use crate::adapters::model::ruling::Ruling;
use crate::adapters::model::{Flow, Stream, emit};
use crate::adapters::problem::Problem;
use crate::config::Provider;

const ADDED: &str = "response.output_item.added";
const DONE: &str = "response.output_item.done";

/// How the events that carry a call's arguments start, and the field that holds those whole.
const FUNCTION_ARGUMENTS: (&str, &str) = ("response.function_call_arguments", "arguments");
const CUSTOM_INPUT: (&str, &str) = ("response.custom_tool_call_input", "input");

#[derive(Default)]
pub struct ResponseStream {
    /// The finished items that have gone out, and how many have begun.
    sent: Vec<Object<'static>>,
    begun: usize,
    held: Vec<Held>,
    /// The place in `held` of the last item with each name.
    places: HashMap<Name, usize>,
    /// The response as it was first announced.
    outline: Object<'static>,
    ending: Option<Object<'static>>,
    /// That of the next event.
    sequence_number: usize,
}

/// How an event can say which item it is about.
#[derive(PartialEq, Eq, Hash)]
enum Name {
    Index(usize),
    Item(String),
    Call(String),
}

#[derive(Default)]
struct Held {
    index: Option<usize>,
    /// As whole as it has come so far.
    item: Object<'static>,
    is_call: bool,
    is_done: bool,
    events: Vec<Object<'static>>,
}

impl Stream for ResponseStream {
    fn take(&mut self, event: Sse, out: &mut Vec<u8>) -> Result<Flow, Fault> {
        let data = event.data.unwrap_or_default();
        if data.trim() == "[DONE]" {
            return Ok(Flow::Complete);
        }
        let fields = Object::parse(data.as_bytes())?;
        let (kind, item, response): (_, Object, Object) =
            (fields.text("type"), fields.read("item")?, fields.read("response")?);
        if ["response.completed", "response.incomplete"].contains(&&*kind) {
            self.ending = Some(fields.owned());
            return Ok(Flow::Complete);
        }
        let is_failure = ["response.failed", "error"].contains(&&*kind) || fields.has("error");
        if self.outline.is_empty() {
            self.outline = response.clone().without(&["tools", "instructions", "output"]).owned();
        }
        if !is_failure && self.hold(&kind, &fields, &item) {
            return Ok(Flow::Open);
        }
        self.begun += usize::from(kind == ADDED);
        self.sent.extend((kind == DONE).then(|| item.owned()));
        let listed = response.objects("output")?;
        if listed.iter().any(is_call) || is_call(&item) || !self.held.is_empty() {
            let harmless = Vec::from_iter(listed.iter().filter(|item| !is_call(item)));
            let response = fields.has("response").then(|| response.clone().with("output", &harmless)).transpose()?;
            let rest = if is_call(&item) { fields.clone().without(&["item"]) } else { fields.clone() };
            self.send(response.iter().try_fold(rest, |rest, response| rest.with("response", response))?, out)?;
        } else {
            self.sequence_number = fields.index("sequence_number").unwrap_or(self.sequence_number).saturating_add(1);
            emit(event.event.as_deref(), &data, out);
        }
        Ok(if is_failure { Flow::Failed } else { Flow::Open })
    }

    /// Clients act on the finished items, or on the last event's list. Both get the calls that are judged here.
    fn answers(&mut self) -> Option<Vec<Answer>> {
        let response = self.ending.as_ref()?.object("response");
        let listed = response.objects("output").ok()?;
        for item in listed.iter().filter(|item| is_call(item)) {
            let place = *self.places.entry(Name::Call(call_id(item))).or_insert(self.held.len());
            match self.held.get_mut(place) {
                Some(held) if held.is_done => {}
                Some(held) => (held.item, held.is_done) = (item.owned(), true),
                None => self.held.push(Held { item: item.owned(), is_call: true, is_done: true, ..Held::default() }),
            }
        }
        if self.held.iter().any(|held| held.is_call && !held.is_done) {
            return None;
        }
        let streamed = Vec::from_iter(self.sent.iter().chain(self.held.iter().map(|held| &held.item)).cloned());
        let has_streamed_all = streamed.len() >= listed.len();
        let calls = self.held.iter().map(|held| &held.item).filter(|item| is_call(item));
        let others = Vec::from_iter(listed.iter().filter(|item| !is_call(item)).chain(calls).cloned());
        Some(vec![read_items(&response, if has_streamed_all { &streamed } else { &others }).ok()?])
    }

    fn finish(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<(), Fault> {
        let (ruling, ending) = (Ruling::sole(rulings), self.ending.take().unwrap_or_default());
        let notice = notice_item(ruling).transpose()?;
        let held_notice = notice.as_ref().map(Held::notice).transpose()?;
        let kept = ruling.apply(std::mem::take(&mut self.held), |held| held.is_call, held_notice);
        for (index, held) in (self.begun..).zip(&kept) {
            for event in held.judged_events()? {
                let renumbered = if event.has("output_index") { event.with("output_index", &index)? } else { event };
                self.send(renumbered, out)?;
            }
        }
        let (response, mut notice) = (ending.object("response"), notice);
        let (mut output, mut released) = (Vec::new(), HashMap::<_, VecDeque<_>>::new());
        for held in kept.iter().filter(|held| held.is_call) {
            released.entry(call_id(&held.item)).or_default().push_back(held);
        }
        for item in response.objects("output")? {
            if !is_call(&item) {
                output.push(item);
                continue;
            }
            let judged = released.get_mut(&call_id(&item)).and_then(VecDeque::pop_front);
            output.extend(notice.take().into_iter().chain(judged.map(|held| held.item.clone())));
        }
        output.extend(notice);
        self.send(ending.clone().with("response", &response.clone().with("output", &output)?)?, out)
    }

    /// Codex reads `response.failed`, and OpenAI's own clients raise at an event that has an `error`.
    fn fail(&mut self, problem: &Problem, out: &mut Vec<u8>) {
        let error = error_body(Provider::OpenAi, problem).get("error").cloned().unwrap_or_default();
        let cause = json!({"code": "server_error", "message": error.get("message")});
        let events = || -> serde_json::Result<_> {
            let alarm = Object::default().with("type", "error")?.with("code", "server_error")?.with("param", &())?;
            let response =
                self.outline.clone().with("status", "failed")?.with("error", &cause)?.with("output", &json!([]))?;
            let failed = Object::default().with("type", "response.failed")?.with("response", &response)?;
            Ok([alarm.with("message", &error.get("message"))?.with("error", &error)?, failed])
        };
        events().into_iter().flatten().for_each(|event| _ = self.send(event, out));
    }
}

impl ResponseStream {
    /// Gives whether the event was kept back.
    fn hold(&mut self, kind: &str, event: &Object, item: &Object) -> bool {
        let (index, is_call) = (event.index("output_index"), is_call(item));
        let id = if item.is_empty() { event.text("item_id") } else { item.text("id") };
        let name = if is_call { Name::Call(call_id(item)) } else { Name::Item(id.clone()) };
        let find = |name: &Name| self.places.get(name).and_then(|&place| Some((place, self.held.get(place)?)));
        let found = index
            .and_then(|index| find(&Name::Index(index)))
            .or_else(|| find(&name).filter(|(_, held)| index.is_none() || held.index.is_none()));
        // An item that took the place of a finished call, or of another kind, would take that one out unjudged.
        let is_its = |held: &Held| item.is_empty() || held.is_call == is_call && !(is_call && held.is_done);
        let place = match found.filter(|(_, held)| kind != ADDED && is_its(held)) {
            Some((place, _)) => place,
            None if is_call || kind == ADDED && !self.held.is_empty() => {
                self.places.extend(index.map(|index| (Name::Index(index), self.held.len())));
                self.held.push(Held { index, is_call, ..Held::default() });
                self.held.len() - 1
            }
            // A call's arguments never go out, even if nothing says whose they are.
            None if is_arguments(kind) && item.is_empty() => self.held.len().saturating_sub(1),
            None => return is_arguments(kind),
        };
        if let Some(held) = self.held.get_mut(place).filter(|held| held.is_call || !is_arguments(kind)) {
            if !item.is_empty() {
                (held.item, held.is_done) = (item.owned(), kind == DONE);
                self.places.extend((!id.is_empty()).then_some((Name::Item(id), place)));
                self.places.extend(is_call.then_some((name, place)));
            }
            held.events.push(event.owned().without(&["response"]));
        }
        true
    }

    fn send(&mut self, event: Object, out: &mut Vec<u8>) -> Result<(), Fault> {
        emit(Some(&event.text("type")), &event.with("sequence_number", &self.sequence_number)?.json()?, out);
        self.sequence_number = self.sequence_number.saturating_add(1);
        Ok(())
    }
}

impl Held {
    fn notice(item: &Object<'static>) -> Result<Self, Fault> {
        let text = item.objects("content")?.first().map(|part| part.text("text")).unwrap_or_default();
        let event = |kind| Object::default().with("type", kind)?.with("output_index", &0);
        let of_part = |kind| event(kind)?.with("item_id", &item.text("id"))?.with("content_index", &0);
        let of_text = |kind| of_part(kind)?.with("logprobs", &json!([]));
        let events = vec![
            event(ADDED)?.with("item", &item.clone().with("status", "in_progress")?.with("content", &json!([]))?)?,
            of_part("response.content_part.added")?.with("part", &notice_part(""))?,
            of_text("response.output_text.delta")?.with("delta", &text)?,
            of_text("response.output_text.done")?.with("text", &text)?,
            of_part("response.content_part.done")?.with("part", &notice_part(&text))?,
            event(DONE)?.with("item", item)?,
        ];
        Ok(Self { index: None, item: item.clone(), is_call: false, is_done: true, events })
    }

    /// Some clients build a call from its pieces. If those spell another than was judged, it is told afresh.
    fn judged_events(&self) -> Result<Vec<Object<'static>>, Fault> {
        let kind = self.item.text("type");
        let (stem, field) = if kind == "custom_tool_call" { CUSTOM_INPUT } else { FUNCTION_ARGUMENTS };
        let identity = |item: &Object| [item.text("type"), item.text("name"), call_id(item)];
        let (own, whole) = (identity(&self.item), arguments(&self.item, field));
        let fits = |told: String| told.is_empty() || told == whole;
        let agrees = |event: &Object| {
            let item = event.object("item");
            (item.is_empty() || identity(&item) == own)
                && fits(arguments(&item, field))
                && fits(arguments(event, field))
        };
        let pieces = self.events.iter().filter(|event| is_arguments(&event.text("type")));
        if !self.is_call || self.events.iter().all(agrees) && fits(pieces.map(|event| event.text("delta")).collect()) {
            return Ok(self.events.clone());
        }
        let event = |kind: &str| Object::default().with("type", kind)?.with("output_index", &0);
        let mut events = Vec::new();
        if ["function_call", "custom_tool_call"].contains(&&*kind) {
            let piece = |step| event(&format!("{stem}.{step}"))?.with("item_id", &self.item.text("id"));
            events.push(event(ADDED)?.with("item", &self.item.clone().with(field, "")?)?);
            events.extend([piece("delta")?.with("delta", &whole)?, piece("done")?.with(field, &whole)?]);
        } else {
            events.push(event(ADDED)?.with("item", &self.item)?);
        }
        events.push(event(DONE)?.with("item", &self.item)?);
        Ok(events)
    }
}

fn is_arguments(kind: &str) -> bool {
    ["function_call_arguments", "custom_tool_call_input"].iter().any(|part| kind.contains(part))
}
