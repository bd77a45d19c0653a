//! Sessions in Redis. Facts are only appended, and a replica fetches only those that its copy lacks, so a call takes
//! one round trip however long the session is.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::RedisStore;
use super::records::{MAX_SWAPS, back_off};
use crate::plan::Plan;
use crate::session::{Fact, Session, facts_of_ledger};
use crate::store::sessions::LocalSession;
use crate::store::{Address, Keeping, Result, StoreError, StoredPlan, ToolCache};

const SESSION: &str = "session";

/// The kind of record in which version 1 kept a plan, with its ledger as the state.
const PLAN_V1: &str = "plan";

/// `tools` is the digest of the tools' source. In version 1 it was the source.
#[derive(Serialize, Deserialize)]
struct Fixed<P, T> {
    plan: P,
    tools: T,
}

impl RedisStore {
    /// `at` is the address of the plan's session.
    pub(in crate::store) async fn plan(
        &self,
        at: Address<'_>,
        plan_id: &str,
        tools: &ToolCache,
        keeping: Keeping,
    ) -> Result<Option<Arc<StoredPlan>>> {
        let key = self.record_key(SESSION, at);
        let field = async |name: String| self.query::<Option<String>>(redis::cmd("HGET").arg(&key).arg(name)).await;
        let text = match field(format!("plan:{plan_id}")).await? {
            Some(text) => Some(text),
            None => {
                self.migrate(at, plan_id, tools, keeping).await?;
                field(format!("plan:{plan_id}")).await?
            }
        };
        let Some(text) = text else { return Ok(None) };
        let fixed: Fixed<Plan, String> = serde_json::from_str(&text)?;
        let Some(source) = field(format!("tools:{}", fixed.tools)).await? else { return Ok(None) };
        Ok(Some(Arc::new(StoredPlan { plan: fixed.plan, tools: tools.load(&source)? })))
    }

    /// Runs `step` until it has seen every fact, and stores the facts that it gives, with `turn` if there are any.
    /// `None` if the session is gone. Without `keeping` it only reads.
    pub(in crate::store) async fn step_session<T>(
        &self,
        at: Address<'_>,
        LocalSession { session, confirmed_at }: &mut LocalSession,
        arrived: Instant,
        keeping: Option<Keeping>,
        turn: Option<&StoredPlan>,
        mut step: impl FnMut(&Session) -> (Option<Fact>, T),
    ) -> Result<Option<(Option<Fact>, T)>> {
        let may_start = turn.is_some_and(|turn| turn.plan.previous_plan_id.is_none());
        for lost in 0..MAX_SWAPS {
            let (fact, outcome) = step(session);
            // The copy was whole at a moment since this request came, so another round trip would prove no more.
            if fact.is_none() && *confirmed_at > Some(arrived) {
                return Ok(Some((None, outcome)));
            }
            let (known, asked_at) = (session.len(), Instant::now());
            let (mut count, mut page) =
                self.append(at, known, fact.as_slice(), turn.filter(|_| fact.is_some()), keeping).await?;
            if count < known || count == 0 && !may_start {
                return Ok(None);
            }
            if count == known {
                *confirmed_at = keeping.map(|_| asked_at).or(*confirmed_at);
                return Ok(Some((fact, outcome)));
            }
            back_off(lost).await;
            while !page.is_empty() {
                for text in &page {
                    session.apply(serde_json::from_str(text)?);
                }
                page.clear();
                if session.len() < count {
                    (count, page) = self.append(at, session.len(), &[], None, None).await?;
                }
            }
        }
        Err(StoreError::Contended)
    }

    async fn append(
        &self,
        at: Address<'_>,
        known: usize,
        facts: &[Fact],
        turn: Option<&StoredPlan>,
        keeping: Option<Keeping>,
    ) -> Result<(usize, Vec<String>)> {
        let mut script = self.record_script(&self.scripts.append_facts, SESSION, at, keeping);
        script.arg(known).arg(facts.len()).arg(turn.is_some_and(|turn| turn.plan.previous_plan_id.is_none()));
        for (fact, number) in facts.iter().zip(known..) {
            script.arg(format!("fact:{number}")).arg(serde_json::to_string(fact)?);
        }
        if let Some(StoredPlan { plan, tools }) = turn {
            script
                .arg(format!("plan:{}", plan.plan_id))
                .arg(serde_json::to_string(&Fixed { plan, tools: &tools.digest })?);
            script.arg(format!("tools:{}", tools.digest)).arg(&*tools.source);
        }
        self.invoke(&script).await
    }

    /// Makes a session of a plan that version 1 stored. If two replicas do so at once, the first one's stands.
    async fn migrate(&self, at: Address<'_>, plan_id: &str, tools: &ToolCache, keeping: Keeping) -> Result<()> {
        let key = self.record_key(PLAN_V1, Address { id: plan_id, ..at });
        let stored: (Option<String>, Option<String>) =
            self.query(redis::cmd("HMGET").arg(&key).arg("fixed").arg("state")).await?;
        let (Some(fixed), Some(ledger)) = stored else { return Ok(()) };
        let fixed: Fixed<Plan, String> = serde_json::from_str(&fixed)?;
        let stored = StoredPlan { plan: fixed.plan, tools: tools.load(&fixed.tools)? };
        let facts = facts_of_ledger(&stored.plan, stored.tools.toolbox.catalogue(), &ledger)?;
        self.append(at, 0, &facts, Some(&stored), Some(keeping)).await?;
        self.query(redis::cmd("UNLINK").arg(&key)).await
    }
}
