//! OpenAI's Responses.

mod items;
mod stream;

use serde_json::Value;

pub use items::refusal_output;
pub use stream::ResponseStream;

use self::items::{OWN_ID, call_id, is_call, notice_item, read_item};
use super::fault::Fault;
use super::history::{Answer, Entry, History};
use super::object::{Object, text};
use super::ruling::{NOTICE_MARK, Ruling};

/// Both let the agent fetch an answer that the proxy has not judged, or add to a history that it cannot see.
const UNSEEN_STATE: [&str; 2] = ["background", "conversation"];

pub fn read_request(body: &[u8]) -> Result<History, Fault> {
    let request = Object::parse(body)?;
    let is_set = |field: &&str| request.raw(field).is_some_and(|raw| raw.get() != "false");
    if let Some(field) = UNSEEN_STATE.into_iter().find(is_set) {
        return Err(Fault::Request(format!(
            "{field}: the proxy cannot guard this. Leave it out, and send the history or a previous_response_id"
        )));
    }
    let mut history = History::of(&request);
    history.is_stored = request.read::<Option<bool>>("store")?.unwrap_or(true);
    history.previous_id = request.read("previous_response_id")?;
    for item in input(&request)? {
        history.has_own_items |= is_own(&item);
        if item.has("tools") && item.text("type") != "mcp_list_tools" {
            history.offer(item.raw("tools"));
        }
        match (item.text("role").as_str(), item.text("type").as_str()) {
            ("system" | "developer", _) | (_, "additional_tools" | "mcp_approval_response") => {}
            ("user", _) => history.hear_message(&item)?,
            (_, "compaction") => history.entries.push(Entry::Summary(String::new())),
            ("", "item_reference" | "") => history.answer(|answer| answer.item_id = Some(item.text("id"))),
            (_, kind) if is_output(kind) => {
                history.output(call_id(&item), &item, "output", item.text("status") == "failed");
            }
            _ => history.answer(|answer| read_item(&item, answer))?,
        }
    }
    history.checked()
}

/// Makes a request valid again for an upstream whose answer the proxy changed. `owed` are the outputs of the calls
/// that a stored answer holds and the client never saw.
pub fn repair_request(body: &[u8], owed: &[Value]) -> Result<Vec<u8>, Fault> {
    let request = Object::parse(body)?;
    let owed = serde_json::to_string(owed)?;
    let mut repaired: Vec<Object> = serde_json::from_str(&owed)?;
    let is_models = |item: &Object| ["", "assistant"].contains(&&*item.text("role")) && !is_output(&item.text("type"));
    for answer in input(&request)?.chunk_by(|one, next| is_models(one) && is_models(next)) {
        if !answer.iter().any(is_own) {
            repaired.extend_from_slice(answer);
            continue;
        }
        // The upstream ties a reasoning item to the items that it gave with it, by their ids. One of those is gone.
        for item in answer.iter().filter(|item| item.text("type") != "reasoning" && !item.text("id").starts_with("rs_"))
        {
            repaired.push(match item.text("type").as_str() {
                "item_reference" | "" if is_own(item) && !item.has("content") => Object::default()
                    .with("role", "assistant")?
                    .with("content", &format!("{NOTICE_MARK} A call was not made."))?,
                _ if item.has("role") || item.has("call_id") => item.clone().without(&["id"]),
                _ => item.clone(),
            });
        }
    }
    Ok(serde_json::to_vec(&request.clone().with("input", &repaired)?)?)
}

pub fn read_answer(body: &[u8]) -> Result<Answer, Fault> {
    let response = Object::parse(body)?;
    read_items(&response, &response.objects("output")?)
}

pub fn rewrite(body: &[u8], ruling: &Ruling) -> Result<Vec<u8>, Fault> {
    let response = Object::parse(body)?;
    let items = ruling.apply(response.objects("output")?, is_call, notice_item(ruling).transpose()?);
    Ok(serde_json::to_vec(&response.clone().with("output", &items)?)?)
}

/// The id of the item that carries a ruling's notice.
pub fn notice_id() -> String {
    crate::gateway::id(OWN_ID)
}

fn read_items(response: &Object, items: &[Object]) -> Result<Answer, Fault> {
    let id = |holder: &Object| Some(holder.text("id")).filter(|id| !id.is_empty());
    let mut answer = Answer { id: id(response), item_id: items.last().and_then(id), ..Answer::default() };
    items.iter().try_for_each(|item| read_item(item, &mut answer))?;
    Ok(answer)
}

fn input<'r>(request: &'r Object) -> Result<Vec<Object<'r>>, Fault> {
    match request.raw("input").filter(|raw| raw.get().starts_with('"')).and_then(text) {
        Some(turn) => Ok(vec![Object::default().with("role", "user")?.with("content", &turn)?]),
        None => Ok(request.objects("input")?),
    }
}

fn is_output(kind: &str) -> bool {
    kind.ends_with("_output") || kind == "mcp_approval_response"
}

fn is_own(item: &Object) -> bool {
    item.text("id").starts_with(OWN_ID)
}
