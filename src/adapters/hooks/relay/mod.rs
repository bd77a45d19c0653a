//! Makes turns, calls and outputs of a hook's events.

mod call;
mod note;
mod output;
mod turn;

use self::note::Note;
use super::{HookAnswer, HookEvent, HookRequest};
use crate::gateway::{Caller, Error, Gateway};
use crate::tool::AgentProfile;

type Result<T> = std::result::Result<T, Error>;

/// One event in its agent's conversation.
struct Relay<'r> {
    gateway: &'r Gateway,
    caller: &'r Caller,
    session: String,
    workspace: Option<String>,
}

pub async fn relay(gateway: &Gateway, caller: &Caller, request: HookRequest) -> Result<HookAnswer> {
    let relay = Relay { gateway, caller, session: request.session, workspace: request.workspace };
    match request.event {
        HookEvent::Greeting => Ok(relay.greet()),
        HookEvent::Prompt { text, is_typed } => relay.prompt(&text, is_typed).await,
        HookEvent::Reply(text) => relay.update(|note| note.add_reply(&text)).await.map(|()| HookAnswer::NoObjection),
        HookEvent::Call(call) => relay.call(call).await,
        HookEvent::Outputs(outputs) => relay.outputs(outputs).await,
    }
}

impl Relay<'_> {
    fn greet(&self) -> HookAnswer {
        let Caller { name, tenant, .. } = self.caller;
        match self.gateway.sealed().profile_of(name, tenant) {
            AgentProfile::Coding => HookAnswer::NoObjection,
            other => HookAnswer::TellUser(format!(
                "Have the key `{name}` given profile = \"coding\". Its profile is {other}, which refuses shell commands."
            )),
        }
    }

    async fn note(&self) -> Result<Note> {
        Ok(self.gateway.note(self.caller, &self.session).await?.unwrap_or_default())
    }

    async fn update<T>(&self, change: impl FnMut(&mut Note) -> T) -> Result<T> {
        self.gateway.update_note(self.caller, &self.session, change).await
    }
}
