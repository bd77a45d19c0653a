//! Whether this replica should be sent calls.

use super::{Error, Gateway};
use crate::decide::Mode;

#[derive(Debug, thiserror::Error)]
pub enum Unready {
    #[error(transparent)]
    Failing(#[from] Error),
    #[error("the config changed after it was sealed, so every call is denied until it is restored or SIGHUP loads it")]
    Tampered,
}

impl Gateway {
    /// Fails when no call could be allowed now.
    pub async fn ready(&self) -> Result<(), Unready> {
        self.journal.ready().map_err(Error::from)?;
        if let Some(shared) = self.store.shared() {
            shared.probe().await.map_err(Error::from)?;
        }
        let sealed = self.sealed();
        if self.is_tampered(&sealed).await? && sealed.settings.policy.mode != Mode::Monitor {
            return Err(Unready::Tampered);
        }
        Ok(())
    }
}
