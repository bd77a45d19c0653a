//! A stream of blocks. From the first call on they are kept back, so that they go out in their order.

use std::collections::HashMap;

use serde_json::json;
use sse_stream::Sse;

use super::{ended, is_call, read_block, text_block};
use crate::adapters::model::fault::{Fault, error_body};
use crate::adapters::model::history::{Answer, Call, arguments};
use crate::adapters::model::object::Object;
use crate::adapters::model::ruling::Ruling;
use crate::adapters::model::{Flow, Stream, emit};
use crate::adapters::problem::Problem;
use crate::config::Provider;

#[derive(Default)]
pub struct MessageStream {
    answer: Answer,
    /// How many blocks have begun at the client.
    sent: usize,
    held: Vec<Block>,
    /// The place in `held` of the last block with each index.
    places: HashMap<Option<usize>, usize>,
    /// `message_delta` and what follows it.
    ending: Vec<Object<'static>>,
    is_done: bool,
}

#[derive(Default)]
struct Block {
    is_call: bool,
    start: Object<'static>,
    /// Those of a call are joined in `input`.
    deltas: Vec<Object<'static>>,
    input: String,
}

impl Stream for MessageStream {
    fn take(&mut self, event: Sse, out: &mut Vec<u8>) -> Result<Flow, Fault> {
        let data = event.data.unwrap_or_default();
        let fields = Object::parse(data.as_bytes())?;
        let (kind, index, delta) = (fields.text("type"), fields.index("index"), fields.object("delta"));
        match kind.as_str() {
            "message_start" if fields.object("message").objects("content")?.iter().any(is_call) => {
                return self.unpack(&fields, out).map(|()| Flow::Open);
            }
            "content_block_start" => {
                let start: Object = fields.read("content_block")?;
                if !self.begin(index, &start) {
                    return Ok(Flow::Open);
                }
            }
            "content_block_delta" | "content_block_stop" => {
                self.answer.text += &delta.text("text");
                if let Some(block) = self.places.get(&index).and_then(|place| self.held.get_mut(*place)) {
                    match block.is_call {
                        true => block.input += &delta.text("partial_json"),
                        false => block.deltas.extend(fields.has("delta").then(|| delta.owned())),
                    }
                    return Ok(Flow::Open);
                }
            }
            "message_delta" | "message_stop" => {
                self.ending.push(fields.owned());
                self.is_done = kind == "message_stop";
                return Ok(if self.is_done { Flow::Complete } else { Flow::Open });
            }
            _ => {}
        }
        emit(event.event.as_deref(), &data, out);
        Ok(if kind == "error" { Flow::Failed } else { Flow::Open })
    }

    fn answers(&mut self) -> Option<Vec<Answer>> {
        let mut answer = std::mem::take(&mut self.answer);
        for block in self.held.iter_mut().filter(|block| block.is_call) {
            if block.input.is_empty() {
                block.input = arguments(&block.start, "input");
            }
            answer.calls.push(Call::new(block.start.text("id"), block.start.text("name"), &block.input));
        }
        self.is_done.then(|| vec![answer])
    }

    fn finish(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<(), Fault> {
        let ruling = Ruling::sole(rulings);
        let notice = ruling.notice.as_ref().map(|notice| {
            let deltas = vec![text_block(notice)?.with("type", "text_delta")?];
            Ok::<_, Fault>(Block { start: text_block("")?, deltas, ..Block::default() })
        });
        let blocks = ruling.apply(std::mem::take(&mut self.held), |block| block.is_call, notice.transpose()?);
        for (index, mut block) in (self.sent..).zip(blocks) {
            if block.is_call {
                block.start = block.start.with("input", &json!({}))?;
                block
                    .deltas
                    .push(Object::default().with("type", "input_json_delta")?.with("partial_json", &block.input)?);
            }
            let event = |kind| Object::default().with("type", kind)?.with("index", &index);
            send(&event("content_block_start")?.with("content_block", &block.start)?, out)?;
            for delta in &block.deltas {
                send(&event("content_block_delta")?.with("delta", delta)?, out)?;
            }
            send(&event("content_block_stop")?, out)?;
        }
        for event in &self.ending {
            match event.has("delta") {
                true => send(&event.clone().with("delta", &ended(event.object("delta"), ruling)?)?, out)?,
                false => send(event, out)?,
            }
        }
        Ok(())
    }

    fn fail(&mut self, problem: &Problem, out: &mut Vec<u8>) {
        emit(Some("error"), &error_body(Provider::Anthropic, problem).to_string(), out);
    }
}

impl MessageStream {
    /// Gives whether the block may go out now.
    fn begin(&mut self, index: Option<usize>, start: &Object) -> bool {
        let goes_out = self.held.is_empty() && !is_call(start);
        match start.text("type").as_str() {
            _ if is_call(start) => {}
            "text" => self.answer.text.extend(["\n".into(), start.text("text")]),
            _ => read_block(start, &mut self.answer),
        }
        if goes_out {
            self.sent += 1;
        } else {
            self.places.insert(index, self.held.len());
            self.held.push(Block { is_call: is_call(start), start: start.owned(), ..Block::default() });
        }
        goes_out
    }

    /// When the provider's own code calls a tool, the whole message can come in the first event.
    fn unpack(&mut self, event: &Object, out: &mut Vec<u8>) -> Result<(), Fault> {
        let message = event.object("message");
        let empty = message.clone().with("content", &json!([]))?.with("stop_reason", &())?;
        send(&event.clone().with("message", &empty)?, out)?;
        for (index, start) in message.objects("content")?.iter().enumerate() {
            if self.begin(Some(index), start) {
                let event = |kind| Object::default().with("type", kind)?.with("index", &index);
                send(&event("content_block_start")?.with("content_block", start)?, out)?;
                send(&event("content_block_stop")?, out)?;
            }
        }
        if message.has("stop_reason") {
            let delta = json!({"stop_reason": message.text("stop_reason"), "stop_sequence": null});
            let end = Object::default().with("type", "message_delta")?.with("delta", &delta)?;
            self.ending.push(end.with("usage", &message.object("usage"))?);
        }
        Ok(())
    }
}

fn send(event: &Object, out: &mut Vec<u8>) -> Result<(), Fault> {
    emit(Some(&event.text("type")), &event.json()?, out);
    Ok(())
}
