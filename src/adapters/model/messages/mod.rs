//! Anthropic's Messages.

mod stream;

pub use stream::MessageStream;

use super::fault::Fault;
use super::history::{Answer, Call, Entry, History, arguments, parts};
use super::object::Object;
use super::ruling::Ruling;

const CALL: &str = "tool_use";

pub fn read_request(body: &[u8]) -> Result<History, Fault> {
    let request = Object::parse(body)?;
    let mut history = History::of(&request);
    for message in request.objects("messages")? {
        let role = message.text("role");
        for block in parts(&message, "content")? {
            match (role.as_str(), block.text("type").as_str()) {
                ("system", _) => {}
                (_, "compaction") => history.entries.push(Entry::Summary(block.text("content"))),
                ("assistant", _) => history.answer(|answer| read_block(&block, answer)),
                (_, "tool_result") => {
                    history.output(block.text("tool_use_id"), &block, "content", block.is_true("is_error"));
                }
                _ => history.hear(&block),
            }
        }
    }
    history.checked()
}

pub fn read_answer(body: &[u8]) -> Result<Answer, Fault> {
    let mut answer = Answer::default();
    Object::parse(body)?.objects("content")?.iter().for_each(|block| read_block(block, &mut answer));
    Ok(answer)
}

pub fn rewrite(body: &[u8], ruling: &Ruling) -> Result<Vec<u8>, Fault> {
    let message = Object::parse(body)?;
    let notice = ruling.notice.as_ref().map(|notice| text_block(notice)).transpose()?;
    let blocks = ruling.apply(message.objects("content")?, is_call, notice);
    Ok(serde_json::to_vec(&ended(message.clone().with("content", &blocks)?, ruling)?)?)
}

fn read_block(block: &Object, answer: &mut Answer) {
    match block.text("type").as_str() {
        "text" => answer.say(&block.text("text")),
        CALL => answer.calls.push(Call::new(block.text("id"), block.text("name"), &arguments(block, "input"))),
        kind if kind.ends_with("_tool_result") => answer.fetch(block),
        _ => {}
    }
}

fn is_call(block: &Object) -> bool {
    block.text("type") == CALL
}

fn text_block(text: &str) -> serde_json::Result<Object<'static>> {
    Object::default().with("type", "text")?.with("text", text)
}

/// A client that is told of a call and finds none sends its request again.
fn ended<'m>(message: Object<'m>, ruling: &Ruling) -> serde_json::Result<Object<'m>> {
    let is_stale = ruling.withholds_all() && message.text("stop_reason") == CALL;
    if is_stale { message.with("stop_reason", "end_turn") } else { Ok(message) }
}
