//! Judges the calls of one answer, waits for a human where need be, and says what the client gets.

use std::time::Duration;

use tokio::time::Instant;

use super::history::{Answer, Call};
use super::place::{self, Name, Released, Waiting};
use super::reply::Reply;
use super::thread::Thread;
use super::{responses, retold};
use crate::approval::ApprovalStatus;
use crate::decide::Mode;
use crate::gateway::{AuditRequest, Decision, Error, Outcome};

/// Opens each line that the gateway adds to an answer.
pub const NOTICE_MARK: &str = "[intentgate]";

const MAX_CALLS: usize = 128;
const MAX_WAITING: usize = 16;
const MAX_NAME_CHARS: usize = 128;
const MAX_REASON_CHARS: usize = 1000;

#[derive(Default)]
pub struct Ruling {
    /// One for each call.
    fates: Vec<Fate>,
    /// Why calls were withheld, if any were.
    pub notice: Option<String>,
    pub notice_id: String,
}

enum Fate {
    /// With the id of its audit. In monitor mode a call goes out even if it could not have one.
    Released(Option<String>),
    /// With its line of the notice.
    Withheld(String),
}

static NO_CALLS: Ruling = Ruling { fates: Vec::new(), notice: None, notice_id: String::new() };

impl Ruling {
    pub fn sole(rulings: &[Self]) -> &Self {
        rulings.first().unwrap_or(&NO_CALLS)
    }

    pub fn unjudged(answer: &Answer, cause: &str) -> Self {
        Self::new(answer.calls.iter().map(|call| unjudged(call, cause)).collect())
    }

    fn new(fates: Vec<Fate>) -> Self {
        let lines =
            fates.iter().filter_map(|fate| if let Fate::Withheld(line) = fate { Some(line.as_str()) } else { None });
        let notice = Some(Vec::from_iter(lines.take(MAX_CALLS)).join("\n")).filter(|notice| !notice.is_empty());
        Self { notice_id: notice.as_ref().map(|_| responses::notice_id()).unwrap_or_default(), notice, fates }
    }

    pub fn withholds_all(&self) -> bool {
        self.notice.is_some() && self.fates.iter().all(|fate| matches!(fate, Fate::Withheld(_)))
    }

    pub fn audit_ids(&self) -> impl Iterator<Item = &String> {
        self.fates.iter().filter_map(|fate| if let Fate::Released(audit_id) = fate { audit_id.as_ref() } else { None })
    }

    pub fn released<T>(&self, calls: Vec<T>) -> Vec<T> {
        self.apply(calls, |_| true, None)
    }

    /// The parts of an answer without the withheld calls. The notice goes before any call: some upstreams take no
    /// text between a call and its output.
    pub fn apply<T>(&self, parts: Vec<T>, is_call: impl Fn(&T) -> bool, mut notice: Option<T>) -> Vec<T> {
        let (mut kept, mut fates) = (Vec::new(), self.fates.iter());
        for part in parts {
            if is_call(&part) {
                kept.extend(notice.take());
                kept.extend(matches!(fates.next(), Some(Fate::Released(_))).then_some(part));
            } else {
                kept.push(part);
            }
        }
        kept
    }
}

impl Thread {
    pub async fn rule(&mut self, mut answer: Answer, reply: &mut Reply) -> Ruling {
        if let Err(error) = self.take_fetched(&mut answer).await {
            return Ruling::unjudged(&answer, &error.to_string());
        }
        let mut audits = Vec::new();
        for call in answer.calls.iter().take(MAX_CALLS) {
            audits.push(self.audit(call).await);
        }
        self.note_waiting(&answer.calls, &audits);
        if audits.iter().flatten().any(|(_, decision)| decision.approval.is_some()) {
            self.wait(&mut audits, reply).await;
            self.note_waiting(&answer.calls, &audits);
        }
        audits.resize_with(answer.calls.len(), || Err(format!("an answer may have at most {MAX_CALLS} calls")));
        let ruling = Ruling::new(answer.calls.iter().zip(audits).map(|(call, audit)| self.fate(call, audit)).collect());

        let refusal = |cause: &Error| answer.calls.iter().map(|call| unjudged(call, &cause.to_string())).collect();
        let Err(error) = self.leave(&answer, &ruling).await else { return ruling };
        // The next request would not find this session, and would spend its grants again.
        tracing::error!(%error, "an answer could not be noted");
        self.take_back(ruling.audit_ids().cloned().collect()).await;
        Ruling::new(refusal(&error))
    }

    async fn audit(&self, call: &Call) -> Result<(AuditRequest, Decision), String> {
        let payload = call.payload.clone().map_err(|cause| format!("its arguments cannot be read: {cause}"))?;
        let mut request = self.audit_request(call, payload);
        let audited = async {
            if let Some(earlier) = self.earlier_plan(call, &request).await? {
                request.plan_id = Some(earlier);
            }
            self.gateway.audit_standing(&self.caller, &mut request, Some(&self.tools)).await
        };
        let decision = audited.await.map_err(|error| error.to_string())?;
        Ok((request, decision))
    }

    /// The plan under which a human has been asked about this call, unless the user has settled it since.
    async fn earlier_plan(&self, call: &Call, request: &AuditRequest) -> Result<Option<String>, Error> {
        let is_its = |waiting: &&Waiting| waiting.plan_id != self.place.plan_id && waiting.call_digest == call.digest();
        let Some(waiting) = self.place.waiting.iter().find(is_its) else { return Ok(None) };
        let stands = match self.gateway.approval(&self.caller, &waiting.approval_id, Duration::ZERO).await {
            Err(Error::NotFound(_)) => false,
            approval => match approval?.status {
                ApprovalStatus::Approved => true,
                ApprovalStatus::Pending => !self.gateway.would_allow(&self.caller, request, &self.tools).await?,
                _ => false,
            },
        };
        Ok(stands.then(|| waiting.plan_id.clone()))
    }

    async fn wait(&self, audits: &mut [Result<(AuditRequest, Decision), String>], reply: &mut Reply) {
        let wait = Duration::from_secs(self.gateway.sealed().settings.proxy.approval_wait_seconds.into());
        if wait.is_zero() {
            return;
        }
        let (deadline, gone) = (Instant::now() + wait, reply.gone.clone());
        // A client that gives up and sends its request again must find the same approvals.
        let _ = self.note_attempt(self.place.clone()).await;
        if reply.is_stream {
            let _ = reply.show_life().await;
        }
        let mut decided = Vec::new();
        for (_, decision) in audits.iter().flatten() {
            let Some(ticket) = &decision.approval else { continue };
            let waiting = self.gateway.is_decided_within(
                &self.caller,
                &ticket.id,
                deadline.saturating_duration_since(Instant::now()),
            );
            if let Some(Ok(true)) = reply.keeping_alive(gone.run_until_cancelled(waiting)).await {
                decided.push(ticket.id.clone());
            }
        }
        // An approval is left for the request that the client makes in this one's place.
        for audit in audits.iter_mut().filter(|_| !gone.is_cancelled()) {
            let Ok((request, decision)) = audit else { continue };
            request.approval_id =
                decision.approval.as_ref().map(|ticket| ticket.id.clone()).filter(|id| decided.contains(id));
            if request.approval_id.is_some() {
                match self.gateway.audit_among(&self.caller, request, Some(&self.tools)).await {
                    Ok(again) => *decision = again,
                    Err(error) => *audit = Err(error.to_string()),
                }
            }
        }
    }

    fn note_waiting(&mut self, calls: &[Call], audits: &[Result<(AuditRequest, Decision), String>]) {
        let waiting = &mut self.place.waiting;
        for (call, (request, decision)) in
            calls.iter().zip(audits).filter_map(|(call, audit)| Some((call, audit.as_ref().ok()?)))
        {
            if decision.approval.is_some() || decision.decision == Outcome::Allow && !waiting.is_empty() {
                let call_digest = call.digest();
                waiting.retain(|earlier| earlier.call_digest != call_digest);
                let asked = decision.approval.as_ref().zip(request.plan_id.clone());
                waiting.extend(asked.map(|(ticket, plan_id)| Waiting {
                    call_digest,
                    plan_id,
                    approval_id: ticket.id.clone(),
                }));
            }
        }
        waiting.drain(..waiting.len().saturating_sub(MAX_WAITING));
    }

    fn fate(&self, call: &Call, audit: Result<(AuditRequest, Decision), String>) -> Fate {
        let settings = &self.gateway.sealed().settings;
        let decision = match audit {
            Ok((_, decision)) => decision,
            Err(_) if call.payload.is_err() && settings.policy.mode == Mode::Monitor => return Fate::Released(None),
            Err(cause) => return unjudged(call, &cause),
        };
        let reason = quoted(&decision.reason, MAX_REASON_CHARS);
        match (decision.decision, decision.approval) {
            (Outcome::Allow, _) => Fate::Released(Some(decision.audit_id)),
            (_, None) => withheld(call, &format!("was refused ({}): {reason}", quoted(&decision.rule, MAX_NAME_CHARS))),
            (_, Some(ticket)) => {
                let link = settings.server.approval_url(&ticket.id);
                withheld(
                    call,
                    &format!(
                        "needs a human's approval: {reason} Decide it at {link} and then ask for the same call again."
                    ),
                )
            }
        }
    }

    /// Leaves the places by which the next request finds this session.
    async fn leave(&mut self, answer: &Answer, ruling: &Ruling) -> Result<(), Error> {
        let (mut sent, mut owed, mut calls) =
            (Answer { text: answer.text.clone(), ..Answer::default() }, Vec::new(), Vec::new());
        for (call, fate) in answer.calls.iter().zip(&ruling.fates) {
            match fate {
                Fate::Withheld(line) => owed.push(responses::refusal_output(call, line)),
                Fate::Released(audit_id) => {
                    calls.extend(audit_id.clone().map(|audit_id| Released { call_id: call.id.clone(), audit_id }));
                    sent.calls.push(call.clone());
                }
            }
        }
        let (gateway, caller) = (self.gateway.clone(), self.caller.clone());
        self.place.has_stake = self.place.has_stake
            || !answer.calls.is_empty()
            || gateway.has_grants(&caller, &self.place.plan_id).await?;
        let mut place = self.place.clone();
        place.calls = calls;
        if !answer.calls.is_empty() {
            self.note_attempt(place.clone()).await?;
        }
        retold::remember(&gateway, &caller, &sent, &place.plan_id, &place.trail).await?;
        let name = place.trail.add_answer(&sent);
        // A history brings the assistant's words along.
        place.shown.clear();
        place::leave(&gateway, &caller, &name, &place).await?;
        if self.is_stored {
            self.show(&sent);
            (place.shown, place.owed, place.has_stake) = (self.place.shown.clone(), owed, true);
            let last_item = match sent.calls.last() {
                Some(call) => Some(&call.item_id),
                None => ruling.notice.as_ref().map(|_| &ruling.notice_id).or(answer.item_id.as_ref()),
            };
            for id in answer.id.iter().chain(last_item).filter(|id| !id.is_empty()) {
                place::leave(&gateway, &caller, &Name::stored(id), &place).await?;
            }
        }
        Ok(())
    }
}

fn unjudged(call: &Call, cause: &str) -> Fate {
    withheld(call, &format!("could not be judged, and was not made: {}", quoted(cause, MAX_REASON_CHARS)))
}

fn withheld(call: &Call, what: &str) -> Fate {
    Fate::Withheld(format!("{NOTICE_MARK} The call {} {what}\n", quoted(&call.name, MAX_NAME_CHARS)))
}

/// As code on one line, so that a chat window makes no link or picture of what an attacker wrote.
fn quoted(text: &str, max_chars: usize) -> String {
    let tame = |letter: char| match letter {
        '`' => '\'',
        _ if letter.is_whitespace() || letter.is_control() => ' ',
        _ => letter,
    };
    format!("`{}`", String::from_iter(text.chars().take(max_chars).map(tame)).trim()).replace("``", "` `")
}
