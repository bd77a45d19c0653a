//! OpenAI's Chat Completions.

mod stream;

pub use stream::ChatStream;

use super::fault::Fault;
use super::history::{Answer, Call, History, arguments, parts};
use super::object::Object;
use super::ruling::Ruling;

const CALL_FIELDS: [&str; 2] = ["tool_calls", "function_call"];

pub fn read_request(body: &[u8]) -> Result<History, Fault> {
    let request = Object::parse(body)?;
    let mut history = History::of(&request);
    history.offer(request.raw("functions"));
    for message in request.objects("messages")? {
        match message.text("role").as_str() {
            "system" | "developer" => {}
            "user" => history.hear_message(&message)?,
            "assistant" => history.answer(|answer| read_message(&message, answer))?,
            "function" => history.output(message.text("name"), &message, "content", false),
            _ => history.output(message.text("tool_call_id"), &message, "content", false),
        }
    }
    history.checked()
}

pub fn read_answers(body: &[u8]) -> Result<Vec<Answer>, Fault> {
    let read = |choice: &Object| {
        let mut answer = Answer::default();
        read_message(&choice.read("message")?, &mut answer).map(|()| answer)
    };
    Object::parse(body)?.objects("choices")?.iter().map(read).collect()
}

pub fn rewrite(body: &[u8], rulings: &[Ruling]) -> Result<Vec<u8>, Fault> {
    let completion = Object::parse(body)?;
    let mut choices = completion.objects("choices")?;
    for (choice, ruling) in choices.iter_mut().zip(rulings) {
        let Some(notice) = &ruling.notice else { continue };
        let (old, mut said) = (choice.object("message"), Answer::default());
        said.say_message(&old)?;
        let message = with_calls(old.clone(), &ruling.released(calls(&old)?), false)?;
        let message = match old.raw("content").is_some_and(|content| content.get().starts_with('[')) {
            true => {
                let notice = Object::default().with("type", "text")?.with("text", notice)?;
                message.with("content", &[parts(&old, "content")?, vec![notice]].concat())?
            }
            false => message.with("content", &[said.text.as_str(), &after(&said.text, notice)].concat())?,
        };
        *choice = ended(choice.clone().with("message", &message)?, ruling)?;
    }
    Ok(serde_json::to_vec(&completion.clone().with("choices", &choices)?)?)
}

fn read_message(message: &Object, answer: &mut Answer) -> Result<(), Fault> {
    answer.calls.extend(calls(message)?.iter().map(read_call));
    answer.say_message(message)
}

/// The entries of `tool_calls`, and then the older `function_call` as it stands.
fn calls<'m>(message: &'m Object) -> Result<Vec<Object<'m>>, Fault> {
    let older: Option<Object> = message.read("function_call")?;
    Ok(message.objects("tool_calls")?.into_iter().chain(older).collect())
}

fn is_older(call: &Object) -> bool {
    !call.has("function") && !call.has("custom")
}

fn read_call(call: &Object) -> Call {
    let (function, custom) = (call.object("function"), call.object("custom"));
    match call {
        _ if is_older(call) => Call::new(call.text("name"), call.text("name"), &arguments(call, "arguments")),
        _ if function.is_empty() => Call::of_text(call.text("id"), custom.text("name"), custom.text("input")),
        _ if !custom.text("name").is_empty() => Call {
            payload: Err("it is both a function call and a custom one".into()),
            ..Call::new(call.text("id"), function.text("name"), "")
        },
        _ => Call::new(call.text("id"), function.text("name"), &arguments(&function, "arguments")),
    }
}

/// A message or a delta with these calls and no other. An empty list is left out, since the API refuses one.
fn with_calls<'m>(message: Object<'m>, calls: &[Object], is_delta: bool) -> Result<Object<'m>, Fault> {
    let (mut message, mut listed) = (message.without(&CALL_FIELDS), Vec::new());
    for call in calls {
        match is_older(call) {
            true => message = message.with("function_call", call)?,
            false if is_delta || call.has("index") => listed.push(call.clone().with("index", &listed.len())?),
            false => listed.push(call.clone()),
        }
    }
    Ok(if listed.is_empty() { message } else { message.with("tool_calls", &listed)? })
}

fn ended<'c>(choice: Object<'c>, ruling: &Ruling) -> Result<Object<'c>, Fault> {
    let awaits_outputs = CALL_FIELDS.contains(&&*choice.text("finish_reason"));
    Ok(if awaits_outputs && ruling.withholds_all() { choice.with("finish_reason", "stop")? } else { choice })
}

fn after(text: &str, notice: &str) -> String {
    [if text.is_empty() { "" } else { "\n\n" }, notice].concat()
}
