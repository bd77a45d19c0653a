//! Tells a session the part of a history that it has not had.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::history::{Answer, Call, Entry};
use super::place::Released;
use super::thread::Thread;
use crate::gateway::{Channel, CompileRequest, Error, OutputReport};

/// What a yes can agree to is at the end of what the assistant said.
const MAX_SHOWN_BYTES: usize = 32 << 10;

const IN_USERS_ROLE: &str = "a text attached to the user's turn";
const SUMMARY: &str = "a summary of earlier turns";
const STRAY_OUTPUT: &str = "an output whose call is gone from the history";
const PROVIDERS_TOOL: &str = "a tool that the provider ran";

impl Thread {
    pub async fn read(&mut self, mut entries: Vec<Entry>, start: usize) -> Result<(), Error> {
        let mut news = entries.split_off(start.min(entries.len()));
        let mut calls = if let Some(Entry::Answer(answer)) = entries.pop() { answer.calls } else { Vec::new() };
        drop(entries);
        // What is attached ahead of a first turn comes with it, and needs no session of its own.
        let first_turn = news.iter().position(|entry| !matches!(entry, Entry::Outside(_)));
        if let Some(first) = first_turn.filter(|at| matches!(news.get(*at), Some(Entry::User(_)))) {
            news.swap(0, first);
        }
        for entry in news {
            match entry {
                Entry::User(text) => self.hear(text).await?,
                Entry::Outside(text) => self.take_outside(IN_USERS_ROLE, text.into()).await?,
                Entry::Summary(text) => self.take_summary(text).await?,
                Entry::Answer(answer) => calls = self.recall(answer).await?,
                Entry::Output { call_id, value, is_error } => {
                    let call = calls.iter().find(|call| call.id == call_id);
                    self.take_output(&call_id, call, value.into(), is_error).await?;
                }
            }
            tokio::task::consume_budget().await;
        }
        self.open().await
    }

    /// Takes texts that stand before an answer which was given without them. A harness put them in, whatever their role.
    pub async fn take_strangers(&mut self, entries: Vec<&Entry>) -> Result<(), Error> {
        for entry in entries {
            match entry {
                Entry::User(text) => self.take_summary(text.clone()).await?,
                Entry::Outside(text) | Entry::Summary(text) => {
                    self.take_outside(IN_USERS_ROLE, text.clone().into()).await?
                }
                Entry::Output { value, .. } => self.take_outside(STRAY_OUTPUT, value.clone()).await?,
                Entry::Answer(_) => {}
            }
        }
        Ok(())
    }

    /// Takes what the provider's own tools gave, which the model read before it wrote the rest.
    pub async fn take_fetched(&mut self, answer: &mut Answer) -> Result<(), Error> {
        for result in std::mem::take(&mut answer.fetched) {
            self.take_outside(PROVIDERS_TOOL, result).await?;
        }
        Ok(())
    }

    pub fn show(&mut self, answer: &Answer) {
        let (shown, text) = (&mut self.place.shown, answer.own_text());
        if !text.trim().is_empty() {
            shown.extend([if shown.is_empty() { "" } else { "\n" }, text.trim()]);
            shown.drain(..shown.ceil_char_boundary(shown.len().saturating_sub(MAX_SHOWN_BYTES)));
        }
    }

    async fn hear(&mut self, prompt: String) -> Result<(), Error> {
        let request = CompileRequest {
            prompt,
            previous_plan_id: Some(self.place.plan_id.clone()).filter(|id| !id.is_empty()),
            assistant_text: Some(std::mem::take(&mut self.place.shown)),
            user: self.user.clone(),
            workspace: self.workspace.clone(),
            tools: Some(RawValue::from_string(self.tools.source.to_string())?),
            channel: Channel::Model,
            ..CompileRequest::default()
        };
        self.place.plan_id.clone_from(&self.gateway.compile(&self.caller, request).await?.plan.plan_id);
        Ok(())
    }

    /// Starts a session in which the user has said nothing, unless there is one.
    async fn open(&mut self) -> Result<(), Error> {
        if self.place.plan_id.is_empty() { Box::pin(self.hear(String::new())).await } else { Ok(()) }
    }

    async fn take_outside(&mut self, origin: &str, text: Value) -> Result<(), Error> {
        self.open().await?;
        match text.as_str().is_some_and(str::is_empty) {
            true => Ok(()),
            false => self.gateway.take_outside_text(&self.caller, &self.place.plan_id, origin, text).await,
        }
    }

    /// What a summary leaves out may have spent the grants of the turns before it.
    async fn take_summary(&mut self, text: String) -> Result<(), Error> {
        self.take_outside(SUMMARY, text.into()).await?;
        self.gateway.end_grants(&self.caller, &self.place.plan_id).await
    }

    /// Adds an answer that did not come through the gateway, and gives its calls.
    async fn recall(&mut self, mut answer: Answer) -> Result<Vec<Call>, Error> {
        self.open().await?;
        self.take_fetched(&mut answer).await?;
        self.show(&answer);
        if answer.item_id.is_some() {
            self.gateway.lose_output(&self.caller, &self.place.plan_id).await?;
            self.gateway.end_grants(&self.caller, &self.place.plan_id).await?;
        }
        self.place.calls.clear();
        for call in &answer.calls {
            let audit_id = self.recall_call(call).await?;
            self.place.calls.extend(audit_id.map(|audit_id| Released { call_id: call.id.clone(), audit_id }));
        }
        Ok(answer.calls)
    }

    async fn recall_call(&mut self, call: &Call) -> Result<Option<String>, Error> {
        let Ok(payload) = call.payload.clone() else { return Ok(None) };
        self.place.has_stake = true;
        self.gateway.recall(&self.caller, &self.audit_request(call, payload), &self.tools).await
    }

    async fn take_output(
        &mut self,
        call_id: &str,
        call: Option<&Call>,
        output: Arc<Value>,
        is_error: bool,
    ) -> Result<(), Error> {
        self.open().await?;
        let released = self.place.calls.iter().position(|released| released.call_id == call_id);
        let released = released.map(|at| self.place.calls.remove(at).audit_id);
        if self.report(released, &output, is_error).await? {
            return Ok(());
        }
        // Another branch has reported it, perhaps with other words.
        let again = match call {
            Some(call) => self.recall_call(call).await?,
            None => None,
        };
        match self.report(again, &output, is_error).await? {
            true => Ok(()),
            false => self.take_outside(STRAY_OUTPUT, Arc::unwrap_or_clone(output)).await,
        }
    }

    /// Gives whether the session awaited it.
    async fn report(&self, audit_id: Option<String>, output: &Arc<Value>, is_error: bool) -> Result<bool, Error> {
        let Some(audit_id) = audit_id else { return Ok(false) };
        let report = OutputReport { audit_id, output: output.clone(), is_error, not_run: false };
        match self.gateway.report_output(&self.caller, &self.place.plan_id, &report).await {
            Err(Error::Conflict(_) | Error::NotFound(_)) => Ok(false),
            reported => reported.map(|_| true),
        }
    }
}
