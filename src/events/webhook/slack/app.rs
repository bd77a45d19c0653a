//! The operator's Slack app: checks that a post is its own, and finds who clicked what.

use std::sync::{Arc, OnceLock};

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;
use url::{Origin, Url};

use super::Buttons;
use crate::approval::Ruling;
use crate::config::{Settings, SlackApprover};

/// Slack's own bound against a post that is sent again.
const MAX_SKEW_SECONDS: u64 = 300;
const REPLIES_AT_ONCE: usize = 64;

pub struct SlackApp {
    pub(in crate::events::webhook) buttons: Buttons,
    approvers: Vec<SlackApprover>,
    /// Those of the webhooks with buttons. A reply goes nowhere else, whatever a click names.
    pub(super) origins: Vec<Origin>,
    pub(super) client: OnceLock<reqwest::Result<reqwest::Client>>,
    pub(super) replies: Arc<Semaphore>,
}

pub struct SignedPost<'a> {
    pub timestamp: &'a str,
    pub signature: &'a str,
    pub body: &'a [u8],
}

pub struct Click {
    pub ruling: Ruling,
    pub tenant: String,
    pub approval_id: String,
    user: String,
    team: String,
    pub(super) response_url: Option<Url>,
    /// Those of the message that was clicked.
    pub(super) blocks: Vec<Value>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClickError {
    #[error("X-Slack-Signature: it was not made with slack.signing_secret")]
    Forged,
    #[error("X-Slack-Request-Timestamp: more than {MAX_SKEW_SECONDS} seconds from this gateway's clock")]
    Stale,
    #[error("payload: expected a block_actions payload with one action")]
    Malformed,
    #[error("payload: this gateway sent no such button")]
    ForeignButton,
}

#[derive(Deserialize)]
struct BlockActions {
    r#type: String,
    user: User,
    team: Option<Team>,
    actions: [Action; 1],
    response_url: Option<Url>,
    message: Option<Message>,
}

#[derive(Deserialize)]
struct User {
    id: String,
    team_id: Option<String>,
}

#[derive(Deserialize)]
struct Team {
    id: String,
}

#[derive(Deserialize)]
struct Action {
    action_id: String,
    value: String,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    blocks: Vec<Value>,
}

impl SlackApp {
    pub fn new(settings: &Settings) -> Option<Self> {
        let slack = settings.slack.as_ref()?;
        let with_buttons = settings.webhooks.iter().filter(|webhook| webhook.buttons);
        Some(Self {
            buttons: Buttons(Hmac::new_from_slice(slack.signing_secret.as_bytes()).ok()?),
            approvers: slack.approvers.clone(),
            origins: with_buttons.filter_map(|webhook| Some(Url::parse(&webhook.url).ok()?.origin())).collect(),
            client: OnceLock::new(),
            replies: Arc::new(Semaphore::new(REPLIES_AT_ONCE)),
        })
    }

    pub fn read_click(&self, post: &SignedPost, now: Timestamp) -> Result<Click, ClickError> {
        self.verify(post, now)?;
        let payload = url::form_urlencoded::parse(post.body).find(|(name, _)| name == "payload");
        let payload = payload.and_then(|(_, json)| serde_json::from_str::<BlockActions>(&json).ok());
        let BlockActions { user, team, actions: [action], response_url, message, .. } =
            payload.filter(|payload| payload.r#type == "block_actions").ok_or(ClickError::Malformed)?;
        let (ruling, tenant, approval_id) =
            self.buttons.read(&action.action_id, &action.value).ok_or(ClickError::ForeignButton)?;
        Ok(Click {
            ruling,
            tenant: tenant.into(),
            approval_id: approval_id.into(),
            user: user.id,
            // In a channel that is shared with another company, the user's own workspace is the one that counts.
            team: user.team_id.or(team.map(|team| team.id)).ok_or(ClickError::Malformed)?,
            response_url,
            blocks: message.map(|message| message.blocks).unwrap_or_default(),
        })
    }

    /// The name under which whoever clicked decides for the request's tenant.
    pub fn approver(&self, click: &Click) -> Option<&str> {
        let is_them =
            |one: &&SlackApprover| one.user == click.user && one.team == click.team && one.tenant == click.tenant;
        self.approvers.iter().find(is_them).map(|approver| approver.name.as_str())
    }

    fn verify(&self, post: &SignedPost, now: Timestamp) -> Result<(), ClickError> {
        let tag = post.signature.strip_prefix("v0=").and_then(|tag| hex::decode(tag).ok()).ok_or(ClickError::Forged)?;
        let mac = self.buttons.0.clone().chain_update(format!("v0:{}:", post.timestamp)).chain_update(post.body);
        mac.verify_slice(&tag).map_err(|_| ClickError::Forged)?;
        let is_recent =
            post.timestamp.parse().is_ok_and(|sent: i64| now.as_second().abs_diff(sent) <= MAX_SKEW_SECONDS);
        is_recent.then_some(()).ok_or(ClickError::Stale)
    }
}
