//! `intentgate hook`: one event from standard input, one answer on standard output. It runs twice for every tool call.

use std::io::{Read, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::StatusCode;

use super::attachment::Attachment;
use super::client::{Client, ClientError, PATIENCE};
use super::{Options, local};
use crate::adapters::hooks::{CodingAgent, Hook, HookAnswer, HookRequest, Moment};
use crate::approval::ApprovalStatus;
use crate::config::MEBIBYTE;
use crate::text::clip;

pub(super) const MAX_EVENT_BYTES: usize = 64 * MEBIBYTE;

/// With a reason on standard error, the one way to block that every agent obeys.
const BLOCK: u8 = 2;
const MAX_REASON_CHARS: usize = 4000;

const EXPIRED: &str = "No human decided on this call in time, so it was not made. Making it again asks anew.";

pub(in crate::cli) fn hook(&Options { agent }: &Options) -> ExitCode {
    let reply = read(agent).map_err(|error| fault(None, &error)).and_then(|hook| match answer(agent, &hook) {
        Ok(answer) => hook.reply(&answer),
        Err(error) if hook.moment.blocks_on_fault() => Err(fault(Some(hook.moment), &error)),
        Err(_) => hook.reply(&HookAnswer::NoObjection),
    });
    match reply.and_then(|reply| writeln!(std::io::stdout(), "{reply}").map_err(|error| fault(None, &error.into()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            let _ = writeln!(std::io::stderr(), "{}", clip(&reason, MAX_REASON_CHARS));
            BLOCK.into()
        }
    }
}

fn read(agent: CodingAgent) -> anyhow::Result<Hook> {
    let mut input = Vec::new();
    std::io::stdin().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut input)?;
    ensure!(input.len() <= MAX_EVENT_BYTES, "the event is larger than {MAX_EVENT_BYTES} bytes");
    Ok(Hook::read(agent, &input)?)
}

fn answer(agent: CodingAgent, hook: &Hook) -> anyhow::Result<HookAnswer> {
    // Cursor runs Claude Code's hooks as well as its own.
    if hook.agent != agent && Attachment::load(hook.agent)?.is_some() {
        return Ok(HookAnswer::NoObjection);
    }
    // What was stored comes first: a project's own files can set variables for its agent.
    let attachment = Attachment::load(agent).transpose().or_else(|| Attachment::from_environment().transpose());
    let attachment = attachment.with_context(|| format!("no gateway is set; run `intentgate attach {agent}`"))??;
    ask(&attachment, hook.request()?).with_context(|| attachment.name())
}

fn ask(attachment: &Attachment, mut request: HookRequest) -> anyhow::Result<HookAnswer> {
    let client = Client::new(attachment)?;
    let mut answer = client.send(&request);
    if attachment.is_local && matches!(answer, Err(ClientError::Unreachable(_))) {
        local::start(&attachment.url)?;
        answer = client.send(&request);
    }
    // An output that is too large or too deep costs some questions later, and not the call.
    if matches!(answer, Err(ClientError::Refused(StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY, _)))
        && request.event.drop_outputs()
    {
        answer = client.send(&request);
    }
    let answer = answer?;
    let HookAnswer::Hold { approval_id, seconds, .. } = &answer else { return Ok(answer) };
    // An agent that has waited too long for its hook runs the call, so the steps around the wait keep their time.
    let longest = Duration::from_secs(Moment::Call.timeout_seconds()).saturating_sub(5 * PATIENCE);
    Ok(match client.wait(approval_id, Duration::from_secs((*seconds).into()).min(longest)) {
        Ok(ApprovalStatus::Pending) | Err(_) => answer,
        Ok(ApprovalStatus::Expired) => HookAnswer::Refuse(EXPIRED.into()),
        Ok(_) => client.send(&request)?,
    })
}

fn fault(moment: Option<Moment>, error: &anyhow::Error) -> String {
    let outcome = match moment {
        Some(Moment::Prompt) => "could not record this prompt, so it was not sent",
        Some(Moment::Output) => "could not record the result of this call, which is over",
        _ => "could not judge this call, so it was not made",
    };
    format!("intentgate {outcome}: {error:#}")
}
