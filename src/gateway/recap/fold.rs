//! The journal, reduced to what a restart must not forget. It does no I/O.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::request::{Asked, Change, Request};
use crate::approval::ApprovalStatus;
use crate::config::Settings;
use crate::events::{EventType, Glance};
use crate::gateway::limits::day_of;

pub(super) const FORMAT: u32 = 1;

const CHANGES: [(EventType, ApprovalStatus); 4] = [
    (EventType::ApprovalApproved, ApprovalStatus::Approved),
    (EventType::ApprovalDenied, ApprovalStatus::Denied),
    (EventType::ApprovalExpired, ApprovalStatus::Expired),
    (EventType::ApprovalConsumed, ApprovalStatus::Consumed),
];

#[derive(SmartDefault, Serialize, Deserialize)]
pub(super) struct Recap {
    #[default(FORMAT)]
    pub format: u32,
    /// The last record of the journal that this covers.
    pub record: u64,
    pub tenants: BTreeMap<String, Tenant>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tenant {
    /// Allowed actions, by UTC day and then by key.
    pub spent: BTreeMap<i64, BTreeMap<String, i64>>,
    /// When each conversation was ended, by its id.
    pub ended: BTreeMap<String, Timestamp>,
    /// By id, and so oldest first.
    pub approvals: BTreeMap<String, Request>,
}

#[derive(Deserialize)]
struct Allowed {
    key: String,
    would_decide: Option<String>,
}

#[derive(Deserialize)]
struct Ended {
    conversation_id: String,
}

impl Recap {
    pub fn add(&mut self, event: &Glance, settings: &Settings) {
        let is = |kind: EventType| event.kind == kind.name();
        if is(EventType::ActionAllowed) && settings.limits.actions_per_day > 0 {
            // In monitor mode, a call that enforcing would have stopped spends nothing.
            let spends = |allowed: &Allowed| allowed.would_decide.as_ref().is_none_or(|outcome| outcome == "allow");
            if let Some(Allowed { key, .. }) = data(event).filter(spends) {
                *self.tenant(event).spent.entry(day_of(event.timestamp())).or_default().entry(key).or_default() += 1;
            }
        } else if is(EventType::ConversationEnded)
            && let Some(Ended { conversation_id }) = data(event)
        {
            self.tenant(event).ended.insert(conversation_id, event.timestamp());
        } else if is(EventType::ApprovalRequested)
            && let Some(asked) = data::<Asked>(event)
        {
            self.tenant(event).approvals.insert(asked.approval_id.clone(), Request::new(asked, event.timestamp()));
        } else if let Some(&(_, status)) = CHANGES.iter().find(|(kind, _)| is(*kind))
            && let Some(change) = data::<Change>(event)
            && let Some(request) = self.tenant(event).approvals.get_mut(&change.approval_id)
        {
            request.apply(status, change, event.timestamp());
        }
    }

    /// Drops what the store itself would no longer hold.
    pub fn trim(&mut self, settings: &Settings, now: Timestamp) {
        let ttl = SignedDuration::from_secs(settings.conversations.ttl_seconds.try_into().unwrap_or(i64::MAX));
        for Tenant { spent, ended, approvals } in self.tenants.values_mut() {
            spent.retain(|&day, _| day >= day_of(now));
            ended.retain(|_, &mut at| now.duration_since(at) < ttl);
            keep_newest(ended, settings.conversations.max_per_tenant, |&at| at);
            let limits = &settings.approvals;
            let count = limits.max_per_tenant.max(limits.max_pending).get();
            keep_newest(approvals, count, |request| (request.status.is_live(), request.created_at));
        }
    }

    fn tenant(&mut self, event: &Glance) -> &mut Tenant {
        self.tenants.entry(event.tenant.to_owned()).or_default()
    }
}

fn data<T: DeserializeOwned>(event: &Glance) -> Option<T> {
    #[derive(Deserialize)]
    struct Line<T> {
        data: T,
    }
    serde_json::from_str::<Line<T>>(event.line).ok().map(|line| line.data)
}

fn keep_newest<T, Rank: Ord>(entries: &mut BTreeMap<String, T>, count: usize, rank: impl Fn(&T) -> Rank) {
    if entries.len() > count {
        let mut ranked = Vec::from_iter(std::mem::take(entries));
        ranked.sort_by_key(|(_, entry)| rank(entry));
        entries.extend(ranked.into_iter().rev().take(count));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::events::Entry;

    const DAY: i64 = 86_400;

    fn tenant_at(now: i64, settings: &str, events: &[(i64, EventType, Value)]) -> Tenant {
        let (settings, mut recap) = (toml::from_str(settings).unwrap(), Recap::default());
        for (second, kind, data) in events {
            let entry = Entry::new("evt_1", *kind, Timestamp::from_second(*second).unwrap(), "acme", data).unwrap();
            let line = format!(r#"{{"seq":1,{}}}"#, str::from_utf8(entry.fields()).unwrap());
            recap.add(&Glance::of(&line).unwrap(), &settings);
        }
        recap.trim(&settings, Timestamp::from_second(now).unwrap());
        recap.tenants.remove("acme").unwrap()
    }

    #[test]
    fn only_todays_actions_that_enforcing_allows_are_spent() {
        let events = [(DAY - 1, None), (DAY, None), (DAY, Some("allow")), (DAY, Some("deny"))]
            .map(|(second, would)| (second, EventType::ActionAllowed, json!({"key": "bot", "would_decide": would})));
        let spent = tenant_at(DAY + 1, "limits.actions_per_day = 9", &events).spent;
        assert_eq!(json!(spent), json!({"1": {"bot": 2}}));
    }

    #[test]
    fn history_makes_room_before_a_live_approval_and_a_late_ruling_revives_nothing() {
        use EventType::*;
        let events = [
            (1, ApprovalRequested, "a"),
            (2, ApprovalRequested, "b"),
            (3, ApprovalDenied, "b"),
            (4, ApprovalRequested, "c"),
            (5, ApprovalConsumed, "c"),
            (6, ApprovalApproved, "c"),
        ]
        .map(|(second, kind, id)| {
            let fields = ["key", "action", "payload_summary", "rule", "reason", "approval_id"];
            (second, kind, Value::from_iter(fields.map(|field| (field, id))))
        });
        let kept = tenant_at(9, "approvals = {max_per_tenant = 2, max_pending = 2}", &events).approvals;
        let statuses = Vec::from_iter(kept.iter().map(|(id, request)| (id.as_str(), request.status)));
        assert_eq!(statuses, [("a", ApprovalStatus::Pending), ("c", ApprovalStatus::Consumed)]);
    }

    #[test]
    fn ended_conversations_leave_by_their_age_and_their_number() {
        let events = [(0, "d"), (60, "c"), (70, "b"), (80, "a")]
            .map(|(second, id)| (second, EventType::ConversationEnded, json!({"conversation_id": id})));
        for (setting, kept) in [("ttl_seconds = 50", &["a", "b", "c"][..]), ("max_per_tenant = 2", &["a", "b"])] {
            let ended = tenant_at(100, &format!("conversations.{setting}"), &events).ended;
            assert_eq!(Vec::from_iter(ended.keys()), kept);
        }
    }
}
