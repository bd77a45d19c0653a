//! A hook's requests to its gateway.

use std::time::{Duration, Instant};

use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};

use super::attachment::Attachment;
use crate::adapters::hooks::{HookAnswer, HookRequest};
use crate::approval::ApprovalStatus;

/// For an answer that waits for no human.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_POLL: Duration = Duration::from_secs(25);

/// An approval holds its call's payload.
const MAX_ANSWER_BYTES: usize = super::hook::MAX_EVENT_BYTES;

#[derive(Debug, thiserror::Error)]
pub(super) enum ClientError {
    #[error("it cannot be reached: {0}")]
    Unreachable(String),
    #[error("it gave no answer: {0}")]
    Silent(String),
    #[error("it answered {0}: {1}")]
    Refused(StatusCode, String),
    #[error("what answered is no intentgate that takes hooks")]
    Foreign,
}

pub(super) struct Client<'c> {
    attachment: &'c Attachment,
    http: reqwest::Client,
    /// Never dropped, since that would wait for a name lookup that hangs.
    runtime: &'static Runtime,
}

impl<'c> Client<'c> {
    pub fn new(attachment: &'c Attachment) -> anyhow::Result<Self> {
        let mut http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        if attachment.url.scheme() == "http" {
            // Loading the system's roots takes longer than the whole hook, and a proxy could forge the answer.
            http = http.tls_certs_only([]).no_proxy();
        }
        let runtime = Box::leak(Box::new(Builder::new_current_thread().enable_io().enable_time().build()?));
        Ok(Self { attachment, http: http.build()?, runtime })
    }

    pub fn send(&self, request: &HookRequest) -> Result<HookAnswer, ClientError> {
        self.exchange(self.http.post(format!("{}/hooks", self.attachment.base_url())).json(request).timeout(PATIENCE))
    }

    /// The approval's status, once it is no longer pending or the time is over.
    pub fn wait(&self, approval_id: &str, time: Duration) -> Result<ApprovalStatus, ClientError> {
        #[derive(Deserialize)]
        struct Approval {
            status: ApprovalStatus,
        }
        let (started, mut status) = (Instant::now(), ApprovalStatus::Pending);
        while status == ApprovalStatus::Pending && started.elapsed() < time {
            let poll = time.saturating_sub(started.elapsed()).min(LONGEST_POLL);
            let url = format!("{}/approvals/{approval_id}?wait={}", self.attachment.base_url(), poll.as_secs_f64());
            status = self.exchange::<Approval>(self.http.get(url).timeout(poll + PATIENCE))?.status;
        }
        Ok(status)
    }

    fn exchange<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ClientError> {
        #[derive(Deserialize)]
        struct Problem {
            detail: String,
        }
        self.runtime.block_on(async {
            let (mut response, mut body) = (request.bearer_auth(&self.attachment.key).send().await?, Vec::new());
            while let Some(chunk) = response.chunk().await?.filter(|_| body.len() < MAX_ANSWER_BYTES) {
                body.extend_from_slice(&chunk);
            }
            match response.status() {
                StatusCode::OK => serde_json::from_slice(&body).map_err(|_| ClientError::Foreign),
                status => {
                    let problem = serde_json::from_slice::<Problem>(&body);
                    Err(ClientError::Refused(status, problem.map_or("no detail".into(), |problem| problem.detail)))
                }
            }
        })
    }
}

impl From<reqwest::Error> for ClientError {
    fn from(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() { Self::Unreachable } else { Self::Silent };
        kind(anyhow::Error::from(error.without_url()).root_cause().to_string())
    }
}
